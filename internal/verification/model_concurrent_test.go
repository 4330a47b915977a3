package verification_test

// Concurrent moves reach the batches of the send transaction and of the links' transaction. The requests go to the
// service first, all at once. The model then takes them one by one, in the order in which the service decided them.

import (
	"bytes"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

// outcome is what the service has already answered to a request.
type outcome[Result any] struct {
	result Result
	err    error
}

type concurrentCreate struct {
	caller verification.Caller
	user   *modelUser
	form   modelForm
	outcome[verification.Answer]
}

// playConcurrently mixes the game's own users with newcomers. The game's users collide on their locks, and so are run
// alone. The newcomers share batches, and within them the budgets of a few clients.
func (m *model) playConcurrently(t *rapid.T) {
	m.concurrentMoves++
	var creates []*concurrentCreate
	for range rapid.IntRange(0, 3).Draw(t, "creates for the game's users") {
		form := anyFormFor(t, anyPurpose(t, purposes), m.anyAddress(t))
		creates = append(creates, &concurrentCreate{caller: m.anyCaller(t), user: pick(t, "user", m.apiUsers), form: form})
	}
	var newcomers []*modelUser
	for i := range 8 {
		name := fmt.Sprintf("%snewcomer%d-%d", m.name, m.concurrentMoves, i)
		user := &modelUser{origin: ledger.OriginAPI, userID: name}
		address := &modelAddress{email: name + "@example.com", mailbox: &modelMailbox{}}
		creates = append(creates, &concurrentCreate{caller: m.anyCaller(t), user: user, form: anyFormFor(t, anyPurpose(t, purposes), address)})
		newcomers = append(newcomers, user)
	}
	m.createConcurrently(t, creates)

	isNewcomers := func(token *modelToken) bool { return slices.Contains(newcomers, token.verification.user) }
	m.confirmConcurrently(t, filter(m.tokens, isNewcomers))
	m.eraseAndForget(t, newcomers...)
}

func (m *model) createConcurrently(t *rapid.T, creates []*concurrentCreate) {
	AtOnce(len(creates), func(i int) error {
		c := creates[i]
		c.result, c.err = m.service.Create(t.Context(), c.caller, c.user.userID, c.form.asSent())
		return c.err
	})
	// A command's id is ordered by time, and is made while the request's locks are held.
	slices.SortFunc(creates, func(a, b *concurrentCreate) int {
		return bytes.Compare(a.result.Receipt.CommandID[:], b.result.Receipt.CommandID[:])
	})
	for _, c := range creates {
		m.answered = &c.outcome
		m.create(t, c.caller, c.user, c.form)
	}

	const sharedTransaction = `
		SELECT count(DISTINCT r.decision) FROM verification_resend_receipts r JOIN verifications v ON v.id = r.verification_id
		WHERE starts_with(v.address, $1) GROUP BY r.xmin::text HAVING count(*) > 1 ORDER BY 1 DESC LIMIT 1`
	decisions := m.db.Rows(sharedTransaction, m.name+"newcomer")
	m.reachIf(decisions != "", sendsSharedABatch)
	m.reachIf(decisions == "2", budgetRanOutWithinABatch)
}

// confirmConcurrently takes tokens of different users, so their order does not matter. Some come with a mismatch, which
// must not borrow the purpose, the context or the app of another link in its batch.
func (m *model) confirmConcurrently(t *rapid.T, tokens []*modelToken) {
	callers := make([]mismatch, len(tokens))
	for i, token := range tokens {
		v := token.verification
		callers[i] = mismatch{service: m.service, by: v.presenter()}
		if pick(t, "with a mismatch", []bool{true, false, false}) {
			callers[i] = pick(t, "mismatch", m.mismatchesOf(v, v.presenter()))
		}
	}
	outcomes := AtOnce(len(tokens), func(i int) (o outcome[verification.Use]) {
		o.result, o.err = callers[i].service.ConfirmLink(t.Context(), callers[i].by, tokens[i].credential.Link)
		return o
	})
	for i, token := range tokens {
		if callers[i].what == "" {
			m.judgeLink(t, token, outcomes[i].result, outcomes[i].err)
		} else {
			callers[i].expectRefusal(t, "link", outcomes[i].err, problem.InvalidToken)
		}
	}
	m.compareWithLedger(t)

	const sharedTransaction = `
		SELECT count(DISTINCT u.xmin::text) < count(*) FROM token_uses u JOIN verifications v ON v.id = u.verification_id
		WHERE starts_with(v.address, $1)`
	m.reachIf(m.db.Rows(sharedTransaction, m.name+"newcomer") == "t", linksSharedABatch)
}

// eraseAndForget removes users whom one move brought in, so that later moves stay on the game's own users.
func (m *model) eraseAndForget(t *rapid.T, users ...*modelUser) {
	for _, v := range filter(m.verifications, func(v *modelVerification) bool { return slices.Contains(users, v.user) }) {
		if !v.erased {
			m.erase(t, v)
		}
		m.forget(v)
	}
}

// forget keeps later moves from picking an erased verification. Its mails still count against their clients.
func (m *model) forget(v *modelVerification) {
	m.verifications = filter(m.verifications, func(other *modelVerification) bool { return other != v })
	m.tokens = filter(m.tokens, func(token *modelToken) bool { return token.verification != v })
	m.requests = filter(m.requests, func(request *modelRequest) bool { return request.verification != v })
}
