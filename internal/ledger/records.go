package ledger

import (
	"time"

	"github.com/google/uuid"
)

// The records in this package have the fields of their tables, in the same order. So a row from sqlc
// converts to one, as in ledger.Mail(row), and the compiler says when a table has changed.

// Receipt is one send decision, with its grounds.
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
	// CooldownBucket is the start of the window that decided.
	CooldownBucket time.Time
	// RetryAt is when another mail may be sent. It is nil if waiting won't help.
	RetryAt *time.Time
	// TokenVersion, TokenAction and OutboxEventID are nil if the request was suppressed.
	TokenVersion    *int
	TokenAction     *TokenAction
	OutboxEventID   *uuid.UUID
	SettingsVersion int
	CreatedAt       time.Time
}

// Mail is one verification mail: a row of outbox_events. Its words are not stored.
type Mail struct {
	ID             uuid.UUID
	CommandID      uuid.UUID
	VerificationID uuid.UUID
	TokenVersion   int
	// MessageID is random and in no receipt, so a report that quotes it has seen the mail.
	MessageID       uuid.UUID
	Locale          string
	SettingsVersion int
	State           MailState
	FailureReason   *FailureReason
	CreatedAt       time.Time
	// SettledAt is when it stopped being queued.
	SettledAt *time.Time
	// WithoutCode says that the mailbox's codes were locked, so the mail has only its link.
	WithoutCode bool
}

// DeliveryAttempt is one try at handing a mail to the relay.
type DeliveryAttempt struct {
	OutboxEventID uuid.UUID
	CreatedAt     time.Time
	Stage         string
	// FailureReason is nil if the relay took the mail.
	FailureReason *FailureReason
	Reply         string
}

// DeliveryReport is what a bounce mail or a provider said about a mail.
type DeliveryReport struct {
	OutboxEventID uuid.UUID
	Kind          ReportKind
	Source        string
	Detail        string
	CreatedAt     time.Time
}

// Block stops all mail to an address.
type Block struct {
	AddressHash []byte
	Kind        ReportKind
	// VerificationID is nil once its person is erased.
	VerificationID *uuid.UUID
	CreatedAt      time.Time
	// ExpiresAt is nil after a complaint, which holds until someone lifts it.
	ExpiresAt *time.Time
}

// AuditEntry is one thing that an operator did.
type AuditEntry struct {
	ID      uuid.UUID
	Actor   string
	Action  string
	Subject string
	Reason  string
	// UserID is the person whom it concerned, if any.
	UserID     *uuid.UUID
	RequestKey *string
	CreatedAt  time.Time
}
