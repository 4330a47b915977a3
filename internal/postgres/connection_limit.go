package postgres

// A server may allow fewer connections than the nodes' pools would open. This file makes a statement wait for a connection that its
// pool already has, when the server refuses a new one.

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// refusalPause is how long a pool stays one connection smaller after the server has refused a connection.
	refusalPause = 500 * time.Millisecond
	// longestRefusal is how long a caller goes on asking a server that refuses, unless the caller's deadline comes first. It is
	// longer than maxIdleTime, so that other nodes have closed their idle connections by then.
	longestRefusal = 2 * maxIdleTime
)

// sharedPool is a connection pool that shrinks to the number of connections that the server allows. It runs sqlc's queries.
//
// A caller takes a slot before it takes a connection, and there is one slot for each connection that the pool may open. If the
// server refuses a connection, that slot is set aside for a while, and the caller queues for another. The slots that remain in use
// are therefore those of the open connections.
type sharedPool struct {
	pgx *pgxpool.Pool
	// slots has an element for each slot that is taken or set aside. A channel serves its waiters in the order that they came.
	slots chan struct{}
}

func newSharedPool(pool *pgxpool.Pool) *sharedPool {
	return &sharedPool{pgx: pool, slots: make(chan struct{}, pool.Config().MaxConns)}
}

// acquire waits for a connection. The caller must call release, and may do so more than once.
func (p *sharedPool) acquire(ctx context.Context) (conn *pgx.Conn, release func(), err error) {
	for began := time.Now(); ; {
		select {
		case p.slots <- struct{}{}:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
		lent, err := p.pgx.Acquire(ctx)
		if err == nil {
			return lent.Conn(), sync.OnceFunc(func() {
				lent.Release()
				p.freeSlot()
			}), nil
		}
		if !shouldAskAgain(ctx, err, began) {
			p.freeSlot()
			return nil, nil, err
		}
		time.AfterFunc(refusalPause, p.freeSlot)
	}
}

func (p *sharedPool) freeSlot() { <-p.slots }

// RetryWhileFull calls work again for as long as it fails because the server allows no more connections, up to a limit. It is for
// work that takes its connections by itself, as a library does.
func RetryWhileFull(ctx context.Context, work func() error) error {
	for began := time.Now(); ; {
		err := work()
		if !shouldAskAgain(ctx, err, began) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(refusalPause):
		}
	}
}

// warnedInMinute is the minute, in Unix time, in which this process last warned of a refusal.
var warnedInMinute atomic.Int64

// shouldAskAgain reports whether err is the refusal of a connection that a caller who began at the given time should wait out.
func shouldAskAgain(ctx context.Context, err error, began time.Time) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || answer.Code != tooManyConnections {
		return false
	}
	if minute := time.Now().Unix() / 60; warnedInMinute.Swap(minute) != minute {
		slog.WarnContext(ctx, "the database allows no more connections, so work waits for one", "answer", answer.Message)
	}
	return time.Since(began) < longestRefusal
}

func (p *sharedPool) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	conn, release, err := p.acquire(ctx)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	defer release()
	return conn.Exec(ctx, sql, args...)
}

func (p *sharedPool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	conn, release, err := p.acquire(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := conn.Query(ctx, sql, args...)
	if err != nil {
		release()
		return nil, err
	}
	return releasingRows{Rows: rows, release: release}, nil
}

func (p *sharedPool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		conn, release, err := p.acquire(ctx)
		if err != nil {
			return err
		}
		defer release()
		return conn.QueryRow(ctx, sql, args...).Scan(dest...)
	})
}

func (p *sharedPool) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	conn, release, err := p.acquire(ctx)
	if err != nil {
		return pgx.FailedBatchResults(batch, err)
	}
	return releasingBatch{BatchResults: conn.SendBatch(ctx, batch), release: release}
}

// releasingRows gives its connection back when it is closed.
type releasingRows struct {
	pgx.Rows
	release func()
}

func (r releasingRows) Close() {
	r.Rows.Close()
	r.release()
}

// scanFunc is a row whose statement runs when the row is scanned.
type scanFunc func(dest ...any) error

func (scan scanFunc) Scan(dest ...any) error { return scan(dest...) }

// releasingBatch gives its connection back when it is closed.
type releasingBatch struct {
	pgx.BatchResults
	release func()
}

func (b releasingBatch) Close() error {
	defer b.release()
	return b.BatchResults.Close()
}
