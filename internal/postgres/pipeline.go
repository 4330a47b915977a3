package postgres

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"counterfoil/queries"
)

// Pipeline is a transaction that saves round trips on the hot paths, such as a send. BEGIN is sent with the first query, and the
// writes on Later are sent with COMMIT, so "lock, read, write, commit" takes two round trips.
type Pipeline struct {
	*Tx
	release    func()
	statements *statementQueue
}

// BeginPipeline takes a connection and queues BEGIN, without sending it yet. If it succeeds, the caller must call Close.
func (db *DB) BeginPipeline(ctx context.Context) (*Pipeline, error) {
	conn, release, err := db.requests.acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("get a connection: %w", err)
	}
	statements := &statementQueue{conn: conn}
	tx := &Pipeline{release: release, statements: statements}
	tx.Tx = &Tx{Queries: queries.New(statements), Later: queries.New(deferring{statements}), batcher: statements, announcer: db.announcer}

	statements.pending.Queue(db.beginStatement())
	if !db.Pooled() {
		return tx, nil // the session already has the idle limit
	}
	return tx, tx.Later.LimitIdleTime(ctx, true)
}

// beginStatement begins a transaction on the pool for requests, whose sessions have the isolation level unless a pooler shares them.
func (db *DB) beginStatement() string {
	if db.Pooled() {
		return "BEGIN ISOLATION LEVEL READ COMMITTED"
	}
	return "BEGIN"
}

// InPipeline is Transact with a Pipeline as its transaction.
func (db *DB) InPipeline(ctx context.Context, work func(*Tx) error) error {
	tx, err := db.BeginPipeline(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := work(tx.Tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// Commit sends the queued statements and COMMIT in one round trip.
func (tx *Pipeline) Commit(ctx context.Context) error {
	tag, err := tx.statements.Exec(ctx, "COMMIT")
	if err == nil && tag.String() == "ROLLBACK" {
		err = pgx.ErrTxCommitRollback // this is how PostgreSQL answers if an earlier statement had failed
	}
	if err != nil {
		return fmt.Errorf("write and commit: %w", err)
	}
	tx.committed()
	return nil
}

// Close rolls back unless the transaction has committed, and frees its connection.
func (tx *Pipeline) Close(ctx context.Context) {
	const idle = 'I'
	if conn := tx.statements.conn; conn.PgConn().TxStatus() != idle {
		_, _ = conn.Exec(ctx, "ROLLBACK") // if this fails, the pool closes the connection, which rolls back too
	}
	tx.release()
}

// statementQueue runs sqlc's queries. It sends each query in one round trip with the statements that were queued before it.
type statementQueue struct {
	conn    *pgx.Conn
	pending pgx.Batch
}

// send sends the queued statements followed by sql. It returns the batch's results, positioned at the result of sql.
func (q *statementQueue) send(ctx context.Context, sql string, args []any) pgx.BatchResults {
	var batch pgx.Batch
	batch.Queue(sql, args...)
	return q.SendBatch(ctx, &batch)
}

func (q *statementQueue) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	results := q.send(ctx, sql, args)
	tag, err := results.Exec()
	return tag, cmp.Or(results.Close(), err)
}

func (q *statementQueue) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results := q.send(ctx, sql, args)
	rows, err := results.Query()
	if err != nil {
		return nil, cmp.Or(results.Close(), err)
	}
	return lastRows{Rows: rows, results: results}, nil
}

func (q *statementQueue) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return lastRow{q.send(ctx, sql, args)}
}

// deferring is a statementQueue whose Exec only queues.
type deferring struct{ *statementQueue }

func (d deferring) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	d.pending.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

// lastRow is the result of a batch's last statement. Reading it closes the batch.
type lastRow struct{ results pgx.BatchResults }

func (r lastRow) Scan(dest ...any) error {
	scanErr := r.results.QueryRow().Scan(dest...)
	return cmp.Or(r.results.Close(), scanErr)
}

// lastRows is the rows of a batch's last statement. Calling Close or Err closes the batch.
type lastRows struct {
	pgx.Rows
	results pgx.BatchResults
}

func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.results.Close() // Err has returned its error
}

func (r lastRows) Err() error { return cmp.Or(r.Rows.Err(), r.results.Close()) }
