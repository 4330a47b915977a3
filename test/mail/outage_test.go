package mail

import (
	"fmt"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// away hangs up on everyone, and counts them.
func away(connections *atomic.Int32) Behaviour {
	return Behaviour{Connect: func(conn net.Conn) bool {
		connections.Add(1)
		_ = conn.Close()
		return false
	}}
}

func scrape(s *Site, address string) string {
	return s.Visitor().Open("http://" + address + "/metrics").Body
}

func TestRelayThatIsAwayIsOnlyProbedUntilItReturns(t *testing.T) {
	s, metrics := ParallelPlan(t), FreeAddress(t)
	s.Start("COUNTERFOIL_METRICS_LISTEN=" + metrics)
	var connections atomic.Int32
	s.Relay.Behave(away(&connections))
	s.Create("first", ana)
	s.DB.Await("queued relay_unreachable", Outbox)

	createMany(s, "p", 200)
	before := connections.Load()
	Eventually(t, "three probes", func() bool { return connections.Load() >= before+3 })
	s.DB.Expect("1", "SELECT count(*) FROM delivery_attempts")
	s.DB.Expect("t", "SELECT count(*) >= 40 FROM river_job WHERE kind = 'send_mail' AND attempted_at IS NULL")
	Contains(t, scrape(s, metrics), "counterfoil_queued_mails 201", `counterfoil_relay_breaker_open{relay="`+s.Relay.Address+`"} 1`)
	agent := s.Operator("support")
	agent.Open("/admin/mails").Says(200, "The relay is not taking mail", "200, the oldest since", "waits for its first turn")

	s.Relay.Behave(Behaviour{})
	Equal(t, "mails", s.MailCount(), 201)
	s.DB.Await("0", "SELECT count(*) FROM relay_faults")
	Contains(t, scrape(s, metrics), "counterfoil_queued_mails 0", `counterfoil_relay_breaker_open{relay="`+s.Relay.Address+`"} 0`)
}

func TestSecondRelayTakesOverAndHandsBack(t *testing.T) {
	t.Parallel()
	for name, broken := range map[string]Behaviour{
		"away":     away(new(atomic.Int32)),
		"silent":   {Connect: func(net.Conn) bool { return false }},
		"refusing": refuseRecipients(554, "5.7.1 Relay access denied"),
	} {
		t.Run(name, func(t *testing.T) {
			s, second := ParallelPlan(t), NewRelay(t)
			s.Start("COUNTERFOIL_SMTP_URL=smtp://"+s.Relay.Address+"?provider=mailgun",
				"COUNTERFOIL_SMTP_FALLBACK_URL=smtp://"+second.Address+"?provider=postmark")
			s.Relay.Behave(broken)
			createMany(s, "p", 5)
			s.Settle()
			s.DB.Expect(second.Address+" (fallback) 5", "SELECT relay, count(*) FROM delivery_attempts WHERE trouble IS NULL GROUP BY 1")
			s.DB.Expect(s.Relay.Address, "SELECT DISTINCT relay FROM delivery_attempts WHERE trouble IS NOT NULL")
			Contains(t, second.Await("", 5).Raw, "X-PM-Metadata")
			Lacks(t, second.Await("", 5).Raw, "X-Mailgun")

			s.Relay.Behave(Behaviour{})
			var more int
			Eventually(t, "a mail through the first relay", func() bool {
				more++
				createMany(s, fmt.Sprint("later", more, "-"), 1)
				s.Settle()
				return len(s.Relay.Mails("")) > 0
			})
			Contains(t, s.Relay.Await("", 1).Raw, "X-Mailgun")
			Equal(t, "mails", s.MailCount()+len(second.Mails("")), 5+more)
		})
	}
}

func TestNewPersonGoesAheadOfABurstAndTheOldestStillMove(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createMany(s, "p", 600)
	s.Another("--role=worker", "COUNTERFOIL_SMTP_URL=smtp://"+s.Relay.Address+"?rate=14")
	s.DB.Await("t", "SELECT count(*) > 400 FROM river_job WHERE queue = 'mail_backlog'")

	before := len(s.Relay.Mails(""))
	s.Begin("new", ana)
	// At this rate, 70 turns are five seconds.
	Equal(t, "it left within 70 turns", len(s.Relay.Mails(""))-before < 70, true)
	s.Relay.Await("p0@example.com", 1)
}

func TestMailThatMovesToTheBacklogKeepsItsPlaceAndItsUnrecordedAttempt(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createMany(s, "p", 200)
	// A worker died in these two jobs. River fetches the first at once, and the second waits in the queue.
	s.DB.Exec("UPDATE river_job SET errors = ARRAY[jsonb_build_object('at', now(), 'error', 'rescued')] WHERE id IN (5, 150)")
	s.DB.Exec("CREATE TABLE first_jobs AS SELECT args, scheduled_at FROM river_job")

	s.Another("--role=worker", "COUNTERFOIL_SMTP_URL=smtp://"+s.Relay.Address+"?rate=14")

	s.DB.Await("t", "SELECT count(*) > 100 FROM river_job WHERE queue = 'mail_backlog'")
	s.DB.Expect("t", "SELECT bool_and(j.scheduled_at = f.scheduled_at) FROM river_job j JOIN first_jobs f USING (args) WHERE j.queue = 'mail_backlog'")
	s.DB.Await("2", "SELECT count(*) FROM delivery_attempts WHERE trouble = 'uncertain'")
	Equal(t, "mails", s.MailCount(), 200)
}

func TestTwoWaitingMailsWithOneTokenLeaveAsOne(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	receipt := s.Create("1", ana)
	for range 2 {
		s.DB.Advance(time.Minute)
		s.Resend(receipt).Want(202, "token_action=reused")
	}
	s.Another("--role=worker")
	Equal(t, "mails", s.MailCount(), 1)
	s.DB.Expect("accepted t, accepted t, accepted -", `SELECT state, carried_by = (SELECT outbox_event_id FROM delivery_attempts)
		FROM outbox_events ORDER BY created_at`)
	Find(s.Operator("support"), ana).Says(200, "carried by a newer one")
}

func TestMailInDoubtGoesThreeTimesAcrossRelaysAndItsLinkWorks(t *testing.T) {
	s, second := ParallelPlan(t), NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address)
	noReply := Behaviour{Data: func(_ Mail, conn net.Conn) error { return conn.Close() }}
	s.Relay.Behave(noReply)
	second.Behave(noReply)
	page := s.Visitor().SignUp(ana)
	s.DB.Await("failed uncertain", Outbox)
	s.DB.Expect("end of data uncertain, end of data uncertain, end of data uncertain", Attempts)
	Equal(t, "copies", s.MailCount()+len(second.Mails("")), 3)
	page.Reload().Says(200, "probably arrived")
	s.Confirm(second.Await(ana, 1).Token()).Want(200)
}

func TestMailWhoseAttemptsCannotBeRecordedGoesThreeTimes(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("ALTER TABLE delivery_attempts ADD CONSTRAINT no_success CHECK (trouble IS NOT NULL)")
	s.Create("1", ana)
	s.DB.Await("failed uncertain", Outbox)
	Equal(t, "copies", s.MailCount(), 3)
}

func TestMailWithNoJobIsQueuedAgain(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createMany(s, "p", 3)
	s.DB.Exec("DELETE FROM river_job WHERE id = 1")
	s.DB.Exec("UPDATE river_job SET state = 'discarded', finalized_at = now() WHERE id = 2")
	s.Another("--role=worker")
	Equal(t, "mails", s.MailCount(), 3)
}

func TestMailThatExpiresUntriedFails(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	s.Relay.Behave(away(new(atomic.Int32)))
	s.Create("1", "tried@example.com")
	s.DB.Await("queued relay_unreachable", Outbox)
	page := s.Visitor().SignUp(ana)
	s.DB.Advance(24 * time.Hour)
	s.DB.Await("failed link_expired, failed link_expired", Outbox)
	s.DB.Expect("1", "SELECT count(*) FROM delivery_attempts")
	Equal(t, "the event", string(app.Await(2).Event.Type), "mail.failed")
	page.Reload().Says(200, "The fault was ours")
}

func TestJobsFollowTheDatabasesClock(t *testing.T) {
	s, app := ParallelPlan(t), NewReceiver(t)
	// The node finds this function before PostgreSQL's own. Unlike the ledger's test clock, River sees it too.
	s.DB.Exec("CREATE FUNCTION clock.now() RETURNS timestamptz STABLE LANGUAGE sql AS $$SELECT pg_catalog.now() - interval '1 hour'$$")
	s.DB.Advance(-time.Hour)
	s.Command("webhooks", "add", app.URL)
	s.Start()
	var refused atomic.Bool
	s.Relay.Behave(Behaviour{Rcpt: func(string) error {
		if !refused.Swap(true) {
			return refusal(451, "Greylisted")
		}
		return nil
	}})
	_, mail := s.Begin("1", ana)
	s.DB.Expect("rcpt to deferred, end of data -", Attempts)
	s.Confirm(mail.Token()).Want(200)
	s.DB.Await("verification.verified delivered", WebhookStates)
}

func TestRelayWithFewConnectionsIsBusyAndNotAway(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createMany(s, "p", 9)
	var connections atomic.Int32
	s.Relay.Behave(Behaviour{Connect: func(conn net.Conn) bool {
		if connections.Add(1) <= 2 {
			return true
		}
		_, _ = fmt.Fprint(conn, "421 Too many concurrent SMTP connections; please try again later.\r\n")
		_ = conn.Close()
		return false
	}})
	s.Another("--role=worker")
	Equal(t, "mails", s.MailCount(), 9)
	s.DB.Expect("0", "SELECT count(*) FROM delivery_attempts WHERE trouble IS NOT NULL")
}

func TestWarningEndsWhenTheNodeRestartsWithAWorkingRelay(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(away(new(atomic.Int32)))
	s.Create("1", ana)
	s.DB.Await("1", "SELECT count(*) FROM relay_faults")
	s.Stop(syscall.SIGTERM)

	s.Relay.Behave(Behaviour{})
	s.Start()
	s.DB.Await("0", "SELECT count(*) FROM relay_faults")
}
