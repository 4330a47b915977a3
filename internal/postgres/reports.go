package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/queries/reports"
)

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
