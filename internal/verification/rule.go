package verification

import (
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// Facts are all that the send rule knows. A zero time means that the thing hasn't happened.
type Facts struct {
	Now        time.Time
	VerifiedAt time.Time
	// A block with no end is a complaint.
	BlockedAt, BlockedUntil time.Time
	// The last mail to this address, and which mail of its verification that was.
	LastMailAt      time.Time
	LastMailOrdinal int
	// Recent mails, the newest first.
	MailboxMails, ClientMails []time.Time
	// Override lets an operator pass the cooldown, and nothing else.
	Override bool
}

// Verdict is what the rule decided.
type Verdict struct {
	// Reason is empty when a mail is due.
	Reason ledger.Reason
	// Bucket is the start of the window that decided.
	Bucket time.Time
	// RetryAt is when every limit will have cleared. It is zero if waiting won't help.
	RetryAt    time.Time
	Overridden bool
}

// Sends reports whether a mail is due.
func (v Verdict) Sends() bool { return v.Reason == "" }

// Decide is the send rule. The first reason that holds wins.
func Decide(f Facts, s *settings.Settings) Verdict {
	if !f.VerifiedAt.IsZero() {
		return Verdict{Reason: ledger.ReasonAlreadyVerified, Bucket: f.VerifiedAt}
	}
	if !f.BlockedAt.IsZero() && (f.BlockedUntil.IsZero() || f.BlockedUntil.After(f.Now)) {
		return Verdict{Reason: ledger.ReasonBlocked, Bucket: f.BlockedAt, RetryAt: f.BlockedUntil}
	}

	verdict := Verdict{Bucket: f.Now, RetryAt: f.Now}
	for _, w := range []window{
		{ledger.ReasonCooldown, f.LastMailAt, s.CooldownAfter(f.LastMailOrdinal)},
		{ledger.ReasonMailboxLimit, nthNewest(f.MailboxMails, s.MailsPerHour), time.Hour},
		{ledger.ReasonMailboxLimit, nthNewest(f.MailboxMails, s.MailsPerDay), 24 * time.Hour},
		{ledger.ReasonClientLimit, nthNewest(f.ClientMails, s.MailsPerClientHour), time.Hour},
	} {
		end := w.start.Add(w.length)
		if !end.After(f.Now) {
			continue
		}
		if w.reason == ledger.ReasonCooldown && f.Override {
			verdict.Overridden = true
			continue
		}
		if verdict.Sends() {
			verdict.Reason, verdict.Bucket = w.reason, w.start
		}
		if end.After(verdict.RetryAt) {
			verdict.RetryAt = end
		}
	}
	verdict.Overridden = verdict.Overridden && verdict.Sends()
	return verdict
}

// window is a time in which no mail may leave.
type window struct {
	reason ledger.Reason
	start  time.Time
	length time.Duration
}

// nthNewest is the mail that fills a budget of n: the budget is spent until that mail ages out.
func nthNewest(mails []time.Time, n int) time.Time {
	if len(mails) < n {
		return time.Time{}
	}
	return mails[n-1]
}

// AfterMail returns the facts once a mail has left now, as its verification's Nth.
func (f Facts) AfterMail(ordinal int) Facts {
	f.LastMailAt, f.LastMailOrdinal, f.Override = f.Now, ordinal, false
	f.MailboxMails = append([]time.Time{f.Now}, f.MailboxMails...)
	f.ClientMails = append([]time.Time{f.Now}, f.ClientMails...)
	return f
}

func factsOf(state *queries.SendStateReadRow) Facts {
	f := Facts{
		Now: state.Now, VerifiedAt: orZero(state.VerifiedAt), ClientMails: state.ClientMails,
		BlockedAt: orZero(state.BlockedAt), BlockedUntil: orZero(state.BlockedUntil),
	}
	for i, at := range state.SendTimes {
		if state.SendSameOrigin[i] {
			f.MailboxMails = append(f.MailboxMails, at)
		}
		if state.SendSameAddress[i] && at.After(f.LastMailAt) {
			f.LastMailAt, f.LastMailOrdinal = at, state.SendOrdinals[i]
		}
	}
	newestFirst := func(a, b time.Time) int { return b.Compare(a) }
	slices.SortFunc(f.MailboxMails, newestFirst)
	slices.SortFunc(f.ClientMails, newestFirst)
	return f
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
