package report_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	. "counterfoil/test/bed"
)

// pastTroubles each befall a mail, and are over by the time of the next. None may show in the cause.
var pastTroubles = []func(*person){
	func(p *person) { p.getMail(); p.resend() },
	func(p *person) { p.getMail(); p.visit() },
	func(p *person) { p.getMail(); p.guess(5) },
	func(p *person) { p.getMail(); p.revoke() },
	func(p *person) { p.getMail(); p.report(ledger.ReportKindSoftBounce, ledger.CauseMailboxFull) },
	func(p *person) { p.getMail(); p.report(ledger.ReportKindComplaint, ""); p.resend(); p.unblock() },
	func(p *person) { p.getMail(); Must(p.service.Cancel(p.t.Context(), p.id))(p.t) },
	func(p *person) { p.relayAnswers(ledger.FailureDeferred); p.getMail() },
	func(p *person) {
		p.getMail()
		own, other := p.email, p.newAddress("example.org")
		p.others = append(p.others, other)
		p.moveTo(other)
		p.email = own
	},
}

// scene brings one cause about. The person has just asked for a mail, which is queued.
type scene struct {
	cause report.Finding
	play  func(*person)
}

func afterMail(play func(*person)) func(*person) {
	return func(p *person) {
		p.getMail()
		play(p)
	}
}

func bounces(kind ledger.ReportKind, cause ledger.Cause) func(*person) {
	return afterMail(func(p *person) { p.report(kind, cause) })
}

var scenes = []scene{
	{"not_found", afterMail(func(p *person) { p.asked = p.newAddress("gmail.com") })},
	{"several", afterMail(func(p *person) { p.create(p.t, "twin of "+p.email, p.email) })},
	{"verified", afterMail((*person).confirm)},
	{"verified", afterMail(confirmInAnotherBrowser)},
	{"typo", afterMail(func(p *person) { p.others, p.asked = append(p.others, p.email), "x"+p.email[1:] })},
	{"address_changed", afterMail(func(p *person) {
		p.moveTo(p.newAddress("example.net"))
		p.others = append(p.others, p.email)
	})},
	{"declined", afterMail(func(p *person) { Check(p.t, p.service.Decline(p.t.Context(), p.caller(), p.Link)) })},
	{"cancelled", afterMail(func(p *person) { Must(p.service.Cancel(p.t.Context(), p.id))(p.t) })},
	{"blocked", afterMail(func(p *person) { Check(p.t, p.services.Block(p.t.Context(), p.email, byAgent())) })},
	{"complaint", bounces(ledger.ReportKindComplaint, "")},
	{"no_such_mailbox", bounces(ledger.ReportKindHardBounce, ledger.CauseNoSuchMailbox)},
	{"mailbox_full", bounces(ledger.ReportKindSoftBounce, ledger.CauseMailboxFull)},
	{"refused_by_their_server", bounces(ledger.ReportKindSoftBounce, ledger.CauseTheirPolicy)},
	{"our_relay", func(p *person) { p.relayAnswers(ledger.FailureRelayRefused) }},
	{"deferred", func(p *person) { p.relayAnswers(ledger.FailureDeferred) }},
	{"cooldown", afterMail(func(p *person) { Equal(p.t, "a press", p.resend(), ledger.ReasonCooldown) })},
	{"cooldown", afterMail(func(p *person) { Equal(p.t, "a second browser", p.start(), ledger.ReasonCooldown) })},
	{"mailbox_limit", afterMail(spendMailboxBudget)},
	{"client_limit", afterMail(spendClientBudget)},
	{"link_expired", afterMail(func(p *person) { p.wait(25*time.Hour, 90*time.Hour) })},
	{"link_revoked", afterMail((*person).revoke)},
	{"link_revoked", (*person).revoke},
	{"code_locked", afterMail(func(p *person) { p.guess(5); p.visit() })},
	{"opened_not_confirmed", afterMail(func(p *person) { p.visit(); p.guess(p.dice.IntN(5)) })},
	{"sent", afterMail(func(p *person) { p.guess(p.dice.IntN(5)) })},
	{"sent", afterMail(func(p *person) { Equal(p.t, "an agent's resend", p.agentResends(p.id, false), ledger.ReasonCooldown) })},
	{"sent", afterMail(func(p *person) { p.resend(); p.agentResends(p.id, true); p.getMail() })},
}

func confirmInAnotherBrowser(p *person) {
	p.start()
	p.confirm()
	p.wait(time.Minute, time.Hour)
	if p.resend() == "" {
		p.getMail()
	}
}

func spendMailboxBudget(p *person) {
	for p.wait(time.Minute, 5*time.Minute); p.resend() == ""; p.wait(time.Minute, 5*time.Minute) {
		p.getMail()
	}
}

func spendClientBudget(p *person) {
	for range 8 {
		colleague := *p
		colleague.userID, colleague.email = "", p.newAddress("example.com")
		colleague.start()
	}
	p.wait(time.Minute, 5*time.Minute)
	Equal(p.t, "a press", p.resend(), ledger.ReasonClientLimit)
}

func TestDiagnosisNamesTheCauseOfRandomHistoriesAndItsAdviceWorks(t *testing.T) {
	const rounds = 8
	for round := range rounds {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			t.Parallel()
			in := newInstallation(t)
			in.db.Set("mails_per_client_hour=8")
			for i, scene := range scenes {
				seed := uint64(round*len(scenes) + i)
				t.Run(fmt.Sprint(scene.cause, " with seed ", seed), func(t *testing.T) { playAndDiagnose(newPerson(t, in, seed), scene) })
			}
		})
	}
}

var storedWord = regexp.MustCompile(`\w_\w|%!|[{}]`)

func playAndDiagnose(p *person, scene scene) {
	for range p.dice.IntN(4) {
		Equal(p.t, "an earlier request", p.start(), "")
		pastTroubles[p.dice.IntN(len(pastTroubles))](p)
		p.wait(25*time.Hour, 60*time.Hour)
	}
	Equal(p.t, "the last request", p.start(), "")
	scene.play(p)
	if p.chance(2) {
		p.wait(time.Second, 2*time.Hour)
	}

	inquiry := Must(p.reader.Inquire(p.t.Context(), p.asked, "", time.UTC))(p.t)
	told := inquiry.Diagnosis
	p.t.Logf("%+v", told)
	Equal(p.t, "the cause", told.Cause, scene.cause)
	Lacks(p.t, told.Reply, p.others...)
	Equal(p.t, "what is no word", storedWord.FindString(told.Summary+told.NextStep+told.Reply), "")
	if strings.Contains(told.NextStep+told.Reply, "still works") {
		Equal(p.t, "the link that is said to work", Must(p.service.Peek(p.t.Context(), p.Link))(p.t).Outcome, ledger.OutcomeLive)
	}
	switch followsReply := p.chance(2); {
	case followsReply && strings.Contains(told.Reply, "ask for a new mail"):
		p.waitAsTold(told.Reply)
		Equal(p.t, "the request that the reply asks for", p.resend(), "")
	case followsReply && strings.Contains(told.Reply, "start again where"):
		p.waitAsTold(told.Reply)
		Equal(p.t, "the new start that the reply asks for", p.start(), "")
	case advisesResend.MatchString(told.NextStep):
		followNextStep(p, inquiry)
	}
}

var (
	advisesResend = regexp.MustCompile(`(Resend|(,|then|and|can) resend)(\.| with)`)
	advisesWait   = regexp.MustCompile(`wait until (\d\d:\d\d)`)
)

func followNextStep(p *person, inquiry report.Inquiry) {
	step := inquiry.Diagnosis.NextStep
	if strings.Contains(step, "unblock") {
		p.unblock()
	}
	p.waitAsTold(step)
	Equal(p.t, "the resend that the next step names", p.agentResends(inquiry.History.ToActOn().ID, strings.Contains(step, "overridden")), "")
}

// waitAsTold lets the clock run to the very start of the minute that the words name, if they name one.
func (p *person) waitAsTold(words string) {
	match := advisesWait.FindStringSubmatch(words)
	if match == nil {
		return
	}
	now := Must(p.db.Now(p.t.Context()))(p.t).UTC()
	until := now.Truncate(time.Minute)
	for until.Format("15:04") != match[1] {
		until = until.Add(time.Minute)
	}
	p.db.Advance(until.Sub(now))
}
