package verification_test

// A link, a code and a result are each bound to one purpose, context, user and app. These moves present them under every
// other, and then under their own. The last step shows that no refusal used anything up.

import (
	"github.com/google/uuid"
	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
)

// presenter is the app, when it names the verification's own purpose and context.
func (v *modelVerification) presenter() verification.Presenter {
	by := verification.Presenter{Caller: newCaller(), Context: v.context}
	if v.purpose.isSingleUse {
		by.Purpose = v.purpose.name
	}
	return by
}

// mismatch is a caller that differs from the rightful one in one respect.
type mismatch struct {
	what    string
	service *verification.Service
	by      verification.Presenter
}

// mismatchesOf keeps the rightful caller's idempotency key, so that a stored answer must not get past the checks either.
func (m *model) mismatchesOf(v *modelVerification, rightful verification.Presenter) []mismatch {
	var all []mismatch
	add := func(what string, service *verification.Service, purpose ledger.Purpose, context string) {
		by := rightful
		by.RequestID, by.Purpose, by.Context = uuid.New(), purpose, context
		all = append(all, mismatch{what, service, by})
	}
	add("another app", m.otherApp, rightful.Purpose, rightful.Context)
	for _, other := range purposes {
		if other != v.purpose {
			add("the purpose "+string(other.name), m.service, other.name, rightful.Context)
		}
	}
	if v.purpose.isSingleUse {
		add("no purpose", m.service, "", "")
	}
	if !rightful.Browser {
		add("another context", m.service, rightful.Purpose, "delete-project:1")
		if v.purpose == approve {
			add("no context", m.service, rightful.Purpose, "")
		}
	}
	return all
}

// expectRefusal also accepts that a request is malformed, if it asks for an approval without saying of what.
func (wrong mismatch) expectRefusal(t *rapid.T, presented string, err error, want problem.Code) {
	lacksContext := wrong.by.Purpose == approve.name && wrong.by.Context == "" && !wrong.by.Browser
	if lacksContext && problem.CodeOf(err) == problem.InvalidField {
		return
	}
	expectProblem(t, "present a "+presented+" with "+wrong.what, err, want)
}

// playMismatches takes a new mail through every refusal, then to its proof, and then through the refusals again.
func (m *model) playMismatches(t *rapid.T) {
	m.wait(pick(t, "wait", []int{0, hour, day}))
	form := anyFormFor(t, anyPurpose(t, purposes), m.anyAddress(t))
	v := m.create(t, newCaller(), pick(t, "user", m.apiUsers), form)
	token := v.newestToken()
	if token == nil {
		return
	}
	by := v.presenter()
	by.Browser = pick(t, "in a browser", []bool{false, true, true})
	if by.Browser || v.purpose != approve && rapid.Bool().Draw(t, "leave the context out") {
		by.Context = ""
	}
	isByLink := token.terms.hasLink() && (!token.terms.hasCode() || rapid.Bool().Draw(t, "by link"))

	m.presentMismatched(t, token, by, isByLink)
	if !isByLink {
		m.presentForAnotherUser(t, token)
	}
	m.compareWithLedger(t)

	var use verification.Use
	if isByLink {
		use = m.presentLink(t, by, token)
	} else {
		use = m.presentCode(t, by, v, token.credential.Code)
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return
	}
	m.reach(provenAfterRefusals(v.purpose))
	m.presentMismatched(t, token, by, isByLink)
	if by.Browser && token.terms.returnURL != "" {
		m.redeem(t, token, use.Result)
	}
}

func (m *model) presentMismatched(t *rapid.T, token *modelToken, rightful verification.Presenter, isByLink bool) {
	v := token.verification
	for _, wrong := range m.mismatchesOf(v, rightful) {
		if isByLink {
			_, err := wrong.service.ConfirmLink(t.Context(), wrong.by, token.credential.Link)
			wrong.expectRefusal(t, "link", err, problem.InvalidToken)
		} else {
			_, err := wrong.service.ConfirmCode(t.Context(), wrong.by, v.id, token.credential.Code)
			wrong.expectRefusal(t, "code", err, problem.InvalidToken)
		}
	}
	if !token.terms.hasLink() {
		m.presentLink(t, rightful, token)
	}
	if !token.terms.hasCode() {
		m.presentCode(t, rightful, v, token.credential.Code)
	}
}

// presentForAnotherUser gives a code with the id of another user's verification of the same purpose and context, where it is a wrong code.
func (m *model) presentForAnotherUser(t *rapid.T, token *modelToken) {
	v := token.verification
	user := filter(m.apiUsers, func(user *modelUser) bool { return user != v.user })[0]
	address := filter(m.addresses, func(address *modelAddress) bool { return address.mailbox != v.address.mailbox })[0]
	form := anyFormFor(t, v.purpose, address)
	form.context, form.terms.methods = v.context, ledger.LinkAndCode
	other := m.create(t, newCaller(), user, form)
	use := m.presentCode(t, other.presenter(), other, token.credential.Code)
	m.reachIf(use.Outcome == ledger.OutcomeWrongCode, codeRefusedForAnotherUser)
}

// redeem takes a new result, which must work once, and only for its own purpose, context and app.
func (m *model) redeem(t *rapid.T, token *modelToken, result string) {
	v := token.verification
	by := v.presenter()
	presentMismatched := func() {
		for _, wrong := range m.mismatchesOf(v, by) {
			_, _, err := wrong.service.Redeem(t.Context(), wrong.by, result)
			wrong.expectRefusal(t, "result", err, problem.InvalidResult)
		}
	}

	presentMismatched()
	record, replayed, err := m.service.Redeem(t.Context(), by, result)
	if err != nil || replayed {
		t.Fatalf("redeem the result of a %s: got %v, replayed=%t", v.purpose.name, err, replayed)
	}
	m.reach(redeemedAfterRefusals(v.purpose))
	expectProofOf(t, token, record)

	presentMismatched()
	_, _, err = m.service.Redeem(t.Context(), v.presenter(), result)
	expectProblem(t, "redeem a result twice", err, problem.ResultUsed)
}

// expectProofOf checks that the app is told exactly what the token was issued for.
func expectProofOf(t *rapid.T, token *modelToken, record verification.Record) {
	type proof struct {
		purpose                ledger.Purpose
		context, userID, email string
		terms                  modelTerms
	}
	v := token.verification
	want := proof{v.purpose.name, v.context, v.user.userID, v.address.email, token.terms}
	terms := modelTerms{returnURL: record.ReturnURL, state: record.State, description: record.Description, methods: record.Methods}
	got := proof{record.Purpose, record.Context, record.User.ExternalID, record.Email, terms}
	if v.user.origin == ledger.OriginHosted {
		got.userID = "" // the service makes it up
	}
	if got != want || record.ID != v.id {
		t.Fatalf("a token proved %+v of %s; it was sent for %+v of %s", got, record.ID, want, v.id)
	}
}
