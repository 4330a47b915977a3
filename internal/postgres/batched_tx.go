package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/queries"
)

// BatchedTx is a transaction for the two hot paths, a send and a confirmation by link. It begins and
// ends with a batch, so "lock, read, write, commit" takes two round trips. In between it is an ordinary Tx.
type BatchedTx struct {
	*Tx
	conn          *pgxpool.Conn
	announcements *announcements
}

// BeginBatched sends BEGIN, the locks and one query in one round trip. firstQuery must run exactly one
// query. If BeginBatched succeeds, the caller must Close the transaction.
func (db *DB) BeginBatched(ctx context.Context, locks *queries.Batch, firstQuery func(*queries.Queries) error) (*BatchedTx, error) {
	conn, err := db.requests.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("get a connection: %w", err)
	}
	tx := &BatchedTx{Tx: db.newTx(begunTx{conn.Conn()}), conn: conn, announcements: db.announcements}
	begun := false
	defer func() {
		if !begun {
			tx.Close(ctx)
		}
	}()

	var opening queries.Batch
	if db.Pooled() {
		opening.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		opening.LimitIdleTime(true)
	} else {
		opening.Queue("BEGIN") // the session has both settings
	}
	opening.QueuedQueries = append(opening.QueuedQueries, locks.QueuedQueries...)
	if err := firstQuery(queries.New(afterBatch{conn: conn.Conn(), batch: &opening.Batch})); err != nil {
		return nil, err
	}
	if !tx.isOpen() {
		return nil, errors.New("begin a batched transaction: its first query was not run")
	}
	begun = true
	return tx, nil
}

// Commit sends the writes and COMMIT in one round trip.
func (tx *BatchedTx) Commit(ctx context.Context, writes *queries.Batch) error {
	writes.Queue("COMMIT").Exec(checkCommitted)
	if err := tx.conn.SendBatch(ctx, &writes.Batch).Close(); err != nil {
		return fmt.Errorf("write and commit: %w", err)
	}
	tx.committed()
	return nil
}

// Close rolls back unless the transaction has committed, and frees its connection.
func (tx *BatchedTx) Close(ctx context.Context) {
	if tx.isOpen() {
		_ = tx.pgxTx.Rollback(ctx) // if this fails, the pool closes the connection, which rolls back too
	}
	tx.conn.Release()
}

func (tx *BatchedTx) isOpen() bool {
	const idle = 'I'
	return tx.conn.Conn().PgConn().TxStatus() != idle
}

// checkCommitted catches a transaction that had already failed. PostgreSQL answers its COMMIT with ROLLBACK, and no error.
func checkCommitted(tag pgconn.CommandTag) error {
	if tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return nil
}

// afterBatch lets a generated query travel as the last statement of a batch.
type afterBatch struct {
	conn  *pgx.Conn
	batch *pgx.Batch
}

func (afterBatch) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return pgconn.CommandTag{}, errors.New("a batched transaction must begin with a query")
}

func (a afterBatch) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results := a.send(ctx, sql, args)
	rows, err := results.Query()
	if err != nil {
		return nil, cmp.Or(results.Close(), err)
	}
	return lastRows{Rows: rows, results: results}, nil
}

func (a afterBatch) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return lastRow{a.send(ctx, sql, args)}
}

// send returns the results from those of the query on.
func (a afterBatch) send(ctx context.Context, sql string, args []any) pgx.BatchResults {
	before := a.batch.Len()
	a.batch.Queue(sql, args...)
	results := a.conn.SendBatch(ctx, a.batch)
	for range before {
		_, _ = results.Exec() // a batch keeps its first error, and Close returns it
	}
	return results
}

// lastRow is the result of a batch's last statement.
type lastRow struct{ results pgx.BatchResults }

func (r lastRow) Scan(dest ...any) error {
	scanErr := r.results.QueryRow().Scan(dest...)
	return cmp.Or(r.results.Close(), scanErr)
}

// lastRows is the same for any number of rows.
type lastRows struct {
	pgx.Rows
	results pgx.BatchResults
}

func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.results.Close() // Err has returned its error
}

func (r lastRows) Err() error { return cmp.Or(r.Rows.Err(), r.results.Close()) }

// begunTx is the pgx.Tx of a connection on which a batch has sent BEGIN. pgx makes its own only by
// sending BEGIN alone. The connection supplies the methods that run statements.
type begunTx struct{ *pgxConn }

// pgxConn has another name than Conn, which pgx.Tx uses for a method.
type pgxConn = pgx.Conn

func (tx begunTx) Conn() *pgx.Conn { return tx.pgxConn }

func (tx begunTx) Rollback(ctx context.Context) error {
	_, err := tx.Exec(ctx, "ROLLBACK")
	return err
}

func (begunTx) Commit(context.Context) error {
	return errors.New("a batched transaction commits with its writes")
}

func (begunTx) Begin(context.Context) (pgx.Tx, error) {
	return nil, errors.New("a batched transaction has no savepoints")
}

func (begunTx) LargeObjects() pgx.LargeObjects { panic("a batched transaction has no large objects") }
