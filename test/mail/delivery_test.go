package mail

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

func TestEachRecipientGetsItsOwnFate(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	var greylisting atomic.Bool
	greylisting.Store(true)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		switch {
		case to == "policy@example.com":
			return Reply(550, smtp.EnhancedCode{5, 2, 1}, "Mailbox disabled")
		case to == "nobody@example.com":
			return Reply(550, smtp.EnhancedCode{5, 1, 1}, "No such user")
		case to == "later@example.com" && greylisting.Load():
			return Reply(451, smtp.EnhancedCode{4, 7, 1}, "Greylisted")
		}
		return nil
	}})
	pages := map[string]Page{}
	// The accepted mail comes between the two refusals. Two in a row would cast doubt on the relay, and each would get another try.
	for _, name := range []string{"policy", "ana", "nobody", "later"} {
		pages[name] = s.Visitor().SignUp(name + "@example.com")
		s.DB.Await(strconv.Itoa(len(pages)), "SELECT count(DISTINCT outbox_event_id) FROM delivery_attempts")
	}
	s.DB.Await("failed rejected, accepted -, failed no_such_mailbox, queued deferred", Outbox)
	s.DB.Expect("failed, sent, failed, started", Commands)
	s.DB.Expect("nobody@example.com", "SELECT email FROM blocks JOIN verifications v ON v.id = verification_id")
	pages["later"].Reload().Says(200, "delayed")
	pages["policy"].Reload().Says(200, "couldn’t be delivered")
	Equal(t, "the event", string(app.Await(2).Event.Type), "mail.failed")

	greylisting.Store(false)
	s.DB.Await("failed, sent, failed, sent", Commands)
	s.Relay.Await("later@example.com", 1)
	Lacks(t, s.Output(), "@example.com")
}

func TestRetryIsTheSameMailAndAResendIsAnother(t *testing.T) {
	s := ParallelSite(t)
	var dropped atomic.Bool
	s.Relay.Behave(Behaviour{Data: func(_ Mail, conn net.Conn) error {
		if !dropped.Swap(true) {
			return conn.Close()
		}
		return nil
	}})
	receipt, first := s.Begin("1", ana)
	s.DB.Expect("end of data uncertain, end of data -", Attempts)
	s.DB.Expect("sent - 1 issued", Receipts)
	s.DB.Expect("accepted -", Outbox)
	s.DB.Expect("1 open", Tokens)
	duplicate := s.Relay.Await(ana, 2)
	Equal(t, "the duplicate", duplicate.MessageID+duplicate.Text+duplicate.HTML, first.MessageID+first.Text+first.HTML)

	s.DB.Advance(time.Minute)
	s.Resend(receipt)
	Equal(t, "a new Message-ID", s.Relay.Await(ana, 3).MessageID != first.MessageID, true)
	// Gmail folds a mail under an earlier one unless this header differs.
	for _, mail := range []Mail{first, s.Relay.Await(ana, 3)} {
		Contains(t, mail.Raw, "X-Entity-Ref-ID: "+mail.MessageID[1:37])
	}
	Lacks(t, s.Read(receipt.Path()).Body, first.MessageID[1:37])
}

func TestSilentRelayDelaysOnlyTheMail(t *testing.T) {
	s := ParallelSite(t)
	var held atomic.Bool
	s.Relay.Behave(Behaviour{Connect: func(net.Conn) bool { return held.Swap(true) }})
	s.Visitor().SignUp(ana).Says(200, "Check your inbox")
	s.DB.Expect("queued -", Outbox)
	s.DB.Await("greeting relay_unreachable, end of data -", Attempts)
	Equal(t, "mails", len(s.Relay.Mails("")), 1)
	s.Operator("support").Open("/admin/search?q="+ana).Says(200, "“greeting”: no answer in time")
}

func TestWrongPasswordLosesNoMailAndALateMailKeepsItsLifetime(t *testing.T) {
	s := ParallelPlan(t)
	s.Relay = NewRelay(t, AllowClearLogin)
	s.Relay.Behave(Behaviour{Mechanism: "PLAIN", Login: Accepting("another")})
	s.Start("COUNTERFOIL_SMTP_URL=smtp://user:s3cret@" + s.Relay.Address)
	s.DB.Advance(-time.Hour)
	receipt := s.Create("1", ana)
	s.DB.Await("queued relay_refused", Outbox)
	s.DB.Advance(4 * time.Minute)
	page := s.Operator("support").Open("/admin").Says(200, "The relay refuses us", "Wrong password", "Mail is queueing")
	Contains(t, page.Text(), "Ask whoever runs the service to check that a worker runs", "Ask whoever runs the service to check the relay")
	Lacks(t, s.Operator("product").Open("/admin").Says(200, "The relay refuses us").Text(), "Wrong password")

	s.Relay.Behave(Behaviour{Mechanism: "PLAIN", Login: Accepting("s3cret")})
	s.DB.Await("accepted -", Outbox)
	s.DB.Expect("0", "SELECT count(*) FROM blocks")
	mail := s.Relay.Await(ana, 1)
	Contains(t, mail.Text, "30 minutes")
	s.DB.Advance(29 * time.Minute)
	s.ConfirmCode(receipt, mail.Code).Want(200)
	Lacks(t, s.Output(), "s3cret")
}

func TestMailThatOutlastsItsLinkFails(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(451, smtp.EnhancedCode{4, 3, 0}, "Later") }})
	for _, user := range []string{"a", "b", "c"} {
		s.Create(user, user+"@failing.example")
	}
	s.DB.Await("3", "SELECT count(*) FROM outbox_events WHERE trouble = 'deferred'")
	s.Operator("support").Open("/admin").Says(200, "Mail to failing.example is failing")
	s.DB.Advance(24 * time.Hour)
	s.DB.Await("failed link_expired 3", "SELECT state, trouble, count(*) FROM outbox_events GROUP BY 1, 2")
	Equal(t, "the reason", string(app.Await(1).Event.Data.Reason), "link_expired")
}

// privateCA returns a certificate for loopback, and a file that trusts it.
func privateCA(t *testing.T) (*tls.Config, string) {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	Check(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return &tls.Config{Certificates: server.TLS.Certificates, MinVersion: tls.VersionTLS12}, file
}

func TestBothKindsOfTLSWorkAndAMismatchIsExplained(t *testing.T) {
	s := ParallelPlan(t)
	config, ca := privateCA(t)
	startTLS := NewRelay(t, func(server *smtp.Server, l net.Listener) net.Listener { server.TLSConfig = config; return l })
	implicit := NewRelay(t, func(_ *smtp.Server, l net.Listener) net.Listener { return tls.NewListener(l, config) })
	startTLS.Behave(Behaviour{Mechanism: "LOGIN", Login: Accepting("p@ss")})
	implicit.Behave(Behaviour{Mechanism: "PLAIN", Login: Accepting("p@ss")})
	for i, c := range []struct {
		scheme string
		relay  *Relay
		query  string
		reply  string
	}{
		{"smtp", startTLS, "?ca=" + ca, "250 "},
		{"smtps", implicit, "?ca=" + ca, "250 "},
		{"smtps", startTLS, "?ca=" + ca, "use smtp:// in the URL"},
		{"smtp", implicit, "?ca=" + ca, "needs smtps:// in the URL"},
		{"smtps", implicit, "", "add ?ca=FILE"},
		{"smtp", s.Relay, "?ca=" + ca, "doesn't offer STARTTLS"},
	} {
		s.Start(fmt.Sprintf("COUNTERFOIL_SMTP_URL=%s://user:p%%40ss@%s%s", c.scheme, c.relay.Address, c.query))
		Contains(t, firstReply(t, s, fmt.Sprint("p", i)), c.reply)
		s.Stop(9)
	}
	Equal(t, "mails", fmt.Sprint(len(startTLS.Mails("")), len(implicit.Mails("")), len(s.Relay.Mails(""))), "1 1 0")
}

func TestInternationalAddressIsNeverRewritten(t *testing.T) {
	s := ParallelPlan(t)
	ascii := NewRelay(t, func(server *smtp.Server, l net.Listener) net.Listener { server.EnableSMTPUTF8 = false; return l })
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + ascii.Address)
	s.Visitor().SignUp("ana@bücher.example").Says(200, "ana@bücher.example")
	s.Create("2", "josé@example.com").Want(201)
	s.DB.Await("accepted -, failed needs_smtputf8", Outbox)
	Equal(t, "recipient", ascii.Await("", 1).To, "ana@xn--bcher-kva.example")
	Equal(t, "mails", len(ascii.Mails("")), 1)

	s.Stop(9)
	s.Start()
	s.DB.Advance(time.Minute)
	s.Create("2", "jose\u0301@example.com").Want(201)
	s.Confirm(s.Relay.Await("josé@example.com", 1).Token()).Want(200, "email=josé@example.com")
}

func TestConnectionsAreReusedAndSendInParallel(t *testing.T) {
	s := ParallelSite(t)
	for i := range 5 {
		s.Begin(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i))
	}
	Equal(t, "connections", s.Relay.Drop(), 1)

	release := make(chan struct{})
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { <-release; return nil }})
	AtOnce(5, func(i int) Response { return s.Create(fmt.Sprint("q", i), fmt.Sprintf("q%d@example.com", i)) })
	s.Relay.Await("", 10)
	close(release)
	s.DB.Await(strings.Repeat("end of data -, ", 9)+"end of data -", Attempts)
}

func TestConnectionCarriesAtMostTenMails(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + s.Relay.Address + "?connections=1")
	createMany(s, "p", 21)
	Equal(t, "mails", s.MailCount(), 21)
	Equal(t, "connections", s.Relay.Drop(), 3)
}

func TestSendingRateHoldsMailBack(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + s.Relay.Address + "?rate=2")
	began := time.Now()
	AtOnce(5, func(i int) Response { return s.Create(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i)) })
	s.Settle()
	Equal(t, "no faster than the rate", s.Relay.Await("", 5).ReceivedAt.Sub(began) >= 2*time.Second, true)
}
