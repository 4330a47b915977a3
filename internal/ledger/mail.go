package ledger

// MailState is the delivery state of a mail. The API's field for it is named delivery.
type MailState string

// The states.
const (
	MailQueued MailState = "queued"
	// MailAccepted means that our relay accepted the mail. MailDelivered means that the recipient's server accepted it.
	MailAccepted  MailState = "accepted"
	MailDelivered MailState = "delivered"
	MailBounced   MailState = "bounced"
	// MailFailed means that we gave up on the mail. MailCancelled means that we withdrew it, because its token stopped working
	// or it was a reminder that was no longer wanted.
	MailFailed    MailState = "failed"
	MailCancelled MailState = "cancelled"
)

// MailStates lists them all.
var MailStates = []MailState{MailQueued, MailAccepted, MailDelivered, MailBounced, MailFailed, MailCancelled}

// FailureReason says why a mail has not arrived. Its database column is named trouble.
type FailureReason string

// The reasons after which a mail is tried again.
const (
	FailureRelayUnreachable FailureReason = "relay_unreachable"
	FailureRelayRefused     FailureReason = "relay_refused"
	FailureDeferred         FailureReason = "deferred"
	// FailureUncertain means that no reply was recorded, so the mail may have been sent. The mail fails after three such attempts.
	FailureUncertain FailureReason = "uncertain"
)

// The reasons after which a mail is not tried again.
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

// The kinds. A hard bounce means that the mailbox does not exist. A complaint means that the recipient marked the mail as spam.
const (
	ReportKindDelivered  ReportKind = "delivered"
	ReportKindSoftBounce ReportKind = "soft_bounce"
	ReportKindHardBounce ReportKind = "hard_bounce"
	ReportKindComplaint  ReportKind = "complaint"
)

// ReportKinds lists them all.
var ReportKinds = []ReportKind{ReportKindDelivered, ReportKindSoftBounce, ReportKindHardBounce, ReportKindComplaint}

// WebhookState is the delivery state of a webhook message.
type WebhookState string

// The states.
const (
	WebhookStatePending   WebhookState = "pending"
	WebhookStateDelivered WebhookState = "delivered"
	WebhookStateFailed    WebhookState = "failed"
)

// Cause says whose fault it is that a mail has not arrived. A FailureReason says what happened to the mail.
type Cause string

// The causes that can be recognised from the text of a mail server's reply.
const (
	// CauseOurRelay means that our relay is unreachable, or that a server refuses our login, our sender or our volume of mail.
	CauseOurRelay Cause = "our_relay"
	// CauseNoSuchMailbox means that the mailbox or its domain doesn't exist. It is the only cause that blocks an address.
	CauseNoSuchMailbox Cause = "no_such_mailbox"
	CauseMailboxFull   Cause = "mailbox_full"
	// CauseTheirPolicy is a refusal on grounds such as a blocklist, DMARC or a spam filter.
	CauseTheirPolicy Cause = "refused_by_their_server"
	// CauseDeferred is a temporary failure.
	CauseDeferred Cause = "deferred"
	// CauseUnexplained is a refusal whose text we don't recognise.
	CauseUnexplained Cause = "unexplained"
)

// The other causes.
const (
	// CauseProviderList means that the relay's provider has the address on its own suppression list.
	CauseProviderList  Cause = "suppressed_by_provider"
	CauseUncertain     Cause = "uncertain"
	CauseNeedsSMTPUTF8 Cause = "needs_smtputf8"
	CauseLinkExpired   Cause = "link_expired"
	// CauseWithdrawn means that the mail's link was used or revoked before it was sent, or that a reminder was no longer wanted.
	CauseWithdrawn Cause = "withdrawn"
)

// Causes lists them all.
var Causes = []Cause{
	CauseOurRelay, CauseDeferred, CauseUncertain, CauseNoSuchMailbox, CauseMailboxFull, CauseTheirPolicy,
	CauseProviderList, CauseUnexplained, CauseNeedsSMTPUTF8, CauseLinkExpired, CauseWithdrawn,
}

// causeOfReason maps each failure reason to its cause. It omits rejected and soft_bounce, which can each have several causes.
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

// CauseOf returns the cause of a failure. It uses the stored cause only for a reason that can have several causes, because
// rows written by release 0.1.0 have a reason but no cause.
func CauseOf(reason FailureReason, stored *Cause) Cause {
	if cause, follows := causeOfReason[reason]; follows {
		return cause
	}
	if stored == nil {
		return CauseUnexplained
	}
	return *stored
}

// ReasonsOf lists the mail failure reasons that always have this cause.
func ReasonsOf(cause Cause) (reasons []FailureReason) {
	for _, reason := range FailureReasons {
		if causeOfReason[reason] == cause {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
