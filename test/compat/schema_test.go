package compat

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"counterfoil/migrations"
	. "counterfoil/test/bed"
)

const schemaVersion = "SELECT max(version_id) FROM goose_db_version"

func TestOnlyServeAndMigrateUpgradeAnExistingDatabase(t *testing.T) {
	t.Parallel()
	eachEarlyRelease(t, func(t *testing.T, dir string) {
		s, _ := load(t, dir)
		before := s.DB.Rows(schemaVersion)
		for _, command := range []string{"settings show", "api-keys create new", "apps list", "blocks list", "operators list", "prune", "audit"} {
			ran := s.Try("", strings.Fields(command)...)
			s.DB.Expect(before, schemaVersion)
			Equal(t, "the status of "+command, ran.Status, 1)
			Contains(t, ran.Stderr, "counterfoil migrate")
		}

		s.Start("--role=web")

		s.DB.Expect("t", "SELECT max(version_id) = $1 FROM goose_db_version", migrations.Newest())
		s.Command("settings", "show")
	})
}

func TestCommandsThatRunTogetherSetUpAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	s := Plan(t, EmptyDatabase(t))
	first := Spawn(t, Binary(t), s.Variables, "apps", "list")
	s.DB.Await("t", "SELECT to_regclass('verifications') IS NOT NULL")

	// The first command is now part of the way through the migrations, which must not look like an earlier release.
	s.Command("api-keys", "create", "second")

	Equal(t, "how the first command ended", first.Wait(), 0)
}

func TestARunningNodeStopsWhenTheSchemaBecomesNewer(t *testing.T) {
	t.Parallel()
	s := Plan(t, NewDatabase(t))
	nodes := []*Node{s.Another("--role=web"), s.Another("--role=worker")}

	s.DB.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, true)", migrations.Newest()+1)

	for _, node := range nodes {
		Within(t, 20*time.Second, "the node to stop", func() bool { return strings.Contains(node.Output(), "newer than this program") })
		Equal(t, "the exit status", node.Wait(), 1)
	}
}

func TestAnUpgradeWaitsForABackupToEnd(t *testing.T) {
	t.Parallel()
	db := DatabaseFromDump(t, filepath.Join("testdata", "0.1.0", "dump.sql"))
	endBackup := db.Hold("LOCK verifications IN ACCESS SHARE MODE")
	migrate := Spawn(t, Binary(t), []string{"COUNTERFOIL_DATABASE_URL=" + db.URL}, "migrate")
	const waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'verifications'::regclass AND NOT granted"
	db.Await("1", waiting)
	db.Await("0", waiting) // the step has reached its lock timeout

	endBackup()

	Equal(t, "how migrate ended", migrate.Wait(), 0)
}

func TestAnUpgradeLeavesTheSignupFormOpen(t *testing.T) {
	t.Parallel()
	eachEarlyRelease(t, func(t *testing.T, dir string) {
		s, _ := load(t, dir)
		// This is an installation whose settings were never saved. Its only version is {}.
		s.DB.Exec("SET LOCAL session_replication_role = replica; DELETE FROM settings_versions WHERE version = 2")

		s.Command("migrate")

		s.DB.Expect("{}", "SELECT content FROM settings_versions WHERE version = 1")
		Contains(t, s.Command("settings", "show"), "# version 1\n", "public_signup=true\n")
	})
}
