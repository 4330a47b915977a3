package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"counterfoil/queries"
)

// Tx is one transaction. Its own queries have run by the time that they return.
type Tx struct {
	*queries.Queries
	notifications *notifyThrottle
	// Pgx is the transaction to pass to River's client. It is nil in a Pipeline.
	Pgx pgx.Tx
	// In a Pipeline, a statement that is run on Later is only queued. It is sent with the next query or with the commit, and that
	// call returns its error. Only :exec queries can be queued, since all others need their result at once. In any other
	// transaction, the statement runs at once.
	Later *queries.Queries
	// batcher sends the statements of Together.
	batcher Batcher
	// onCommit has the calls that AfterCommit was given.
	onCommit []func()
}

// AfterCommit registers a function to call after the transaction commits. The function is not called if the commit fails.
func (tx *Tx) AfterCommit(call func()) { tx.onCommit = append(tx.onCommit, call) }

func (tx *Tx) committed() {
	for _, call := range tx.onCommit {
		call()
	}
}

// Transact runs work in a transaction. It commits if work returns nil, and otherwise rolls back.
//
// The isolation level is always READ COMMITTED, since the locks rely on it: a statement must see what was committed while the
// previous statement waited for a lock.
func (db *DB) Transact(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, db.requests, work)
}

// TransactOnJobs is Transact on the job pool, where each statement is planned anew for the queue's current size.
func (db *DB) TransactOnJobs(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, db.jobPool, work)
}

func (db *DB) transact(ctx context.Context, pool *sharedPool, work func(*Tx) error) error {
	conn, release, err := pool.acquire(ctx)
	if err != nil {
		return fmt.Errorf("get a connection: %w", err)
	}
	defer release()
	pgxTx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer func() { _ = pgxTx.Rollback(ctx) }() // does nothing after a commit

	tx := &Tx{Queries: queries.New(pgxTx), notifications: db.notifications, Pgx: pgxTx, Later: queries.New(pgxTx), batcher: pgxTx}
	if db.Pooled() {
		if err := tx.LimitIdleTime(ctx, true); err != nil {
			return fmt.Errorf("limit the transaction's idle time: %w", err)
		}
	}
	if err := work(tx); err != nil {
		return err
	}
	if err := pgxTx.Commit(ctx); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	tx.committed()
	return nil
}

// InTx is Transact for work that returns a value.
func InTx[Value any](ctx context.Context, db *DB, work func(*Tx) (Value, error)) (Value, error) {
	var value Value
	err := db.Transact(ctx, func(tx *Tx) (err error) {
		value, err = work(tx)
		return err
	})
	if err != nil {
		var none Value
		return none, err
	}
	return value, nil
}

// Job is a River job to add. Its InsertOpts must give MaxAttempts, and also the queue unless Queue is set.
type Job struct {
	Args interface {
		river.JobArgs
		river.JobArgsWithInsertOpts
	}
	Queue string
	// DueAt is when the job may run, on the database's clock, or zero for now. River runs a queue's jobs in this order.
	DueAt time.Time
	// Priority is River's, from 1 to 4, or zero for 1. A job is fetched only if its queue has no due job with a lower number.
	Priority int
}

// Enqueue adds jobs that run only if the transaction commits.
//
// It inserts them with our own statement. River's client would cost a Pipeline another round trip, and would schedule
// a job by this host's clock, though jobs are fetched by the database's. jobs_test.go compares the rows that the two write.
func (tx *Tx) Enqueue(ctx context.Context, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	var rows queries.JobsInsertParams
	for _, job := range jobs {
		args, err := json.Marshal(job.Args)
		if err != nil {
			return fmt.Errorf("encode the job %s: %w", job.Args.Kind(), err)
		}
		options := job.Args.InsertOpts()
		queue := cmp.Or(job.Queue, options.Queue)
		rows.Kinds = append(rows.Kinds, job.Args.Kind())
		rows.Args = append(rows.Args, args)
		rows.Queues = append(rows.Queues, queue)
		rows.MaxAttempts = append(rows.MaxAttempts, options.MaxAttempts)
		rows.DueTimes = append(rows.DueTimes, job.DueAt)
		rows.Priorities = append(rows.Priorities, cmp.Or(job.Priority, river.PriorityDefault))
		if tx.notifications.allow(queue) {
			rows.QueuesToWake = append(rows.QueuesToWake, queue)
		}
	}
	if err := tx.Later.JobsInsert(ctx, rows); err != nil {
		return fmt.Errorf("queue the job %s: %w", rows.Kinds[0], err)
	}
	return nil
}

// notifyThrottle allows one notification of new jobs for each queue and JobCooldown, as River's client does. PostgreSQL commits
// transactions that notify one at a time, and the workers fetch no more often than that anyway.
type notifyThrottle struct {
	mu   sync.Mutex
	last map[string]time.Time // by queue
}

func (t *notifyThrottle) allow(queue string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.last[queue]) < JobCooldown {
		return false
	}
	t.last[queue] = time.Now()
	return true
}
