package compat

import (
	"path/filepath"
	"testing"

	. "counterfoil/test/bed"
)

// A statement that waits for a table makes all later ones wait behind it.
func TestAMigrationThatWaitsForADumpStopsNobodyElse(t *testing.T) {
	for _, table := range []string{
		"verifications", "users", "outbox_events", "results", "delivery_attempts", "delivery_reports", "blocks", "api_keys", "audit_log",
		"email_verification_tokens", "verification_commands", "sends", "tallies", "daily_counts", "settings_versions", "webhook_endpoints",
	} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			db := DatabaseFromDump(t, filepath.Join("testdata", "0.1.0", "dump.sql"))
			endDump := db.Hold("LOCK " + table + " IN ACCESS SHARE MODE")
			migrate := Spawn(t, Binary(t), []string{"COUNTERFOIL_DATABASE_URL=" + db.URL}, "migrate")
			db.Await("1", "SELECT count(*) FROM pg_locks WHERE relation = $1::regclass AND NOT granted", table)

			db.Exec("SET LOCAL lock_timeout = '10s'; LOCK " + table + " IN ROW EXCLUSIVE MODE")

			endDump()
			Equal(t, "how migrate ended", migrate.Wait(), 0)
		})
	}
}
