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

// Cause says whose fault it is that a mail has not arrived. A FailureReason says what happened to the mail.
type Cause string

// The causes that a server's words can show.
const (
	// CauseOurRelay is a relay that is away, or a server that refuses our login, our sender or our volume.
	CauseOurRelay Cause = "our_relay"
	// CauseNoSuchMailbox is also for a domain that doesn't exist. It is the only cause that blocks an address.
	CauseNoSuchMailbox Cause = "no_such_mailbox"
	CauseMailboxFull   Cause = "mailbox_full"
	// CauseTheirPolicy is a refusal on grounds such as a blocklist, DMARC or a spam filter.
	CauseTheirPolicy Cause = "refused_by_their_server"
	// CauseDeferred is trouble that may pass.
	CauseDeferred Cause = "deferred"
	// CauseUnexplained is a refusal whose words we don't know.
	CauseUnexplained Cause = "unexplained"
)

// The other causes.
const (
	// CauseProviderList is a provider that keeps the address on a suppression list of its own.
	CauseProviderList  Cause = "suppressed_by_provider"
	CauseUncertain     Cause = "uncertain"
	CauseNeedsSMTPUTF8 Cause = "needs_smtputf8"
	CauseLinkExpired   Cause = "link_expired"
	// CauseWithdrawn is for a mail whose link was used or revoked before it left, and for a reminder that was no longer wanted.
	CauseWithdrawn Cause = "withdrawn"
)

// Causes lists them all.
var Causes = []Cause{
	CauseOurRelay, CauseDeferred, CauseUncertain, CauseNoSuchMailbox, CauseMailboxFull, CauseTheirPolicy,
	CauseProviderList, CauseUnexplained, CauseNeedsSMTPUTF8, CauseLinkExpired, CauseWithdrawn,
}

// causeOfReason lacks the two reasons that have several causes: rejected and soft_bounce.
var causeOfReason = map[FailureReason]Cause{
	FailureRelayUnreachable: CauseOurRelay,
	FailureRelayRefused:     CauseOurRelay,
	FailureDeferred:         CauseDeferred,
	FailureUncertain:        CauseUncertain,
	FailureNoSuchMailbox:    CauseNoSuchMailbox,
	FailureHardBounce:       CauseNoSuchMailbox,
	FailureNeedsSMTPUTF8:    CauseNeedsSMTPUTF8,
	FailureLinkExpired:      CauseLinkExpired,
	FailureTokenDead:        CauseWithdrawn,
}

// CauseOf is the cause of a failure. The stored cause counts only where the reason leaves it open,
// since release 0.1.0 stored the reason alone.
func CauseOf(reason FailureReason, stored *Cause) Cause {
	if cause, follows := causeOfReason[reason]; follows {
		return cause
	}
	if stored == nil {
		return CauseUnexplained
	}
	return *stored
}

// ReasonsOf lists the reasons that always have this cause.
func ReasonsOf(cause Cause) (reasons []FailureReason) {
	for _, reason := range FailureReasons {
		if causeOfReason[reason] == cause {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
