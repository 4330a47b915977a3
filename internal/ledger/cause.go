package ledger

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
