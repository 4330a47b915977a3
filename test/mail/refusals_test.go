package mail

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const mailsByState = "SELECT state, trouble, count(*) FROM outbox_events GROUP BY 1, 2 ORDER BY 1, 2"

// createMany starts people whose user ids and local parts are a name and a number.
func createMany(s *Site, name string, people int) {
	for i := range people {
		s.Create(fmt.Sprint(name, i), fmt.Sprintf("%s%d@example.com", name, i)).Want(201)
	}
}

func refusal(code int, words string) error { return Reply(code, smtp.NoEnhancedCode, words) }

func refuseRecipients(code int, words string) Behaviour {
	return Behaviour{Rcpt: func(string) error { return refusal(code, words) }}
}

func refuseText(code int, words string) Behaviour {
	return Behaviour{Data: func(Mail, net.Conn) error { return refusal(code, words) }}
}

func TestRefusalOnOurAccountKeepsTheMailAndBlamesNobody(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]Behaviour{
		"no relaying":          refuseRecipients(554, "5.7.1 Relay access denied"),
		"an unverified sender": refuseText(554, "Message rejected: Email address is not verified"),
		"its own error":        refuseText(554, "5.3.0 Internal server error"),
		"a missing setting":    refuseText(554, "Transaction failed: Configuration set <x> does not exist"),
		"a login":              refuseRecipients(550, "relaying needs a login, please authenticate"),
		"our rate":             refuseText(550, "Too many requests"),
		"Exim's callout":       refuseRecipients(550, "Verification failed for <verify@example.com>\nResponse: 550 5.1.1 No such user\nSender verify failed"),
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			s.Relay.Behave(behaviour)
			page := s.Visitor().SignUp(ana)
			s.DB.Await("queued relay_refused", Outbox)
			Lacks(t, page.Reload().Says(200, "The trouble is on our side").Text(), "spelling")
			s.Operator("support").Open("/admin").Says(200, "The relay refuses us", "Mails sent 0")

			s.Relay.Behave(Behaviour{})
			s.DB.Await("accepted -", Outbox)
			s.DB.Expect("", blocks)
			s.Operator("support").Open("/admin").Says(200, "Mails sent 1")
		})
	}
}

func TestRelayThatRefusesAWholeNightByPolicyLosesNoMail(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(refuseRecipients(554, "5.7.1 Message rejected by policy"))
	createMany(s, "p", 8)
	s.DB.Await("queued relay_refused 8", mailsByState)
	diagnosis := Find(s.Operator("support"), "p0@example.com").Says(200, "The relay refuses us", "delayed on our side")
	Lacks(t, diagnosis.Text(), "their server")

	s.Relay.Behave(Behaviour{})
	s.DB.Await("accepted - 8", mailsByState)
	Equal(t, "mails", s.MailCount(), 8)
}

func TestUnexplainedRefusalsTryTheSecondRelayAndLeaveTheBreakerClosed(t *testing.T) {
	s, second := ParallelPlan(t), NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if to == ana {
			return nil
		}
		return refusal(550, "Go away")
	}})
	for i := range 6 {
		s.Create(fmt.Sprint(i), fmt.Sprintf("junk@domain%d.example", i)).Want(201)
	}
	s.DB.Await("accepted - 6", mailsByState)
	s.Begin("real", ana)
	Equal(t, "mails through the second relay", len(second.Mails("")), 6)
	Lacks(t, s.Output(), "the relay gets no mail")
}

func TestPageConsoleAndAppAreToldTheCause(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	agent := s.Operator("support")
	for i, c := range []struct{ status, words, cause, page, console string }{
		{"5.2.2", "Mailbox full", "mailbox_full", "Your mailbox is full", "their mailbox is full"},
		{"5.1.3", "You are on a blocklist", "refused_by_their_server", "by its own rules", "The address is fine"},
		{"5.0.0", "User unknown", "no_such_mailbox", "no mailbox at this address", "no such mailbox"},
	} {
		email := fmt.Sprintf("p%d@example.com", i)
		page := s.Visitor().SignUp(email)
		s.Settle()
		s.Report(inbox.BounceReport(s.Relay.Await(email, 1).Message, c.status, c.words)).Want(202, "matched=1")

		id := s.DB.Rows("SELECT id FROM verifications WHERE email = $1", email)
		s.Read(CreatePath+"/"+id).Want(200, "delivery=bounced", "delivery_cause="+c.cause)
		page.Reload().Says(200, c.page)
		Find(agent, email).Says(200, c.console)
		Equal(t, "the webhook's cause", string(app.Await(i+1).Event.Data.Cause), c.cause)
	}
	s.DB.Expect("p2@example.com", "SELECT email FROM blocks JOIN verifications v ON v.id = verification_id")
}

func TestNoticeInPlainWordsBouncesTheMail(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("1", ana)
	notice := "From: MAILER-DAEMON@relay.example\nSubject: failure notice\n\nRemote host said: 554 Relay access denied\n\n"
	s.Report([]byte(notice+mail.Raw)).Want(202, "matched=1")
	s.DB.Expect("bounced soft_bounce", Outbox)
	s.DB.Expect("", blocks)
	Equal(t, "mails", s.MailCount(), 1)
}

func TestRelayThatRefusesEveryoneLosesNoMail(t *testing.T) {
	s := ParallelPlan(t)
	second := NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address)
	s.Relay.Behave(refuseRecipients(550, "5.1.1 User unknown"))
	createMany(s, "p", 25)
	s.DB.Await("queued no_such_mailbox 16, failed no_such_mailbox 9", mailsByState)
	s.DB.Expect("9 25", "SELECT (SELECT count(*) FROM blocks), (SELECT count(*) FROM delivery_attempts)")
	s.Operator("support").Open("/admin/mails?state=queued").Says(200, "ten or more recipients in a row", "again: 16", "held", "550 5.1.1")
	s.Command("audit")

	s.Relay.Behave(Behaviour{})
	s.Create("next", ana)
	s.DB.Await("accepted - 26", mailsByState)
	s.DB.Expect("", blocks)
	s.DB.Expect("9", "SELECT count(*) FROM audit_log WHERE action = 'unblock' AND actor = 'Counterfoil'")
	Equal(t, "mails", s.MailCount(), 26)
	Equal(t, "mails through the second relay", len(second.Mails("")), 0)
	s.DB.Await("0", "SELECT count(*) FROM refusals")
}

func TestJunkSignupsHoldUpNobodyAndEndBlocked(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if strings.HasPrefix(to, "junk") {
			return refusal(550, "5.1.1 User unknown")
		}
		return nil
	}})
	createMany(s, "junk", 22)
	s.DB.Await("queued no_such_mailbox 13, failed no_such_mailbox 9", mailsByState)

	s.Begin("real", ana)
	s.DB.Await("accepted - 1, failed no_such_mailbox 22", mailsByState)
	s.DB.Expect("22 36", "SELECT (SELECT count(*) FROM blocks), (SELECT count(*) FROM delivery_attempts)")
}

func TestHeldMailFailsWhenItsLinkExpires(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(refuseRecipients(550, "5.2.2 Mailbox full"))
	createMany(s, "p", 10)
	s.DB.Await("queued rejected 1, failed rejected 9", mailsByState)
	s.DB.Advance(24 * time.Hour)
	s.DB.Await("failed rejected 9, failed link_expired 1", mailsByState)
}

func TestHeldMailLeavesThroughAnotherRelay(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(refuseRecipients(550, "5.1.1 User unknown"))
	createMany(s, "p", 15)
	s.DB.Await("queued no_such_mailbox 6, failed no_such_mailbox 9", mailsByState)

	s.Stop(syscall.SIGTERM)
	s.Relay = NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + s.Relay.Address)
	s.Create("next", ana)
	s.DB.Await("accepted - 16", mailsByState)
	s.DB.Expect("", blocks)
}

func TestHeldMailIsNotLostToARelayThatIsStillBroken(t *testing.T) {
	s, second := ParallelPlan(t), NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if to == ana {
			return refusal(550, "Too many requests")
		}
		return refusal(550, "5.1.1 User unknown")
	}})
	createMany(s, "p", 15)
	s.DB.Await("queued no_such_mailbox 6, failed no_such_mailbox 9", mailsByState)

	s.Create("through the second", ana)
	s.DB.Await("23", "SELECT count(*) FROM delivery_attempts")
	s.DB.Expect("queued no_such_mailbox 6, accepted - 1, failed no_such_mailbox 9", mailsByState)

	s.Relay.Behave(Behaviour{})
	s.Create("next", "next@example.com")
	s.DB.Await("accepted - 17", mailsByState)
	s.DB.Expect("", blocks)
}
