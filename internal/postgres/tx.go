package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/queries"
)

// Tx is one transaction. Each of its queries has run by the time that it returns.
type Tx struct {
	*queries.Queries
	announcements *announcements
	// Pgx is the transaction to pass to River's client. A Pipeline has none.
	Pgx pgx.Tx
	// jobWrites inserts jobs. In a Pipeline it is Later.
	jobWrites *queries.Queries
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

// Transact commits if work returns nil, and otherwise rolls back.
//
// The isolation level is named, since the locks rely on it: a statement must see what was committed
// while the one before it waited for a lock.
func (db *DB) Transact(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, db.requests, work)
}

// TransactOnJobs is Transact on the pool for jobs, where River's statements are planned for the queue as it is.
func (db *DB) TransactOnJobs(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, db.jobPool, work)
}

func (db *DB) transact(ctx context.Context, pool *pgxpool.Pool, work func(*Tx) error) error {
	pgxTx, err := pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer func() { _ = pgxTx.Rollback(ctx) }() // does nothing after a commit

	tx := &Tx{Queries: queries.New(pgxTx), announcements: db.announcements, Pgx: pgxTx, jobWrites: queries.New(pgxTx)}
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
