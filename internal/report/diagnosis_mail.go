package report

// This part of the diagnosis explains what happened to the newest mail of an open verification, and to its link and code.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/delivery"
)

// open diagnoses a verification that is neither verified nor cancelled, by what happened to the newest mail.
func (e examination) open() Diagnosis {
	mail := e.newestOpenMail()
	switch {
	case mail == nil:
		return e.unlessSuppressed(e.noMail(), nil)
	case mail.State == ledger.MailQueued:
		return e.queued(*mail)
	case hasFailed(*mail):
		return e.unlessInStreak(e.failed(*mail))
	}
	return e.unlessSuppressed(e.afterMail(*mail), mail)
}

// newestOpenMail returns the newest mail of all open verifications of the same request, or nil. A person who asked in two
// browsers has two verifications, and can't tell their mails apart.
func (e examination) newestOpenMail() *ledger.Mail {
	return first(e.Mails, func(m ledger.Mail) bool { return e.isOpenHere(m.VerificationID) })
}

// isOpenHere reports whether a verification is open, and has the address, purpose and context that are being diagnosed.
func (e examination) isOpenHere(id uuid.UUID) bool {
	v := e.verification(id)
	return v.Open() && isSameRequest(*v, e.v)
}

// hasFailed reports whether a mail failed or bounced. A mail whose attempts got no final reply doesn't
// count, because it probably arrived.
func hasFailed(mail ledger.Mail) bool {
	ended := mail.State == ledger.MailFailed || mail.State == ledger.MailBounced
	return ended && mail.FailureCause() != ledger.CauseUncertain
}

func (e examination) noMail() Diagnosis {
	diagnosis := Diagnosis{
		Cause:    NoMail,
		Mood:     Warn,
		Summary:  "No mail has left for this request.",
		NextStep: sentence(e.resend()),
		Reply:    fmt.Sprintf("We haven't sent %s to %s for this request. %s", e.aMail(), e.name, sentence(e.askAgain())),
	}
	if len(e.receiptsOf(e.v.ID)) == 0 {
		diagnosis.Cause = LinkExpired
		diagnosis.Summary = "The request is older than the retention period, so its receipts are gone."
		diagnosis.Reply = fmt.Sprintf("The %s is too old to use. Please %s.", requestWords(e.v.Purpose, e.name), startAgainWords(e.v.Purpose))
	}
	return diagnosis
}

// nameOf names a mail by its position among the mails of the address's open verifications, such as "the second mail".
func (e examination) nameOf(mail ledger.Mail) string {
	return "the " + ordinal(e.positionOf(mail)) + " mail"
}

// positionOf returns a mail's position among the mails of the address's open verifications, counting from 1.
func (e examination) positionOf(mail ledger.Mail) (position int) {
	for _, m := range e.Mails {
		if e.isOpenHere(m.VerificationID) && !m.CreatedAt.After(mail.CreatedAt) {
			position++
		}
	}
	return position
}

// timeToArrive is how long a resent mail gets to arrive, before the diagnosis advises yet another.
const timeToArrive = 3 * time.Minute

// isFreshResend reports whether a mail follows an earlier one, and was queued or sent so recently that it may still be on its way.
func (e examination) isFreshResend(mail ledger.Mail) bool {
	return e.positionOf(mail) > 1 && e.Now.Sub(*cmp.Or(mail.SettledAt, &mail.CreatedAt)) < timeToArrive
}

func (e examination) failed(mail ledger.Mail) Diagnosis {
	cause := mail.FailureCause()
	words := wordsOfCause[cause]
	why := WhyNotArrived(mail)
	switch cause {
	case ledger.CauseTheirPolicy:
		words = wordsOfPolicy(e.lastReplyTo(mail))
		why = words.why
	case ledger.CauseLinkExpired:
		// The mail waited in the queue until its link expired, so the cause to name is whatever kept it there.
		cause = ledger.CauseOurRelay
		if last := e.lastAttemptOf(mail); last != nil && last.FailureReason != nil && *last.FailureReason == ledger.FailureDeferred {
			cause = ledger.CauseDeferred
			words = wordsOfCause[cause]
		}
	}
	fill := e.placeholders()
	return Diagnosis{
		Cause:    Finding(cause),
		Mood:     Bad,
		Summary:  sentence(fmt.Sprintf("%s, from %s, %s: %s", e.nameOf(mail), e.timeForAgent(mail.CreatedAt), mail.State, why)),
		NextStep: fill.Replace(words.next),
		Reply:    fill.Replace(words.reply),
	}
}

// unlessInStreak amends the diagnosis of a refusal if the relay has refused other recipients in a row, and so may be broken.
// The finding stays as it is. internal/mail/delivery undoes such refusals once any relay accepts a mail.
func (e examination) unlessInStreak(diagnosis Diagnosis) Diagnosis {
	mail := e.newestOpenMail()
	if mail == nil || !slices.Contains(e.MailsInStreaks, mail.ID) {
		return diagnosis
	}
	const askForHelp = "Check the spelling with them, and tell whoever runs the service that the relay may be broken. "
	diagnosis.Mood = Warn
	diagnosis.Summary = fmt.Sprintf("The relay refused the recipient of %s, from %s. It has refused others in a row, "+
		"so it may be broken, and the address may be fine.", e.nameOf(*mail), e.timeForAgent(mail.CreatedAt))
	diagnosis.Reply = fmt.Sprintf("Our mail to %s didn't go through, and the fault may be on our side. Please check the spelling.", e.name)
	if e.isBlocked() {
		diagnosis.Summary += " The address is blocked until a relay takes a mail."
	}
	if e.liveTokenOf(*mail) == nil {
		diagnosis.Summary += " The mail gets no other try, because its " + e.means() + " no longer works."
		diagnosis.NextStep = askForHelp + "Once a relay has taken a mail, " + e.resend() + "."
		diagnosis.Reply += " If it is right, we will tell you when we can send a new mail."
		return diagnosis
	}
	diagnosis.Summary += " The mail gets another try once a relay takes one."
	diagnosis.NextStep = askForHelp + "The mail gets another try by itself, so there is no need to unblock or resend."
	diagnosis.Reply += " If it is right, you don't need to ask again: we will try again by ourselves."
	return diagnosis
}

func (e examination) lastAttemptOf(mail ledger.Mail) *ledger.DeliveryAttempt {
	return first(e.Attempts, func(a ledger.DeliveryAttempt) bool { return a.OutboxEventID == mail.ID })
}

// lastReplyTo returns the text of the mail's bounce or, if there was none, the reply to its last delivery attempt.
func (e examination) lastReplyTo(mail ledger.Mail) string {
	if bounce := first(e.Reports, func(r ledger.DeliveryReport) bool { return r.OutboxEventID == mail.ID && r.Cause != nil }); bounce != nil {
		return bounce.Detail
	}
	if attempt := e.lastAttemptOf(mail); attempt != nil {
		return attempt.Reply
	}
	return ""
}

var (
	failedAuthentication = regexp.MustCompile(`(?i)\b(dmarc|spf|dkim|unauthenticated)\b`)
	onBlocklist          = regexp.MustCompile(`(?i)\b(bl[ao]ck ?list|spamhaus|dnsbl|rbl\b)`)
)

// wordsOfPolicy picks the explanation for a mail that the recipient's server refused by policy. If the server's reply
// mentions sender authentication or a blocklist, we must fix it. Otherwise the recipient's administrator must.
func wordsOfPolicy(reply string) failureWords {
	switch {
	case failedAuthentication.MatchString(reply):
		return wordsOfFailedAuthentication
	case onBlocklist.MatchString(reply):
		return wordsOfBlocklist
	}
	return wordsOfCause[ledger.CauseTheirPolicy]
}

// afterMail diagnoses a mail that was sent, or was cancelled before sending, by the state of the verification's newest link.
func (e examination) afterMail(mail ledger.Mail) Diagnosis {
	happened := e.howItLeft(mail)
	token := e.newestTokenOf(mail.VerificationID)
	switch {
	case token == nil:
		return e.deadLink(LinkExpired, fmt.Sprintf("%s Its %s has expired.", happened, e.means()))
	case token.StateAt(e.Now) == ledger.TokenExpired:
		return e.deadLink(LinkExpired, fmt.Sprintf("%s Its %s expired unused at %s.", happened, e.means(), e.timeForAgent(token.EndsAt())))
	case token.StateAt(e.Now) == ledger.TokenRevoked:
		return e.deadLink(LinkRevoked, fmt.Sprintf("%s Its %s was revoked at %s.", happened, e.means(), e.timeForAgent(token.EndsAt())))
	case !e.methods.HasLink() && !token.CodeExpiresAt.After(e.Now):
		return e.deadLink(LinkExpired, fmt.Sprintf("%s Its code expired unused at %s.", happened, e.timeForAgent(token.CodeExpiresAt)))
	}
	diagnosis := e.liveLink(mail, *token)
	diagnosis.Summary = happened + diagnosis.Summary
	return diagnosis
}

func (e examination) howItLeft(mail ledger.Mail) string {
	name, at := e.nameOf(mail), e.timeForAgent(*mail.SettledAt)
	switch mail.State {
	case ledger.MailCancelled:
		return fmt.Sprintf("We withdrew %s before it left.", name)
	case ledger.MailFailed:
		return fmt.Sprintf("We stopped sending %s at %s, after three tries: %s.", name, at, WhyNotArrived(mail))
	case ledger.MailDelivered:
		return fmt.Sprintf("The relay took %s at %s. Their mail server accepted it.", name, at)
	}
	return fmt.Sprintf("The relay took %s at %s.", name, at)
}

func (e examination) deadLink(cause Finding, summary string) Diagnosis {
	diagnosis := Diagnosis{
		Cause:    cause,
		Mood:     Warn,
		Summary:  summary,
		NextStep: sentence(e.resend()),
		Reply:    fmt.Sprintf("The %s for %s no longer works. %s", e.means(), e.name, sentence(e.askAgain())),
	}
	if !e.v.Purpose.Rules().IsSentByOthers {
		// Everyone is told this, so that the reply doesn't reveal whether somebody has since entered a similar address.
		diagnosis.Reply += " If you have entered your address again and got no mail, check its spelling."
	}
	return diagnosis
}

const codeIsLocked = "After too many wrong tries, the code is locked."

// liveLink diagnoses a mail that still works, by what the person has tried with the link and the code. The
// summary starts with a space, because the caller appends it to another sentence.
func (e examination) liveLink(mail ledger.Mail, token ledger.Token) Diagnosis {
	visit, code := e.lastUse(token, ledger.UseKindVisit), e.lastUse(token, ledger.UseKindCode)
	hasCode := e.methods.HasCode()
	switch {
	case hasCode && e.codesAreLocked():
		summary := fmt.Sprintf(" The mailbox has had %d wrong codes in a day, so its codes are locked, in new mails too.", len(e.MailboxWrongCodes))
		return e.insteadOfCode(CodeLocked, summary, codeIsLocked)
	case hasCode && token.WrongGuesses >= e.InForce.CodeGuesses:
		return e.insteadOfCode(CodeLocked, fmt.Sprintf(" Its code is locked, after %d wrong tries.", token.WrongGuesses), codeIsLocked)
	case visit != nil:
		return e.opened(*visit)
	case hasCode && code != nil:
		summary := fmt.Sprintf(" A code was refused at %s: %s.", e.timeForAgent(code.CreatedAt), useOutcomes[code.Outcome])
		return e.insteadOfCode(Sent, summary, "The code didn't go through.")
	}
	otherwise := "If it isn't there, " + e.resend() + "."
	if e.isFreshResend(mail) {
		otherwise = "The new mail has only just left, so give it a few minutes to arrive."
	}
	return Diagnosis{
		Cause:    Sent,
		Mood:     Plain,
		NextStep: "Ask them to look in spam, and to check the spelling. " + otherwise,
		Reply: fmt.Sprintf("We sent %s to %s at %s. Please look in your spam folder, and check that the address is spelt right.",
			e.aMail(), e.name, e.timeForPerson(*mail.SettledAt)),
	}
}

func (e examination) opened(visit ledger.TokenUse) Diagnosis {
	if e.v.Purpose.IsSingleUse() {
		return Diagnosis{
			Cause:    OpenedNotConfirmed,
			Mood:     Warn,
			Summary:  fmt.Sprintf(" Its link was opened at %s, by them or by a mail scanner, but nobody confirmed.", e.timeForAgent(visit.CreatedAt)),
			NextStep: "The link still works: ask them to open it, type their address if the page asks for it, and press the button.",
			Reply:    fmt.Sprintf("Our mail reached %s. Please open its link, type your address if the page asks for it, and press the button.", e.name),
		}
	}
	return Diagnosis{
		Cause:    OpenedNotConfirmed,
		Mood:     Warn,
		Summary:  fmt.Sprintf(" Its link was opened at %s, by them or by a mail scanner, but nobody pressed Confirm.", e.timeForAgent(visit.CreatedAt)),
		NextStep: "The link still works: ask them to open it and press Confirm.",
		Reply:    fmt.Sprintf("Our mail reached %s. Please open its link, and press Confirm on the page that appears.", e.name),
	}
}

func (e examination) lastUse(token ledger.Token, kind ledger.UseKind) *ledger.TokenUse {
	return first(e.Uses, func(u ledger.TokenUse) bool {
		return u.VerificationID == token.VerificationID && u.TokenVersion == token.Version && u.Kind == kind && u.Outcome != ledger.OutcomeReplayed
	})
}

var mailboxIsFull = regexp.MustCompile(`(?i)\b(4\.2\.2|mailbox (is )?full|over ?quota)\b`)

// queued diagnoses the case in which the newest mail is still in the queue, because no relay has confirmed accepting it.
func (e examination) queued(mail ledger.Mail) Diagnosis {
	diagnosis := e.whyQueued(mail)
	if earlier := first(e.Mails, e.hasLeftWithLiveLink); earlier != nil {
		step, reply := e.earlierMailWorks(*earlier)
		diagnosis.NextStep += step
		diagnosis.Reply += reply
		return diagnosis
	}
	// If the link was opened, the mail must have arrived, even though no relay confirmed it.
	if token := e.liveTokenOf(mail); token != nil {
		if visit := e.lastUse(*token, ledger.UseKindVisit); visit != nil {
			diagnosis = e.opened(*visit)
			diagnosis.Summary = fmt.Sprintf("No relay has said that it took %s, but it arrived.%s", e.nameOf(mail), diagnosis.Summary)
		}
	}
	return diagnosis
}

func (e examination) whyQueued(mail ledger.Mail) Diagnosis {
	why := WhyNotArrived(mail)
	diagnosis := Diagnosis{
		Cause:    OurRelay,
		Mood:     Warn,
		NextStep: "It is tried again by itself, so a resend won't help. If this lasts more than a minute, tell whoever runs the service.",
		Reply:    fmt.Sprintf("Our mail to %s is delayed on our side, and we keep trying. You don't need to ask again.", e.name),
	}
	isDeferred := mail.FailureCause() == ledger.CauseDeferred
	isFull := isDeferred && mailboxIsFull.MatchString(e.lastReplyTo(mail))
	switch {
	case mail.AwaitsSecondTry():
		diagnosis.NextStep = "Check the spelling with them, and tell whoever runs the service."
		diagnosis.Reply = fmt.Sprintf("Our mail to %s is delayed. If the address is spelt right, you don't need to ask again.", e.name)
	case mail.FailureCause() == ledger.CauseUncertain:
		diagnosis.Reply = fmt.Sprintf("Our mail to %s may have reached you, so please look in all folders. If not, it will follow by itself.", e.name)
	case isFull:
		why = "their mailbox is full, so it was put off"
		diagnosis.Cause = Deferred
		diagnosis.NextStep = "That is theirs to mend. It is tried again by itself, so a resend won't help."
		diagnosis.Reply = fmt.Sprintf("The mailbox of %s is full. Please make room in it. We keep trying, so you don't need to ask again.", e.name)
	case isDeferred:
		diagnosis.Cause = Deferred
		diagnosis.NextStep = "It is tried again by itself, so a resend won't help. The timeline has the server's words."
		diagnosis.Reply = fmt.Sprintf("A mail server has put off our mail to %s, and we keep trying. You don't need to ask again.", e.name)
	}
	switch {
	case e.RelaysAreDown:
		why += ", and no relay is taking mail"
		diagnosis.NextStep = "No relay is taking mail, so a resend won't help. Tell whoever runs the service. The mail follows by itself."
	case mail.FailureReason == nil && mail.Class != ledger.MailClassBulk && e.isFreshResend(mail):
		diagnosis.NextStep = "The new mail has only just been queued, so let it leave. If it waits more than a minute, tell whoever runs the service."
	case !mail.AwaitsSecondTry() && !isFull && e.waitsForItsTurn(mail):
		diagnosis.NextStep = "A resend goes ahead of the waiting mail. To help sooner, " + e.resend() +
			". If the new mail also waits more than a minute, tell whoever runs the service."
		diagnosis.Reply = fmt.Sprintf("Our mail to %s is delayed, and will follow by itself. To get it sooner, %s.", e.name, e.askAgain())
	}
	diagnosis.Summary = fmt.Sprintf("We queued %s at %s, and it is still in the queue: %s.", e.nameOf(mail), e.timeForAgent(mail.CreatedAt), why)
	return diagnosis
}

// waitsForItsTurn reports whether a queued mail waits for a send slot, and not for the time of its next retry.
// A retry counts as waiting for a slot once it is a minute overdue.
func (e examination) waitsForItsTurn(mail ledger.Mail) bool {
	if mail.FailureReason == nil {
		return true
	}
	last := e.lastAttemptOf(mail)
	if last == nil {
		return false
	}
	retryAt := last.CreatedAt.Add(delivery.RetryDelay(last.CreatedAt.Sub(mail.CreatedAt)))
	return e.Now.Sub(retryAt) > time.Minute
}

func (e examination) hasLeftWithLiveLink(mail ledger.Mail) bool {
	hasLeft := slices.Contains([]ledger.MailState{ledger.MailAccepted, ledger.MailDelivered}, mail.State)
	return hasLeft && e.isOpenHere(mail.VerificationID) && e.liveTokenOf(mail) != nil
}

// liveTokenOf returns the token that a mail carries, or nil if that token can no longer be used.
func (e examination) liveTokenOf(mail ledger.Mail) *ledger.Token {
	return first(e.Tokens, func(t ledger.Token) bool {
		return t.VerificationID == mail.VerificationID && t.Version == mail.TokenVersion && t.StateAt(e.Now) == ledger.TokenLive
	})
}
