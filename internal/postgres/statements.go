package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"counterfoil/queries"
)

// Statement runs one query and stores its result. The methods below send several in one round trip: see the function Together.
type Statement func(*queries.Queries) error

func onConnection(statements []Statement) []func(queries.DBTX) error {
	steps := make([]func(queries.DBTX) error, len(statements))
	for i, statement := range statements {
		steps[i] = func(conn queries.DBTX) error { return statement(queries.New(conn)) }
	}
	return steps
}

// ReadTogether runs reads in order, in one round trip.
func (db *DB) ReadTogether(ctx context.Context, reads ...Statement) error {
	return Together(ctx, db.requests, onConnection(reads)...)
}

// TransactTogether runs statements in order, in a transaction that takes one round trip. The commit is sent with them, so only
// an error in the database rolls the transaction back.
func (db *DB) TransactTogether(ctx context.Context, statements ...Statement) error {
	tx, err := db.BeginPipeline(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	commit := func(conn queries.DBTX) error {
		_, err := conn.Exec(ctx, "COMMIT")
		return err
	}
	return Together(ctx, tx.batcher, append(onConnection(statements), commit)...)
}

// Together runs statements in order, in one round trip with those that were queued on Later.
func (tx *Tx) Together(ctx context.Context, statements ...Statement) error {
	return Together(ctx, tx.batcher, onConnection(statements)...)
}

// SendBatch sends the queued statements followed by the batch. It returns the results, positioned at the first of the batch's own.
func (q *statementQueue) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	earlier := q.pending.QueuedQueries
	q.pending = pgx.Batch{}
	results := q.conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: append(earlier, batch.QueuedQueries...)})
	for range earlier {
		_, _ = results.Exec() // a batch keeps its first error, and returns it from each later call
	}
	return results
}
