package report_test

import (
	"fmt"
	"regexp"
	"slices"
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

// detours befall a mail that has arrived, before a scene does. Each leaves the link working.
var detours = []func(*person){
	func(p *person) { Equal(p.t, "an early press", p.resend(), ledger.ReasonCooldown) },
	(*person).visit,
	func(p *person) { p.guess(2) },
	func(p *person) { p.guess(5) },
}

// byState is the cause of a scene that leaves the link working. The cause then depends on the whole history: see causeByState.
const byState report.Finding = "whatever stands in the way"

// scene is the last event of a history. The person has just asked for a mail, which is queued.
type scene struct {
	cause report.Finding
	play  func(*person)
}

// afterMail delivers the mail, and plays one or two detours and then the scene.
func afterMail(play func(*person)) func(*person) {
	return func(p *person) {
		p.getMail()
		for _, i := range p.dice.Perm(len(detours))[:1+p.dice.IntN(2)] {
			detours[i](p)
		}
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
	{"typo", afterMail(mistypeAfterExpiry)},
	{"address_changed", afterMail(func(p *person) {
		p.moveTo(p.newAddress("example.net"))
		p.others = append(p.others, p.email)
	})},
	{"declined", afterMail((*person).decline)},
	{"cancelled", afterMail(func(p *person) { Must(p.service.Cancel(p.t.Context(), p.id))(p.t) })},
	{"blocked", afterMail(func(p *person) { Check(p.t, p.services.Block(p.t.Context(), p.email, byAgent())) })},
	{"complaint", bounces(ledger.ReportKindComplaint, "")},
	{"no_such_mailbox", bounces(ledger.ReportKindHardBounce, ledger.CauseNoSuchMailbox)},
	{"mailbox_full", bounces(ledger.ReportKindSoftBounce, ledger.CauseMailboxFull)},
	{"refused_by_their_server", bounces(ledger.ReportKindSoftBounce, ledger.CauseTheirPolicy)},
	{"our_relay", func(p *person) { p.relayAnswers(ledger.FailureRelayRefused) }},
	{"deferred", func(p *person) { p.relayAnswers(ledger.FailureDeferred) }},
	{byState, afterMail(func(p *person) { Equal(p.t, "a press", p.resend(), ledger.ReasonCooldown) })},
	{byState, afterMail(func(p *person) { Equal(p.t, "a second browser", p.start(), ledger.ReasonCooldown) })},
	{byState, afterMail(spendMailboxBudget)},
	{byState, afterMail(spendClientBudget)},
	{"link_expired", afterMail(func(p *person) { p.wait(25*time.Hour, 90*time.Hour) })},
	{"link_revoked", afterMail((*person).revoke)},
	{"link_revoked", (*person).revoke},
	{byState, afterMail(func(p *person) { p.guess(5); p.visit() })},
	{byState, afterMail(func(p *person) { p.visit(); p.guess(p.dice.IntN(5)) })},
	{byState, afterMail(func(p *person) { p.guess(p.dice.IntN(5)) })},
	{byState, afterMail(func(p *person) { Equal(p.t, "an agent's resend", p.agentResends(p.id, false), ledger.ReasonCooldown) })},
	{byState, afterMail(func(p *person) { p.resend(); p.agentResends(p.id, true); p.getMail() })},
}

// changes are the scenes of an API user who verifies, asks for a new address, and then writes to support from the old address.
var changes = []scene{
	{byState, afterChange(afterMail(func(*person) {}))},
	{"deferred", afterChange(func(p *person) { p.relayAnswers(ledger.FailureDeferred) })},
	{"no_such_mailbox", afterChange(bounces(ledger.ReportKindHardBounce, ledger.CauseNoSuchMailbox))},
	{"declined", afterChange(afterMail((*person).decline))},
}

func afterChange(play func(*person)) func(*person) {
	return func(p *person) {
		p.getMail()
		p.confirm()
		p.wait(2*time.Hour, 90*time.Hour)
		if p.tossesHeads() {
			p.moveTo(p.newAddress("example.net"))
		} else {
			p.moveTo("z" + p.email[1:]) // a new address may look like a typo of the old address
		}
		p.others = append(p.others, p.email)
		play(p)
	}
}

func mistypeAfterExpiry(p *person) {
	p.wait(25*time.Hour, 900*time.Hour)
	p.email = "x" + p.email[1:]
	p.others = append(p.others, p.email)
	p.start()
	p.getMail()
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
	const rounds = 6
	all := slices.Concat(scenes, changes)
	for round := range rounds {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			t.Parallel()
			in := newInstallation(t)
			in.db.Set("mails_per_client_hour=8")
			for i, scene := range all {
				seed := uint64(round*len(all) + i)
				t.Run(fmt.Sprint(scene.cause, " with seed ", seed), func(t *testing.T) {
					p := newPerson(t, in, seed)
					if i >= len(scenes) {
						p.userID = fmt.Sprint("user-", seed)
					}
					playAndDiagnose(p, scene)
				})
			}
		})
	}
}

var storedWord = regexp.MustCompile(`\w_\w|%!|[{}]`)

func playAndDiagnose(p *person, scene scene) {
	for range p.dice.IntN(3) {
		Equal(p.t, "an earlier request", p.start(), "")
		pastTroubles[p.dice.IntN(len(pastTroubles))](p)
		p.wait(25*time.Hour, 60*time.Hour)
	}
	Equal(p.t, "the last request", p.start(), "")
	scene.play(p)

	// No pause ends near the end of a cooldown or of an hour's budget, so the speed of the test decides nothing.
	cause := scene.cause
	switch pause := p.dice.IntN(4); {
	case pause == 1:
		p.wait(2*time.Minute, 20*time.Minute)
	case pause == 2:
		p.wait(70*time.Minute, 3*time.Hour)
	case pause == 3 && cause == byState:
		p.wait(25*time.Hour, 90*time.Hour)
		cause = report.LinkExpired
	}
	if cause == byState {
		cause = p.causeByState()
	}

	inquiry := p.inquire()
	told := inquiry.Diagnosis
	Equal(p.t, "the cause", told.Cause, cause)
	Lacks(p.t, told.Reply, p.others...)
	Equal(p.t, "what is no word", storedWord.FindString(told.Summary+told.NextStep+told.Reply), "")
	if strings.Contains(told.NextStep+told.Reply, "still works") {
		Equal(p.t, "the link that is said to work", Must(p.service.Peek(p.t.Context(), p.Link))(p.t).Outcome, ledger.OutcomeLive)
	}
	p.followAdvice(inquiry)

	p.asked = ledger.Reference(p.mail.Token.VerificationID)
	Equal(p.t, "the cause after following the advice", p.inquire().Diagnosis.Cause, report.Verified)
}

func (p *person) inquire() report.Inquiry {
	inquiry := Must(p.reader.Inquire(p.t.Context(), p.asked, "", time.UTC))(p.t)
	p.t.Logf("%+v", inquiry.Diagnosis)
	return inquiry
}

// causeByState returns what stands in the way of a person whose link works.
func (p *person) causeByState() report.Finding {
	switch {
	case p.suppressed != nil && p.suppressed.RetryAt.After(Must(p.db.Now(p.t.Context()))(p.t)):
		return report.Finding(*p.suppressed.Reason)
	case p.wrongCodes[p.Link] >= 5:
		return report.CodeLocked
	case p.visits[p.Link] > 0:
		return report.OpenedNotConfirmed
	}
	return report.Sent
}

var (
	advisesResend = regexp.MustCompile(`(Resend|(,|then|and|can) resend)(\.| with)`)
	advisesStart  = regexp.MustCompile(`(?i)start again|sign up again|correct the address`)
	advisesLink   = regexp.MustCompile(`still works|look in spam`)
	advisesWait   = regexp.MustCompile(`[Ww]ait until (\d\d:\d\d)`)
)

// followAdvice does only what the reply or the next step says, and then uses the newest mail. Where the words offer
// several ways, the dice choose.
func (p *person) followAdvice(inquiry report.Inquiry) {
	told := inquiry.Diagnosis
	step := told.NextStep
	switch followsReply := p.tossesHeads(); {
	case told.Cause == report.Verified:
		p.continueInFirstBrowser(told)
		return
	case told.Cause == report.Several:
		Contains(p.t, step, "reference")
		p.asked = "My reference is " + ledger.Reference(p.id)
		p.followAdvice(p.inquire())
		return
	case told.Cause == report.Typo || told.Cause == report.NotFound || told.Cause == report.AddressChanged:
		Equal(p.t, "advice to enter the address again", advisesStart.MatchString(step), true)
		if strings.Contains(p.asked, "@") {
			p.email = p.asked
		}
		p.waitAsTold(step)
		Equal(p.t, "the start with the right address", p.start(), "")
	case followsReply && strings.Contains(told.Reply, "ask for a new mail"):
		p.waitAsTold(told.Reply)
		Equal(p.t, "the request that the reply asks for", p.resend(), "")
	case followsReply && strings.Contains(told.Reply, "start again where"):
		p.waitAsTold(told.Reply)
		Equal(p.t, "the new start that the reply asks for", p.start(), "")
	case advisesLink.MatchString(step) && (p.tossesHeads() || !advisesResend.MatchString(step)):
		p.confirm()
		return
	case advisesResend.MatchString(step):
		p.resendAsTold(inquiry)
	case advisesStart.MatchString(step):
		p.waitAsTold(step)
		Equal(p.t, "the new start that the next step names", p.start(), "")
	default:
		Contains(p.t, step, "tried again by itself")
	}
	p.getMail()
	p.confirm()
}

// continueInFirstBrowser checks that someone who opened the link is told how to go on where they began, and that a signup can.
func (p *person) continueInFirstBrowser(told report.Diagnosis) {
	Contains(p.t, told.Reply, "another browser")
	if p.userID != "" {
		return
	}
	Contains(p.t, told.Reply, "code")
	p.waitAsTold(told.Reply)
	if strings.Contains(told.Reply, "Verify on this device") {
		Equal(p.t, "the mail for this device", p.start(), "")
	} else {
		Equal(p.t, "the mail for the page that waits", p.resend(), "")
	}
	p.getMail()
	use := Must(p.service.ConfirmSignupCode(p.t.Context(), p.caller(), p.id, p.Code))(p.t)
	Equal(p.t, "the code in the first browser", use.Outcome, ledger.OutcomeConfirmed)
}

func (p *person) resendAsTold(inquiry report.Inquiry) {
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
