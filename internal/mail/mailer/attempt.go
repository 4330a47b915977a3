package mailer

import (
	"context"
	"time"
)

// Attempt holds the time limits and options for one attempt to send a mail.
type Attempt struct {
	// Limit is the timeout for the whole attempt.
	Limit time.Duration
	// FinalReplyLimit, if set, is how long an SMTP relay may take to answer once it has the whole mail. It may outlast Limit.
	FinalReplyLimit time.Duration
	// StartLimit, if set, is a shorter timeout for connecting, and over SMTP for every step up to the reply to RCPT. Giving up
	// that early cannot cause a duplicate. For a slow relay, it is raised to twice the time that the last connection took to open.
	StartLimit time.Duration
	// BeforeText, if set, is called just before the mail's text is sent. If it returns an error, the attempt fails.
	BeforeText func(context.Context) error
}

// StandardFinalReplyLimit is how long RFC 5321, section 4.5.3.2.6, asks a client to wait for the reply to the final dot.
const StandardFinalReplyLimit = 10 * time.Minute

// attemptLimits are the timeouts for an attempt, indexed by how many earlier attempts at the same mail have timed out.
var attemptLimits = []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute}

// NewAttempt returns the time limits for a mail, given how many of its earlier attempts timed out. Until the mail's first
// timeout, the steps that StartLimit covers must also end within 10 s, or within 5 s if there is a fallback relay.
func NewAttempt(timeouts int, hasFallback bool) Attempt {
	attempt := Attempt{Limit: attemptLimits[min(timeouts, len(attemptLimits)-1)]}
	switch {
	case timeouts > 0:
	case hasFallback:
		attempt.StartLimit = 5 * time.Second
	default:
		attempt.StartLimit = 10 * time.Second
	}
	return attempt
}
