package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

const (
	// clockCheck is how often a running node compares its clock with the database's.
	clockCheck = 10 * time.Second
	// maxClockSkew is the largest difference between the two clocks that is not warned of.
	maxClockSkew = time.Minute
)

// ClockSkew is how far this host's clock was ahead of the database's when CompareClocks last ran. It is negative if it was behind.
func (db *DB) ClockSkew() time.Duration { return time.Duration(db.clockSkew.Load()) }

// JobTimeout returns the Timeout for a River worker whose jobs take at most limit. River also runs a job again once its
// Timeout has passed, and finds the job's age by comparing the database's clock with this host's. So on a host
// that is ahead, River would repeat a job that has only just begun, unless the Timeout includes the skew.
func (db *DB) JobTimeout(limit time.Duration) time.Duration { return limit + max(db.ClockSkew(), 0) }

// CompareClocks measures ClockSkew. It returns a warning if the skew is too large.
func (db *DB) CompareClocks(ctx context.Context) (warning string, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	databaseTime, err := db.JobsNow(ctx)
	if err != nil {
		return "", fmt.Errorf("read the database's clock: %w", err)
	}
	db.clockSkew.Store(int64(time.Since(databaseTime)))
	switch skew := db.ClockSkew().Round(10 * time.Second); {
	case skew > maxClockSkew:
		return fmt.Sprintf("this host's clock is %v ahead of the database's, so webhook retries and housekeeping run late", skew), nil
	case skew < -maxClockSkew:
		return fmt.Sprintf("this host's clock is %v behind the database's, so a dead worker's jobs are retried late", -skew), nil
	}
	return "", nil
}

// WatchClock compares the clocks until ctx ends, and logs each new warning. While the database is away, the last skew holds.
func (db *DB) WatchClock(ctx context.Context) {
	var logged string
	for {
		if warning, _ := db.CompareClocks(ctx); warning != "" && warning != logged {
			slog.WarnContext(ctx, warning)
			logged = warning
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(clockCheck):
		}
	}
}
