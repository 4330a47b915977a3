package ledger

import (
	"time"

	"github.com/google/uuid"
)

// The records in this package have the same fields as their tables, in the same order. A row from sqlc therefore converts
// directly, as in ledger.Mail(row), and the conversion stops compiling when the table changes.

// Receipt records whether a request led to a mail, and why.
type Receipt struct {
	CommandID      uuid.UUID
	UserID         uuid.UUID
	RequestKey     string
	VerificationID uuid.UUID
	EntryPoint     EntryPoint
	Decision       Decision
	// Reason is nil if a mail was sent.
	Reason             *Reason
	CooldownOverridden bool
	// CooldownBucket is the start of the period that the decision was based on. For a cooldown, it is the time of the previous mail.
	CooldownBucket time.Time
	// RetryAt is when another mail may be sent. It is nil if waiting won't help.
	RetryAt *time.Time
	// TokenVersion, TokenAction and OutboxEventID are nil if the request was suppressed.
	TokenVersion    *int
	TokenAction     *TokenAction
	OutboxEventID   *uuid.UUID
	SettingsVersion int
	CreatedAt       time.Time
	// HadNoLimits is true if the request was decided under counterfoil dev --no-limits.
	HadNoLimits bool
}

// Mail is one verification mail: a row of outbox_events. The mail's text is not stored.
type Mail struct {
	ID             uuid.UUID
	CommandID      uuid.UUID
	VerificationID uuid.UUID
	TokenVersion   int
	// MessageID is random and appears in no receipt, so a delivery report that quotes it comes from someone who has seen the mail.
	MessageID       uuid.UUID
	Locale          string
	SettingsVersion int
	State           MailState
	FailureReason   *FailureReason
	CreatedAt       time.Time
	// SettledAt is when the mail left the queued state.
	SettledAt *time.Time
	// WithoutCode says that the mailbox's codes were locked, so the mail has only its link.
	WithoutCode bool
	// Cause is the stored value, which may be missing. Call FailureCause to get the actual cause.
	Cause *Cause
	// SupersededBy is the id of a newer mail with the same token that was sent in place of this mail.
	SupersededBy *uuid.UUID
	IsReminder   bool
	Class        MailClass
}

// MailClass says who is waiting for a mail. The table in internal/mail/priority gives each class its share of the relay.
type MailClass string

// The classes.
const (
	// MailClassAwaited is a mail that someone is known to be waiting for.
	MailClassAwaited MailClass = "awaited"
	// MailClassHosted is a mail that was asked for on the pages of a hosted signup, where anyone can enter any address.
	MailClassHosted MailClass = "hosted"
	// MailClassNormal is the mail of a create request that doesn't tell whether anyone is waiting.
	MailClassNormal MailClass = "normal"
	// MailClassBulk is a mail that nobody is waiting for.
	MailClassBulk MailClass = "bulk"
)

// FailureCause returns the cause of the mail's failure, or "" if the mail has no failure reason.
func (m Mail) FailureCause() Cause {
	if m.FailureReason == nil {
		return ""
	}
	return CauseOf(*m.FailureReason, m.Cause)
}

// AwaitsSecondTry reports whether the mail is queued although the relay refused its recipient. The relay had refused several
// recipients in a row and may have been at fault, so the mail is waiting for one more try.
func (m Mail) AwaitsSecondTry() bool {
	return m.State == MailQueued && m.FailureReason != nil && (*m.FailureReason == FailureNoSuchMailbox || *m.FailureReason == FailureRejected)
}

// DeliveryAttempt is one try at handing a mail to the relay.
type DeliveryAttempt struct {
	OutboxEventID uuid.UUID
	CreatedAt     time.Time
	Stage         string
	// FailureReason is nil if the relay took the mail.
	FailureReason *FailureReason
	Reply         string
	Cause         *Cause
	// Relay is empty if it is not known.
	Relay string
	// ProviderMessageID is the id that a provider's API gave the mail, or empty.
	ProviderMessageID string
}

// DeliveryReport is what a bounce mail or a provider said about a mail.
type DeliveryReport struct {
	OutboxEventID uuid.UUID
	Kind          ReportKind
	Source        string
	Detail        string
	CreatedAt     time.Time
	// Cause is set for a bounce.
	Cause *Cause
}

// Block stops mail to an address: see EndFor.
type Block struct {
	AddressHash []byte
	Kind        ReportKind
	// VerificationID is nil once the verification's person has been erased.
	VerificationID *uuid.UUID
	CreatedAt      time.Time
	// ExpiresAt is nil for a block after a complaint, which lasts until an operator lifts it.
	ExpiresAt *time.Time
	// ByOperator is true if an operator added the block. Kind is then complaint, although nobody complained.
	ByOperator bool
	// Address is set only if an operator added the block and no verification had the address.
	Address *string
	// BouncedUntil is set if the address has had a hard bounce as well as a complaint. It is when the bounce's block would end.
	BouncedUntil *time.Time
}

// EndFor returns when the block stops applying to a purpose, which is the zero time if it has no end. It returns false if the block
// never applied, because it is only a complaint and the purpose ignores those.
func (b Block) EndFor(purpose Purpose) (end time.Time, applies bool) {
	switch {
	case b.ExpiresAt != nil:
		return *b.ExpiresAt, true
	case b.ByOperator || !purpose.Rules().IgnoresComplaints:
		return time.Time{}, true
	case b.BouncedUntil != nil:
		return *b.BouncedUntil, true
	}
	return time.Time{}, false
}

// Stops reports whether the block stops a mail of this purpose at a time.
func (b Block) Stops(purpose Purpose, now time.Time) bool {
	end, applies := b.EndFor(purpose)
	return applies && (end.IsZero() || end.After(now))
}

// Grounds returns why the address is blocked, as the console and the command line show it.
func (b Block) Grounds() string {
	if b.ByOperator {
		return "manual"
	}
	return string(b.Kind)
}

// AuditEntry is one thing that an operator did.
type AuditEntry struct {
	ID      uuid.UUID
	Actor   string
	Action  string
	Subject string
	Reason  string
	// UserID is the user whom the action concerned, or nil.
	UserID     *uuid.UUID
	RequestKey *string
	CreatedAt  time.Time
	// Times is how often the action happened. It exceeds 1 only for views, diagnoses and failed sign-ins, whose repeats share
	// a row each hour.
	Times int
}

// AppID names an app. Ids count from 1, and no app is ever deleted.
type AppID int

// The id and the slug of the app that every installation has. It owns all data from before there were several apps.
const (
	DefaultApp  AppID = 1
	DefaultSlug       = "default"
)

// App is one of a company's products. It has its own users, keys, webhooks, settings and counts.
type App struct {
	ID AppID
	// Slug identifies the app in URLs and commands, and never changes. Name is what operators see.
	Slug string
	Name string
	// ClosedAt is when the app was closed to new verifications. It is nil while the app is open.
	ClosedAt *time.Time
	// PublicURL is the app's public_url setting, or nil if the app uses the installation's URL.
	PublicURL *string
}

// IsClosed reports whether the app refuses new verifications.
func (a App) IsClosed() bool { return a.ClosedAt != nil }
