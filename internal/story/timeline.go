package story

import (
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

// Entry is one line of the timeline.
type Entry struct {
	At            time.Time
	Mood          Mood
	Title, Detail string
	// Request and Mail are zero where there is none.
	Request, Mail uuid.UUID
}

// Timeline merges every record, oldest first.
func (f *File) Timeline() []Entry {
	entries := slices.Concat(f.requests(), f.tokens(), f.deliveries(), f.uses(), f.endings())
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries
}

var entryPoints = map[ledger.EntryPoint]string{
	ledger.EntryPointSignup: "Signup", ledger.EntryPointPage: "Resend button", ledger.EntryPointDeadLink: "Button on a dead link",
	ledger.EntryPointAPICreate: "API create", ledger.EntryPointAPIResend: "API resend", ledger.EntryPointConsole: "Operator's resend",
}

func (f *File) requests() (entries []Entry) {
	for _, row := range f.Receipts {
		r := row.Receipt
		entry := Entry{At: r.CreatedAt, Mood: Good, Title: entryPoints[r.EntryPoint] + ": sent", Request: row.CorrelationID}
		if r.Reason != nil {
			entry.Mood, entry.Title = Warn, fmt.Sprintf("%s: suppressed (%s)", entryPoints[r.EntryPoint], *r.Reason)
			entry.Detail = "It " + f.rule(r) + "."
		} else {
			entry.Mail, entry.Detail = *r.OutboxEventID, fmt.Sprintf("Token version %d, %s.", *r.TokenVersion, *r.TokenAction)
		}
		if r.CooldownOverridden {
			entry.Detail += " The cooldown was overridden."
		}
		entry.Detail += fmt.Sprintf(" Settings version %d, verification %s, key %s", r.SettingsVersion, ledger.Reference(r.VerificationID), r.RequestKey)
		entries = append(entries, entry)
	}
	for _, row := range f.Replays {
		entry := Entry{At: row.CommandReplay.CreatedAt, Mood: Plain, Title: "Replay: got the first answer again", Detail: "Key " + row.RequestKey, Request: row.CommandReplay.CorrelationID}
		if row.CommandReplay.Conflict {
			entry.Mood, entry.Title = Warn, "Refused: the key was used for a different request"
		}
		entries = append(entries, entry)
	}
	return entries
}

func (f *File) tokens() (entries []Entry) {
	for _, t := range f.Tokens {
		note := func(at time.Time, what string) {
			entries = append(entries, Entry{At: at, Mood: Plain, Title: fmt.Sprintf("Token version %d %s", t.Version, what)})
		}
		note(t.IssuedAt, "issued")
		switch {
		case t.RevokedAt != nil:
			note(*t.RevokedAt, "revoked")
		case t.ConsumedAt == nil && !t.ExpiresAt.After(f.Now):
			note(t.ExpiresAt, "expired")
		}
	}
	return entries
}

var reports = map[ledger.ReportKind]Entry{
	ledger.ReportKindDelivered:  {Mood: Good, Title: "Their mail server accepted the mail"},
	ledger.ReportKindSoftBounce: {Mood: Bad, Title: "The mail bounced; the address is not blocked"},
	ledger.ReportKindHardBounce: {Mood: Bad, Title: "The mail bounced: no such mailbox"},
	ledger.ReportKindComplaint:  {Mood: Bad, Title: "The mail was reported as spam"},
}

func (f *File) deliveries() (entries []Entry) {
	for _, a := range f.Attempts {
		entry := Entry{At: a.CreatedAt, Mood: Good, Title: "The relay took the mail", Detail: a.Reply}
		if a.FailureReason != nil {
			entry.Mood, entry.Title = Warn, "Delivery attempt: "+troubles[*a.FailureReason]
			entry.Detail = fmt.Sprintf("At the stage “%s”: %s", a.Stage, a.Reply)
		}
		entries = append(entries, entry)
	}
	for _, r := range f.Reports {
		entry := reports[r.Kind]
		entry.At, entry.Detail = r.CreatedAt, fmt.Sprintf("Source: %s. %s", r.Source, r.Detail)
		entries = append(entries, entry)
	}
	for _, m := range f.Mails {
		if m.State == ledger.MailFailed || m.State == ledger.MailCancelled {
			entries = append(entries, Entry{At: *m.SettledAt, Mood: Bad, Title: fmt.Sprintf("Mail %s: %s", m.State, troubles[*m.FailureReason])})
		}
	}
	return entries
}

func (f *File) uses() (entries []Entry) {
	for _, u := range f.Uses {
		entry := Entry{At: u.CreatedAt, Mood: Plain, Detail: fmt.Sprintf("Token version %d", u.TokenVersion), Request: u.CorrelationID}
		switch {
		case u.Kind == ledger.UseKindVisit:
			entry.Title = fmt.Sprintf("Link opened, which confirmed nothing (%s)", u.Outcome)
		case u.Kind == ledger.UseKindDecline:
			entry.Title = fmt.Sprintf("“This wasn't me” pressed (%s)", u.Outcome)
		case u.Outcome == ledger.OutcomeConfirmed:
			entry.Mood, entry.Title = Good, "Confirmed by "+string(u.Kind)
		case u.Outcome == ledger.OutcomeReplayed:
			entry.Title = fmt.Sprintf("Replay of a %s: got the first answer again", u.Kind)
		default:
			entry.Mood, entry.Title = Warn, fmt.Sprintf("Refused a %s (%s)", u.Kind, u.Outcome)
		}
		entries = append(entries, entry)
	}
	return entries
}

// endings are cancellations, and what operators did.
func (f *File) endings() (entries []Entry) {
	for _, v := range f.Verifications {
		if v.CancelledAt != nil {
			title := fmt.Sprintf("Verification %s cancelled: %s", ledger.Reference(v.ID), cancelCauses[*v.CancelCause])
			entries = append(entries, Entry{At: *v.CancelledAt, Mood: Plain, Title: title})
		}
	}
	for _, a := range f.Audit {
		entries = append(entries, Entry{At: a.CreatedAt, Mood: Plain, Title: fmt.Sprintf("%s: %s, %s", a.Actor, a.Action, a.Subject), Detail: "Reason: " + a.Reason})
	}
	return entries
}
