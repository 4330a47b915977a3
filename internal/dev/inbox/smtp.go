package inbox

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-smtp"
)

const (
	// slowFor is long enough to see the waiting page say that the mail is delayed.
	slowFor = 10 * time.Second
	// bounceAfter lets the sender record that the mail was accepted first, as with a real relay.
	bounceAfter = time.Second
)

// Server returns an SMTP server that fills the inbox. Mail to bounce@ is accepted, and its report
// goes to onBounce; slow@ is put off for a while; full@ is refused.
func (in *Inbox) Server(onBounce func(report []byte)) *smtp.Server {
	var slowSince sync.Map // of address to time.Time
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &session{inbox: in, onBounce: onBounce, slowSince: &slowSince}, nil
	}))
	server.Domain, server.EnableSMTPUTF8, server.MaxMessageBytes = "localhost", true, 1<<20
	return server
}

type session struct {
	inbox      *Inbox
	onBounce   func([]byte)
	slowSince  *sync.Map
	recipients []string
}

func (s *session) Reset()                             { s.recipients = nil }
func (*session) Logout() error                        { return nil }
func (*session) Mail(string, *smtp.MailOptions) error { return nil }

// role is the local part without its plus tag, so that each test can have an address of its own.
func role(to string) string {
	return strings.ToLower(to[:max(0, strings.IndexAny(to, "+@"))])
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch role(to) {
	case "full":
		return &smtp.SMTPError{Code: 552, EnhancedCode: smtp.EnhancedCode{5, 2, 2}, Message: "Mailbox full (simulated)"}
	case "slow":
		if since, _ := s.slowSince.LoadOrStore(to, time.Now()); time.Since(since.(time.Time)) < slowFor {
			return &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 7, 1}, Message: "Greylisted, try again later (simulated)"}
		}
		s.slowSince.Delete(to)
	}
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	for _, to := range s.recipients {
		message, err := Parse(to, raw)
		if err != nil {
			return err
		}
		if role(to) == "bounce" {
			time.AfterFunc(bounceAfter, func() { s.onBounce(BounceReport(message, "5.1.1", "No such user (simulated)")) })
		} else {
			s.inbox.add(message)
		}
	}
	return nil
}

// BounceReport is the delivery status notification that a mail server would return for a message.
func BounceReport(message Message, status, diagnostic string) []byte {
	const report = `From: MAILER-DAEMON@localhost
Subject: Undelivered mail
Content-Type: multipart/report; report-type=delivery-status; boundary=part

--part
Content-Type: message/delivery-status

Reporting-MTA: dns; localhost

Final-Recipient: rfc822; %s
Action: failed
Status: %s
Diagnostic-Code: smtp; 550 %[2]s %s

--part
Content-Type: text/rfc822-headers

Message-ID: %s

--part--
`
	return fmt.Appendf(nil, strings.ReplaceAll(report, "\n", "\r\n"), message.To, status, diagnostic, message.MessageID)
}
