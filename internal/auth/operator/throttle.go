package operator

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
)

// ThrottlePeriod is how long a failed sign-in counts against the limits.
const ThrottlePeriod = 15 * time.Minute

// limit is how many failures one subject may have in a period.
type limit struct {
	most    int
	period  time.Duration
	refusal error
}

var (
	errThrottled = problem.New(problem.RateLimited, "Too many failed sign-ins. Try again in %.0f minutes.", ThrottlePeriod.Minutes())

	perAccount = limit{most: 10, period: ThrottlePeriod, refusal: errThrottled}
	perDevice  = limit{most: 10, period: ThrottlePeriod, refusal: errThrottled}
	perClient  = limit{most: 50, period: ThrottlePeriod, refusal: errThrottled}

	// Three of the million possible codes are valid at any time, so a day's 30 guesses succeed with a chance of 1 in 11,000.
	codesPerDay = limit{most: 30, period: 24 * time.Hour, refusal: problem.New(problem.RateLimited,
		"Too many wrong codes in a day. Try again tomorrow, or ask an owner to set a new password for you.")}
	codesPerPeriod = limit{most: 10, period: ThrottlePeriod, refusal: problem.New(problem.RateLimited,
		"Too many wrong codes. Try again in %.0f minutes.", ThrottlePeriod.Minutes())}
)

// subject is an account, a browser or a network whose failed attempts are counted, with the limits that apply to it.
type subject struct {
	hash   []byte
	limits []limit
}

// throttle limits failed attempts. It counts them in the database, so the limits apply across all nodes.
type throttle struct {
	db    *postgres.DB
	mutex keyedmutex.Mutex
}

// countAttempt records a failed attempt for each subject (an account, a browser or a network), or refuses if one has reached its limit.
// Call it before checking the guess, and remove the record if the guess is right. That order keeps parallel guesses from exceeding a limit.
func (t *throttle) countAttempt(ctx context.Context, subjects ...subject) error {
	// All sign-ins take the same database lock. Queue them in memory first, so that a flood does not tie up every connection.
	unlock, err := t.mutex.Lock(ctx, "sign-in")
	if err != nil {
		return err
	}
	defer unlock()
	return t.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockNamed(ctx, "sign-in"); err != nil {
			return fmt.Errorf("lock sign-ins: %w", err)
		}
		for _, s := range subjects {
			if err := recordFailedAttempt(ctx, tx, s); err != nil {
				return err
			}
		}
		return nil
	})
}

// recordFailedAttempt stores one more failed attempt for the subject, or returns a refusal if the subject has reached a limit.
func recordFailedAttempt(ctx context.Context, tx *postgres.Tx, s subject) error {
	for _, l := range s.limits {
		failures, err := tx.FailedAttemptsCount(ctx, l.period, s.hash)
		if err != nil {
			return fmt.Errorf("count failed sign-ins: %w", err)
		}
		if failures >= l.most {
			return l.refusal
		}
	}
	if err := tx.FailedAttemptInsert(ctx, s.hash); err != nil {
		return fmt.Errorf("count a sign-in: %w", err)
	}
	return nil
}
