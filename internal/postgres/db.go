package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"counterfoil/internal/keyedmutex"
	"counterfoil/queries"
)

// DB runs look-ups by key and writes. Its own query methods run one statement each, and Transact runs several atomically.
type DB struct {
	*queries.Queries
	// Jobs lists, cancels and deletes jobs. Tx.Enqueue inserts jobs, and a separate River client runs them.
	Jobs      *river.Client[pgx.Tx]
	pools     *pools
	requests  *sharedPool
	polls     *sharedPool
	jobPool   *sharedPool
	announcer *announcer
	clockSkew atomic.Int64
	checks    keyedmutex.Mutex
}

// Open checks the server's version, detects a pooler, and creates the pools for requests, polls and jobs.
func Open(ctx context.Context, config Config) (*DB, error) {
	pooled, err := config.inspectServer(ctx)
	if errors.Is(err, pgconn.ErrReadOnlyConnection) && !config.IsNode {
		config.allowReadOnly = true
		pooled, err = config.inspectServer(ctx)
	}
	if err != nil {
		return nil, err
	}
	db := &DB{pools: &pools{config: config, pooled: pooled || config.BehindPgBouncer}}
	if db.requests, err = db.pools.open(ctx, requestPool); err != nil {
		return nil, err
	}
	if db.polls, err = db.pools.open(ctx, pollPool); err != nil {
		return nil, err
	}
	if db.jobPool, err = db.pools.open(ctx, jobPool); err != nil {
		return nil, err
	}
	db.Queries = queries.New(db.requests)
	db.Jobs, err = river.NewClient(riverpgxv5.New(db.JobPool()), &river.Config{Logger: slog.Default()})
	if err != nil {
		return nil, fmt.Errorf("prepare the job queue: %w", err)
	}
	db.announcer = startAnnouncer(ctx, db.OnJobs())
	return db, nil
}

// Pooled reports whether the connections go through a pooler such as PgBouncer.
func (db *DB) Pooled() bool { return db.pools.pooled }

// JobPool returns the pool for the River client that runs jobs. River tries again by itself if the server refuses a connection.
func (db *DB) JobPool() *pgxpool.Pool { return db.jobPool.pgx }

// OnJobs returns queries that run on the job pool, where each statement is planned anew for the tables' current size.
func (db *DB) OnJobs() *queries.Queries { return queries.New(db.jobPool) }

// OnPolls returns queries that run on the pool reserved for pages that poll while they wait for a verification.
func (db *DB) OnPolls() *queries.Queries { return queries.New(db.polls) }

// Close waits until no connection is in use, and closes them all.
func (db *DB) Close() {
	db.announcer.close()
	db.requests.pgx.Close()
	db.polls.pgx.Close()
	db.jobPool.pgx.Close()
}

const (
	// clockCheck is how often a running node compares its clock with the database's.
	clockCheck = 10 * time.Second
	// maxClockSkew is the largest difference between the two clocks that causes no warning.
	maxClockSkew = time.Minute
)

// ClockSkew is how far this host's clock was ahead of the database's when CompareClocks last ran. It is negative if it was behind.
func (db *DB) ClockSkew() time.Duration { return time.Duration(db.clockSkew.Load()) }

// JobTimeout returns the Timeout for a River worker whose jobs take at most limit: the limit, plus the time by which this
// host's clock is ahead. River reruns a job that is older than its Timeout, and computes that age from this host's clock and a
// start time from the database's clock. Without the addition, it could rerun a job that has only just begun.
func (db *DB) JobTimeout(limit time.Duration) time.Duration { return limit + max(db.ClockSkew(), 0) }

// CompareClocks measures ClockSkew. It returns a warning if the skew is too large.
func (db *DB) CompareClocks(ctx context.Context) (warning string, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestRefusal+connectTimeout) // it may have to wait for a connection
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

// WatchClock compares the clocks until ctx ends, and logs each new warning. If a comparison fails, the last skew is kept.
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
