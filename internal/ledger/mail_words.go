package ledger

// MailState is where a mail stands. The API calls it delivery.
type MailState string

// The states.
const (
	MailQueued MailState = "queued"
	// MailAccepted means that our relay took it, and MailDelivered that the recipient's server did.
	MailAccepted  MailState = "accepted"
	MailDelivered MailState = "delivered"
	MailBounced   MailState = "bounced"
	// MailFailed means that we gave up on it, and MailCancelled that we withdrew it: its token died, or it was an unwanted reminder.
	MailFailed    MailState = "failed"
	MailCancelled MailState = "cancelled"
)

// MailStates lists them all.
var MailStates = []MailState{MailQueued, MailAccepted, MailDelivered, MailBounced, MailFailed, MailCancelled}

// FailureReason says why a mail has not arrived. The database calls it trouble.
type FailureReason string

// The reasons after which a mail is tried again.
const (
	FailureRelayUnreachable FailureReason = "relay_unreachable"
	FailureRelayRefused     FailureReason = "relay_refused"
	FailureDeferred         FailureReason = "deferred"
	// FailureUncertain means that no reply was recorded, so the mail may have left. The third ends the mail.
	FailureUncertain FailureReason = "uncertain"
)

// The reasons that end a mail.
const (
	FailureNoSuchMailbox FailureReason = "no_such_mailbox"
	FailureRejected      FailureReason = "rejected"
	FailureNeedsSMTPUTF8 FailureReason = "needs_smtputf8"
	FailureLinkExpired   FailureReason = "link_expired"
	FailureTokenDead     FailureReason = "token_dead"
	FailureHardBounce    FailureReason = "hard_bounce"
	FailureSoftBounce    FailureReason = "soft_bounce"
)

// FailureReasons lists them all.
var FailureReasons = []FailureReason{
	FailureRelayUnreachable, FailureRelayRefused, FailureDeferred, FailureUncertain,
	FailureNoSuchMailbox, FailureRejected, FailureNeedsSMTPUTF8, FailureLinkExpired, FailureTokenDead,
	FailureHardBounce, FailureSoftBounce,
}

// ReportKind is what a bounce mail or a provider said about a mail after it left.
type ReportKind string

// The kinds. A hard bounce means that there is no such mailbox, and a complaint that its reader reported spam.
const (
	ReportKindDelivered  ReportKind = "delivered"
	ReportKindSoftBounce ReportKind = "soft_bounce"
	ReportKindHardBounce ReportKind = "hard_bounce"
	ReportKindComplaint  ReportKind = "complaint"
)

// ReportKinds lists them all.
var ReportKinds = []ReportKind{ReportKindDelivered, ReportKindSoftBounce, ReportKindHardBounce, ReportKindComplaint}

// WebhookState is where a webhook message stands.
type WebhookState string

// The states.
const (
	WebhookStatePending   WebhookState = "pending"
	WebhookStateDelivered WebhookState = "delivered"
	WebhookStateFailed    WebhookState = "failed"
)
