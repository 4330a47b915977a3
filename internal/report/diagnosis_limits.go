package report

// The cooldown and the budgets: what they did to the last request, and what they would do to one now.

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification/sendrule"
)

// verdictNow asks the send rule about an operator's resend, once any block is lifted.
func (e examination) verdictNow(override bool) sendrule.Verdict {
	facts := sendrule.Facts{Now: e.Now, Override: override}
	for _, send := range e.Sends {
		if (send.Origin == ledger.OriginHosted) == e.IsHosted(e.v) {
			facts.MailboxMails = append(facts.MailboxMails, send.CreatedAt)
		}
		if bytes.Equal(send.AddressHash, e.v.AddressHash) && send.CreatedAt.After(facts.LastMail.At) {
			facts.LastMail = sendrule.PastMail{At: send.CreatedAt, Ordinal: send.Ordinal}
		}
	}
	return sendrule.Decide(facts, e.InForce)
}

// ownRequests are the person's requests for the open verifications of this address, newest first. An operator's resend is not one, nor is a reminder.
func (e examination) ownRequests() (receipts []ledger.Receipt) {
	for _, request := range e.Requests {
		if e.isOpenHere(request.VerificationID) && request.EntryPoint.IsPersonsRequest() {
			receipts = append(receipts, request.Receipt)
		}
	}
	return receipts
}

// waitEnds is when the person's own request will next get a mail. It is false if one would now.
func (e examination) waitEnds() (time.Time, bool) {
	ends := e.verdictNow(false).RetryAt
	// Only a receipt knows of their network's budget.
	if own := e.ownRequests(); len(own) > 0 && own[0].Reason != nil && *own[0].Reason == ledger.ReasonClientLimit && own[0].RetryAt.After(ends) {
		ends = *own[0].RetryAt
	}
	return nextMinute(ends), ends.After(e.Now)
}

// nextMinute rounds up, so that a request in the minute named is not too early.
func nextMinute(t time.Time) time.Time { return t.Add(time.Minute - 1).Truncate(time.Minute) }

// resend is a clause for the next step: how the agent gets a mail sent.
func (e examination) resend() string {
	if e.v.IsChange && e.Renewal(e.v) == ledger.RenewalStopped {
		// The new address may be a stranger's, and so may the ticket.
		return "check with the account's holder that the new address is right, and only then " + e.resendUnderLimits()
	}
	return e.resendUnderLimits()
}

func (e examination) resendUnderLimits() string {
	plain := e.verdictNow(false)
	switch {
	case plain.Sends():
		return "resend"
	case e.verdictNow(true).Sends():
		return "resend with the cooldown overridden"
	}
	return fmt.Sprintf("wait until %s, when the mailbox's budget has room, and resend", e.timeForAgent(nextMinute(plain.RetryAt)))
}

// askAgain is a clause for the reply: how the person gets a mail sent.
func (e examination) askAgain() string {
	ask := "ask for a new mail"
	if !e.Renewal(e.v).Allows(ledger.EntryPointPage) {
		ask = "start again where you entered your address"
	}
	if ends, mustWait := e.waitEnds(); mustWait {
		return fmt.Sprintf("please wait until %s, and then %s", e.timeForPerson(ends), ask)
	}
	return "please " + ask
}

// placeholders replaces {address}, {resend} and {ask} in the texts of words.go.
func (e examination) placeholders() *strings.Replacer {
	return strings.NewReplacer("{address}", e.name, "{resend}", e.resend(), "{ask}", e.askAgain())
}

var repliesToLimit = map[ledger.Reason]string{
	ledger.ReasonCooldown:     "Your last request came very soon after a mail to %s, so we sent none for it.",
	ledger.ReasonMailboxLimit: "We send only so many mails to one mailbox, and %s had reached that limit, so your last request got none.",
	ledger.ReasonClientLimit:  "Very many requests came from your network, so we sent no mail to %s for your last one.",
}

// unlessSuppressed returns the earlier diagnosis, unless the person's last request was suppressed and no mail has followed.
// The summary then begins with that request, and a cooldown or a budget becomes the cause. mail is the newest, or nil.
func (e examination) unlessSuppressed(earlier Diagnosis, mail *ledger.Mail) Diagnosis {
	own := e.ownRequests()
	if len(own) == 0 || own[0].Reason == nil || mail != nil && mail.CreatedAt.After(own[0].CreatedAt) {
		return earlier
	}
	last := own[0]
	earlier.Summary = fmt.Sprintf("Their %s request, at %s, %s, so no mail was sent for it. %s",
		ordinal(len(own)), e.timeForAgent(last.CreatedAt), e.whySuppressed(last), earlier.Summary)
	if !isLimit(*last.Reason) {
		return earlier // it met a block, which has since ended
	}
	if !e.Renewal(e.v).Allows(ledger.EntryPointPage) {
		return earlier // the end of the limit will not let them ask again
	}

	told := Diagnosis{
		Cause:    Finding(*last.Reason),
		Mood:     Warn,
		Summary:  earlier.Summary,
		NextStep: e.stepAfterLimit(),
		Reply:    fmt.Sprintf(repliesToLimit[*last.Reason], e.name),
	}
	if linkWorks := earlier.Cause == Sent || earlier.Cause == OpenedNotConfirmed || earlier.Cause == CodeLocked; !linkWorks {
		told.Reply += " " + sentence(e.askAgain())
		return told
	}
	told.NextStep += " The link in the earlier mail still works."
	told.Reply += fmt.Sprintf(" The link in our mail of %s still works. If you can't find that mail in any folder, %s.",
		e.timeForPerson(*mail.SettledAt), e.askAgain())
	return told
}

func (e examination) stepAfterLimit() string {
	ends, mustWait := e.waitEnds()
	if !mustWait {
		return "The wait is over: they can ask again, or you can resend."
	}
	step := fmt.Sprintf("Wait until %s, when they can ask again. No mail follows by itself.", e.timeForAgent(ends))
	if e.verdictNow(true).Sends() {
		return step + " To help sooner, " + e.resend() + "."
	}
	return step + " A resend from here would be suppressed too."
}
