// Package sendrule decides whether a request gets a mail. It is a pure function of facts and settings,
// so the real decision, the countdown on a page and the preview of new settings all share it.
package sendrule

import (
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
)

// A mailbox gets so many reminders in so long, from all apps together.
const (
	MaxReminders   = 2
	ReminderPeriod = 30 * 24 * time.Hour
)

// Facts are all that the rule knows. A zero time means that the thing hasn't happened.
type Facts struct {
	Now        time.Time
	VerifiedAt time.Time
	BlockedAt  time.Time
	// BlockedUntil is zero for a block with no end.
	BlockedUntil time.Time
	// LastMail is the last one to this address.
	LastMail PastMail
	// MailboxMails and ClientMails are the times of recent mails, the newest first.
	MailboxMails []time.Time
	ClientMails  []time.Time
	// Reminders are the times of the mailbox's earlier ones, the newest first. They are set only when deciding about another.
	Reminders []time.Time
	// Override lets an operator pass the cooldown, and nothing else.
	Override bool
}

// PastMail is when a mail was sent, and which of its verification's mails it was, counted from 1.
type PastMail struct {
	At      time.Time
	Ordinal int
}

// Verdict is what the rule decided.
type Verdict struct {
	// Reason is empty when a mail is due.
	Reason ledger.Reason
	// WindowStart is when the limit that decided began. Receipts call it the cooldown bucket.
	WindowStart time.Time
	// RetryAt is when every limit will have cleared. It is zero if waiting won't help.
	RetryAt time.Time
	// Overridden says that a mail is due only because an operator passed the cooldown.
	Overridden bool
}

// Sends reports whether a mail is due.
func (v Verdict) Sends() bool { return v.Reason == "" }

// Decide is the send rule. The first reason that holds wins.
func Decide(f Facts, s *settings.Settings) Verdict {
	if !f.VerifiedAt.IsZero() {
		return Verdict{Reason: ledger.ReasonAlreadyVerified, WindowStart: f.VerifiedAt}
	}
	if f.isBlocked() {
		return Verdict{Reason: ledger.ReasonBlocked, WindowStart: f.BlockedAt, RetryAt: f.BlockedUntil}
	}

	verdict := Verdict{WindowStart: f.Now, RetryAt: f.Now}
	passedCooldown := false
	for _, w := range f.windows(s) {
		end := w.start.Add(w.length)
		if !end.After(f.Now) {
			continue
		}
		if w.reason == ledger.ReasonCooldown && f.Override {
			passedCooldown = true
			continue
		}
		if verdict.Sends() {
			verdict.Reason = w.reason
			verdict.WindowStart = w.start
		}
		if end.After(verdict.RetryAt) {
			verdict.RetryAt = end
		}
	}
	verdict.Overridden = passedCooldown && verdict.Sends()
	return verdict
}

func (f Facts) isBlocked() bool {
	if f.BlockedAt.IsZero() {
		return false
	}
	return f.BlockedUntil.IsZero() || f.BlockedUntil.After(f.Now)
}

// window is a time in which no mail may leave.
type window struct {
	reason ledger.Reason
	start  time.Time
	length time.Duration
}

func (f Facts) windows(s *settings.Settings) [5]window {
	return [5]window{
		{ledger.ReasonCooldown, f.LastMail.At, s.CooldownAfter(f.LastMail.Ordinal)},
		{ledger.ReasonMailboxLimit, nthNewest(f.MailboxMails, s.MailsPerHour), time.Hour},
		{ledger.ReasonMailboxLimit, nthNewest(f.MailboxMails, s.MailsPerDay), 24 * time.Hour},
		{ledger.ReasonMailboxLimit, nthNewest(f.Reminders, MaxReminders), ReminderPeriod},
		{ledger.ReasonClientLimit, nthNewest(f.ClientMails, s.MailsPerClientHour), time.Hour},
	}
}

// nthNewest finds where a budget's window starts. With 5 mails an hour, the next may leave an hour
// after the fifth newest. With fewer mails than that, the zero time puts the window in the past.
func nthNewest(mails []time.Time, n int) time.Time {
	if len(mails) < n {
		return time.Time{}
	}
	return mails[n-1]
}

// AfterMail returns the facts once a mail has left now, as its verification's Nth.
func (f Facts) AfterMail(ordinal int) Facts {
	f.Override = false
	f.Reminders = nil
	f.LastMail = PastMail{At: f.Now, Ordinal: ordinal}
	f.MailboxMails = append([]time.Time{f.Now}, f.MailboxMails...)
	f.ClientMails = append([]time.Time{f.Now}, f.ClientMails...)
	return f
}
