package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification/sendrule"
)

// Mood says whether something went well.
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

// sentence makes one of a clause.
func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

func ordinal(n int) string {
	words := []string{"first", "second", "third", "fourth", "fifth"}
	if n >= 1 && n <= len(words) {
		return words[n-1]
	}
	return "latest"
}

// whySuppressed says why a request got no mail, under the settings of its time.
func (h *History) whySuppressed(receipt ledger.Receipt) string {
	s := h.Settings[receipt.SettingsVersion]
	switch *receipt.Reason {
	case ledger.ReasonCooldown:
		// A budget can end later than the cooldown, and then retry_at is the budget's.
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
		return fmt.Sprintf("found the mailbox's budget spent (%d mails an hour, %d a day)", s.MailsPerHour, s.MailsPerDay)
	case ledger.ReasonClientLimit:
		return fmt.Sprintf("came from a network that had spent its budget (%d mails an hour)", s.MailsPerClientHour)
	case ledger.ReasonBlocked:
		return "came while the address was blocked"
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
