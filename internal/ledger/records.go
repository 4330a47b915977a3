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
	// Cause is as it is stored. Read it through FailureCause.
	Cause *Cause
	// SupersededBy is the newer mail with the same token that left in this one's place.
	SupersededBy *uuid.UUID
	IsReminder   bool
}

// FailureCause is "" for a mail that has had no trouble.
func (m Mail) FailureCause() Cause {
	if m.FailureReason == nil {
		return ""
	}
	return CauseOf(*m.FailureReason, m.Cause)
}

// IsParked reports whether the relay refused the mail for good, and it waits all the same, since the relay refuses everyone.
func (m Mail) IsParked() bool {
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

// Block stops all mail to an address.
type Block struct {
	AddressHash []byte
	Kind        ReportKind
	// VerificationID is nil once its person is erased.
	VerificationID *uuid.UUID
	CreatedAt      time.Time
	// ExpiresAt is nil after a complaint, which holds until someone lifts it.
	ExpiresAt *time.Time
	// ByOperator says that an operator added it. Its kind is then complaint, though nobody complained.
	ByOperator bool
	// Address is set only for such a block, if no verification had the address.
	Address *string
}

// Grounds is why the address is blocked, as the console and the command line spell it.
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
	// UserID is the person whom it concerned, if any.
	UserID     *uuid.UUID
	RequestKey *string
	CreatedAt  time.Time
	// Times is more than 1 for views, diagnoses and failed sign-ins, which share a row for each hour.
	Times int
}

// AppID names an app. Ids count from 1, and no app is ever deleted.
type AppID int

// The app that every installation has. All that was stored before there were apps is its own.
const (
	DefaultApp  AppID = 1
	DefaultSlug       = "default"
)

// App is one of a company's products. It has its own users, keys, webhooks, settings and counts.
type App struct {
	ID AppID
	// Slug names it in URLs and commands, and never changes. Name is for operators.
	Slug string
	Name string
	// ClosedAt is set while it starts no verification.
	ClosedAt *time.Time
	// PublicURL is its setting of that name, or nil if it has the installation's.
	PublicURL *string
}

// IsClosed reports whether the app refuses new verifications.
func (a App) IsClosed() bool { return a.ClosedAt != nil }
