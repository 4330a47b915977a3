package verification_test

import (
	"net/netip"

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
func (m *model) limits(v *modelVerification, client netip.Addr) []modelLimit {
	sameAddress := func(mail modelMail) bool { return mail.token.verification.address == v.address }
	sameClient := func(mail modelMail) bool { return client.IsValid() && mail.client == client }
	sameMailbox := toMailbox(v.address.mailbox, v.user.origin)
	return []modelLimit{
		{ledger.ReasonCooldown, inCooldown, m.waitFor(1, cooldown, sameAddress)},
		{ledger.ReasonMailboxLimit, mailboxHourSpent, m.waitFor(mailsPerHour, hour, sameMailbox)},
		{ledger.ReasonMailboxLimit, mailboxDaySpent, m.waitFor(mailsPerDay, day, sameMailbox)},
		{ledger.ReasonClientLimit, clientHourSpent, m.waitFor(mailsPerClientHour, hour, sameClient)},
	}
}

// toMailbox matches the mails of one budget. A mailbox has two: one for hosted signups, and one for the API.
func toMailbox(mailbox *modelMailbox, origin ledger.Origin) func(modelMail) bool {
	return func(mail modelMail) bool {
		v := mail.token.verification
		return v.address.mailbox == mailbox && v.user.origin == origin
	}
}

func otherOrigin(v *modelVerification) ledger.Origin {
	if v.user.origin == ledger.OriginAPI {
		return ledger.OriginHosted
	}
	return ledger.OriginAPI
}

// waitFor returns the minutes until the last period has fewer matching mails than are allowed.
func (m *model) waitFor(allowed, period int, matches func(modelMail) bool) int {
	recent := filter(m.mails, func(mail modelMail) bool { return matches(mail) && m.now < mail.at+period })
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
