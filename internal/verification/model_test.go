package verification_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
)

// The model counts whole minutes. The real clock gains a moment on it, which decides nothing.
const (
	cooldown, linkLife, codeLife, reuseWindow = 10, 120, 40, 30
	perHour, perDay, guesses                  = 3, 6, 2
)

type modelToken struct {
	of                        *modelVerification
	credential                secret.Credential
	issued, expires, codeEnds int
	wrong                     int
	spent                     ledger.Outcome
}

type modelVerification struct {
	id            uuid.UUID
	user, address string
	status        ledger.Status
	tokens        []*modelToken
}

type model struct {
	service *verification.Service
	reuse   bool
	now     int

	verifications []*modelVerification
	tokens        []*modelToken
	proof         map[string]*modelVerification // by user
	mails, misses map[string][]int              // by address
	retries       []func(*rapid.T)
	receipts      int
}

func since(times []int, start int) int {
	return len(slices.DeleteFunc(slices.Clone(times), func(at int) bool { return at <= start }))
}

func (v *modelVerification) revoke() {
	if n := len(v.tokens); n > 0 && v.tokens[n-1].spent == "" {
		v.tokens[n-1].spent = ledger.OutcomeTokenRevoked
	}
}

// press returns the reason or the token's action that is due, and does it.
func (m *model) press(v *modelVerification) string {
	m.receipts++
	mails := m.mails[v.address]
	switch {
	case v.status == ledger.StatusVerified:
		return "already_verified"
	case since(mails, m.now-cooldown) > 0:
		return "cooldown"
	case since(mails, m.now-60) >= perHour || since(mails, m.now-24*60) >= perDay:
		return "mailbox_limit"
	}
	m.mails[v.address] = append(mails, m.now)
	action := "issued"
	if n := len(v.tokens); n > 0 {
		if last := v.tokens[n-1]; m.reuse && m.now < min(last.issued+reuseWindow, last.codeEnds) && last.wrong < guesses {
			last.expires, last.codeEnds = m.now+linkLife, m.now+codeLife
			return "reused"
		}
		v.revoke()
		action = "rotated"
	}
	token := &modelToken{of: v, issued: m.now, expires: m.now + linkLife, codeEnds: m.now + codeLife}
	v.tokens, m.tokens = append(v.tokens, token), append(m.tokens, token)
	return action
}

func outcomeOf(receipt verification.Receipt) string {
	if receipt.TokenAction != nil {
		return string(*receipt.TokenAction)
	}
	return string(*cmp.Or(receipt.Reason, new(ledger.Reason)))
}

// send compares a request with the model, and keeps it for replaying.
func (m *model) send(t *rapid.T, v *modelVerification, request func(verification.Caller) (verification.Answer, error)) {
	caller, want := newCaller(), m.press(v)
	answer, err := request(caller)
	receipt := answer.Receipt
	if v.id == uuid.Nil {
		v.id = receipt.VerificationID
	}
	if got := outcomeOf(receipt); err != nil || got != want || receipt.VerificationID != v.id {
		t.Fatalf("got %s, %v; want %s for %s", answer.Body, err, want, v.id)
	}
	if receipt.TokenVersion != nil {
		newest, err := m.service.DB.TokenNewest(t.Context(), v.id)
		row := newest.Token
		if err != nil || row.Version != len(v.tokens) || *receipt.TokenVersion != row.Version {
			t.Fatalf("token version %d, %v; want %d", row.Version, err, len(v.tokens))
		}
		v.tokens[row.Version-1].credential, _ = m.service.Keys.Derive(row.KeyID, row.ID)
	}
	m.retries = append(m.retries, func(t *rapid.T) {
		again, err := request(verification.Caller{Key: caller.Key, RequestID: uuid.New()})
		if err != nil || !again.Replayed || string(again.Body) != string(answer.Body) {
			t.Fatalf("replayed %s, %v; want %s", again.Body, err, answer.Body)
		}
	})
}

func (m *model) start(t *rapid.T, user, address string) {
	var target *modelVerification
	for _, v := range m.verifications {
		switch {
		case v.user != user:
		case v.address == address && (v.status == ledger.StatusPending || m.proof[user] == v):
			target = v
		case v.status == ledger.StatusPending:
			v.status = ledger.StatusCancelled
			v.revoke()
		}
	}
	if target == nil {
		target = &modelVerification{user: user, address: address, status: ledger.StatusPending}
		m.verifications = append(m.verifications, target)
	}
	m.send(t, target, func(c verification.Caller) (verification.Answer, error) {
		return m.service.Create(t.Context(), c, user, verification.Form{Email: address})
	})
}

func (m *model) resend(t *rapid.T, v *modelVerification) {
	request := func(c verification.Caller) (verification.Answer, error) {
		return m.service.Resend(t.Context(), c, v.id, ledger.EntryPointAPIResend)
	}
	if v.status != ledger.StatusCancelled {
		m.send(t, v, request)
	} else if _, err := request(newCaller()); problem.CodeOf(err) != problem.VerificationCancelled {
		t.Fatalf("a cancelled verification gave %v", err)
	}
}

// present tries a token's link, or its verification's newest code, rightly or wrongly.
func (m *model) present(t *rapid.T, token *modelToken, how string) {
	v, by := token.of, verification.Presenter{Caller: newCaller()}
	if how != "link" {
		token = v.tokens[len(v.tokens)-1]
	}
	want := token.spent
	switch {
	case want != "":
	case m.now >= token.expires, how != "link" && m.now >= token.codeEnds:
		want = ledger.OutcomeTokenExpired
	case how != "link" && (token.wrong >= guesses || since(m.misses[v.address], m.now-24*60) >= 3*guesses):
		want = ledger.OutcomeCodeLocked
	case how == "wrong code":
		want, token.wrong, m.misses[v.address] = ledger.OutcomeWrongCode, token.wrong+1, append(m.misses[v.address], m.now)
	default:
		want, token.spent, v.status, m.proof[v.user] = ledger.OutcomeConfirmed, ledger.OutcomeTokenUsed, ledger.StatusVerified, v
	}
	var use verification.Use
	var err error
	switch code := token.credential.Code; how {
	case "link":
		use, err = m.service.ConfirmLink(t.Context(), by, token.credential.Link)
	case "code":
		use, err = m.service.ConfirmCode(t.Context(), by, v.id, code)
	default:
		use, err = m.service.ConfirmCode(t.Context(), by, v.id, string(code[0]^1)+code[1:])
	}
	if err != nil || use.Outcome != want {
		t.Fatalf("got %s, %v; want %s", use.Outcome, err, want)
	}
}

// pick skips the step while there is nothing to pick from.
func pick[T any](t *rapid.T, from []T) T {
	if len(from) == 0 {
		t.Skip()
	}
	return from[len(from)-1-rapid.IntRange(0, len(from)-1).Draw(t, "from the newest")]
}

func TestLedgerAgreesWithASmallModel(t *testing.T) {
	service, db := newService(t)
	db.Set(fmt.Sprintf("cooldown=%dm", cooldown), fmt.Sprintf("link_lifetime=%dm", linkLife), fmt.Sprintf("code_lifetime=%dm", codeLife),
		fmt.Sprintf("reuse_window=%dm", reuseWindow), fmt.Sprint("mails_per_hour=", perHour), fmt.Sprint("mails_per_day=", perDay), fmt.Sprint("code_guesses=", guesses))
	receipts := 0
	rapid.Check(t, func(t *rapid.T) {
		m := &model{service: service, reuse: rapid.Bool().Draw(t, "reuse"), proof: map[string]*modelVerification{}, mails: map[string][]int{}, misses: map[string][]int{}}
		defer func() { receipts += m.receipts }()
		db.Set("token_policy=" + map[bool]string{true: "reuse", false: "rotate"}[m.reuse])
		game := rand.Text()
		wait := func(t *rapid.T) {
			minutes := pick(t, []int{24 * 60, 120, 40, 30, 5, 10})
			m.now += minutes
			db.Advance(time.Duration(minutes) * time.Minute)
		}
		t.Repeat(map[string]func(*rapid.T){
			"start": func(t *rapid.T) {
				m.start(t, game+pick(t, []string{"1", "2"}), game+pick(t, []string{"a", "b"})+"@example.com")
			},
			"resend":  func(t *rapid.T) { m.resend(t, pick(t, m.verifications)) },
			"persist": func(t *rapid.T) { v := pick(t, m.verifications); wait(t); m.resend(t, v) },
			"replay":  func(t *rapid.T) { pick(t, m.retries)(t) },
			"guess":   func(t *rapid.T) { m.present(t, pick(t, m.tokens), "wrong code") },
			"confirm": func(t *rapid.T) { m.present(t, pick(t, m.tokens), pick(t, []string{"code", "link"})) },
			"wait":    wait,
		})
	})
	db.Expect(fmt.Sprint(receipts), "SELECT count(*) FROM verification_resend_receipts")
	// The games must have reached each branch, or they prove little.
	db.Expect("3 3", "SELECT count(DISTINCT reason), count(DISTINCT token_action) FROM verification_resend_receipts")
	db.Expect("6", "SELECT count(DISTINCT outcome) FROM token_uses")
}
