package bed

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Hold runs SQL that takes locks, on a connection of its own, and keeps them until release or the test's end.
func (db *Database) Hold(sql string) (release func()) {
	db.t.Helper()
	conn := Must(pgx.Connect(db.t.Context(), db.URL))(db.t)
	release = func() { _ = conn.Close(context.Background()) }
	db.t.Cleanup(release)
	Must(conn.Exec(db.t.Context(), "BEGIN; "+sql))(db.t)
	return release
}

// WaitingForLocks counts the connections that wait for a lock.
const WaitingForLocks = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
