package faults

import (
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// openToRole lists the tables, sequences and functions on which a role has any privilege, directly or through PUBLIC.
const openToRole = `
	SELECT relname::text FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE relkind
		WHEN 'r' THEN has_table_privilege($1, oid, 'DELETE, TRUNCATE, TRIGGER') OR has_any_column_privilege($1, oid, 'SELECT, INSERT, UPDATE')
		WHEN 'S' THEN has_sequence_privilege($1, oid, 'USAGE, SELECT, UPDATE') END
	UNION SELECT proname::text FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND has_function_privilege($1, oid, 'EXECUTE')
	ORDER BY 1`

func TestSettingUpClosesOurTablesToAHostsWebAPIAndNobodyElses(t *testing.T) {
	t.Parallel()
	db := OwnServer(t, "fsync=off").Empty(t)
	db.Exec(`CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE backups;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, anon, authenticated;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO PUBLIC, anon, authenticated;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO anon, authenticated;
		ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO backups;
		CREATE TABLE orders (id serial);
		CREATE FUNCTION total() RETURNS integer LANGUAGE sql AS 'SELECT 1'`)

	Equal(t, "how the first command ended", runOn(t, db.URL, "apps", "list").Status, 0)

	for _, role := range []string{"anon", "authenticated"} {
		db.Expect("orders, orders_id_seq, total", openToRole, role)
	}
	Contains(t, db.Rows(openToRole, "backups"), "api_keys", "goose_db_version", "river_job")
}

func TestMigratingRevokesWhatWasGrantedSinceTheLastTime(t *testing.T) {
	t.Parallel()
	db := OwnServer(t, "fsync=off").Migrated(t)
	db.Exec("CREATE ROLE anon; GRANT INSERT ON api_keys TO anon WITH GRANT OPTION; GRANT SELECT (email) ON verifications TO PUBLIC")
	db.Exec("SET LOCAL ROLE anon; GRANT INSERT ON api_keys TO PUBLIC")

	migrate := runOn(t, db.URL, "migrate")

	db.Expect("", openToRole, "anon")
	Equal(t, "what migrate printed", migrate, Ran{Stdout: "The schema is current.\n"})
}

func TestANodeWhoseRoleDoesNotOwnTheTablesKeepsWorking(t *testing.T) {
	t.Parallel()
	db := OwnServer(t, "fsync=off").Migrated(t)
	// These are the grants of an earlier release, in which everyone could run River's function.
	db.Exec(`CREATE ROLE node LOGIN; CREATE ROLE anon;
		GRANT ALL ON ALL TABLES IN SCHEMA public TO node;
		GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO node;
		GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO PUBLIC`)
	Equal(t, "how the owner's migration ended", runOn(t, db.URL, "migrate").Status, 0)
	db.Expect("", openToRole, "anon")
	db.Exec("GRANT SELECT ON users TO anon")
	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL="+strings.Replace(db.URL, "counterfoil@", "node@", 1))

	s.Start()

	s.Begin("1", ana)
	Contains(t, s.Output(), "REVOKE ALL ON public.users FROM anon")
}
