package mail

import (
	"encoding/base64"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

// escapeEach writes every character of a text in a format such as %%%02X.
func escapeEach(format, text string) string {
	var escaped strings.Builder
	for _, character := range text {
		fmt.Fprintf(&escaped, format, character)
	}
	return escaped.String()
}

// spellings are ways in which a server may quote a link's token or a code.
var spellings = map[string]func(secret string) string{
	"upper":     strings.ToUpper,
	"percent":   func(secret string) string { return escapeEach("%%%02X", secret) },
	"entities":  func(secret string) string { return escapeEach("&#%d;", secret) },
	"two-lines": func(secret string) string { return secret[:len(secret)/2] + "\n" + secret[len(secret)/2:] },
	"soft-wrap": func(secret string) string { return secret[:4] + "=\n" + secret[4:] },
	"base64": func(secret string) string {
		return base64.RawURLEncoding.EncodeToString([]byte("The secret is: " + secret))
	},
}

func TestRefusalThatQuotesTheMailStoresNeitherLinkNorCode(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_LOG_LEVEL=debug")
	redacted := regexp.MustCompile(`^550 (5.7.1 )?Spam: /verify/hidden, (••••••|hidden), barred$`)
	for name, spell := range spellings {
		s.Relay.Behave(Behaviour{Data: func(mail Mail, _ net.Conn) error {
			return Reply(550, smtp.EnhancedCode{5, 7, 1}, "Spam: /verify/"+spell(mail.Token())+", "+spell(mail.Code)+", barred")
		}})
		receipt := s.Create(name, name+"@example.com")
		s.DB.Await("0", "SELECT count(*) FROM outbox_events WHERE trouble IS NULL")

		stored := s.DB.Rows("SELECT reply FROM delivery_attempts WHERE outbox_event_id = $1 ORDER BY created_at LIMIT 1", receipt.Get("outbox_event_id"))
		if !redacted.MatchString(stored) {
			t.Errorf("the spelling %s was stored as %q", name, stored)
		}
	}
	everything := strings.ToLower(s.DB.Dump() + s.Output())
	for _, mail := range s.Relay.Mails("") {
		Lacks(t, everything, mail.Token()[:16], mail.Token()[16:])
	}
}

func TestBounceThatQuotesAnEarlierLinkStoresNoLink(t *testing.T) {
	s := ParallelSite(t)
	s.Set("token_policy=rotate")
	receipt, first := s.Begin("1", ana)
	s.DB.Advance(time.Minute)
	s.Resend(receipt).Want(202, "token_action=rotated")
	second := s.Relay.Await(ana, 2)
	s.Settle()

	folded := second.Token()[:20] + "\r\n 550 5.7.1 " + second.Token()[20:]
	s.Report(inbox.BounceReport(second.Message, "5.7.1", "Seen before: /"+first.Token()+" and /"+folded)).Want(202, "matched=1")

	s.DB.Expect("5.7.1 smtp; 550 5.7.1 Seen before: /hidden and /hidden", "SELECT detail FROM delivery_reports")
}

func TestFaultOfTheRelayThatQuotesALinkStoresNoLink(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Data: func(mail Mail, _ net.Conn) error {
		return Reply(451, smtp.EnhancedCode{4, 3, 0}, "Scanner failed on /"+strings.ToUpper(mail.Token())+" for "+strings.Replace(mail.To, "@", "%40", 1))
	}})
	for _, user := range []string{"ana", "bo", "cy"} {
		s.Create(user, user+"@example.com")
	}
	s.DB.Await("1", "SELECT count(*) FROM relay_faults")
	s.DB.Expect("451 4.3.0 Scanner failed on /hidden for <…>", "SELECT reply FROM relay_faults")
}
