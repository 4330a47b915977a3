// Package clock moves the time that the ledger sees, for sample data and tests.
//
// The product's SQL reads the time from statement_timestamp(). This package adds a function of that
// name in a schema of its own, which a connection finds first if its search path is SearchPath. So the
// product needs no switch for tests. River calls now(), and keeps real time.
package clock

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// SearchPath is the search_path under which the moved clock is seen.
const SearchPath = "public,clock,pg_catalog"

// Install adds the clock to a database, at real time.
func Install(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, `
		CREATE SCHEMA clock;
		CREATE TABLE clock.shift AS SELECT interval '0' AS by;
		CREATE FUNCTION clock.statement_timestamp() RETURNS timestamptz STABLE LANGUAGE sql
		AS 'SELECT pg_catalog.statement_timestamp() + by FROM clock.shift'`)
	if err != nil {
		return fmt.Errorf("install the test clock: %w", err)
	}
	return nil
}

// Advance moves the clock, backwards if by is negative. It goes on ticking from there.
func Advance(ctx context.Context, pool *pgxpool.Pool, by time.Duration) error {
	_, err := pool.Exec(ctx, `UPDATE clock.shift SET by = by + $1`, by)
	if err != nil {
		return fmt.Errorf("move the test clock: %w", err)
	}
	return nil
}

// Remove takes the clock out of a database.
func Remove(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, `DROP SCHEMA IF EXISTS clock CASCADE`)
	if err != nil {
		return fmt.Errorf("remove the test clock: %w", err)
	}
	return nil
}
