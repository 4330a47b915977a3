package story

import (
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/queries"
)

// Mood says whether something went well. Its values are those of the console's tones.
type Mood string

// The moods.
const (
	Plain Mood = "plain"
	Good  Mood = "good"
	Warn  Mood = "warn"
	Bad   Mood = "bad"
)

var troubles = map[ledger.FailureReason]string{
	ledger.FailureRelayUnreachable: "the relay could not be reached",
	ledger.FailureRelayRefused:     "the relay refuses our login, TLS or sender",
	ledger.FailureDeferred:         "the relay put it off",
	ledger.FailureUncertain:        "no reply was recorded, so it may have left",
	ledger.FailureNoSuchMailbox:    "there is no such mailbox",
	ledger.FailureRejected:         "the relay rejected it",
	ledger.FailureNeedsSMTPUTF8:    "the relay can't send to an address with non-ASCII letters",
	ledger.FailureLinkExpired:      "its link expired before any relay took it",
	ledger.FailureTokenDead:        "its token was used, revoked or expired first",
	ledger.FailureHardBounce:       "there is no such mailbox",
	ledger.FailureSoftBounce:       "the mailbox is full, or its server refused the mail",
}

var cancelCauses = map[ledger.CancelCause]string{
	ledger.CancelCauseAPI:           "the app cancelled it",
	ledger.CancelCauseAddressChange: "the app asked for another address",
	ledger.CancelCauseCorrection:    "the person corrected the address",
	ledger.CancelCauseDeclined:      "the mail's reader said “this wasn't me”",
}

// clock leaves the date out for today.
func (f *File) clock(t time.Time) string {
	if t = t.In(f.Zone); t.Format(time.DateOnly) == f.Now.In(f.Zone).Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("15:04 on 2 Jan")
}

// zoned is for the person, who may be elsewhere than the agent.
func (f *File) zoned(t time.Time) string { return f.clock(t) + t.In(f.Zone).Format(" (MST)") }

func span(d time.Duration) string {
	switch {
	case d < 3*time.Minute || d < time.Hour && d%time.Minute != 0:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 3*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h", d/time.Hour)
}

func ordinal(n int) string {
	if words := []string{"first", "second", "third", "fourth", "fifth"}; n >= 1 && n <= len(words) {
		return words[n-1]
	}
	return "latest"
}

// rule says why a press got no mail, under the settings of its time.
func (f *File) rule(press queries.Receipt) string {
	s := f.Settings[press.SettingsVersion]
	switch *press.Reason {
	case ledger.ReasonCooldown:
		// A budget can end later than the cooldown, and then retry_at is the budget's.
		length := press.RetryAt.Sub(press.CooldownBucket)
		if !slices.Contains(s.Cooldowns, length) {
			length = s.CooldownAfter(f.mailsBy(press))
		}
		return fmt.Sprintf("came %s into a %s cooldown", span(press.CreatedAt.Sub(press.CooldownBucket)), span(length))
	case ledger.ReasonMailboxLimit:
		return fmt.Sprintf("found the mailbox's budget spent (%d mails an hour, %d a day)", s.MailsPerHour, s.MailsPerDay)
	case ledger.ReasonClientLimit:
		return fmt.Sprintf("came from a network that had spent its budget (%d mails an hour)", s.MailsPerClientHour)
	case ledger.ReasonBlocked:
		return "came while the address was blocked"
	}
	return "came after the address was verified"
}

// mailsBy counts a verification's mails up to a press.
func (f *File) mailsBy(press queries.Receipt) (mails int) {
	for _, mail := range f.Mails {
		if mail.VerificationID == press.VerificationID && !mail.CreatedAt.After(press.CreatedAt) {
			mails++
		}
	}
	return mails
}
