package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"counterfoil/queries"
)

// oldestVersion is PostgreSQL 13, the first with gen_random_uuid built in.
const oldestVersion = 130000

// connect opens a connection outside the pools. It prepares nothing, so it leaves nothing behind a pooler.
func (c Config) connect(ctx context.Context) (*pgx.Conn, error) {
	config, err := c.parse(poolKind{name: "start"})
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("reach the database: %w", err)
	}
	return conn, nil
}

// inspectServer refuses a server that is too old, and reports whether a pooler such as PgBouncer stands before it.
func (c Config) inspectServer(ctx context.Context) (pooled bool, err error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	// A pooler may take a while to find a free session.
	ctx, cancel := context.WithTimeout(ctx, 5*connectTimeout)
	defer cancel()

	// In a transaction, so that a pooler which allows none says so now.
	var server queries.ServerIdentityRow
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
		server, err = queries.New(tx).ServerIdentity(ctx)
		return err
	})
	if err != nil {
		return false, fmt.Errorf("try a transaction (a pooler must be in transaction or session mode): %w", err)
	}
	if server.Version < oldestVersion {
		return false, fmt.Errorf("the database is PostgreSQL %d: upgrade it to %d or later", server.Version/10000, oldestVersion/10000)
	}
	// A server greets with the id of the session's process. A pooler has no session for us yet, and makes one up.
	return uint32(server.ProcessID) != conn.PgConn().PID(), nil
}
