package crowd

import (
	"fmt"
	"path"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// longHistory is how many rows of each kind the person has. make bench has one of 250,000 presses.
const longHistory = 12_000

// floodedSignup is a signup whose address a stranger has then pressed on for days.
type floodedSignup struct {
	*Site
	browser *Visitor
	waiting Page
	mail    Mail
}

func newFloodedSignup(t *testing.T) floodedSignup {
	t.Helper()
	h := floodedSignup{Site: newSite(t)}
	h.browser = h.Visitor()
	h.waiting = h.browser.SignUp(ana)
	h.mail = h.Relay.Await(ana, 1)
	h.Settle()
	h.DB.AddHistory(path.Base(h.waiting.URL.Path), longHistory)
	return h
}

// watchSteps notes how many rows each transaction changes in each table that can grow.
func watchSteps(db *Database) {
	db.Exec(`CREATE TABLE steps (transaction bigint, name text, changed bigint);
		CREATE FUNCTION note_step() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO steps SELECT txid_current(), TG_TABLE_NAME, count(*) FROM before HAVING count(*) > 0;
			RETURN NULL;
		END $$`)
	for _, table := range []string{"verifications", "verification_commands", "command_replays", "token_uses"} {
		for _, change := range []string{"DELETE", "UPDATE"} {
			db.Exec(fmt.Sprintf(`CREATE TRIGGER step_%s AFTER %[1]s ON %s REFERENCING OLD TABLE AS before
				FOR EACH STATEMENT EXECUTE FUNCTION note_step()`, change, table))
		}
	}
}

const (
	stepsAreShort = "SELECT max(changed) <= 2000 FROM (SELECT sum(changed) AS changed FROM steps GROUP BY transaction, name) each"
	allRecords    = `SELECT (SELECT count(*) FROM users), (SELECT count(*) FROM verifications), (SELECT count(*) FROM verification_commands),
		(SELECT count(*) FROM command_replays), (SELECT count(*) FROM token_uses)`
	erasures = "SELECT count(*) FROM webhook_messages WHERE type = 'user.erased'"
)

func TestALongHistoryIsErasedInShortSteps(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(h floodedSignup){
		"by the app": func(h floodedSignup) {
			// There are over 50 such statements, so together they outlast a request's deadline.
			h.DB.Exec(`CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.1); RETURN NULL; END';
				CREATE TRIGGER dawdle AFTER DELETE ON verification_commands EXECUTE FUNCTION dawdle()`)
			h.Call("DELETE", "/v1/users/"+h.DB.Rows("SELECT external_id FROM users"), "").Want(204)
		},
		"by an owner": func(h floodedSignup) {
			h.Operator("owner").Open("/admin/search?q="+ana).Submit("/erase", "reason", "asked").Says(200, "was erased")
			h.DB.Expect("1", "SELECT count(*) FROM audit_log WHERE action = 'erase'")
		},
		"by the person": func(h floodedSignup) {
			h.browser.Follow(h.mail).Submit("/account/erase", "email", ana).Says(200, "erased")
		},
		"by one who declines": func(h floodedSignup) {
			declined := h.Visitor().Open("/decline/" + h.mail.Token()).Submit(h.mail.Token())
			h.DB.Expect("cancelled", "SELECT DISTINCT status FROM verifications")
			declined.Submit("/erase", "email", ana).Says(200, "erased")
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newFloodedSignup(t)
			h.Command("webhooks", "add", newReceiver(t).URL)
			watchSteps(h.DB)

			erase(h)

			h.DB.Expect("0 0 0 0 0", allRecords)
			h.DB.Expect("1", erasures)
			h.DB.Expect("t", stepsAreShort)
		})
	}
}

func TestErasureReachesAMistypedAttemptWithALongHistory(t *testing.T) {
	h := newFloodedSignup(t)
	h.waiting.Submit("/correct", "email", bo)
	watchSteps(h.DB)

	h.browser.Follow(h.Relay.Await(bo, 1)).Submit("/account/erase", "email", bo).Says(200, "erased")

	// The other signups of the first spelling are not this person's.
	h.DB.Expect(fmt.Sprint("1 ", longHistory, longHistory, 0, 0), allRecords)
	h.DB.Expect("t", stepsAreShort)
}

func TestARefusedErasureDeletesNothingOfALongHistory(t *testing.T) {
	h := newFloodedSignup(t)
	before := h.DB.Rows(allRecords)
	h.Operator("owner").Open("/admin/search?q="+ana).Submit("/erase", "reason", "").Says(422, "Give a reason")
	// A form whose erasure was done before the person came back, by a node that died before it stored the outcome.
	form := h.Operator("owner").Open("/admin/search?q=" + ana)
	action, fields := form.Form("/erase")
	fields.Set("reason", "asked")
	h.DB.Exec("DELETE FROM form_outcomes")
	h.Visitor().Do("POST", action, fields).Says(200, "was not done")
	h.DB.Exec("INSERT INTO audit_log SELECT gen_random_uuid(), 'owner@example.com', 'erase', 'a person', 'asked', NULL, id, now() FROM form_outcomes")
	h.Operator("owner").Do("POST", action, fields).Says(200, "was erased")
	h.DB.Expect(before, allRecords)
}

func TestPruningWorksInShortStepsAndStallsNoSignup(t *testing.T) {
	h := newFloodedSignup(t)
	h.AwaitFirstPruning()
	watchSteps(h.DB)
	h.DB.Advance(100 * 24 * time.Hour)
	// Pruning stops in the middle of a step, with all its locks.
	release := h.DB.Hold("SELECT FROM verification_commands FOR KEY SHARE")
	prune := Spawn(t, Binary(t), h.Variables, "prune")
	h.DB.Await("t", "SELECT ("+WaitingForLocks+") > 0")

	strangerVerifies(h.Site)

	release()
	Equal(t, "how prune ended", prune.Wait(), 0)
	h.DB.Expect(bo, "SELECT email FROM verifications")
	h.DB.Expect("1 1 1 0 2", allRecords)
	h.DB.Expect("t", stepsAreShort)
}

func TestRequestsReadLittleOfALongHistory(t *testing.T) {
	h := newFloodedSignup(t)
	agent := h.Operator("support")
	user := h.DB.Rows("SELECT external_id FROM users")
	// A connection reports what it has read when it ends.
	endConnections := func() {
		h.Stop(syscall.SIGTERM)
		h.DB.Pool.Reset()
		h.DB.Await("0", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'measured'")
	}
	endConnections()
	const reads = `SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) + (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)`
	h.DB.Await("t", "SELECT n_tup_ins >= $1 FROM pg_stat_user_tables WHERE relname = 'command_replays'", longHistory)
	before := Must(strconv.Atoi(h.DB.Rows(reads)))(t)
	h.Start("--role=web", "PGAPPNAME=measured")

	h.waiting.Reload().Submit("/resend").Says(200, "No new mail")
	h.browser.SignUp(ana).Says(200)
	h.Visitor().SignUp(ana).Submit("/code", "code", OtherThan(h.mail.Code)).Says(400)
	h.Visitor().Open("/decline/" + h.mail.Token()).Says(200)
	h.Read("/v1/users/" + user).Want(200)
	confirm := h.browser.Open(h.mail.Link)
	confirm.Submit(h.mail.Token()).Says(200, "all set")
	confirm.Submit(h.mail.Token()).Says(200, "all set")
	h.Visitor().Do("POST", "/verify/"+h.mail.Token(), keyed()).Says(410)
	h.Read("/v1/users/"+user).Want(200, "method=link")
	h.Read("/v1/diagnosis?q="+ana).Want(200, "cause=verified")
	h.Create(user, ana).Want(202, "reason=already_verified")
	agent.Open("/admin/search?q="+ana).Says(200, "Timeline")
	agent.Open("/admin/blocks").Submit("/admin/blocks", "email", ana, "reason", "asked").Says(200, "is blocked")

	endConnections()
	h.DB.Await("t", "SELECT n_tup_ins = 1 FROM pg_stat_user_tables WHERE relname = 'blocks'")
	if read := Must(strconv.Atoi(h.DB.Rows(reads)))(t) - before; read >= longHistory/2 {
		const where = "SELECT indexrelname, idx_tup_read FROM pg_stat_user_indexes UNION SELECT relname, seq_tup_read FROM pg_stat_user_tables"
		t.Errorf("the requests read %d rows: %s", read, h.DB.Rows(where+" ORDER BY 2 DESC LIMIT 5"))
	}
}
