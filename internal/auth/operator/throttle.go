package operator

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
)

// ThrottlePeriod is how long a failed sign-in counts.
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

	// Three of a million codes are right at any time. So 30 guesses a day have a chance of 1 in 11,000.
	codesPerDay = limit{most: 30, period: 24 * time.Hour, refusal: problem.New(problem.RateLimited,
		"Too many wrong codes in a day. Try again tomorrow, or ask an owner to set a new password for you.")}
	codesPerPeriod = limit{most: 10, period: ThrottlePeriod, refusal: problem.New(problem.RateLimited,
		"Too many wrong codes. Try again in %.0f minutes.", ThrottlePeriod.Minutes())}
)

// subject is someone whose failures are counted.
type subject struct {
	hash   []byte
	limits []limit
}

// throttle counts failures in the database, as strikes, so its limits hold across nodes.
type throttle struct {
	db    *postgres.DB
	mutex keyedmutex.Mutex
}

// countAttempt counts a try as failed until it is known to be right, so that parallel guesses can't outrun a limit.
func (t *throttle) countAttempt(ctx context.Context, subjects ...subject) error {
	// All sign-ins share the lock, so a flood of them waits here and not on every connection.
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

// strike counts one more failure, or refuses at a limit.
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
