package mail

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

// startSlowWorker starts a worker whose relay takes 14 mails a second.
func startSlowWorker(s *Site) *Node {
	return s.Another("--role=worker", "COUNTERFOIL_SMTP_URL=smtp://"+s.Relay.Address+"?rate=14")
}

func createBulk(s *Site, user string) Response {
	return s.Create(user, user+"@example.com", "priority", "bulk").Want(201)
}

// placeOf returns how many mails the relay took before the first mail to an address.
func placeOf(s *Site, email string) int {
	s.Relay.Await(email, 1)
	for place, mail := range s.Relay.Mails("") {
		if mail.To == email {
			return place
		}
	}
	return -1
}

func TestEachRequestGivesItsMailAClass(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h")
	plain := s.Create("plain", "plain@example.com", "priority", "normal")
	s.Create("live", "live@example.com", "client_ip", "192.0.2.1")
	s.Create("old", "old@example.com", "priority", "bulk", "client_ip", "192.0.2.1")
	page := s.Visitor().SignUp(ana)
	s.Settle()
	s.DB.Advance(time.Minute)
	s.Resend(plain).Want(202, "decision=sent")
	page.Reload().Submit("resend")
	s.DB.Expect("normal, awaited, bulk, hosted, awaited, hosted", "SELECT class FROM outbox_events ORDER BY created_at")

	s.Settle()
	s.DB.Advance(2 * time.Hour)
	s.DB.Await("bulk 4", "SELECT class, count(*) FROM outbox_events WHERE is_reminder GROUP BY 1")
}

func TestOnlyBulkPriorityChangesAFingerprint(t *testing.T) {
	s := ParallelSite(t)
	create := func(priority string) Response {
		return s.Post(CreatePath, "key", Fields{"user_id": "1", "email": ana, "priority": priority})
	}
	s.Post(CreatePath, "key", Fields{"user_id": "1", "email": ana}).Want(201)
	create("normal").Want(200)
	create("bulk").Want(409)
	Contains(t, create("urgent").Want(422).Body, "priority must be normal or bulk")
}

func TestLiveSignupGoesBeforeOtherCreates(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createMany(s, "before", 100)
	s.Create("live", ana, "client_ip", "192.0.2.1").Want(201)
	createMany(s, "after", 100)

	startSlowWorker(s)
	Equal(t, "it was among the first 40", placeOf(s, ana) < 40, true)
}

func TestFloodOfHostedSignupsLeavesRoomForTheAPIAndIsLogged(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Set("mails_per_client_hour=1000")
	for i := range 160 {
		s.Visitor().SignUp(fmt.Sprintf("junk%d@example.com", i))
		if i == 80 {
			s.Create("1", ana).Want(201)
		}
	}

	worker := startSlowWorker(s)
	Equal(t, "it was among the first 40", placeOf(s, ana) < 40, true)
	worker.AwaitOutput(`"class":"hosted"`)
	Eventually(t, "a second round of postponed mail", func() bool { return len(s.Relay.Mails("")) > 50 })
	Equal(t, "warnings", strings.Count(worker.Output(), "more mail is waiting than the relay takes"), 1)
	s.DB.Expect("mail_hosted_backlog", "SELECT DISTINCT queue FROM river_job WHERE queue LIKE '%backlog'")
}

func TestBulkMailDoesNotExpireWhileItWaits(t *testing.T) {
	s, app, metrics := ParallelPlan(t), NewReceiver(t), FreeAddress(t)
	s.Start("--role=web", "COUNTERFOIL_METRICS_LISTEN="+metrics)
	s.Command("webhooks", "add", app.URL, "--events", "verification.expired,mail.failed")
	receipt := createBulk(s, "old")
	s.DB.Advance(3 * Day)

	s.Read(receipt.Path()).Want(200, "status=pending")
	agent := s.Operator("support")
	page := Find(agent, "old@example.com").Says(200, "A resend goes ahead")
	Lacks(t, page.Text(), "Mail is queueing", "won't help")
	Contains(t, scrape(s, metrics), "counterfoil_oldest_queued_mail_seconds 0", "counterfoil_queued_bulk_mails 1")

	// The sweeps run while the mail still waits, because this worker's relay is away.
	s.Another("--role=worker", "COUNTERFOIL_SMTP_URL=smtp://"+FreeAddress(t))
	s.DB.Await("t", "SELECT expiries_until > now() - interval '1 hour' FROM apps")
	s.DB.Await("1", "SELECT count(*) FROM counted_people WHERE recount_at IS NOT NULL")
	s.DB.Expect("0", "SELECT count(*) FROM webhook_messages")
	s.DB.Expect("queued", "SELECT state FROM outbox_events")
}

func TestBulkMailIsWithdrawnIfItsAddressIsBlockedWhileItWaits(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createBulk(s, "blocked")
	createBulk(s, "other")
	s.Command("blocks", "add", "blocked@example.com", "--reason", "They asked for no more mail")

	s.Another("--role=worker")

	s.Settle()
	s.DB.Expect("cancelled token_dead, accepted -", Outbox)
	Equal(t, "the mails", s.MailCount(), 1)
}

func TestALinkThatMayHaveLeftExpiresWhileABulkMailWaits(t *testing.T) {
	t.Parallel()
	for name, queueBulkMail := range map[string]func(*testing.T, *Site){
		"a reminder": func(t *testing.T, s *Site) {
			s.Another("--role=worker", "COUNTERFOIL_SMTP_URL=smtp://"+FreeAddress(t))
			s.DB.Advance(2 * time.Hour)
			s.DB.Await("1", "SELECT count(*) FROM outbox_events WHERE is_reminder")
		},
		"a create request": func(_ *testing.T, s *Site) {
			s.DB.Advance(2 * time.Minute)
			s.Create("1", ana, "priority", "bulk").Want(201, "token_action=reused")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelPlan(t)
			s.Start("--role=web")
			s.Set("remind_after=2h")
			worker := s.Another("--role=worker")
			_, mail := s.Begin("1", ana)
			s.Settle()
			worker.Stop(syscall.SIGTERM)

			queueBulkMail(t, s)
			s.DB.Advance(25 * time.Hour)

			s.Confirm(mail.Token()).Want(410, "code=token_expired")
		})
	}
}

func TestAnUnconfirmedBulkMailsLinkGoesOnAgeing(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Data: func(_ Mail, conn net.Conn) error {
		s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(451, smtp.EnhancedCode{4, 7, 1}, "Later") }})
		return conn.Close()
	}})
	createBulk(s, "old")
	s.DB.Await("t", "SELECT count(*) > 0 FROM river_job WHERE args ? 'failed_relay'")
	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")

	s.DB.Advance(25 * time.Hour)

	s.Confirm(s.Relay.Await("old@example.com", 1).Token()).Want(410, "code=token_expired")
}

func TestBulkMailsLifetimesBeginWhenItLeaves(t *testing.T) {
	for name, wait := range map[string]time.Duration{"at once": 0, "after three days": 3 * Day} {
		t.Run(name, func(t *testing.T) {
			s := ParallelPlan(t)
			s.Start("--role=web")
			receipt := createBulk(s, "old")
			s.DB.Advance(wait)
			s.Another("--role=worker")
			s.DB.Await("accepted", "SELECT state FROM outbox_events")

			s.DB.Expect("t t", `SELECT t.expires_at - e.settled_at BETWEEN '23:59:50' AND '24:00:10', t.code_expires_at > now()
				FROM email_verification_tokens t, outbox_events e`)
			s.DB.Advance(Day + time.Minute)
			s.Read(receipt.Path()).Want(200, "status=expired")
		})
	}
}

func TestRetryOfBulkMailStaysBulkAndExpiresOnlyByItsBackoff(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Relay.Behave(refuseRecipients(451, "4.7.1 Later"))
	receipt := createBulk(s, "old")
	worker := s.Another("--role=worker")
	s.DB.Await("t", "SELECT count(*) >= 2 FROM delivery_attempts")
	worker.Stop(syscall.SIGTERM)

	s.DB.Expect("mail_reminders", "SELECT DISTINCT queue FROM river_job WHERE kind = 'send_mail'")
	s.DB.Expect("t", "SELECT unpaused_expires_at - paused_at < '23:59:58' FROM email_verification_tokens")
	s.DB.Advance(2 * Day)
	s.Read(receipt.Path()).Want(200, "status=pending")
}

func TestResendOfAWaitingBulkMailGoesFirst(t *testing.T) {
	for name, wait := range map[string]time.Duration{"with the same token": time.Minute, "with a new token": 2 * Day} {
		t.Run(name, func(t *testing.T) {
			s := ParallelPlan(t)
			s.Start("--role=web")
			for i := range 100 {
				createBulk(s, fmt.Sprint("old", i))
			}
			receipt := createBulk(s, "ana")
			s.DB.Advance(wait)
			s.Resend(receipt).Want(202, "decision=sent")

			startSlowWorker(s)
			Equal(t, "it was among the first 40", placeOf(s, ana) < 40, true)
			s.Confirm(s.Relay.Await(ana, 1).Token()).Want(200)
		})
	}
}

func TestBulkMailThatAResendOvertookDoesNotFailWhenTheLinkExpires(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	receipt := createBulk(s, "ana")
	s.DB.Exec("UPDATE river_job SET scheduled_at = now() + interval '2 hours'") // its turn is far off
	s.DB.Advance(time.Minute)
	s.Resend(receipt).Want(202, "token_action=reused")
	s.Another("--role=worker")
	s.DB.Await("queued, accepted", "SELECT state FROM outbox_events ORDER BY created_at")

	s.DB.Advance(2 * Day)
	s.DB.Await("accepted t, accepted f", "SELECT state, carried_by IS NOT NULL FROM outbox_events ORDER BY created_at")
}

func TestBulkRequestDoesNotDemoteAMailThatSomeoneWaitsFor(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Create("ana", ana, "client_ip", "192.0.2.1").Want(201)
	s.DB.Advance(time.Minute)
	createBulk(s, "ana")
	s.DB.Expect("awaited, awaited", "SELECT class FROM outbox_events")
}

func TestReminderDoesNotFollowRightAfterALateBulkMail(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Set("remind_after=2h")
	createBulk(s, "old")
	s.DB.Advance(110 * time.Minute)
	s.Another("--role=worker")
	s.DB.Await("accepted", "SELECT state FROM outbox_events")

	s.DB.Advance(10 * time.Minute)
	s.DB.Await("0", "SELECT count(*) FROM reminders")
	s.DB.Expect("1", "SELECT count(*) FROM outbox_events")
}
