package verification_test

import (
	"net/netip"
	"slices"
	"strings"

	"counterfoil/internal/ledger"
)

// modelLimit is the cooldown or a budget, as it stands for one request.
type modelLimit struct {
	reason ledger.Reason
	branch branch
	// wait is the minutes until it allows a mail.
	wait int
}

// limits are in the order that their reasons win. They count the mails of erased people too.
func (m *model) limits(v *modelVerification, client netip.Addr, asked modelTerms) []modelLimit {
	sameClient := func(mail modelMail) bool { return client.IsValid() && mail.client == client }
	sameBudget := inBudgetOf(v, v.user.origin)
	keptBack := 0
	if v.user.origin == ledger.OriginHosted && !asked.hasLink() {
		keptBack = 1 // the last mail is for a signup with a link
	}
	hourWait, dayWait := m.waitFor(mailsPerHour-keptBack, hour, sameBudget), m.waitFor(mailsPerDay-keptBack, day, sameBudget)
	if v.purpose.hasLastResort {
		lastResortWait, _ := m.lastResortWait(v)
		hourWait, dayWait = min(hourWait, lastResortWait), min(dayWait, lastResortWait)
	}
	lockWait := 0
	if !v.purpose.isSingleUse && !asked.hasLink() {
		lockWait = m.codeLockWait(v.address.mailbox) // nothing in the mail could be used
	}
	return []modelLimit{
		{ledger.ReasonCooldown, inCooldown, m.waitFor(1, cooldown, inCooldownOf(v))},
		{ledger.ReasonMailboxLimit, mailboxHourSpent, hourWait},
		{ledger.ReasonMailboxLimit, mailboxDaySpent, dayWait},
		{ledger.ReasonMailboxLimit, codeOnlyWhileLocked, lockWait},
		{ledger.ReasonClientLimit, clientHourSpent, m.waitFor(mailsPerClientHour, hour, sameClient)},
	}
}

// inCooldownOf matches the mails that start a verification's cooldown. Each purpose has its own, and so has each context of invite.
func inCooldownOf(v *modelVerification) func(modelMail) bool {
	return func(mail modelMail) bool {
		other := mail.token.verification
		return other.address == v.address && other.purpose == v.purpose && (v.purpose != invite || other.context == v.context)
	}
}

// inBudgetOf matches the mails of one budget. A mailbox has one for hosted signups, and one for each purpose of the API.
func inBudgetOf(v *modelVerification, origin ledger.Origin) func(modelMail) bool {
	return func(mail modelMail) bool {
		other := mail.token.verification
		return other.address.mailbox == v.address.mailbox && other.purpose == v.purpose && other.user.origin == origin
	}
}

// budgetWait returns the minutes until the mailbox's budgets allow a mail that is no last resort.
func (m *model) budgetWait(v *modelVerification) int {
	sameBudget := inBudgetOf(v, v.user.origin)
	return max(m.waitFor(mailsPerHour, hour, sameBudget), m.waitFor(mailsPerDay, day, sameBudget))
}

// lastResortWait returns the minutes until no token works that could serve in place of a new mail, and the case that applied.
// The more there is to tell an address from a stranger's spelling of its mailbox, the fewer tokens count against it.
func (m *model) lastResortWait(v *modelVerification) (wait int, applied branch) {
	isOwn := func(other *modelVerification) bool {
		return other.user == v.user && other.address == v.address && !other.erased
	}
	// A proof of verify counts only until the user moves to another address.
	isProof := func(other *modelVerification) bool {
		return isOwn(other) && other.status == ledger.StatusVerified && (other.purpose.isSingleUse || other == v.user.proof)
	}

	var counts func(*modelVerification) bool
	switch {
	case slices.ContainsFunc(m.verifications, isProof):
		applied, counts = lastResortForAProvenAddress, isOwn
	case !strings.Contains(v.address.email, "+"):
		applied, counts = lastResortForAPlainAddress, func(other *modelVerification) bool { return other.address == v.address }
	default:
		applied = lastResortForATaggedAddress
		counts = func(other *modelVerification) bool { return other.address.mailbox == v.address.mailbox }
	}
	for _, token := range m.tokens {
		other := token.verification
		if other.purpose == v.purpose && !other.erased && counts(other) && m.linkState(token) == ledger.OutcomeLive {
			wait = max(wait, token.linkEnds-m.now)
		}
	}
	return wait, applied
}

// noteLimitsPassed records which limits a mail that is about to leave would have met, if the rules were simpler.
func (m *model) noteLimitsPassed(v *modelVerification) {
	m.reachIf(m.waitFor(mailsPerHour, hour, inBudgetOf(v, otherOrigin(v))) > 0, sentThoughTheOtherOriginIsSpent)
	if m.budgetWait(v) > 0 {
		_, applied := m.lastResortWait(v)
		m.reach(applied)
	}
	for _, mail := range m.mails {
		if other := mail.token.verification; other.address == v.address && m.now < mail.at+cooldown {
			m.reachIf(other.purpose != v.purpose, sentInAnotherPurposesCooldown)
			m.reachIf(other.purpose == v.purpose && mail.wasUsed(), sentRightAfterAUsedMail)
			m.reachIf(other.purpose == v.purpose && !mail.wasUsed(), sentInAnotherContextsCooldown)
		}
	}
}

// wasUsed holds for every mail of a single-use verification that was proven. Such a mail counts toward no limit.
func (mail modelMail) wasUsed() bool {
	v := mail.token.verification
	return v.purpose.isSingleUse && v.status == ledger.StatusVerified
}

func otherOrigin(v *modelVerification) ledger.Origin {
	if v.user.origin == ledger.OriginAPI {
		return ledger.OriginHosted
	}
	return ledger.OriginAPI
}

// waitFor returns the minutes until the last period has fewer matching mails than are allowed.
func (m *model) waitFor(allowed, period int, matches func(modelMail) bool) int {
	recent := filter(m.mails, func(mail modelMail) bool { return matches(mail) && !mail.wasUsed() && m.now < mail.at+period })
	if len(recent) < allowed {
		return 0
	}
	return recent[len(recent)-allowed].at + period - m.now
}

func longestWait(limits []modelLimit) int {
	longest := 0
	for _, limit := range limits {
		longest = max(longest, limit.wait)
	}
	return longest
}
