package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"counterfoil/queries"
	"counterfoil/queries/reports"
)

// Reports runs the queries that may be slow, or whose best plan depends on their values.
type Reports struct {
	*reports.Queries
	pool *sharedPool
}

// OpenReports prepares the pool for reports. It doesn't wait for a connection.
func (db *DB) OpenReports(ctx context.Context) (*Reports, error) {
	pool, err := db.pools.open(ctx, reportPool)
	if err != nil {
		return nil, err
	}
	return &Reports{Queries: reports.New(pool), pool: pool}, nil
}

// Together runs independent reads so that they share round trips. See the function Together.
func (r *Reports) Together(ctx context.Context, reads ...func(*Reports) error) error {
	shared := make([]func(queries.DBTX) error, len(reads))
	for i, read := range reads {
		shared[i] = func(conn queries.DBTX) error { return read(&Reports{Queries: reports.New(conn), pool: r.pool}) }
	}
	return Together(ctx, r.pool, shared...)
}

// Snapshot calls read in a read-only transaction whose statements all see the same snapshot. It blocks no writer.
func (r *Reports) Snapshot(ctx context.Context, read func(pgx.Tx) error) error {
	conn, release, err := r.pool.acquire(ctx)
	if err != nil {
		return fmt.Errorf("get a connection: %w", err)
	}
	defer release()
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return fmt.Errorf("begin a snapshot: %w", err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // A read-only transaction has nothing to commit.
	return read(tx)
}

// Close waits until no connection is in use, and closes them all.
func (r *Reports) Close() { r.pool.pgx.Close() }
