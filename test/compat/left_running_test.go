//go:build upgrade

package compat

// Some platforms leave the old node running until the new one is ready. The schema must make that node harmless.

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

// migrateUnder migrates the database with this version, and returns the release's node, which is still running.
func migrateUnder(s *Site) *Node {
	s.AllowFailedRequests()
	s.Upgrade()
	s.Command("migrate")
	return s.Node
}

// awaitEndOfCooldown is for a site whose cooldown is one second.
func awaitEndOfCooldown(s *Site) {
	s.DB.Await("t", "SELECT max(created_at) < now() - interval '1 s' FROM outbox_events")
}

func TestUpgradeLeavesARunningNodeOfTheReleaseUnableToIssueOrSpendAToken(t *testing.T) {
	s := Install(t, *releaseBinary, EmptyDatabase(t))
	s.Command("settings", "set", "cooldown=1s", "token_policy=rotate")
	s.Start()
	receipt, mail := s.Begin("1", "ana@example.com")
	linkPage := s.Visitor().Open(mail.Link)
	waitingPage := s.Visitor().SignUp("bo@example.com")
	hostedMail := s.Relay.Await("bo@example.com", 1)
	signupForm := s.Visitor().Open("/signup")
	s.Settle()
	awaitEndOfCooldown(s)

	old := migrateUnder(s)

	statuses := map[string]int{
		"a create request":     old.Create("2", "cy@example.com").Status,
		"a resend":             old.Resend(receipt).Status,
		"a link, by the API":   old.Confirm(mail.Token()).Status,
		"a code, by the API":   old.ConfirmCode(receipt, mail.Code).Status,
		"a signup":             signupForm.Submit("/signup", "email", "di@example.com").Status,
		"a resend, on a page":  waitingPage.Submit("/resend").Status,
		"a link, on its page":  linkPage.Submit(mail.Token()).Status,
		"a code, on its page":  waitingPage.Submit("/code", "code", hostedMail.Code).Status,
		"declining the signup": old.Visitor().Do("POST", "/decline/"+hostedMail.Token(), nil).Status,
	}
	s.DB.Expect("1 open, 1 open", Tokens)
	s.DB.Expect("pending -, pending -", Statuses)
	s.DB.Expect("sent, sent", Commands)
	for request, status := range statuses {
		Equal(t, "the old node's answer to "+request, status, 500)
	}
	upgraded := s.Another()
	upgraded.Confirm(mail.Token()).Want(200)
	upgraded.Confirm(hostedMail.Token()).Want(200)
}

func TestUpgradeLosesNoMailToARunningNodeOfTheRelease(t *testing.T) {
	Binary(t) // built beforehand, since the relay can hold a mail for only so long
	s := Install(t, *releaseBinary, EmptyDatabase(t))
	s.Command("settings", "set", "cooldown=1s")
	hasReminders := strings.Contains(s.Command("settings", "show"), "remind_after=")
	if hasReminders {
		s.Command("settings", "set", "remind_after=1h")
	}
	s.Start()
	runHousekeeping := housekeepingOf(s)
	reminded, _ := s.Begin("reminded", "reminded@example.com")
	awaitEndOfCooldown(s)
	mendRelay := queueMail(s)

	old := migrateUnder(s)

	mendRelay()
	s.DB.Exec("UPDATE reminders SET due_at = now() WHERE verification_id = $1", reminded.Get("verification_id"))
	if hasReminders {
		old.AwaitOutput("reminders are put off")
	}
	runHousekeeping()
	s.DB.Exec("UPDATE river_job SET state = 'available', scheduled_at = now(), attempted_at = NULL WHERE kind = 'send_mail' AND state IN ('scheduled', 'retryable')")
	s.DB.Await("0", "SELECT count(*) FROM river_job WHERE kind = 'send_mail' AND attempted_at IS NULL")
	const waiting = `SELECT v.address, e.state FROM outbox_events e JOIN verifications v ON v.id = e.verification_id
		WHERE v.address NOT IN ('reminded@example.com', 'in-flight@example.com') ORDER BY 1`
	s.DB.Expect("deferred@example.com queued, jobless@example.com queued, old@example.com queued", waiting)

	upgraded := s.Another()
	upgraded.Create("new", "new@example.com").Want(201)
	// Until the old node stops, it may take a mail's job again and again, and put it back each time.
	old.Stop(syscall.SIGTERM)

	s.Settle()
	s.DB.Expect("accepted", "SELECT DISTINCT state FROM outbox_events")
	for _, user := range []string{"deferred", "jobless", "old", "new", "in-flight"} {
		upgraded.Confirm(s.Relay.Await(user+"@example.com", 1).Token()).Want(200, "user_id="+user)
	}
	if hasReminders {
		s.DB.Await("accepted", "SELECT state FROM outbox_events WHERE is_reminder")
		s.Relay.Await("reminded@example.com", 2)
	}
}

// queueMail leaves four mails unsettled: one that the relay deferred, one that has also lost its job, one whose request
// is older than the retention period, and one that is on its way. After mendRelay, the relay takes every mail.
func queueMail(s *Site) (mendRelay func()) {
	relayWorks := make(chan struct{})
	s.Relay.Behave(Behaviour{
		Rcpt: func(to string) error {
			if to == "in-flight@example.com" {
				return nil
			}
			return Reply(450, smtp.EnhancedCode{4, 2, 0}, "Greylisted, try again later")
		},
		Data: func(Mail, net.Conn) error { <-relayWorks; return nil },
	})
	s.Create("deferred", "deferred@example.com").Want(201)
	jobless := s.Create("jobless", "jobless@example.com").Want(201)
	old := s.Create("old", "old@example.com").Want(201)
	s.DB.Await("3", "SELECT count(*) FROM outbox_events WHERE state = 'queued' AND trouble IS NOT NULL")
	s.DB.Exec("DELETE FROM river_job WHERE args ->> 'event_id' = $1", jobless.Get("outbox_event_id"))
	s.DB.Exec("UPDATE verification_commands SET created_at = created_at - interval '100 days' WHERE id = $1", old.Get("command_id"))
	s.Create("in-flight", "in-flight@example.com").Want(201)
	s.Relay.Await("in-flight@example.com", 1)
	return func() {
		s.Relay.Behave(Behaviour{})
		close(relayWorks)
	}
}

// housekeepingOf notes the periodic jobs that a node queues as it starts, such as its sweeps and its pruning.
// The function that it returns queues each of them again, and waits until a node has worked them all.
func housekeepingOf(s *Site) (run func()) {
	s.DB.Await("t", "SELECT count(*) > 0 FROM river_job WHERE kind = 'prune'")
	s.DB.Exec("CREATE TABLE housekeeping AS SELECT DISTINCT kind, queue FROM river_job WHERE metadata ? 'periodic'")
	return func() {
		s.DB.Exec("INSERT INTO river_job (kind, queue, args, max_attempts, tags) SELECT kind, queue, '{}', 1, '{again}' FROM housekeeping")
		s.DB.Await("t", "SELECT bool_and(finalized_at IS NOT NULL) AND bool_or(kind = 'prune') FROM river_job WHERE 'again' = ANY (tags)")
	}
}
