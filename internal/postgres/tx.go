package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"counterfoil/queries"
)

// Tx is one transaction. A statement that returns nothing is held back, and travels with the next
// one that returns rows, or with the commit; that call reports its error. So "lock, read, write,
// commit" reads as plain steps and takes two round trips.
type Tx struct {
	*queries.Queries
	pipe *pipeline
	jobs *river.Client[pgx.Tx]
}

// Transact commits if work returns nil, and otherwise rolls back.
func (db *DB) Transact(ctx context.Context, work func(*Tx) error) error {
	conn, err := db.keyed.Acquire(ctx)
	if err != nil {
		return err
	}
	// The pool closes a connection that comes back inside a transaction, as after a panic.
	defer conn.Release()

	pipe := begin(conn.Conn())
	tx := &Tx{Queries: queries.New(pipe), pipe: pipe, jobs: db.Jobs}
	if db.Pooled {
		err = tx.LimitIdleTime(ctx, true)
	}
	if err == nil {
		err = work(tx)
	}
	if err != nil {
		_ = pipe.Rollback(ctx)
		return err
	}
	return pipe.Commit(ctx)
}

// Enqueue adds a River job that runs only if the transaction commits.
func (tx *Tx) Enqueue(ctx context.Context, job river.JobArgs) error {
	_, err := tx.jobs.InsertTx(ctx, tx.pipe, job, nil)
	return err
}
