// Package sendrule decides whether a request gets a mail. It is a pure function of facts and settings,
// so the real decision, the countdown on a page and the preview of new settings all share it.
package sendrule

import (
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
)

// A mailbox gets at most MaxReminders reminders in any ReminderPeriod, from all apps together.
const (
	MaxReminders   = 2
	ReminderPeriod = 30 * 24 * time.Hour
)

// Facts are the rule's inputs besides the settings. A zero time means that the event hasn't happened.
type Facts struct {
	Now        time.Time
	VerifiedAt time.Time
	BlockedAt  time.Time
	// BlockedUntil is zero for a block with no end.
	BlockedUntil time.Time
	// LastMail is the most recent mail to this exact address, which started the cooldown.
	LastMail PastMail
	// MailboxMails and ClientMails are the times of recent mails, the newest first.
	MailboxMails []time.Time
	ClientMails  []time.Time
	// Reminders are the times of the mailbox's earlier reminders, the newest first. They are set only when deciding about a reminder.
	Reminders []time.Time
	// WrongCodes are the times of the wrong codes that can lock the mailbox, the newest first. They are set only for a mail with no
	// link, which would be of no use during that lock.
	WrongCodes []time.Time
	// LeavesLastMail is set for a hosted signup's mail with no link, which anyone can ask for and which helps no other browser. Such
	// a mail may not take the last of a mailbox's budget, so that a stranger cannot leave the owner with nothing that works.
	LeavesLastMail bool
	// LastResort is nil unless the purpose has a last-resort mail.
	LastResort *LastResort
	// Override is set if an operator asks to skip the cooldown. The other limits still apply.
	Override bool
}

// LastResort lets a mailbox whose budget is spent get one more mail whenever it has no working link. Otherwise a stranger could
// spend the budget, and so keep someone out of their account.
type LastResort struct {
	// LinkExpiresAt is when the last link that the person could use instead expires. Lifetime is how long a new link would work.
	LinkExpiresAt time.Time
	Lifetime      time.Duration
}

// PastMail describes an earlier mail: when it was sent, and its position among its verification's mails, counted from 1.
type PastMail struct {
	At      time.Time
	Ordinal int
}

// Verdict is what the rule decided.
type Verdict struct {
	// Reason says why the mail is suppressed. It is empty if a mail is due.
	Reason ledger.Reason
	// WindowStart is when the limit named by Reason began, or now if a mail is due. Receipts call it the cooldown bucket.
	WindowStart time.Time
	// RetryAt is when every limit will have cleared. It is zero if waiting won't help.
	RetryAt time.Time
	// Overridden is true if a mail is due only because an operator skipped the cooldown.
	Overridden bool
}

// Sends reports whether the verdict is to send a mail.
func (v Verdict) Sends() bool { return v.Reason == "" }

// Decide returns whether a request gets a mail. It checks, in order, whether the address is already verified, is blocked or is in its
// cooldown, and whether the budgets of the mailbox or the client (an IP address) are spent. The verdict names the first reason found.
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

// window is a period during which one limit allows no mail.
type window struct {
	reason ledger.Reason
	start  time.Time
	length time.Duration
}

func (f Facts) windows(s *settings.Settings) [6]window {
	// The lock after wrong codes limits guessing and not mail, so it applies even with no limits.
	codeLock := window{ledger.ReasonMailboxLimit, nthNewest(f.WrongCodes, s.MailboxGuesses()), settings.GuessPeriod}
	if s.NoLimits {
		return [6]window{codeLock}
	}
	return [6]window{
		{ledger.ReasonCooldown, f.LastMail.At, s.CooldownAfter(f.LastMail.Ordinal)},
		f.mailboxWindow(s.MailsPerHour, time.Hour),
		f.mailboxWindow(s.MailsPerDay, 24*time.Hour),
		{ledger.ReasonMailboxLimit, nthNewest(f.Reminders, MaxReminders), ReminderPeriod},
		codeLock,
		{ledger.ReasonClientLimit, nthNewest(f.ClientMails, s.MailsPerClientHour), time.Hour},
	}
}

// mailboxWindow returns the window of a budget of so many mails in a period. With a last-resort mail, it ends when the link does.
func (f Facts) mailboxWindow(budget int, period time.Duration) window {
	if f.LeavesLastMail {
		budget = max(budget-1, 1)
	}
	w := window{ledger.ReasonMailboxLimit, nthNewest(f.MailboxMails, budget), period}
	if f.LastResort != nil {
		w.length = min(period, f.LastResort.LinkExpiresAt.Sub(w.start))
	}
	return w
}

// nthNewest returns the time of the nth newest mail, which is where a budget's window starts. With a budget of 5 an hour, the next
// mail is allowed an hour after the fifth newest. With fewer than n mails it returns the zero time, so the window is long over.
func nthNewest(mails []time.Time, n int) time.Time {
	if len(mails) < n {
		return time.Time{}
	}
	return mails[n-1]
}

// AfterMail returns the facts as they would be after sending a mail now. ordinal is that mail's position among its verification's mails.
func (f Facts) AfterMail(ordinal int) Facts {
	f.Override = false
	f.Reminders = nil
	if earlier := f.LastResort; earlier != nil {
		f.LastResort = &LastResort{LinkExpiresAt: f.Now.Add(earlier.Lifetime), Lifetime: earlier.Lifetime}
	}
	f.LastMail = PastMail{At: f.Now, Ordinal: ordinal}
	f.MailboxMails = append([]time.Time{f.Now}, f.MailboxMails...)
	f.ClientMails = append([]time.Time{f.Now}, f.ClientMails...)
	return f
}
