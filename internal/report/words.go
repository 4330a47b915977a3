package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where there is no zone database

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/verification/sendrule"
)

// Mood says whether a diagnosis or a timeline entry is good or bad news. The console chooses a colour by it.
type Mood int

// The moods.
const (
	Plain Mood = iota
	Good
	Warn
	Bad
)

var cancelCauses = map[ledger.CancelCause]string{
	ledger.CancelCauseAPI:           "the app cancelled the request",
	ledger.CancelCauseOperator:      "an operator cancelled the request",
	ledger.CancelCauseSuperseded:    "the person completed another request that ends this one",
	ledger.CancelCauseAddressChange: "the app asked for another address",
	ledger.CancelCauseCorrection:    "the person corrected the address",
	ledger.CancelCauseDeclined:      "the mail's reader said “this wasn't me”",
}

var entryPoints = map[ledger.EntryPoint]string{
	ledger.EntryPointSignup:    "Signup",
	ledger.EntryPointPage:      "Resend button",
	ledger.EntryPointDeadLink:  "Button on a dead link",
	ledger.EntryPointAPICreate: "The app's request",
	ledger.EntryPointAPIResend: "The app's resend",
	ledger.EntryPointReminder:  "Reminder",
	ledger.EntryPointConsole:   "Operator's resend",
}

var reportKinds = map[ledger.ReportKind]Entry{
	ledger.ReportKindDelivered:  {Mood: Good, Title: "Their mail server accepted the mail"},
	ledger.ReportKindSoftBounce: {Mood: Bad, Title: "The mail bounced; the address is not blocked"},
	ledger.ReportKindHardBounce: {Mood: Bad, Title: "The mail bounced: no such mailbox"},
	ledger.ReportKindComplaint:  {Mood: Bad, Title: "The mail was reported as spam"},
}

var useOutcomes = map[ledger.Outcome]string{
	ledger.OutcomeLive:         "the link still worked",
	ledger.OutcomeConfirmed:    "it verified the address",
	ledger.OutcomeDeclined:     "it cancelled the request",
	ledger.OutcomeReplayed:     "it got its first answer again",
	ledger.OutcomeWrongCode:    "it was wrong",
	ledger.OutcomeCodeLocked:   "it was locked, after too many wrong ones",
	ledger.OutcomeTokenUsed:    "it was already used",
	ledger.OutcomeTokenExpired: "it had expired",
	ledger.OutcomeTokenRevoked: "it had been replaced or revoked",
}

// sentence turns a clause into a sentence, by capitalizing it and adding a full stop.
func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

func ordinal(n int) string {
	words := []string{"first", "second", "third", "fourth", "fifth"}
	if n >= 1 && n <= len(words) {
		return words[n-1]
	}
	return "latest"
}

// whySuppressed returns a clause that explains why a request got no mail. It quotes the settings that applied at the time.
func (h *History) whySuppressed(receipt ledger.Receipt) string {
	s := h.Settings[receipt.SettingsVersion]
	switch *receipt.Reason {
	case ledger.ReasonCooldown:
		// RetryAt normally marks the end of the cooldown. If another sending limit ended later, RetryAt marks that instead, and the
		// cooldown's length must come from the settings.
		length := receipt.RetryAt.Sub(receipt.CooldownBucket)
		if !slices.Contains(s.Cooldowns, length) {
			length = s.CooldownAfter(h.mailsUntil(receipt.VerificationID, receipt.CreatedAt))
		}
		elapsed := receipt.CreatedAt.Sub(receipt.CooldownBucket)
		return fmt.Sprintf("came %s into a %s cooldown", spellDuration(elapsed), spellDuration(length))
	case ledger.ReasonMailboxLimit:
		if receipt.RetryAt.Sub(receipt.CooldownBucket) > 2*day {
			return fmt.Sprintf("found that the mailbox had had its %d reminders for 30 days", sendrule.MaxReminders)
		}
		spent := fmt.Sprintf("found the mailbox's budget spent (%d mails an hour, %d a day)", s.MailsPerHour, s.MailsPerDay)
		if v := h.verification(receipt.VerificationID); !v.Purpose.IsSingleUse() && !v.Methods.HasLink() {
			return spent + " or its codes locked" // the receipt has the same reason for both
		}
		return spent
	case ledger.ReasonClientLimit:
		return fmt.Sprintf("came from a network that had spent its budget (%d mails an hour)", s.MailsPerClientHour)
	case ledger.ReasonBlocked:
		return "came while the address was blocked"
	}
	if h.purposeOf(receipt.VerificationID).IsSingleUse() {
		return "came after the request was used"
	}
	return "came after the address was verified"
}

// mailsUntil counts a verification's mails up to and including a time.
func (h *History) mailsUntil(verification uuid.UUID, until time.Time) (mails int) {
	for _, mail := range h.Mails {
		if mail.VerificationID == verification && !mail.CreatedAt.After(until) {
			mails++
		}
	}
	return mails
}

// failureWords holds the console's texts for one cause of a failed mail.
type failureWords struct {
	why string
	// next is the support agent's next step, and reply is the text for the person. The diagnosis fills in {address},
	// and replaces {resend} and {ask} with instructions for getting a new mail.
	next  string
	reply string
}

const (
	replyOurFault  = "We couldn't send our mail to {address}. The fault was ours, and not your address's. To try again, {ask}."
	replyOursToFix = "The mail server of {address} refused our mail, for a reason that is ours to mend. Your address is fine. " +
		"We will tell you when you can ask again. If you can't wait, please use another address."
)

var wordsOfCause = map[ledger.Cause]failureWords{
	ledger.CauseOurRelay: {
		why:   "our relay is away, or refuses our login, sender or volume",
		next:  "This is ours to mend. Tell whoever runs the service. Once it is mended, {resend}.",
		reply: replyOurFault,
	},
	ledger.CauseDeferred: {
		why:   "a server put it off",
		next:  "Their mail server was away for too long. To try again, {resend}.",
		reply: "The mail server of {address} didn't take our mail in time. To try again, {ask}.",
	},
	ledger.CauseNoSuchMailbox: {
		why:   "there is no such mailbox",
		next:  "Check the spelling with them. The address is not blocked, so if it is right, {resend}.",
		reply: "Our mail to {address} came back because that mailbox didn't exist. Please check the spelling. If it is right, {ask}.",
	},
	ledger.CauseMailboxFull: {
		why:   "their mailbox is full",
		next:  "This is theirs to mend. Once they have made room, {resend}.",
		reply: "Our mail to {address} came back because the mailbox is full. Once you have made some room, {ask}.",
	},
	ledger.CauseTheirPolicy: {
		why:   "their server refused it by its own rules, such as a blocklist, DMARC or a spam filter",
		next:  "The address is fine. This is for whoever runs their mail server to mend, and the timeline has its words. Afterwards, {resend}.",
		reply: "The mail server of {address} refused our mail. Please ask whoever runs it to let our mail in, or use another address.",
	},
	ledger.CauseProviderList: {
		why:   "our mail provider has the address on its own suppression list",
		next:  "This is ours to mend. Have the address taken off the provider's list, then {resend}.",
		reply: "Our mail provider didn't send to {address}, because of an earlier bounce or complaint. Tell us if you would like us to send again.",
	},
	ledger.CauseUnexplained: {
		why:   "it was refused, in words that name no known cause",
		next:  "Read the server's words in the timeline. Once their cause is mended, {resend}.",
		reply: "We couldn't deliver our mail to {address}. You can use another address. To try this one again, {ask}.",
	},
	ledger.CauseNeedsSMTPUTF8: {
		why:   "the relay can't send to an address with non-ASCII letters",
		next:  "A resend won't help. They need another address.",
		reply: "We can't send to {address}, because of the special letters before its @. Please use another address.",
	},
	ledger.CauseLinkExpired: {
		why:   "it expired before any relay took it",
		next:  "This was ours to mend. If no banner warns of the relay any more, {resend}.",
		reply: replyOurFault,
	},
	// These two causes need no next step or reply, because their diagnosis depends on the state of the mail's link.
	ledger.CauseUncertain: {why: "no reply was recorded, so it may have left"},
	ledger.CauseWithdrawn: {why: "its token was used, revoked or expired first"},
}

// These texts are for two refusals by the recipient's server that we, and not the recipient, must fix.
var (
	wordsOfFailedAuthentication = failureWords{
		why:   "their server refused it, as it failed the check of our sender's domain (DMARC, SPF or DKIM)",
		next:  "The address is fine, and this is ours to mend. Have whoever runs the service check the sender's DNS records. Afterwards, {resend}.",
		reply: replyOursToFix,
	}
	wordsOfBlocklist = failureWords{
		why:   "their server refused it, as our relay is on a blocklist",
		next:  "The address is fine, and this is ours to mend. Pass the server's words in the timeline to whoever runs the service. Afterwards, {resend}.",
		reply: replyOursToFix,
	}
)

// whyFailed explains a failed delivery attempt to an operator. Three reasons have their own text, and the
// others use the text of their cause.
func whyFailed(reason ledger.FailureReason, stored *ledger.Cause) string {
	switch reason {
	case ledger.FailureRelayUnreachable:
		return "the relay could not be reached"
	case ledger.FailureRelayRefused:
		return "the relay is broken, or refuses our login, TLS, sender or volume"
	case ledger.FailureDeferred:
		return "the relay put it off"
	}
	return wordsOfCause[ledger.CauseOf(reason, stored)].why
}

// WhyNotArrived explains to an operator why a mail has not arrived. It returns "" if the mail was sent and has not bounced.
func WhyNotArrived(mail ledger.Mail) string {
	switch {
	case mail.AwaitsSecondTry():
		return "it is held for one more try, since the relay refused several recipients in a row"
	case mail.IsReminder && mail.State == ledger.MailCancelled:
		return "the reminder was no longer wanted"
	case mail.FailureReason != nil:
		return whyFailed(*mail.FailureReason, mail.Cause)
	case mail.State == ledger.MailQueued && mail.Class == ledger.MailClassBulk:
		return "it is bulk mail, which leaves when no other mail waits"
	case mail.State == ledger.MailQueued:
		return "it waits for its first turn at a relay that works, or for that relay's answer"
	}
	return ""
}

// ParseZone reads a time zone's name, such as Europe/Berlin. No name means UTC.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(text.Trim(name))
	if err != nil || zone == time.Local {
		return time.UTC, problem.New(problem.InvalidField, "That is no time zone. Give one such as Europe/Berlin, or UTC.")
	}
	return zone, nil
}

// timeForAgent formats a time for the support agent, in the agent's time zone. It omits the date if that is today.
func (h *History) timeForAgent(t time.Time) string {
	t = t.In(h.Zone)
	if t.Format(time.DateOnly) == h.Now.In(h.Zone).Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("15:04 on ") + h.dateOf(t)
}

// timeForPerson formats a time for the reply to the person. It always includes the time zone and the date, because the person may be in
// another zone than the support agent, and may read the reply on another day.
func (h *History) timeForPerson(t time.Time) string {
	t = t.In(h.Zone)
	return fmt.Sprintf("%s %s on %s", t.Format("15:04"), zoneName(t), h.dateOf(t))
}

func (h *History) dateOf(t time.Time) string {
	if t.Year() == h.Now.In(h.Zone).Year() {
		return t.Format("2 January")
	}
	return t.Format("2 January 2006")
}

// zoneName describes a time's zone, such as "Sao Paulo time (UTC-3)". It avoids abbreviations, which many
// zones lack and few people know.
func zoneName(t time.Time) string {
	hours, minutes, _ := strings.Cut(t.Format("-07:00"), ":")
	offset := "UTC" + hours[:1] + strings.TrimPrefix(hours[1:], "0")
	if minutes != "00" {
		offset += ":" + minutes
	}
	offset = strings.TrimSuffix(offset, "+0")

	name := t.Location().String()
	if !strings.Contains(name, "/") || strings.HasPrefix(name, "Etc/") {
		return offset
	}
	place := strings.ReplaceAll(name[strings.LastIndex(name, "/")+1:], "_", " ")
	return fmt.Sprintf("%s time (%s)", place, offset)
}

func spellDuration(d time.Duration) string {
	switch {
	case d < 3*time.Minute, d < time.Hour && d%time.Minute != 0:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 3*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d%time.Hour < time.Minute:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}
