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
	"counterfoil/queries/reports"
)

// JobCooldown is the least time between two notifications of new jobs, and between two fetches.
// Under load it gathers jobs into batches. An idle node doesn't wait for it.
const JobCooldown = 20 * time.Millisecond

// DB runs look-ups by key and writes: single ones itself, and several together through Transact.
type DB struct {
	*queries.Queries
	// Jobs lists, cancels and deletes jobs. Tx.Enqueue adds them, and the node has a client of its own that works them.
	Jobs          *river.Client[pgx.Tx]
	pools         *pools
	requests      *pgxpool.Pool
	polls         *pgxpool.Pool
	jobPool       *pgxpool.Pool
	announcements *announcements
	clockSkew     atomic.Int64
	checks        keyedmutex.Mutex
}

// Open looks at the server, and prepares the pools for requests, polls and jobs.
func Open(ctx context.Context, config Config) (*DB, error) {
	pooled, err := config.inspectServer(ctx)
	if errors.Is(err, pgconn.ErrReadOnlyConnection) && !config.NeedsWrites {
		config.takesReadOnly = true
		pooled, err = config.inspectServer(ctx)
	}
	if err != nil {
		return nil, err
	}
	db := &DB{
		pools:         &pools{config: config, pooled: pooled || config.BehindPgBouncer},
		announcements: &announcements{last: map[string]time.Time{}},
	}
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
	db.Jobs, err = river.NewClient(riverpgxv5.New(db.jobPool), &river.Config{Logger: slog.Default()})
	if err != nil {
		return nil, fmt.Errorf("prepare the job queue: %w", err)
	}
	return db, nil
}

// Pooled reports whether a pooler such as PgBouncer stands before the server.
func (db *DB) Pooled() bool { return db.pools.pooled }

// JobPool is for the River client that works jobs.
func (db *DB) JobPool() *pgxpool.Pool { return db.jobPool }

// OnJobs runs queries on the pool for jobs, where each is planned for the queue as it is.
func (db *DB) OnJobs() *queries.Queries { return queries.New(db.jobPool) }

// OnPolls runs queries on the pool for polls.
func (db *DB) OnPolls() *queries.Queries { return queries.New(db.polls) }

// CheckWritable returns nil if the database answers, and would take a write.
func (db *DB) CheckWritable(ctx context.Context) error {
	// Anyone may ask a node whether it is ready.
	unlock, err := db.checks.Lock(ctx, "writable")
	if err != nil {
		return err
	}
	defer unlock()
	readOnly, err := db.ServerIsReadOnly(ctx)
	if err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	if readOnly {
		db.pools.reconnect()
		return ErrReadOnly
	}
	return nil
}

// Close waits for the connections in use, and closes all.
func (db *DB) Close() {
	db.requests.Close()
	db.polls.Close()
	db.jobPool.Close()
}

// Reports runs the queries that may be slow, or whose best plan depends on their values.
type Reports struct {
	*reports.Queries
	pool *pgxpool.Pool
}

// OpenReports prepares the pool for reports. It doesn't connect yet.
func (db *DB) OpenReports(ctx context.Context) (*Reports, error) {
	pool, err := db.pools.open(ctx, reportPool)
	if err != nil {
		return nil, err
	}
	return &Reports{Queries: reports.New(pool), pool: pool}, nil
}

// Snapshot runs reads that all see the database at one moment. It holds up no writer.
func (r *Reports) Snapshot(ctx context.Context, read func(pgx.Tx) error) error {
	tx, err := r.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return fmt.Errorf("begin a snapshot: %w", err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // it wrote nothing
	return read(tx)
}

// Close waits for the connections in use, and closes all.
func (r *Reports) Close() { r.pool.Close() }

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
