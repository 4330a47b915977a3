package report_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

// person is someone whose history a test writes, through the real use cases.
type person struct {
	installation
	t    *testing.T
	dice *rand.Rand

	// userID is empty for a hosted signup.
	userID string
	client netip.Addr
	email  string
	// asked is what the agent will search for, and others are the person's addresses that a reply must not name.
	asked  string
	others []string

	id   uuid.UUID
	mail *delivery.Outgoing
	secret.Credential

	// visits and wrongCodes count what was tried with each link's token.
	visits, wrongCodes map[string]int
	// suppressed is the receipt of the person's last request, if it got no mail and none has followed.
	suppressed *verification.Receipt
}

func newPerson(t *testing.T, in installation, seed uint64) *person {
	p := &person{installation: in, t: t, dice: rand.New(rand.NewPCG(seed, 15))}
	p.client = netip.AddrFrom4([4]byte{10, byte(seed >> 16), byte(seed >> 8), byte(seed)})
	p.visits, p.wrongCodes = map[string]int{}, map[string]int{}
	p.email = p.newAddress("gmail.com")
	p.asked = p.email
	if p.tossesHeads() {
		p.userID = fmt.Sprint("user-", seed)
	}
	return p
}

func (p *person) tossesHeads() bool { return p.dice.IntN(2) == 0 }

// newAddress is too long to be a typo away from another.
func (p *person) newAddress(domain string) string {
	return fmt.Sprintf("%016x@%s", p.dice.Uint64(), domain)
}

func (p *person) caller() verification.Caller {
	return verification.Caller{Key: uuid.NewString(), RequestID: uuid.New(), Client: p.client}
}

func byAgent() auditlog.Act {
	return auditlog.Act{Actor: "agent", Reason: "asked", Key: uuid.NewString()}
}

func (p *person) wait(least, most time.Duration) {
	p.db.Advance(least + time.Duration(p.dice.Int64N(int64(most-least))))
}

// follow makes a receipt's verification the person's, and its mail their newest. It returns why there was no mail.
func (p *person) follow(answer verification.Answer) ledger.Reason {
	p.id = answer.Receipt.VerificationID
	if answer.Receipt.Reason != nil {
		if answer.Receipt.EntryPoint.IsPersonsRequest() {
			p.suppressed = new(answer.Receipt)
		}
		return *answer.Receipt.Reason
	}
	p.suppressed = nil
	p.mail = Must(p.recorder.Read(p.t.Context(), *answer.Receipt.OutboxEventID))(p.t)
	p.Credential, _ = p.keyring.Derive(p.mail.Token.KeyID, p.mail.Token.ID, 6)
	return ""
}

// start is in a new browser each time.
func (p *person) start() ledger.Reason {
	form := verification.Form{Email: p.email}
	if p.userID == "" {
		return p.follow(Must(p.service.Signup(p.t.Context(), p.caller(), nil, form))(p.t))
	}
	return p.follow(Must(p.service.Create(p.t.Context(), p.caller(), p.userID, form))(p.t))
}

func (p *person) resend() ledger.Reason {
	return p.follow(Must(p.service.Resend(p.t.Context(), p.caller(), p.id, ledger.EntryPointPage))(p.t))
}

func (p *person) agentResends(id uuid.UUID, override bool) ledger.Reason {
	return p.follow(Must(p.service.ResendAsOperator(p.t.Context(), uuid.New(), id, override, byAgent()))(p.t))
}

func (p *person) relayAnswers(reason ledger.FailureReason) {
	result := mailer.Result{Stage: mailer.EndOfData, FailureReason: reason, Reply: "as staged"}
	Check(p.t, p.recorder.RecordAttempt(p.t.Context(), p.mail, Must(p.db.Now(p.t.Context()))(p.t), result))
}

func (p *person) getMail() { p.relayAnswers("") }

func (p *person) report(kind ledger.ReportKind, cause ledger.Cause) {
	event := bounce.Event{Kind: kind, Cause: cause, IDs: []uuid.UUID{p.mail.MessageID}, Detail: "as staged"}
	Must(p.recorder.RecordReports(p.t.Context(), "report", event))(p.t)
}

func (p *person) guess(times int) {
	p.wrongCodes[p.Link] += times
	for range times {
		if p.userID == "" {
			Must(p.service.ConfirmSignupCode(p.t.Context(), p.caller(), p.id, OtherThan(p.Code)))(p.t)
		} else {
			Must(p.service.ConfirmCode(p.t.Context(), verification.Presenter{Caller: p.caller()}, p.id, OtherThan(p.Code)))(p.t)
		}
	}
}

func (p *person) visit() {
	p.visits[p.Link]++
	visit := verification.PageRequest{Caller: p.caller(), LinkHash: secret.Digest(p.Link), IsVisit: true}
	Must(p.services.OpenPage(p.t.Context(), visit))(p.t)
}

func (p *person) decline() { Check(p.t, p.service.Decline(p.t.Context(), p.caller(), p.Link)) }

func (p *person) confirm() {
	use := Must(p.service.ConfirmLink(p.t.Context(), verification.Presenter{Caller: p.caller()}, p.Link))(p.t)
	Equal(p.t, "a confirmation", use.Outcome, ledger.OutcomeConfirmed)
}

func (p *person) revoke() { Check(p.t, p.service.Revoke(p.t.Context(), p.id, byAgent())) }

func (p *person) unblock() {
	Check(p.t, p.services.Unblock(p.t.Context(), p.keyring.AddressHash(p.email), Must(p.db.Now(p.t.Context()))(p.t), nil, byAgent()))
}

// moveTo is the app's change of address, or a signup's correction.
func (p *person) moveTo(email string) {
	p.email = email
	if p.userID != "" {
		p.start()
		return
	}
	p.id = Must(p.service.Correct(p.t.Context(), p.caller(), nil, p.id, verification.Form{Email: email}))(p.t)
}
