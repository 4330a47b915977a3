package report

// This part of the diagnosis explains how the cooldown and the budgets affected the person's last request, and when
// they will allow another mail.

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification/sendrule"
)

// verdictNow returns whether the sending limits would allow a mail if an operator resent it now, ignoring any block on the address. If
// override is true, the cooldown is ignored as well.
func (e examination) verdictNow(override bool) sendrule.Verdict {
	facts := sendrule.Facts{Now: e.Now, Override: override, LastResort: e.LastResort}
	if !e.v.Methods.HasLink() && e.codesAreLocked() {
		facts.WrongCodes = e.MailboxWrongCodes
	}
	for _, send := range e.Sends {
		if (send.Origin == ledger.OriginHosted) == e.IsHosted(e.v) {
			facts.MailboxMails = append(facts.MailboxMails, send.CreatedAt)
		}
		sharesCooldown := send.Context == e.v.Context || !e.v.Purpose.Rules().HasCooldownPerContext
		if sharesCooldown && bytes.Equal(send.AddressHash, e.v.AddressHash) && send.CreatedAt.After(facts.LastMail.At) {
			facts.LastMail = sendrule.PastMail{At: send.CreatedAt, Ordinal: send.Ordinal}
		}
	}
	return sendrule.Decide(facts, e.InForce)
}

// ownRequests returns the recorded decisions on the person's own requests for a mail, newest first. It covers the open verifications of the
// diagnosed address. It leaves out operators' resends and reminders.
func (e examination) ownRequests() (receipts []ledger.Receipt) {
	for _, request := range e.Requests {
		if e.isOpenHere(request.VerificationID) && request.EntryPoint.IsPersonsRequest() {
			receipts = append(receipts, request.Receipt)
		}
	}
	return receipts
}

// waitEnds returns the time from which the person can get another mail, and whether that time is still in the future.
func (e examination) waitEnds() (time.Time, bool) {
	ends := e.verdictNow(false).RetryAt
	// verdictNow doesn't know the person's IP address, so their last request's receipt tells when the limit on their network ends.
	if own := e.ownRequests(); len(own) > 0 && own[0].Reason != nil && *own[0].Reason == ledger.ReasonClientLimit && own[0].RetryAt.After(ends) {
		ends = *own[0].RetryAt
	}
	return nextMinute(ends), ends.After(e.Now)
}

// nextMinute rounds a time up to a whole minute, so that someone who retries at the displayed minute is not too early.
func nextMinute(t time.Time) time.Time { return t.Add(time.Minute - 1).Truncate(time.Minute) }

// resend returns a clause for Diagnosis.NextStep that tells the support agent how to get a new mail sent.
func (e examination) resend() string {
	if e.mustStartAgain() {
		return e.startAgainUnderLimits()
	}
	how := e.resendUnderLimits()
	if e.RelaysAreDown {
		how += " (the new mail will wait until a relay takes mail again)"
	}
	if e.v.IsChange && e.Renewal(e.v) == ledger.RenewalStopped {
		// This is a change of address whose link expired or was revoked. A stranger may own the new address, and may have written the
		// support ticket.
		return "check with the account's holder that the new address is right, and only then " + how
	}
	return how
}

// startAgainUnderLimits is startAgain for the same address, whose limits may not allow another mail yet.
func (e examination) startAgainUnderLimits() string {
	if ends, mustWait := e.waitEnds(); mustWait {
		return fmt.Sprintf("wait until %s, and %s", e.timeForAgent(ends), e.startAgain())
	}
	return e.startAgain()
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

// askAgain returns a clause for Diagnosis.Reply that tells the person how and when to get a new mail.
func (e examination) askAgain() string {
	ask := "ask for a new mail"
	switch {
	case e.v.Purpose.Rules().IsSentByOthers, e.mustStartAgain():
		ask = startAgainWords(e.v.Purpose)
	case !e.Renewal(e.v).Allows(ledger.EntryPointPage):
		ask = "start again where you entered your address"
	}
	return e.pleaseUnderLimits(ask)
}

// pleaseUnderLimits returns a clause for Diagnosis.Reply that asks the person to do something that sends a mail, once the limits allow it.
func (e examination) pleaseUnderLimits(action string) string {
	if ends, mustWait := e.waitEnds(); mustWait {
		return fmt.Sprintf("please wait until %s, and then %s", e.timeForPerson(ends), action)
	}
	return "please " + action
}

// placeholders returns a replacer that fills in {address}, {resend} and {ask} in the texts of a failureWords.
func (e examination) placeholders() *strings.Replacer {
	return strings.NewReplacer("{address}", e.name, "{resend}", e.resend(), "{ask}", e.askAgain())
}

var repliesToLimit = map[ledger.Reason]string{
	ledger.ReasonCooldown:     "Your last request came very soon after a mail to %s, so we sent none for it.",
	ledger.ReasonMailboxLimit: "We send only so many mails to one mailbox, and %s had reached that limit, so your last request got none.",
	ledger.ReasonClientLimit:  "Very many requests came from your network, so we sent no mail to %s for your last one.",
}

// repliesToEarlierMail say what has become of the last mail, in a reply whose finding is a limit.
var repliesToEarlierMail = map[Finding]string{
	CodeLocked:  " " + codeIsLocked,
	LinkExpired: " Our earlier mail no longer works.",
	LinkRevoked: " Our earlier mail no longer works.",
}

// unlessSuppressed amends a diagnosis if the person's last request got no mail and none has been queued since. It puts that request at the
// start of the summary. While a cooldown or a sending limit still holds the next mail back, and the person may ask again afterwards, that
// limit also becomes the diagnosis's finding. The parameter mail is the newest mail, or nil.
func (e examination) unlessSuppressed(earlier Diagnosis, mail *ledger.Mail) Diagnosis {
	own := e.ownRequests()
	if len(own) == 0 || own[0].Reason == nil || mail != nil && mail.CreatedAt.After(own[0].CreatedAt) {
		return earlier
	}
	last := own[0]
	earlier.Summary = fmt.Sprintf("Their %s request, at %s, %s, so no mail was sent for it. %s",
		ordinal(len(own)), e.timeForAgent(last.CreatedAt), e.whySuppressed(last), earlier.Summary)
	if *last.Reason == ledger.ReasonMailboxLimit && !e.methods.HasLink() && e.codesAreLocked() {
		return e.insteadOfCode(CodeLocked, earlier.Summary, "After too many wrong tries, codes for this mailbox are locked.")
	}
	if !isLimit(*last.Reason) {
		return earlier // a block suppressed the request, and that block has since ended
	}
	if !e.v.Purpose.IsSingleUse() && !e.Renewal(e.v).Allows(ledger.EntryPointPage) {
		return earlier // the person can't ask again even after the limit ends
	}

	limit := e.limitInForce(last)
	if limit == "" {
		if earlier.Cause == Sent {
			_, reply := e.earlierMailWorks(*mail)
			earlier.Reply += fmt.Sprintf("%s If you can't find that mail, %s.", reply, e.askAgain())
		}
		return earlier
	}
	if limit != *last.Reason && limit == ledger.ReasonMailboxLimit {
		earlier.Summary += " The mailbox's budget is now spent."
	}

	diagnosis := Diagnosis{
		Cause:    Finding(limit),
		Mood:     Warn,
		Summary:  earlier.Summary,
		NextStep: e.stepAfterLimit(earlier.Cause == Sent && e.isFreshResend(*mail)),
		Reply:    fmt.Sprintf(repliesToLimit[*last.Reason], e.name) + repliesToEarlierMail[earlier.Cause],
	}
	mailWorks := earlier.Cause == Sent || earlier.Cause == OpenedNotConfirmed || earlier.Cause == CodeLocked && e.methods.HasLink()
	if !mailWorks {
		diagnosis.Reply += " " + sentence(e.askAgain())
		return diagnosis
	}
	step, reply := e.earlierMailWorks(*mail)
	diagnosis.NextStep += step
	diagnosis.Reply += fmt.Sprintf("%s If you can't find that mail in any folder, %s.", reply, e.askAgain())
	return diagnosis
}

// limitInForce returns the limit that still keeps a mail from the person whose request was suppressed, or "" if their wait is over.
func (e examination) limitInForce(suppressed ledger.Receipt) ledger.Reason {
	switch {
	case !suppressed.RetryAt.After(e.Now):
		return ""
	case *suppressed.Reason == ledger.ReasonClientLimit:
		return ledger.ReasonClientLimit // only the receipt knows the person's network
	}
	return e.verdictNow(false).Reason
}

func (e examination) stepAfterLimit(resendIsOnItsWay bool) string {
	if e.mustStartAgain() {
		return sentence(e.resend()) + " No mail follows by itself."
	}
	ends, _ := e.waitEnds()
	step := fmt.Sprintf("Wait until %s, when they can ask again. No mail follows by itself.", e.timeForAgent(ends))
	if resendIsOnItsWay {
		return step + " The last mail has only just left, so give it a few minutes to arrive."
	}
	if e.RelaysAreDown {
		return step + " No relay is taking mail, so a resend won't help sooner."
	}
	if e.verdictNow(true).Sends() {
		return step + " To help sooner, " + e.resend() + "."
	}
	return step + " A resend from here would be suppressed too."
}
