package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pipeline is a pgx.Tx that batches. Exec only queues, so its command tag is empty: a query that
// must know whether it changed a row uses RETURNING.
type pipeline struct {
	// Left nil: sqlc and River's insert use only the methods below.
	pgx.Tx
	conn   *pgx.Conn
	queued *pgx.Batch
}

func begin(conn *pgx.Conn) *pipeline {
	p := &pipeline{conn: conn, queued: &pgx.Batch{}}
	p.queued.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	return p
}

func (p *pipeline) Conn() *pgx.Conn { return p.conn }

func (p *pipeline) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	p.queued.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

func (p *pipeline) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results := p.send(ctx, sql, args)
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
		return nil, err
	}
	return lastRows{rows, results}, nil
}

func (p *pipeline) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return lastRow{p.send(ctx, sql, args)}
}

func (p *pipeline) Commit(ctx context.Context) error {
	results := p.send(ctx, "COMMIT", nil)
	tag, _ := results.Exec()
	if err := results.Close(); err != nil {
		return err
	}
	if tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return nil
}

func (p *pipeline) Rollback(ctx context.Context) error {
	if p.conn.PgConn().TxStatus() == 'I' {
		return nil
	}
	_, err := p.conn.Exec(ctx, "ROLLBACK")
	return err
}

// send sends what is queued and one more statement, and moves to that one's result. A batch keeps
// its first error and gives it to every later read.
func (p *pipeline) send(ctx context.Context, sql string, args []any) pgx.BatchResults {
	batch, held := p.queued, p.queued.Len()
	p.queued = &pgx.Batch{}
	batch.Queue(sql, args...)
	results := p.conn.SendBatch(ctx, batch)
	for range held {
		_, _ = results.Exec()
	}
	return results
}

type lastRow struct{ results pgx.BatchResults }

func (r lastRow) Scan(dest ...any) error {
	err := r.results.QueryRow().Scan(dest...)
	if closeErr := r.results.Close(); closeErr != nil && (err == nil || errors.Is(err, pgx.ErrNoRows)) {
		return closeErr
	}
	return err
}

type lastRows struct {
	pgx.Rows
	results pgx.BatchResults
}

func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.results.Close() // a lost connection fails the commit
}
