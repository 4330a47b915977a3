package postgres

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"counterfoil/queries"
)

// Batcher is a pool or a transaction.
type Batcher interface {
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// Together runs reads so that they share round trips: the first statements of all reads travel in one batch, and run in the order
// given, then their second statements, and so on. sqlc cannot batch different queries, so each read is ordinary code that calls
// sqlc's methods on the connection that it is given. Together returns the first read's error, if any fails.
//
// The reads are coroutines. Only one runs at a time, in the order given, so they may write to the same variables. A read must not
// hold a mutex while it runs a statement. Outside a transaction, the statements of one batch run in one implicit transaction.
func Together(ctx context.Context, conn Batcher, reads ...func(queries.DBTX) error) error {
	trip := &sharedTrip{}
	errs := make([]error, len(reads))
	running := make([]coroutine, len(reads))
	for i, read := range reads {
		resume, stop := iter.Pull(func(yield func(struct{}) bool) {
			errs[i] = read(sharer{trip: trip, pause: func() bool { return yield(struct{}{}) }})
		})
		defer stop()
		running[i] = resume
	}
	for {
		// Each read runs until it has queued its next statement, or has returned.
		if running = resumeAll(running); len(running) == 0 {
			return cmp.Or(errs...)
		}
		// Each read then takes its result, and pauses again. So none goes on to other work while the batch holds a connection.
		trip.results = conn.SendBatch(ctx, &trip.batch)
		running = resumeAll(running)
		_ = trip.results.Close() // each read has had its own error
		trip.batch = pgx.Batch{}
	}
}

// coroutine resumes a read, and reports whether it has paused again.
type coroutine func() (struct{}, bool)

func resumeAll(reads []coroutine) (paused []coroutine) {
	for _, resume := range reads {
		if _, isPaused := resume(); isPaused {
			paused = append(paused, resume)
		}
	}
	return paused
}

// sharedTrip is the batch that is being gathered, and the results of the batch that was sent last.
type sharedTrip struct {
	batch   pgx.Batch
	results pgx.BatchResults
}

// sharer is the connection of one read in Together.
type sharer struct {
	trip *sharedTrip
	// pause returns false if Together has ended, which happens only when another read panics.
	pause func() bool
}

var errAbandoned = errors.New("the reads that shared this round trip were abandoned")

func (s sharer) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	s.trip.batch.Queue(sql, args...)
	if !s.pause() {
		return nil, errAbandoned
	}
	rows, err := s.trip.results.Query()
	if err != nil {
		s.pause()
		return nil, err
	}
	return sharedRows{Rows: rows, afterClose: sync.OnceValue(s.pause)}, nil
}

func (s sharer) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, err := s.Query(ctx, sql, args...)
	return sharedRow{rows: rows, err: err}
}

func (s sharer) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	rows, err := s.Query(ctx, sql, args...)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	rows.Close()
	return rows.CommandTag(), rows.Err()
}

type sharedRows struct {
	pgx.Rows
	afterClose func() bool
}

func (r sharedRows) Close() {
	r.Rows.Close()
	r.afterClose()
}

type sharedRow struct {
	rows pgx.Rows
	err  error
}

func (r sharedRow) Scan(dest ...any) error {
	if r.err != nil {
		return r.err
	}
	_, err := pgx.CollectOneRow(r.rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(dest...) })
	return err
}
