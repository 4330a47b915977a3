package mail

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"

	. "counterfoil/test/bed"
)

const reminderReceipts = `SELECT decision, reason, token_action FROM verification_resend_receipts WHERE entry_point = 'reminder' ORDER BY created_at`

// passTime returns once the reminders that it made due are decided, and their mail has left.
func passTime(s *Site, by time.Duration) {
	s.Settle()
	s.DB.Advance(by)
	s.DB.Await("0", "SELECT count(*) FROM reminders WHERE due_at <= statement_timestamp()")
	s.Settle()
}

func TestAReminderReusesALiveLinkAndReplacesADeadOne(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h,48h", "token_policy=rotate", "mail_subject_en=Welcome")
	_, first := s.Begin("1", ana)

	passTime(s, 2*time.Hour-time.Minute)
	s.DB.Expect("", reminderReceipts)
	passTime(s, time.Minute)
	passTime(s, 46*time.Hour)
	passTime(s, 29*Day)

	s.DB.Expect("sent - reused, sent - rotated", reminderReceipts)
	Equal(t, "the mails", s.MailCount(), 3)
	second, third := s.Relay.Await(ana, 2), s.Relay.Await(ana, 3)
	Equal(t, "the first reminder's link", second.Link, first.Link)
	Equal(t, "whether the second has a new link", third.Link != first.Link, true)
	Contains(t, second.Subject+second.Text, "Reminder:", "not confirmed yet", "won’t remind you again")
}

func TestEachReminderGoesOnceOnThreeNodes(t *testing.T) {
	s := ParallelSite(t)
	s.Another()
	s.Another()
	s.Set("remind_after=2h")
	const people = 120
	for n := range people {
		s.Create(strconv.Itoa(n), fmt.Sprintf("p%d@example.com", n)).Want(201)
	}
	passTime(s, 2*time.Hour)

	s.DB.Expect("120 120 sent", `SELECT count(*), count(DISTINCT verification_id), string_agg(DISTINCT decision::text, '')
		FROM verification_resend_receipts WHERE entry_point = 'reminder'`)
	Equal(t, "the mails", s.MailCount(), 2*people)
}

func TestNoReminderGoesToSomeoneWhoHasAnswered(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]func(s *Site, receipt Response, mail Mail){
		"verified by link": func(s *Site, _ Response, mail Mail) { s.Confirm(mail.Token()).Want(200) },
		"verified by code": func(s *Site, receipt Response, mail Mail) { s.ConfirmCode(receipt, mail.Code).Want(200) },
		"verified by hand": func(s *Site, _ Response, _ Mail) {
			Find(s.Operator("owner"), ana).Submit("/verify", "reason", "r").Says(200)
		},
		"verified by a signup": func(s *Site, _ Response, _ Mail) {
			s.DB.Advance(time.Minute)
			s.Visitor().SignUp(ana).Submit("/code", "code", s.Relay.Await(ana, 2).Code).Says(200)
		},
		"declined":  func(s *Site, _ Response, mail Mail) { Decline(s, mail).Says(200, "cancelled") },
		"cancelled": func(s *Site, receipt Response, _ Mail) { s.Post(receipt.Path()+"/cancel", "", nil).Want(200) },
		"revoked": func(s *Site, _ Response, _ Mail) {
			Find(s.Operator("support"), ana).Submit("/revoke", "reason", "r").Says(200)
		},
		"erased": func(s *Site, _ Response, _ Mail) { s.Call("DELETE", "/v1/users/1", "").Want(204) },
		"bounced": func(s *Site, _ Response, mail Mail) {
			s.Report(inbox.BounceReport(mail.Message, "5.2.2", "Mailbox full"))
		},
		"blocked": func(s *Site, _ Response, _ Mail) {
			s.Operator("owner").Open("/admin/blocks").Submit("/admin/blocks", "email", ana, "reason", "asked").Says(200)
		},
		"reminders turned off": func(s *Site, _ Response, _ Mail) { s.Set("remind_after=") },
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			s.Set("remind_after=2h")
			s.Begin("silent", "bo@example.com")
			receipt, mail := s.Begin("1", ana)
			s.Settle()
			answer(s, receipt, mail)
			mails := len(s.Relay.Mails(ana))

			passTime(s, 2*time.Hour)

			want := "bo@example.com"
			if name == "reminders turned off" {
				want = ""
			}
			s.DB.Expect(want, "SELECT v.address FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE e.is_reminder")
			Equal(t, "her mails", len(s.Relay.Mails(ana)), mails)
		})
	}
}

func TestRemindersReachNobodyWhoStartedEarlierOrGotNoMail(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("early", ana)
	s.Set("remind_after=2h")
	s.Create("suppressed", ana).Want(202)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(552, [3]int{5, 2, 2}, "Mailbox full") }})
	s.Create("rejected", "bo@example.com").Want(201)
	s.Settle()
	s.Relay.Behave(Behaviour{})

	passTime(s, 2*time.Hour)

	s.DB.Expect("", reminderReceipts)
	Equal(t, "the mails", s.MailCount(), 1)
}

func TestASuppressedReminderIsDropped(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h", "cooldown=10m")
	receipt, _ := s.Begin("1", ana)
	passTime(s, 2*time.Hour-time.Minute)
	s.Resend(receipt).Want(202, "decision=sent")

	passTime(s, time.Minute)
	passTime(s, time.Hour)

	s.DB.Expect("suppressed cooldown -", reminderReceipts)
	Equal(t, "the mails", s.MailCount(), 2)
}

func TestAMailboxGetsTwoRemindersInThirtyDaysFromAllApps(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h,4h")
	shop := s.AddApp("shop", "remind_after=2h")
	s.Begin("1", "ana@gmail.com")
	passTime(s, 2*time.Hour)
	passTime(s, 2*time.Hour)
	s.Call("DELETE", "/v1/users/1", "").Want(204)

	s.BeginIn(shop, "1", "a.na+shop@gmail.com")
	passTime(s, 2*time.Hour)
	passTime(s, 30*Day)
	s.BeginIn(shop, "2", "ana+later@gmail.com")
	passTime(s, 2*time.Hour)

	s.DB.Expect("suppressed mailbox_limit -, sent - reused", reminderReceipts)
}

func TestAfterAnOutageAPersonGetsOneReminder(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h,4h")
	s.Begin("1", ana)
	s.Settle()
	s.Stop(syscall.SIGTERM)
	s.DB.Advance(5 * time.Hour)
	s.Start()

	passTime(s, 0)
	passTime(s, Day)

	s.DB.Expect("sent - reused", reminderReceipts)
	Equal(t, "the mails", s.MailCount(), 2)
}

func TestAReminderIsNoPressAndTheOverviewCountsWhomItWonBack(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h")
	s.Begin("1", ana)
	s.Begin("2", "bo@example.com")
	_, prompt := s.Begin("3", "cy@example.com")
	s.Confirm(prompt.Token()).Want(200)
	passTime(s, 2*time.Hour)
	s.Confirm(s.Relay.Await(ana, 2).Token()).Want(200)

	product := s.Operator("product")
	product.Open("/admin").Says(200, "Won back by reminders 1 of 2 reminded", "Nobody pressed resend")
	Equal(t, "the requests", CountsOf(t, product, "decisions"), "sent 3")
	product.Open("/admin/settings").Submit("/admin/settings", "cooldown", "5m", "do", "preview").Says(200, "3 requests")
	Find(s.Operator("support"), ana).Says(200, "reminder")
}

func TestAQueuedReminderIsWithdrawnOnceItIsUnwanted(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]func(*Site){
		"blocked": func(s *Site) { s.Command("blocks", "add", ana, "--reason", "she asked") },
		"verified under another id": func(s *Site) {
			s.DB.Advance(time.Minute)
			s.Create("2", ana).Want(201)
			Find(s.Operator("owner"), "2").Submit("/verify", "reason", "r").Says(200)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			queueReminder(s, "2h")
			answer(s)
			s.Relay.Behave(Behaviour{})

			s.DB.Await("cancelled", "SELECT state FROM outbox_events WHERE is_reminder")
			Equal(t, "her mails", len(s.Relay.Mails(ana)), 1)
		})
	}
}

// queueReminder has a relay that puts off Ana's first reminder, which is due after two hours.
func queueReminder(s *Site, times string) {
	s.Set("remind_after=" + times)
	s.Begin("1", ana)
	s.Settle()
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(451, [3]int{4, 7, 1}, "Greylisted") }})
	s.DB.Advance(2 * time.Hour)
	s.DB.Await("deferred", "SELECT trouble FROM outbox_events WHERE is_reminder")
}

func TestAfterTheRelaysOutageAPersonGetsOneReminder(t *testing.T) {
	s := ParallelSite(t)
	queueReminder(s, "2h,6h")
	s.DB.Advance(3 * time.Hour)
	s.Relay.Behave(Behaviour{})

	passTime(s, time.Hour)

	s.DB.Expect("sent - reused", reminderReceipts)
}

func TestAPersonWithSeveralAttemptsIsRemindedOfTheNewest(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h")
	s.Visitor().SignUp(ana)
	passTime(s, 3*time.Minute)
	s.Visitor().SignUp(ana)
	passTime(s, 3*time.Minute)
	newest := s.Create(s.DB.Rows("SELECT external_id FROM users"), ana).Want(201)

	passTime(s, 2*time.Hour-5*time.Minute)
	passTime(s, 3*time.Minute)
	passTime(s, 3*time.Minute)

	s.DB.Expect(newest.Get("verification_id"), "SELECT verification_id FROM outbox_events WHERE is_reminder")
}

func TestAReminderThatLostItsJobStillWaitsBehindOtherMail(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h")
	s.Begin("1", ana)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(451, smtp.EnhancedCode{4, 7, 1}, "Later") }})
	s.DB.Advance(2 * time.Hour)
	s.DB.Await("1", "SELECT count(*) FROM outbox_events WHERE is_reminder")
	s.Stop(syscall.SIGTERM)
	s.DB.Exec("DELETE FROM river_job")

	s.Start()
	const jobs = "FROM river_job WHERE kind = 'send_mail'"
	s.DB.Await("1", "SELECT count(*) "+jobs+" AND finalized_at IS NULL") // each retry completes a job and adds the next
	s.DB.Expect("mail_reminders", "SELECT DISTINCT queue "+jobs)
}
