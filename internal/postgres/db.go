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
