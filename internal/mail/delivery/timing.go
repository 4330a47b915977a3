package delivery

import (
	"time"

	"counterfoil/internal/batch"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/mailer"
)

const (
	firstRetry = 2 * time.Second
	// quickRetry is the longest delay while a person is waiting.
	quickRetry = 10 * time.Second
)

// RetryDelay is the time between the starts of two attempts on a mail of this age. For the first five
// minutes, while a person is waiting, it doubles from 2 s to 10 s.
// Then it is a fifth of the age, up to 15 minutes.
func RetryDelay(age time.Duration) time.Duration {
	if age < 5*time.Minute {
		return min(max(age, firstRetry), quickRetry)
	}
	return min(age/5, 15*time.Minute)
}

// attemptLimits are the deadlines of an attempt, by how many of the mail's attempts have run out of time.
var attemptLimits = []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute}

// attemptAfter gives the time limits for a mail that has had so many timeouts. Until its first, a relay has 10 s
// to come to the mail's text, or 5 s if another relay could have the mail instead.
func attemptAfter(timeouts int, hasFallback bool) mailer.Attempt {
	attempt := mailer.Attempt{Limit: attemptLimits[min(timeouts, len(attemptLimits)-1)]}
	switch {
	case timeouts > 0:
	case hasFallback:
		attempt.StartLimit = 5 * time.Second
	default:
		attempt.StartLimit = 10 * time.Second
	}
	return attempt
}

// jobLimit covers the wait for a turn, the attempt and its record.
func jobLimit(timeouts int) time.Duration {
	return dispatch.MaxWait + attemptAfter(timeouts, false).Limit + batch.TimeLimit
}
