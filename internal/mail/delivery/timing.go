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

// jobLimit covers the wait for a turn, the attempt and its record.
func jobLimit(timeouts int) time.Duration {
	return dispatch.MaxWait + mailer.NewAttempt(timeouts, false).Limit + batch.TimeLimit
}
