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
	// slowFor is how long mail to slow@ is deferred: long enough for the waiting page to say that the mail is delayed.
	slowFor = 10 * time.Second
	// bounceAfter delays a bounce report, so that the sender first records the mail as accepted, as with a real relay.
	bounceAfter = time.Second
)

// Server returns an SMTP server that fills the inbox. Three local parts simulate failures:
//
//   - Mail to bounce@ is accepted and dropped. A second later, onBounce gets its bounce report.
//   - Mail to slow@ is deferred for 10 s.
//   - Mail to full@ is rejected.
func (in *Inbox) Server(onBounce func(report []byte)) *smtp.Server {
	var slowSince sync.Map
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &session{inbox: in, onBounce: onBounce, slowSince: &slowSince}, nil
	}))
	server.Domain = "localhost"
	server.EnableSMTPUTF8 = true
	server.MaxMessageBytes = 1 << 20
	return server
}

// session is one SMTP connection. It implements smtp.Session.
type session struct {
	inbox    *Inbox
	onBounce func([]byte)
	// slowSince maps a slow@ address to the time.Time when it was first deferred. All sessions share it.
	slowSince  *sync.Map
	recipients []string
}

func (s *session) Reset()                             { s.recipients = nil }
func (*session) Logout() error                        { return nil }
func (*session) Mail(string, *smtp.MailOptions) error { return nil }

// localName returns the local part in lower case, without its plus tag. So each test can have an
// address of its own, such as bounce+1@.
func localName(to string) string {
	end := strings.IndexAny(to, "+@")
	if end < 0 {
		return ""
	}
	return strings.ToLower(to[:end])
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch localName(to) {
	case "full":
		return &smtp.SMTPError{
			Code:         552,
			EnhancedCode: smtp.EnhancedCode{5, 2, 2},
			Message:      "Mailbox full (simulated)",
		}
	case "slow":
		since, _ := s.slowSince.LoadOrStore(to, time.Now())
		if time.Since(since.(time.Time)) < slowFor {
			return &smtp.SMTPError{
				Code:         451,
				EnhancedCode: smtp.EnhancedCode{4, 7, 1},
				Message:      "Greylisted, try again later (simulated)",
			}
		}
		s.slowSince.Delete(to)
	}
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return fmt.Errorf("receive the mail: %w", err)
	}
	for _, to := range s.recipients {
		message, err := Parse(to, raw)
		if err != nil {
			return fmt.Errorf("parse the mail: %w", err)
		}
		if localName(to) == "bounce" {
			report := BounceReport(message, "5.1.1", "No such user (simulated)")
			time.AfterFunc(bounceAfter, func() { s.onBounce(report) })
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

Final-Recipient: rfc822; %[1]s
Action: failed
Status: %[2]s
Diagnostic-Code: smtp; 550 %[2]s %[3]s

--part
Content-Type: text/rfc822-headers

Message-ID: %[4]s

--part--
`
	format := strings.ReplaceAll(report, "\n", "\r\n")
	return fmt.Appendf(nil, format, message.To, status, diagnostic, message.MessageID)
}
