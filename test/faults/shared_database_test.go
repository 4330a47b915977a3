package faults

import (
	"regexp"
	"strings"
	"testing"

	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

// neighbours are what another program may have put into the database, by the name that clashes.
var neighbours = map[string]func(*testing.T, *Database){
	"users":  func(_ *testing.T, db *Database) { db.Exec("CREATE TABLE users AS SELECT 'theirs' AS name") },
	"status": func(_ *testing.T, db *Database) { db.Exec("CREATE TYPE status AS ENUM ('theirs')") },
	"goose_db_version": func(_ *testing.T, db *Database) {
		db.Exec(`CREATE TABLE goose_db_version (id serial, version_id bigint, is_applied boolean, tstamp timestamp DEFAULT now());
			INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, true), (20260101120000, true)`)
	},
	"river_job": func(t *testing.T, db *Database) {
		migrator := Must(rivermigrate.New(riverpgxv5.New(db.Pool), nil))(t)
		Must(migrator.Migrate(t.Context(), rivermigrate.DirectionUp, nil))(t)
		db.Exec("INSERT INTO river_job (kind, args, max_attempts) VALUES ('theirs', '{}', 1)")
	},
}

// runOn runs a command that needs only the database. Its variables would let a node start too.
func runOn(t *testing.T, url string, args ...string) Ran {
	t.Helper()
	return Run(t, Binary(t), []string{
		"COUNTERFOIL_DATABASE_URL=" + url,
		"COUNTERFOIL_PUBLIC_URL=http://" + FreeAddress(t),
		"COUNTERFOIL_SECRET_KEYS=" + secret.NewServerKey(),
		"COUNTERFOIL_SMTP_URL=smtp://" + NewRelay(t).Address,
		"COUNTERFOIL_MAIL_FROM=verify@example.com",
	}, "", args...)
}

// contents leaves out the random key that pg_dump writes into each dump.
func contents(db *Database, flags ...string) string {
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(db.Dump(flags...), "")
}

func TestAClashOfNamesIsRefusedWithNothingWritten(t *testing.T) {
	t.Parallel()
	for name, moveIn := range neighbours {
		t.Run(name, func(t *testing.T) {
			db := EmptyDatabase(t)
			moveIn(t, db)
			before := contents(db)

			migrate := runOn(t, db.URL, "migrate")
			doctor := runOn(t, db.URL, "doctor", "--resolver", Resolver(t, nil))

			Equal(t, "the database", contents(db), before)
			Equal(t, "how migrate ended", migrate.Status, 1)
			for _, said := range []string{migrate.Stderr, doctor.Stdout} {
				Contains(t, said, name, "CREATE SCHEMA counterfoil", "search_path")
				Lacks(t, said, "upgrade counterfoil")
			}
		})
	}
}

func TestASchemaOfItsOwnLeavesTheNeighbourAlone(t *testing.T) {
	t.Parallel()
	db := EmptyDatabase(t)
	for _, moveIn := range neighbours {
		moveIn(t, db)
	}
	before := contents(db, "--schema=public")
	ownURL := db.URL + "&options=-csearch_path%3Dours"
	Contains(t, runOn(t, ownURL, "migrate").Stderr, "no schema", "CREATE SCHEMA")
	db.Exec("CREATE SCHEMA ours")
	Contains(t, runOn(t, ownURL+",public", "migrate").Stderr, "river_job", "search_path")

	s := Install(t, Binary(t), db, "COUNTERFOIL_DATABASE_URL="+ownURL)
	s.Start()
	browser := s.Visitor()
	browser.SignUp(ana)
	browser.Follow(s.Relay.Await(ana, 1)).Says(200, "all set")

	db.Expect(ana, "SELECT verified_email FROM ours.users")
	db.Await("t", "SELECT bool_and(state = 'completed') FROM ours.river_job WHERE kind IN ('prune', 'send_mail')")
	s.Command("audit")
	Equal(t, "the neighbour's schema", contents(db, "--schema=public"), before)
}

// databaseOf010 is one that release 0.1.0 wrote.
func databaseOf010(t testing.TB) *Database {
	t.Helper()
	return DatabaseFromDump(t, Root()+"/test/compat/testdata/0.1.0/dump.sql")
}

func TestNoMigrationDropsOrTakesOverWhatIsANeighbours(t *testing.T) {
	t.Parallel()
	const theirIndex = "CREATE TABLE letters (owner text); CREATE UNIQUE INDEX mails_by_user ON letters (owner);"
	for _, clash := range []struct {
		what, name, moveIn string
		database           func(testing.TB) *Database
	}{
		{"an index, at an upgrade", "mails_by_user", theirIndex, databaseOf010},
		{"a table, at an upgrade", "refusals", "CREATE TABLE refusals ()", databaseOf010},
		// The default path has the user's own schema first, and then public.
		{"an index further along the path", "mails_by_user", theirIndex + "CREATE SCHEMA counterfoil", EmptyDatabase},
	} {
		t.Run(clash.what, func(t *testing.T) {
			db := clash.database(t)
			db.Exec(clash.moveIn)
			before := contents(db)

			migrate := runOn(t, db.URL, "migrate")

			Equal(t, "the database", contents(db), before)
			Contains(t, migrate.Stderr, "public."+clash.name)
		})
	}
}

func TestAnUpgradeSaysWhatItWaitsForAndStopsIfItLosesItsLock(t *testing.T) {
	t.Parallel()
	db := databaseOf010(t)
	release := db.Hold("LOCK verifications")
	variables := []string{"COUNTERFOIL_DATABASE_URL=" + db.URL}
	first := Spawn(t, Binary(t), variables, "migrate")
	first.AwaitOutput(`"msg":"migrating`)
	second := Spawn(t, Binary(t), variables, "migrate")
	second.AwaitOutput("another node is migrating")

	db.Exec(`SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)

	Eventually(t, "the first to stop", func() bool { return strings.Contains(first.Output(), "lock was lost") })
	release()
	Equal(t, "how the second ended", second.Wait(), 0)
}

func TestAFirstMigrationThatWasCutShortGoesOn(t *testing.T) {
	t.Parallel()
	db := EmptyDatabase(t)
	db.Exec(`CREATE TABLE orders ();
		CREATE FUNCTION fail() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF to_regclass('verifications') IS NOT NULL THEN RAISE 'cut short'; END IF;
		END $$;
		CREATE EVENT TRIGGER fail ON ddl_command_end EXECUTE FUNCTION fail()`)
	Contains(t, runOn(t, db.URL, "migrate").Stderr, "cut short")
	db.Exec("DROP EVENT TRIGGER fail")

	Equal(t, "the second try", runOn(t, db.URL, "migrate"), Ran{Stdout: "The schema is current.\n"})
	db.Expect("t", "SELECT content <> '{}' FROM settings_versions")
}

func TestTablesThatAHostOpensToItsWebAPIAreNamedWithTheRemedy(t *testing.T) {
	t.Parallel()
	db := OwnServer(t, "fsync=off").Empty(t)
	db.Exec(`CREATE ROLE "web anon"; CREATE ROLE bystander;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO "web anon";
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO "web anon";
		ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
		CREATE TABLE orders ()`)
	const readable = `SELECT string_agg(relname, ' ') FROM pg_class
		WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'S') AND has_table_privilege('web anon', oid, 'SELECT')`

	migrate := runOn(t, db.URL, "migrate")
	doctor := runOn(t, db.URL, "doctor", "--resolver", Resolver(t, nil))

	Equal(t, "how migrate ended", migrate.Status, 0)
	remedy := regexp.MustCompile(`REVOKE .*;`).FindString(migrate.Stderr)
	Contains(t, remedy, "api_keys", `"web anon"`)
	Lacks(t, remedy, "bystander")
	Contains(t, doctor.Stdout, "warn  table access", remedy)
	db.Exec(remedy)
	db.Expect("orders", readable)
	Equal(t, "a warning is left", strings.Contains(runOn(t, db.URL, "migrate").Stderr, "REVOKE"), false)
}
