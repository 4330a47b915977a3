package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"counterfoil/queries"
)

// Tx is one transaction. Its own queries have run by the time that they return.
type Tx struct {
	*queries.Queries
	announcer *announcer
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

	tx := &Tx{Queries: queries.New(pgxTx), announcer: db.announcer, Pgx: pgxTx, Later: queries.New(pgxTx), batcher: pgxTx}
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
