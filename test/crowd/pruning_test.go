package crowd

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"counterfoil/internal/postgres"
	"counterfoil/internal/retention"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

// fillOld adds that many people to the default app, and lets all records pass their retention. One in five people never verified.
func fillOld(t *testing.T, db *Database, people int) {
	t.Helper()
	url, _, _ := strings.Cut(db.URL, "&") // psql takes no search_path
	fill := Tool(t, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-v", fmt.Sprint("people=", people), "-f", "../bench/fill.sql", url)
	if output, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("fill the ledger: %v: %s", err, output)
	}
	db.Advance(100 * Day)
}

// cost is what a run of pruning took.
type cost struct {
	// reads counts the index entries and rows that were read.
	reads int
	// indexPages shows what reads leaves out: the entries that an index passed over because they did not match.
	indexPages int
	roundTrips int
}

// isUnder reports whether c read less than that many times what other did.
func (c cost) isUnder(times float64, other cost) bool {
	return float64(c.reads) < times*float64(other.reads) && float64(c.indexPages) < times*float64(other.indexPages)
}

// pruneAndCount prunes a ledger, and returns what that took.
func pruneAndCount(t *testing.T, db *Database) cost {
	t.Helper()
	// An open snapshot, such as a backup's, makes every scan visit the rows that earlier batches have deleted.
	defer db.Hold("SELECT txid_current()")()
	const (
		reads = `SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = 'public')
			+ (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = 'public')`
		indexPages = "SELECT sum(idx_blks_hit + idx_blks_read) FROM pg_statio_user_indexes WHERE schemaname = 'public'"
	)
	soFar := func(counter string) int { return Must(strconv.Atoi(db.Rows(counter)))(t) }
	readsBefore, pagesBefore := soFar(reads), soFar(indexPages)

	distant := db.Distant(t, 0)
	pruning := Must(postgres.Open(t.Context(), postgres.Config{URL: distant.URL}))(t)
	began := db.Rows("SELECT now()")
	roundTrips := distant.RoundTrips(func() { Must(retention.NewPruner(pruning, settings.NewStore(pruning)).Prune(t.Context()))(t) })
	// A connection reports its statistics when it ends.
	pruning.Close()
	db.Await("0", `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_start > $1
		AND backend_type = 'client backend' AND pid <> pg_backend_pid()`, began)
	return cost{reads: soFar(reads) - readsBefore, indexPages: soFar(indexPages) - pagesBefore, roundTrips: roundTrips}
}

const usersCommandsAndTokens = `SELECT count(*), (SELECT count(*) FROM verification_commands), (SELECT count(*) FROM email_verification_tokens)
	FROM users`

func TestPruningReadsAndWaitsInProportionToWhatItDeletes(t *testing.T) {
	t.Parallel()
	prune := func(people int) cost {
		db := NewDatabase(t)
		fillOld(t, db, people)
		took := pruneAndCount(t, db)
		db.Expect(fmt.Sprint(people*4/5, " 0 0"), usersCommandsAndTokens)
		return took
	}
	few, many := prune(1200), prune(4800)
	t.Logf("%+v and %+v", few, many)

	Equal(t, "whether four times the people take under 4.4 times the reads", many.isUnder(4.4, few), true)
	// The further 3,600 people have 4,800 commands and 3,600 tokens, which make 42 batches.
	Equal(t, "whether a batch takes under 10 round trips", many.roundTrips-few.roundTrips < 42*10, true)
}

func TestPruningReadsShortLivedRecordsInProportionToTheirNumber(t *testing.T) {
	t.Parallel()
	const old = " FROM (SELECT int4send(n) AS hash, now() - interval '1 year' - n * interval '1 s' AS at FROM generate_series(1, $1::integer) n) old"
	for table, columns := range map[string]string{
		"sessions":           "hash::text, '', at",
		"sends":              "hash, hash, NULL, 'api', 1, at, 1",
		"strikes":            "hash, at",
		"nonces":             "hash, at",
		"reminded_mailboxes": "hash, at",
	} {
		db := NewDatabase(t)
		const rows = 10_000
		db.Exec("INSERT INTO "+table+" SELECT "+columns+old, rows)

		took := pruneAndCount(t, db)

		db.Expect("0", "SELECT count(*) FROM "+table)
		if took.reads > 2*rows {
			t.Errorf("pruning %d rows of %s read %d", rows, table, took.reads)
		}
	}
}

// Autovacuum may analyze a table between any two batches. The planner then believes that a table which pruning has emptied
// costs nothing to read, although an open snapshot keeps all of its rows.
func TestPruningReadsNoMoreOnceTheTablesItHasEmptiedAreAnalyzed(t *testing.T) {
	t.Parallel()
	prune := func(afterEachBatch string) cost {
		db := NewDatabase(t)
		fillOld(t, db, 2400)
		// A closed app loses its proofs too, so every kind of scan runs.
		db.Exec("UPDATE apps SET closed_at = now()")
		db.Exec(`INSERT INTO tasks (id, kind, actor, params, total, created_at, finished_at)
				VALUES (gen_random_uuid(), 'resend', 'owner@example.com', '{}', 2400, now(), now());
			INSERT INTO task_items SELECT v.id, t.id, v.created_at, 'sent' FROM verifications v, tasks t`)
		db.Exec(`CREATE FUNCTION after_batch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ` + afterEachBatch + `; RETURN NULL; END';
			CREATE TRIGGER after_batch AFTER DELETE ON users EXECUTE FUNCTION after_batch()`)
		took := pruneAndCount(t, db)
		db.Expect("0 0 0", usersCommandsAndTokens)
		db.Expect("0", "SELECT count(*) FROM tasks")
		return took
	}
	undisturbed := prune("NULL")
	analyzed := prune(`ANALYZE users, counted_people, verifications, email_verification_tokens, token_uses,
		verification_commands, verification_resend_receipts, outbox_events, delivery_attempts, tasks, task_items`)
	t.Logf("%+v undisturbed, and %+v analyzed", undisturbed, analyzed)

	Equal(t, "whether new statistics add under a tenth to the reads", analyzed.isUnder(1.1, undisturbed), true)
}

func TestPruningServesOtherAppsWhenOneFailsAndGoesOnFromWhereItStopped(t *testing.T) {
	s := ParallelSite(t)
	s.BeginIn(s.AddApp("shop"), "1", ana)
	s.Settle()
	s.AwaitFirstPruning()
	fillOld(t, s.DB, 500)
	// The default app's first batch succeeds, and its second fails on this row.
	s.DB.Exec(`CREATE TABLE obstacle (command_id uuid REFERENCES verification_commands);
		INSERT INTO obstacle SELECT id FROM verification_commands WHERE app_id = 1 ORDER BY created_at OFFSET 300 LIMIT 1`)

	job := s.DB.Rows("INSERT INTO river_job (kind, args, max_attempts) VALUES ('prune', '{}', 25) RETURNING id")

	s.DB.Await("t", "SELECT errors IS NOT NULL FROM river_job WHERE id = $1", job)
	s.DB.Expect("1 466", "SELECT app_id, count(*) FROM verification_commands GROUP BY 1")
	s.DB.Expect("0", "SELECT count(*) FROM users WHERE app_id = 2")

	// Only a run that began again at the first row would find this command.
	s.DB.Exec(`UPDATE verification_commands SET created_at = created_at - interval '1 year'
		WHERE id = (SELECT id FROM verification_commands ORDER BY created_at DESC LIMIT 1)`)
	s.DB.Exec("DROP TABLE obstacle")
	s.DB.Await("completed", "SELECT state FROM river_job WHERE id = $1", job)
	s.DB.Expect("1", "SELECT count(*) FROM verification_commands")
}

func TestPruningPassesABusyPersonWhoseRecordsAllHaveTheSameTime(t *testing.T) {
	t.Parallel()
	db := NewDatabase(t)
	fillOld(t, db, 300)
	db.Exec(`UPDATE verification_commands SET user_id = md5('busy')::uuid, created_at = now() - interval '1 year'
		WHERE id IN (SELECT id FROM verification_commands ORDER BY created_at LIMIT 250)`)
	pruner := retention.NewPruner(db.DB, settings.NewStore(db.DB))

	release := db.Hold("SELECT pg_advisory_xact_lock(1, uuid_hash(md5('busy')::uuid))")
	Equal(t, "the commands of the others", Must(pruner.Prune(t.Context()))(t).Commands, 150)
	release()
	Equal(t, "the commands of the busy person", Must(pruner.Prune(t.Context()))(t).Commands, 250)
}
