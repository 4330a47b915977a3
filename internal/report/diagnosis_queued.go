package report

// A newest mail that no relay has said that it took.

import (
	"fmt"
	"regexp"
	"slices"

	"counterfoil/internal/ledger"
)

var mailboxIsFull = regexp.MustCompile(`(?i)\b(4\.2\.2|mailbox (is )?full|over ?quota)\b`)

func (e examination) queued(mail ledger.Mail) Diagnosis {
	told := e.whyQueued(mail)
	if earlier := first(e.Mails, e.hasLeftWithLiveLink); earlier != nil {
		told.NextStep += " The link in the earlier mail still works."
		told.Reply += fmt.Sprintf(" The link in our mail of %s still works.", e.timeForPerson(*earlier.SettledAt))
		return told
	}
	// Nobody can open the link of a mail that has not arrived, whatever the relay has said.
	if token := e.liveTokenOf(mail); token != nil {
		if visit := e.lastUse(*token, ledger.UseKindVisit); visit != nil {
			told = e.opened(*visit)
			told.Summary = fmt.Sprintf("No relay has said that it took %s, but it arrived.%s", e.nameOf(mail), told.Summary)
		}
	}
	return told
}

func (e examination) whyQueued(mail ledger.Mail) Diagnosis {
	why := WhyNotArrived(mail)
	told := Diagnosis{
		Cause:    OurRelay,
		Mood:     Warn,
		NextStep: "It is tried again by itself, so a resend won't help. If this lasts more than a minute, tell whoever runs the service.",
		Reply:    fmt.Sprintf("Our mail to %s is delayed on our side, and we keep trying. You don't need to ask again.", e.name),
	}
	isDeferred := mail.FailureCause() == ledger.CauseDeferred
	switch {
	case mail.IsParked():
		told.NextStep = "Check the spelling with them, and tell whoever runs the service."
		told.Reply = fmt.Sprintf("Our mail to %s is delayed. If the address is spelt right, you don't need to ask again.", e.name)
	case mail.FailureCause() == ledger.CauseUncertain:
		told.Reply = fmt.Sprintf("Our mail to %s may have reached you, so please look in all folders. If not, it will follow by itself.", e.name)
	case isDeferred && mailboxIsFull.MatchString(e.lastReplyTo(mail)):
		why = "their mailbox is full, so it was put off"
		told.Cause = Deferred
		told.NextStep = "That is theirs to mend. It is tried again by itself, so a resend won't help."
		told.Reply = fmt.Sprintf("The mailbox of %s is full. Please make room in it. We keep trying, so you don't need to ask again.", e.name)
	case isDeferred:
		told.Cause = Deferred
		told.NextStep = "It is tried again by itself, so a resend won't help. The timeline has the server's words."
		told.Reply = fmt.Sprintf("A mail server has put off our mail to %s, and we keep trying. You don't need to ask again.", e.name)
	}
	told.Summary = fmt.Sprintf("We queued %s at %s, and it is still in the queue: %s.", e.nameOf(mail), e.timeForAgent(mail.CreatedAt), why)
	return told
}

func (e examination) hasLeftWithLiveLink(mail ledger.Mail) bool {
	hasLeft := slices.Contains([]ledger.MailState{ledger.MailAccepted, ledger.MailDelivered}, mail.State)
	return hasLeft && e.isOpenHere(mail.VerificationID) && e.liveTokenOf(mail) != nil
}

// liveTokenOf is nil if the mail's link no longer works.
func (e examination) liveTokenOf(mail ledger.Mail) *ledger.Token {
	return first(e.Tokens, func(t ledger.Token) bool {
		return t.VerificationID == mail.VerificationID && t.Version == mail.TokenVersion && t.StateAt(e.Now) == ledger.TokenLive
	})
}
