package cli

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestWrongVariableStopsStartUpByName(t *testing.T) {
	s := ParallelPlan(t)
	Contains(t, Run(t, Binary(t), nil, "", "serve").Stderr,
		"COUNTERFOIL_DATABASE_URL is not set", "COUNTERFOIL_PUBLIC_URL", "COUNTERFOIL_SECRET_KEYS", "COUNTERFOIL_SMTP_URL", "COUNTERFOIL_MAIL_FROM")
	for _, variable := range []string{
		"COUNTERFOIL_DATABASE_URL=postgres://u:hunter2@h:port/d", "COUNTERFOIL_DATABASE_URL=postgres://u:hunter2@" + FreeAddress(t) + "/d",
		"COUNTERFOIL_DATABASE_URL=" + strings.Replace(s.DB.URL, s.DB.Name, "missing", 1),
		"COUNTERFOIL_PUBLIC_URL=verify.example", "COUNTERFOIL_PUBLIC_URL=https://verify.example/path?query", "COUNTERFOIL_SECRET_KEYS=hunter2",
		"COUNTERFOIL_SMTP_URL=http://u:hunter2@relay", "COUNTERFOIL_SMTP_URL=smtp://relay?tls=maybe", "COUNTERFOIL_MAIL_FROM=nobody",
		"COUNTERFOIL_LISTEN=everywhere", "COUNTERFOIL_LISTEN=" + s.Relay.Address, "COUNTERFOIL_TRUSTED_PROXIES=10.0.0.0/33", "COUNTERFOIL_WEBHOOK_NETWORKS=lan",
		"COUNTERFOIL_SENDGRID_WEBHOOK_KEY=hunter2", "COUNTERFOIL_PUBLIC_RATE=0", "COUNTERFOIL_LOG_LEVEL=loud",
	} {
		name, _, _ := strings.Cut(variable, "=")
		ran := Run(t, Binary(t), append(s.Variables, variable), "", "serve")
		Equal(t, "the status with "+variable, ran.Status, 1)
		Contains(t, ran.Stderr, name)
		Lacks(t, ran.Stderr, "hunter2")
	}
}

func TestHelpIsGivenHoweverItIsAskedFor(t *testing.T) {
	for typed, want := range map[string]string{
		"":                  "Usage: counterfoil <command>",
		"--help":            "Usage: counterfoil <command>",
		"help":              "Usage: counterfoil <command>",
		"help settings set": "Usage: counterfoil settings set",
		"help apps":         "Usage: counterfoil apps",
	} {
		answer := Run(t, Binary(t), nil, "", strings.Fields(typed)...)
		Equal(t, "the status of counterfoil "+typed, answer.Status, 0)
		Contains(t, answer.Stdout, want)
	}
}

func TestNodesMigrateTogetherAndRefuseANewerSchema(t *testing.T) {
	t.Parallel()
	db := EmptyDatabase(t)
	migrate := func(int) Ran { return Run(t, Binary(t), []string{"DATABASE_URL=" + db.URL}, "", "migrate") }
	for _, ran := range AtOnce(6, migrate) {
		// One that finds another at work says so, and says nothing else.
		ran.Stderr = regexp.MustCompile(`(?m)^.*"INFO","msg":"(another node is )?migrating.*\n`).ReplaceAllString(ran.Stderr, "")
		Equal(t, "a migration", ran, Ran{Stdout: "The schema is current.\n"})
	}
	db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	Contains(t, migrate(0).Stderr, "newer than this program")
}

func TestSigtermFinishesRequestsAndMailsInFlight(t *testing.T) {
	s := ParallelSite(t)
	release := make(chan struct{})
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { <-release; return nil }})
	receipt := s.Create("1", ana)
	s.Relay.Await(ana, 1)

	lock := Must(s.DB.Pool.Begin(t.Context()))(t)
	Must(lock.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM users"))(t)
	answered := make(chan Response, 1)
	go func() { defer close(answered); answered <- s.Resend(receipt) }()
	s.DB.Await("1", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")

	s.Signal(syscall.SIGTERM)
	Eventually(t, "the listener to close", func() bool { _, err := s.Attempt("GET", "/healthz", ""); return err != nil })
	Check(t, lock.Rollback(t.Context()))
	Equal(t, "the request", (<-answered).Status, 202)
	close(release)
	Equal(t, "the exit status", s.Wait(), 0)
	s.DB.Expect("sent, completed", Commands)
	Equal(t, "mails", len(s.Relay.Mails("")), 1)
}

func TestAuditNamesPlantedDamage(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	s.DB.Advance(time.Minute)
	second := s.Resend(receipt)
	s.Settle()
	s.Confirm(mail.Token())
	s.Confirm(mail.Token())
	s.Stop(syscall.SIGTERM)
	Lacks(t, s.Command("audit"), "BROKEN")

	command, event := second.Get("command_id"), second.Get("outbox_event_id")
	for _, c := range []struct{ table, change, where, promise, row string }{
		{"verification_commands", `response = replace(response, '"sent"', '"suppressed"')`, "id = '" + command + "'", "one answer", command},
		{"verification_resend_receipts", "created_at = created_at - interval '50 s'", "command_id = '" + command + "'", "no cooldown has two mails", command},
		{"verification_commands", "status = 'started'", "id = '" + command + "'", "each command has a receipt", command},
		{"outbox_events", "command_id = id", "id = '" + event + "'", "each mail has a receipt", event},
		{"token_uses", "outcome = 'confirmed'", "outcome = 'token_used'", "one winner", receipt.Get("verification_id")},
		{"outbox_events", "state = 'queued', settled_at = NULL", "id = '" + event + "'", "has a job", event},
	} {
		s.DB.Exec("CREATE TABLE saved AS SELECT * FROM " + c.table)
		s.DB.Exec("UPDATE " + c.table + " SET " + c.change + " WHERE " + c.where)
		ran := s.Try("", "audit")
		Equal(t, "found: "+c.promise+"\n"+ran.Stdout, regexp.MustCompile(`BROKEN .*`+c.promise+`.*\n.* `+c.row).MatchString(ran.Stdout) && ran.Status == 1, true)
		// With foreign keys off, the rows can be put back one table at a time.
		s.DB.Exec("SET LOCAL session_replication_role = replica; DELETE FROM " + c.table + "; INSERT INTO " + c.table + " SELECT * FROM saved; DROP TABLE saved")
	}
}

func TestPruneTakesWhatIsOldAndKeepsWhatIsAliveOrProven(t *testing.T) {
	s := ParallelSite(t)
	s.Set("retention=7d")
	proven, mail := s.Begin("proven", ana)
	s.Confirm(mail.Token())
	s.Visitor().SignUp("abandoned@example.com")
	for batch := range 25 {
		AtOnce(10, func(i int) Response { return s.Create(fmt.Sprint(batch, i), "crowd@example.com") })
	}
	s.Set("link_lifetime=30d")
	_, live := s.Begin("live", "live@example.com")
	s.Settle()
	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")
	s.Create("queued", "queued@example.com")
	s.DB.Advance(6 * 24 * time.Hour)
	Contains(t, s.Command("prune"), "Deleted 0 commands")

	s.DB.Advance(3 * 24 * time.Hour)
	s.DB.Exec("UPDATE sessions SET expires_at = now()")
	Contains(t, s.Command("prune"), "Deleted 253 commands")
	s.DB.Expect("live, proven, queued", "SELECT external_id FROM users ORDER BY 1")
	s.DB.Expect("1 open, 1 open", Tokens)
	s.DB.Expect("queued -", Outbox)
	s.DB.Expect("0", "SELECT count(*) FROM sessions")
	Lacks(t, s.DB.Dump(), "abandoned@", "crowd@")
	s.Read(proven.Path()).Want(200, "status=verified", "receipts=[]")
	s.Visitor().Open(live.Link).Says(200, "live@example.com")
	agent := s.Operator("support")
	agent.Open("/admin").Says(200, "People started 254")
	Find(agent, "live").Says(200, "older than the retention period")

	s.DB.Advance(40 * 24 * time.Hour)
	s.Another("--role=worker")
	s.DB.Await("0", "SELECT count(*) FROM users WHERE external_id = 'live'")
}

func TestTimesAreInUTCWhateverTheHostsZone(t *testing.T) {
	s, app := ParallelSite(t, "TZ=Asia/Tokyo"), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	receipt, mail := s.Begin("1", ana)
	answers := receipt.Body + s.Confirm(mail.Token()).Body + s.Read("/v1/users/1").Body + s.Read(receipt.Path()).Body
	Contains(t, answers, `"verified_at":"20`)
	Lacks(t, answers+string(app.Await(1).Body)+s.Output(), "+09:00")
	Lacks(t, mail.Raw, " +0900")
}

func TestSlowReportsDelayNeitherRequestsNorMail(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	hold := Must(s.DB.Pool.Begin(t.Context()))(t)
	defer func() { _ = hold.Rollback(t.Context()) }() // after a failure, the pool would wait for it
	Must(hold.Exec(t.Context(), "LOCK TABLE audit_log"))(t)

	// More readers than a pool has connections, each of which asks again as soon as its time is up.
	var readers sync.WaitGroup
	var done atomic.Bool
	for range 24 {
		readers.Go(func() {
			for try := 0; try < 20 && !done.Load(); try++ {
				owner.Open("/admin/audit")
			}
		})
	}
	// Pruning deletes from that table when a node starts, and may wait for the lock too.
	const waiting = `FROM pg_stat_activity
		WHERE datname = current_database() AND wait_event_type = 'Lock' AND query NOT LIKE '-- name: Prune%'`
	s.DB.Await("t", "SELECT count(*) >= 4 "+waiting)
	s.Begin("1", ana)
	s.DB.Expect("counterfoil reports", "SELECT DISTINCT application_name "+waiting)
	owner.Open("/admin/password").Says(200, "warnings could not be read")

	done.Store(true)
	Check(t, hold.Rollback(t.Context()))
	readers.Wait()
}
