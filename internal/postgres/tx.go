package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"counterfoil/queries"
)

// Tx is one transaction. Each of its queries has run by the time that it returns.
type Tx struct {
	*queries.Queries
	insertJobs func(context.Context, []river.InsertManyParams) error
	// onCommit has the calls that AfterCommit was given.
	onCommit []func()
}

// AfterCommit makes a call once the transaction has committed, and never if it doesn't.
func (tx *Tx) AfterCommit(call func()) { tx.onCommit = append(tx.onCommit, call) }

func (tx *Tx) committed() {
	for _, call := range tx.onCommit {
		call()
	}
}

func (db *DB) newTx(pgxTx pgx.Tx) *Tx {
	insertJobs := func(ctx context.Context, jobs []river.InsertManyParams) error {
		_, err := db.jobs.InsertManyTx(ctx, pgxTx, jobs)
		return err
	}
	return &Tx{Queries: queries.New(pgxTx), insertJobs: insertJobs}
}

// Transact commits if work returns nil, and otherwise rolls back.
//
// The isolation level is named, since the locks rely on it: a statement must see what was committed
// while the one before it waited for a lock.
func (db *DB) Transact(ctx context.Context, work func(*Tx) error) error {
	pgxTx, err := db.requests.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer func() { _ = pgxTx.Rollback(ctx) }() // does nothing after a commit

	tx := db.newTx(pgxTx)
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

// Enqueue adds a River job that runs only if the transaction commits.
func (tx *Tx) Enqueue(ctx context.Context, job river.JobArgs) error {
	return tx.EnqueueIn(ctx, "", job)
}

// EnqueueIn is Enqueue for another queue than the job's usual one.
func (tx *Tx) EnqueueIn(ctx context.Context, queue string, job river.JobArgs) error {
	return tx.EnqueueMany(ctx, []river.InsertManyParams{{Args: job, InsertOpts: &river.InsertOpts{Queue: queue}}})
}

// EnqueueMany adds several jobs with one statement. Of each job's InsertOpts, only the queue may be set.
func (tx *Tx) EnqueueMany(ctx context.Context, jobs []river.InsertManyParams) error {
	if len(jobs) == 0 {
		return nil
	}
	if err := tx.insertJobs(ctx, jobs); err != nil {
		return fmt.Errorf("queue the job %s: %w", jobs[0].Args.Kind(), err)
	}
	return nil
}
