package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
)

// Entry is one line of the timeline.
type Entry struct {
	At     time.Time
	Mood   Mood
	Title  string
	Detail string
	// Purpose is that of the verification that the entry belongs to. It is empty for an operator's action.
	Purpose ledger.Purpose
	// Began is set if the entry is the request that began a single-use verification.
	Began *ledger.Verification
	// Request and Mail are the ids of the related request and mail. Each is uuid.Nil if there is none.
	Request uuid.UUID
	Mail    uuid.UUID
}

// Timeline returns all of the person's records as one list of entries, oldest first.
func (h *History) Timeline() []Entry {
	entries := slices.Concat(
		convert(h.Requests, h.requestEntry),
		convert(h.Retries, h.retryEntry),
		h.tokenEntries(),
		convert(h.Attempts, h.attemptEntry),
		convert(h.Reports, h.reportEntry),
		h.unsentMailEntries(),
		convert(h.Uses, h.useEntry),
		h.cancellationEntries(),
		convert(h.Audit, operatorEntry),
	)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries
}

func (h *History) purposeOf(verification uuid.UUID) ledger.Purpose {
	return h.verification(verification).Purpose
}

// purposeOfMail returns a mail's purpose, or "" if the history lacks the mail.
func (h *History) purposeOfMail(id uuid.UUID) ledger.Purpose {
	if mail := first(h.Mails, func(m ledger.Mail) bool { return m.ID == id }); mail != nil {
		return h.purposeOf(mail.VerificationID)
	}
	return ""
}

func (h *History) requestEntry(r Request) Entry {
	v := h.verification(r.VerificationID)
	entry := Entry{At: r.CreatedAt, Purpose: v.Purpose, Request: r.RequestID}
	if v.Purpose.IsSingleUse() && r.EntryPoint == ledger.EntryPointAPICreate {
		entry.Began = v
	}
	if r.Reason != nil {
		entry.Mood = Warn
		entry.Title = entryPoints[r.EntryPoint] + ": suppressed"
		entry.Detail = "It " + h.whySuppressed(r.Receipt) + "."
	} else {
		entry.Mood = Good
		entry.Title = entryPoints[r.EntryPoint] + ": sent"
		entry.Detail = fmt.Sprintf("Token version %d, %s.", *r.TokenVersion, *r.TokenAction)
		entry.Mail = *r.OutboxEventID
	}
	if r.HadNoLimits {
		entry.Detail += " The cooldown and the budgets were off."
	}
	if r.CooldownOverridden {
		entry.Detail += " The cooldown was overridden."
	}
	entry.Detail += fmt.Sprintf(" Settings version %d, verification %s, key %s",
		r.SettingsVersion, ledger.Reference(r.VerificationID), r.RequestKey)
	return entry
}

func (h *History) retryEntry(r Retry) Entry {
	entry := Entry{At: r.At, Mood: Plain, Title: "Replay: got the first answer again", Detail: "Key " + r.RequestKey, Request: r.RequestID}
	if original := first(h.Requests, func(request Request) bool { return request.RequestKey == r.RequestKey }); original != nil {
		entry.Purpose = h.purposeOf(original.VerificationID)
	}
	if r.Conflict {
		entry.Mood = Warn
		entry.Title = "Refused: the key was used for a different request"
	}
	return entry
}

// tokenEntries returns an entry for each token that was issued, revoked or expired. A token's use gets its entry from useEntry.
func (h *History) tokenEntries() (entries []Entry) {
	for _, t := range h.Tokens {
		purpose := h.purposeOf(t.VerificationID)
		issued := Entry{At: t.IssuedAt, Mood: Plain, Purpose: purpose, Title: fmt.Sprintf("Token version %d issued", t.Version)}
		if h.wasIssuedForQueuedMail(t) {
			issued.Detail = fmt.Sprintf("A queued mail got this new link and code, because the server key of version %d had been removed.", t.Version-1)
		}
		entries = append(entries, issued)
		if state := t.StateAt(h.Now); state == ledger.TokenRevoked || state == ledger.TokenExpired {
			entries = append(entries, Entry{At: t.EndsAt(), Mood: Plain, Purpose: purpose, Title: fmt.Sprintf("Token version %d %s", t.Version, state)})
		}
	}
	return entries
}

// wasIssuedForQueuedMail reports whether a token was issued for a mail that was already in the queue, which happens
// after a server key is removed. Every other token is issued together with its first mail.
func (h *History) wasIssuedForQueuedMail(t ledger.Token) bool {
	return slices.ContainsFunc(h.Mails, func(m ledger.Mail) bool {
		return m.VerificationID == t.VerificationID && m.TokenVersion >= t.Version && m.CreatedAt.Before(t.IssuedAt)
	})
}

func (h *History) attemptEntry(a ledger.DeliveryAttempt) Entry {
	entry := Entry{At: a.CreatedAt, Mood: Good, Purpose: h.purposeOfMail(a.OutboxEventID), Title: "The relay took the mail", Detail: a.Reply}
	if a.FailureReason != nil {
		entry.Mood = Warn
		entry.Title = "Delivery attempt: " + whyFailed(*a.FailureReason, a.Cause)
		entry.Detail = fmt.Sprintf("At the stage “%s”: %s", a.Stage, a.Reply)
	}
	if a.Relay != "" {
		entry.Detail = fmt.Sprintf("Relay %s. %s", a.Relay, entry.Detail)
	}
	return entry
}

func (h *History) reportEntry(r ledger.DeliveryReport) Entry {
	entry := reportKinds[r.Kind]
	entry.At = r.CreatedAt
	entry.Purpose = h.purposeOfMail(r.OutboxEventID)
	entry.Detail = fmt.Sprintf("Source: %s. %s", r.Source, r.Detail)
	if r.Kind == ledger.ReportKindSoftBounce && r.Cause != nil {
		entry.Title = fmt.Sprintf("The mail bounced: %s. The address is not blocked", wordsOfCause[*r.Cause].why)
	}
	return entry
}

// unsentMailEntries returns an entry for each mail that was superseded, failed or was cancelled. No delivery attempt
// or report records those endings.
func (h *History) unsentMailEntries() (entries []Entry) {
	for _, m := range h.Mails {
		v := h.verification(m.VerificationID)
		switch {
		case m.SupersededBy != nil:
			title := fmt.Sprintf("Mail carried by a newer one with the same %s, so that only one left", meansOf(v.Methods))
			entries = append(entries, Entry{At: *m.SettledAt, Mood: Plain, Purpose: v.Purpose, Title: title, Mail: *m.SupersededBy})
		case m.FailureCause() == ledger.CauseUncertain && m.State == ledger.MailFailed:
			title := fmt.Sprintf("Mail ended as uncertain. Its %s still works", meansOf(v.Methods))
			entries = append(entries, Entry{At: *m.SettledAt, Mood: Warn, Purpose: v.Purpose, Title: title})
		case m.State == ledger.MailFailed || m.State == ledger.MailCancelled:
			title := fmt.Sprintf("Mail %s: %s", m.State, WhyNotArrived(m))
			entries = append(entries, Entry{At: *m.SettledAt, Mood: Bad, Purpose: v.Purpose, Title: title})
		}
	}
	return entries
}

func (h *History) useEntry(u ledger.TokenUse) Entry {
	entry := Entry{At: u.CreatedAt, Mood: Plain, Detail: fmt.Sprintf("Token version %d", u.TokenVersion), Request: u.CorrelationID}
	entry.Purpose = h.purposeOf(u.VerificationID)
	switch {
	case u.Kind == ledger.UseKindVisit:
		entry.Title = "Link opened, which confirmed nothing: " + useOutcomes[u.Outcome]
	case u.Kind == ledger.UseKindDecline:
		entry.Title = "“This wasn't me” pressed: " + useOutcomes[u.Outcome]
	case u.Outcome == ledger.OutcomeConfirmed:
		entry.Mood = Good
		entry.Title = "Confirmed by " + string(u.Kind)
	case u.Outcome == ledger.OutcomeReplayed:
		entry.Title = fmt.Sprintf("Replay of a %s: got the first answer again", u.Kind)
	default:
		entry.Mood = Warn
		entry.Title = fmt.Sprintf("Refused a %s: %s", u.Kind, useOutcomes[u.Outcome])
	}
	return entry
}

func (h *History) cancellationEntries() (entries []Entry) {
	for _, v := range h.Verifications {
		if v.CancelledAt != nil {
			title := fmt.Sprintf("Verification %s cancelled: %s", ledger.Reference(v.ID), h.whyCancelled(v))
			detail := "It was for " + address.Display(v.Email)
			entries = append(entries, Entry{At: *v.CancelledAt, Mood: Plain, Purpose: v.Purpose, Title: title, Detail: detail})
		}
	}
	return entries
}

func operatorEntry(a ledger.AuditEntry) Entry {
	title := fmt.Sprintf("%s: %s, %s", a.Actor, auditlog.Action(a.Action).Words(), SubjectWords(a.Subject))
	return Entry{At: a.CreatedAt, Mood: Plain, Title: title, Detail: "Reason: " + a.Reason}
}
