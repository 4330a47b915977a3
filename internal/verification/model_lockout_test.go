package verification_test

// Here the stranger reads no mail, and wants to keep a person from signing in or resetting a password, or to flood them.
// The stranger has the app's forms, and the waiting pages that those lead to.

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
)

// lockout is one attempt on one person. The person has a mailbox of their own, which no other move has blocked.
type lockout struct {
	*model
	prefix  string
	purpose *modelPurpose
	person  *modelUser
	// address is the person's, and plain is its spelling with no plus tag. They may be the same.
	address, plain *modelAddress
	hasProven      bool

	stranger *modelUser
	// pages are the verifications whose waiting pages the stranger has.
	pages []*modelVerification
}

func (m *model) playLockout(t *rapid.T) {
	m.lockouts++
	prefix := fmt.Sprintf("%sperson%d", m.name, m.lockouts)
	l := &lockout{
		model:    m,
		prefix:   prefix,
		purpose:  anyPurpose(t, []*modelPurpose{signIn, reset}),
		person:   &modelUser{origin: ledger.OriginAPI, userID: prefix},
		stranger: &modelUser{origin: ledger.OriginAPI, userID: prefix + "-stranger"},
		plain:    &modelAddress{email: prefix + "@example.com", mailbox: &modelMailbox{}},
	}
	l.address = l.plain
	// Nothing tells a plus-tagged address that was never proven from the stranger's spellings, so it has no such promise.
	if l.hasProven = rapid.Bool().Draw(t, "the person has proven the address"); l.hasProven {
		if rapid.Bool().Draw(t, "the person's address has a plus tag") {
			l.address = l.spelling("home")
		}
		l.useMail(t, l.create(t, newCaller(), l.person, anyFormFor(t, anyPurpose(t, purposes), l.address)))
	}

	began := m.now
	for range pick(t, "spellings at the start", []int{mailsPerHour + lastResortCases + 1, 0, mailsPerHour}) {
		l.askForAnotherSpelling(t)
	}
	l.expectNoFlood(t, 0)
	for range rapid.IntRange(1, 6).Draw(t, "the stranger's turns") {
		m.wait(pick(t, "wait", []int{hour, l.purpose.lifetime, cooldown, 0, 0}))
		l.strangerActs(t)
	}
	l.expectNoFlood(t, m.now-began)
	m.wait(pick(t, "wait", []int{l.purpose.lifetime, 0, 0}))
	l.personGetsIn(t)

	m.compareWithLedger(t)
	m.eraseAndForget(t, l.person, l.stranger)
}

func (l *lockout) spelling(tag string) *modelAddress {
	return &modelAddress{email: l.prefix + "+" + tag + "@example.com", mailbox: l.plain.mailbox}
}

// ask is the app's form, which leaves the methods to their default.
func (l *lockout) ask(t *rapid.T, user *modelUser, address *modelAddress) *modelVerification {
	return l.create(t, newCaller(), user, modelForm{purpose: l.purpose, address: address, terms: modelTerms{returnURL: returnURLs[0]}})
}

func (l *lockout) askForAnotherSpelling(t *rapid.T) {
	l.pages = append(l.pages, l.ask(t, l.stranger, l.spelling(fmt.Sprint(len(l.pages)))))
}

func (l *lockout) strangerActs(t *rapid.T) {
	acts := []string{"ask for the person", "ask for the person and lock the code", "ask for another spelling"}
	if l.hasProven {
		acts = append(acts, "ask for the plain spelling as another user")
	}
	if len(l.pages) > 0 {
		acts = append(acts, "resend", "lock the code and resend")
	}
	switch rapid.SampledFrom(acts).Draw(t, "the stranger's act") {
	case "ask for the person":
		l.pages = append(l.pages, l.ask(t, l.person, l.address))
	case "ask for the person and lock the code":
		page := l.ask(t, l.person, l.address)
		l.pages = append(l.pages, page)
		l.spendGuesses(t, page)
	case "ask for another spelling":
		l.askForAnotherSpelling(t)
	case "ask for the plain spelling as another user":
		l.pages = append(l.pages, l.ask(t, l.stranger, l.plain))
	case "resend":
		l.resend(t, newCaller(), pick(t, "page", l.pages), ledger.EntryPointPage)
	case "lock the code and resend":
		page := pick(t, "page", l.pages)
		l.spendGuesses(t, page)
		l.resend(t, newCaller(), page, ledger.EntryPointPage)
	}
}

// lastResortCases counts the cases in lastResortWait.
const lastResortCases = 3

// expectNoFlood allows the budgets, and in each lifetime one last-resort mail for each case.
func (l *lockout) expectNoFlood(t *rapid.T, minutes int) {
	periods := func(length int) int { return minutes/length + 1 }
	most := min(mailsPerHour*periods(hour), mailsPerDay*periods(day)) + lastResortCases*periods(l.purpose.lifetime)
	sent := 0
	for _, page := range l.pages {
		sent += len(l.mailsOf(page))
	}
	if sent > most {
		t.Fatalf("the stranger caused %d mails in %d minutes; want at most %d", sent, minutes, most)
	}
}

// personGetsIn asks for a mail until a link works. Only a cooldown may hold the person up, and the stranger is first when it ends.
func (l *lockout) personGetsIn(t *rapid.T) {
	for range mailsPerDay + 1 {
		asked := l.ask(t, l.person, l.address)
		if i := slices.IndexFunc(l.tokens, l.isPersonsWorkingLink); i >= 0 {
			token := l.tokens[i]
			l.reachIf(token.verification != asked, personUsedTheStrangersMail)
			l.reachIf(token.wrongCodes >= codeGuesses, personUsedALinkWithALockedCode)
			l.reachIf(token.verification == asked && asked.lastDecision.isLastResort, personGotTheLastResort)
			if use := l.presentLink(t, token.verification.presenter(), token); use.Outcome != ledger.OutcomeConfirmed {
				t.Fatalf("the person's link gave %s", use.Outcome)
			}
			return
		}
		if reason := asked.lastDecision.reason; reason != ledger.ReasonCooldown {
			t.Fatalf("the person has no working link, and was refused a mail with %s", reason)
		}
		l.wait(cooldown)
		l.strangerActs(t)
	}
	t.Fatal("the stranger kept the person in a cooldown")
}

func (l *lockout) isPersonsWorkingLink(token *modelToken) bool {
	v := token.verification
	return v.user == l.person && v.purpose == l.purpose && token.terms.hasLink() && l.linkState(token) == ledger.OutcomeLive
}
