// Package postgres connects to the database, migrates it, and runs transactions.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	pgxuuid "github.com/vgarvardt/pgx-google-uuid/v5"

	"counterfoil/queries"
)

const (
	// defaultPoolSize applies unless the URL has pool_max_conns. On two cores, fewer leave the CPU
	// idle during commits, and more add nothing.
	defaultPoolSize = 8
	connectTimeout  = 3 * time.Second

	// JobCooldown is the least time between two notifications of new jobs, and between two fetches.
	// Under load it gathers jobs into batches; an idle node doesn't wait for it.
	JobCooldown = 20 * time.Millisecond
)

// DB runs single queries itself, and transactions through Transact.
type DB struct {
	*queries.Queries
	// Reports runs the queries whose best plan depends on their values, such as filtered lists.
	Reports *queries.Queries
	// Pool serves Reports and River. It keeps no plans: one from when the job table was small stalls the queue.
	Pool *pgxpool.Pool
	// Pooled says that PgBouncer stands between, so that nothing can be kept in a session.
	Pooled bool
	// Jobs inserts and lists, and works nothing.
	Jobs *river.Client[pgx.Tx]

	// keyed serves the rest, which looks rows up by key. A slow report can't take its connections.
	keyed *pgxpool.Pool
}

// Open prepares the pools. They connect on first use.
func Open(ctx context.Context, url string, pooled bool) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	if pooled {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	db := &DB{Pooled: pooled}
	if db.keyed, err = newPool(ctx, config.Copy(), !pooled); err != nil {
		return nil, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	if db.Pool, err = newPool(ctx, config, false); err != nil {
		return nil, err
	}
	db.Queries, db.Reports = queries.New(db.keyed), queries.New(db.Pool)
	db.Jobs, err = river.NewClient(riverpgxv5.New(db.Pool), &river.Config{FetchCooldown: JobCooldown, Logger: slog.Default()})
	return db, err
}

func newPool(ctx context.Context, config *pgxpool.Config, tuned bool) (*pgxpool.Pool, error) {
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// Without this, each id goes through its text form, both ways.
		pgxuuid.Register(conn.TypeMap())
		if !tuned {
			return nil
		}
		// pgxpool gives this step no deadline, and a silent server would hold the pool's place for good.
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		return errors.Join(queries.New(conn).SessionTune(ctx), queries.New(conn).LimitIdleTime(ctx, false))
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// Close waits for the connections in use, and closes all.
func (db *DB) Close() {
	db.keyed.Close()
	db.Pool.Close()
}

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Optional turns the result of a query for one row into nil when it found none.
func Optional[Row any](row Row, err error) (*Row, error) {
	if NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &row, nil
}

// Unavailable reports whether err means that the database is away or too busy, so a retry may work.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Classes: connection, resources, shutdown. Then a standby, and our own idle timeout.
		class := refusal.Code[:2]
		return class == "08" || class == "53" || class == "57" || refusal.Code == "25006" || refusal.Code == "25P03"
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}
