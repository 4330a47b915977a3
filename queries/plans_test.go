package queries_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"counterfoil/internal/settings"
	"counterfoil/queries"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

// smallTables stay small however many people verify, so any plan for them is cheap.
var smallTables = []string{"apps", "settings_versions", "webhook_endpoints"}

// planNode is one step of EXPLAIN's JSON.
type planNode struct {
	Type        string     `json:"Node Type"`
	Table       string     `json:"Relation Name"`
	Index       string     `json:"Index Name"`
	IndexCond   string     `json:"Index Cond"`
	RecheckCond string     `json:"Recheck Cond"`
	TIDCond     string     `json:"TID Cond"`
	Cost        float64    `json:"Total Cost"`
	Plans       []planNode `json:"Plans"`
}

// wholeReads lists the steps that read all of a table that grows, directly or through an index, or
// a range of it that names no key, such as everybody's mails of the last hour.
func (n planNode) wholeReads(firstColumnOf map[string]string) []string {
	var found []string
	scansTable := strings.HasSuffix(n.Type, "Scan") && n.Table != ""
	byKey := n.IndexCond != "" || n.RecheckCond != "" || n.TIDCond != ""
	if scansTable && !byKey && !slices.Contains(smallTables, n.Table) {
		found = append(found, n.Type+" on "+n.Table)
	}
	// An app is no key, as it may have every row. Nor is an id that comes after the time in its index.
	namesKey := strings.Contains(strings.ReplaceAll(n.IndexCond, "app_id = ", ""), " = ") && n.Index != "verifications_by_purpose"
	isSmall := slices.Contains(smallTables, n.Table) || strings.HasPrefix(n.Index, "settings_") || strings.HasPrefix(n.Index, "webhook_endpoints")
	if n.IndexCond != "" && !namesKey && !isSmall {
		found = append(found, "a range of "+n.Index)
	}
	// With a condition on later columns alone, PostgreSQL reads the index from end to end.
	firstColumn := regexp.MustCompile(`\(` + regexp.QuoteMeta(firstColumnOf[n.Index]) + `[ ,)]`)
	if n.IndexCond != "" && !firstColumn.MatchString(n.IndexCond) && !isSmall {
		found = append(found, "all of "+n.Index)
	}
	for _, child := range n.Plans {
		found = append(found, child.wholeReads(firstColumnOf)...)
	}
	return found
}

// firstColumns gives the first column of each index, by the index's name.
func firstColumns(t *testing.T, conn *pgx.Conn) map[string]string {
	t.Helper()
	var columns map[string]string
	const query = "SELECT json_object_agg(indexrelid::regclass, pg_get_indexdef(indexrelid, 1, true)) FROM pg_index"
	Check(t, conn.QueryRow(t.Context(), query).Scan(&columns))
	return columns
}

// keptPlan is the plan that the connection would keep for a statement.
func keptPlan(t *testing.T, conn *pgx.Conn, statement string) planNode {
	t.Helper()
	prepared := Must(conn.Prepare(t.Context(), "hot", statement))(t)
	// A generic plan doesn't look at the values.
	values := strings.Join(slices.Repeat([]string{"NULL"}, len(prepared.ParamOIDs)), ", ")
	var explained []struct{ Plan planNode }
	explain := "EXPLAIN (FORMAT JSON) EXECUTE hot(" + values + ")"
	if err := conn.QueryRow(t.Context(), explain, pgx.QueryExecModeExec).Scan(&explained); err != nil {
		t.Fatalf("explain: %v", err)
	}
	if err := conn.Deallocate(t.Context(), "hot"); err != nil {
		t.Fatal(err)
	}
	return explained[0].Plan
}

// tunedConnection is one such as requests use.
func tunedConnection(t *testing.T, db *Database) *pgx.Conn {
	t.Helper()
	conn := Must(pgx.Connect(t.Context(), db.URL))(t)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	Check(t, queries.New(conn).SessionTune(t.Context()))
	return conn
}

// badPlans explains each hot statement on a tuned connection. A switch named in without is put back first.
func badPlans(t *testing.T, db *Database, without ...string) []string {
	t.Helper()
	conn := tunedConnection(t, db)
	for _, name := range without {
		Must(conn.Exec(t.Context(), "RESET "+name))(t)
	}
	firstColumnOf := firstColumns(t, conn)
	var bad []string
	for name, statement := range queries.HotStatements {
		for _, step := range keptPlan(t, conn, statement).wholeReads(firstColumnOf) {
			bad = append(bad, fmt.Sprintf("%s: %s", name, step))
		}
	}
	slices.Sort(bad)
	return bad
}

// newSchema is a database as it is just after installation. It keeps real time, as the product's does.
func newSchema(t *testing.T) *Database {
	t.Helper()
	db := EmptyDatabase(t)
	Check(t, db.Migrate(t.Context(), settings.Defaults().Values))
	return db
}

// databaseWith has that many people, a tenth as many blocks, and statistics that say so.
func databaseWith(t *testing.T, people int) *Database {
	t.Helper()
	db := newSchema(t)
	fill := Tool(t, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-v", fmt.Sprint("people=", people), "-f", "../test/bench/fill.sql", db.URL)
	if output, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("fill the database: %v: %s", err, output)
	}
	db.Exec(`INSERT INTO blocks (address_hash, kind, created_at)
		SELECT sha256(int4send(n)), 'complaint', now() FROM generate_series(1, $1::integer) n`, people/10)
	db.Exec("VACUUM ANALYZE")
	return db
}

// grownDatabase is as autovacuum leaves one. That makes no statistics for a table with under 50 changes, such as apps.
func grownDatabase(t *testing.T) *Database {
	t.Helper()
	db := databaseWith(t, 5000)
	db.Exec(`WITH small AS (
			UPDATE pg_class SET reltuples = -1, relpages = 0
			WHERE relnamespace = 'public'::regnamespace AND reltuples < 50 RETURNING oid
		)
		DELETE FROM pg_statistic WHERE starelid IN (SELECT oid FROM small)`)
	return db
}

func TestHotStatementsFindTheirRowsByKey(t *testing.T) {
	// Until a vacuum, an index alone can't answer for new rows, and the planner weighs it differently.
	unvacuumed := databaseWith(t, 10_000)
	unvacuumed.Exec("UPDATE sends SET ordinal = 1")
	unvacuumed.Exec("ANALYZE sends")
	databases := map[string]*Database{"empty": newSchema(t), "filled": databaseWith(t, 5000), "grown": grownDatabase(t), "unvacuumed": unvacuumed}
	for name, db := range databases {
		if bad := badPlans(t, db); len(bad) > 0 {
			t.Errorf("the %s database has plans that read a whole table: %q", name, bad)
		}
	}
}

// If this fails, PostgreSQL no longer needs the switch: take it out of tuning.sql.
func TestEachKindOfPlanThatIsOffWouldReadAWholeTable(t *testing.T) {
	young := databaseWith(t, 20)
	tuned := badPlans(t, young)
	for _, name := range []string{"enable_seqscan", "enable_hashjoin", "enable_mergejoin"} {
		if without := badPlans(t, young, name); len(without) <= len(tuned) {
			t.Errorf("turning %s off makes no plan better: %q", name, without)
		}
	}
}

// PostgreSQL 18 no longer adds to the cost of a scan that is off. Once it is the oldest, take jit out of tuning.sql.
func TestAPlanThatLooksCostlyIsNotCompiled(t *testing.T) {
	conn := tunedConnection(t, newSchema(t))
	var compiles, offMeansCostly bool
	var threshold float64
	const settings = "SELECT current_setting('jit')::boolean, current_setting('jit_above_cost')::float8, " +
		"current_setting('server_version_num')::integer < 180000"
	Check(t, conn.QueryRow(t.Context(), settings).Scan(&compiles, &threshold, &offMeansCostly))

	// No index serves the list of an app's keys, so its plan has a scan that is off.
	if cost := keptPlan(t, conn, "SELECT id FROM api_keys WHERE app_id = $1").Cost; offMeansCostly && cost <= threshold {
		t.Errorf("the plan costs %v, which is under the %v at which PostgreSQL compiles", cost, threshold)
	}
	Equal(t, "whether plans are compiled", compiles, false)
}
