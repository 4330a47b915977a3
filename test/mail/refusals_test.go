package mail

import (
	"fmt"
	"net"
	"testing"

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
