package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// These tests make some of PostgreSQL's files links to /dev/full, on which every write fails as it does on a full disk.

// fillFile makes writes to a file fail.
func fillFile(t *testing.T, path string) {
	_ = os.Remove(path) // the file need not exist
	Check(t, os.Symlink("/dev/full", path))
}

func TestANodeIsUnreadyWhileATableCannotGrow(t *testing.T) {
	t.Parallel()
	s := Plan(t, OwnServer(t, "fsync=off").Migrated(t))
	fillFile(t, s.DB.Rows("SELECT current_setting('data_directory') || '/' || pg_relation_filepath('verification_commands')"))
	s.Start("--role=web")
	s.Read("/readyz").Want(200)

	s.Create("1", ana).Want(503)
	s.Read("/readyz").Want(503)
	s.Read("/healthz").Want(200)

	s.DB.Exec("VACUUM FULL verification_commands") // gives the table a new file
	Eventually(t, "readiness", func() bool { return s.Read("/readyz").Status == 200 })
	s.Create("1", ana).Want(201)
}

// A node that a load balancer has taken out gets no writes, so it must find out by itself that the disk is still full.
func TestANodeWithNoTrafficIsUnreadyWhileTheDiskIsFull(t *testing.T) {
	t.Parallel()
	s := Plan(t, OwnServer(t, "fsync=off").Migrated(t))
	s.Start("--role=web")
	const written = "SELECT txid_snapshot_xmax(txid_current_snapshot()), pg_relation_size('pg_class')"
	s.DB.Exec("ALTER SYSTEM SET autovacuum = off")
	s.DB.Exec("SELECT pg_reload_conf()")
	s.Read("/readyz").Want(200)
	temporary := s.DB.Rows("SELECT current_setting('data_directory') || '/base/pgsql_tmp'")
	before := s.DB.Rows(written)

	Eventually(t, "a 503", func() bool {
		// A temporary file is named after its process, and numbered.
		for pid := range strings.SplitSeq(s.DB.Rows("SELECT pid FROM pg_stat_activity WHERE datname = current_database()"), ", ") {
			for number := range 10 {
				fillFile(t, filepath.Join(temporary, fmt.Sprintf("pgsql_tmp%s.%d", pid, number)))
			}
		}
		return s.Read("/readyz").Status == 503
	})
	s.Read("/healthz").Want(200)
	Contains(t, s.Output(), "No space left on device")

	Check(t, os.RemoveAll(temporary))
	Eventually(t, "readiness", func() bool { return s.Read("/readyz").Status == 200 })
	s.DB.Expect(before, written)
}
