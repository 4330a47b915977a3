package mailer

import (
	"io"
	"net/textproto"
	"os"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
)

func TestOnlyAMissingMailboxIsBlamedOnTheAddress(t *testing.T) {
	reply := func(code int, text string) error { return &textproto.Error{Code: code, Msg: text} }
	for _, c := range []struct {
		stage Stage
		err   error
		want  ledger.FailureReason
	}{
		{Recipient, reply(550, "5.1.1 unknown"), "no_such_mailbox"}, {Recipient, reply(556, "5.1.10 null MX"), "no_such_mailbox"},
		{Recipient, reply(550, "unknown"), "rejected"}, {Recipient, reply(550, "client 5.1.1.9 is listed"), "rejected"}, {Recipient, reply(552, "5.2.2 full"), "rejected"},
		{EndOfData, reply(550, "5.1.1 unknown"), "rejected"}, {Recipient, reply(450, "4.1.1 try later"), "deferred"},
		{Recipient, reply(530, "5.7.0 log in"), "relay_refused"}, {Recipient, reply(553, "5.1.8 bad sender"), "relay_refused"},
		{Sender, reply(550, "5.1.1 unknown sender"), "relay_refused"}, {Auth, reply(535, "5.7.8 no"), "relay_refused"}, {Greeting, reply(554, "go away"), "relay_refused"},
		{Recipient, reply(421, "closing"), "relay_unreachable"}, {Data, os.ErrDeadlineExceeded, "relay_unreachable"}, {EndOfData, io.EOF, "uncertain"},
	} {
		if got := failure(c.stage, c.err).FailureReason; got != c.want {
			t.Errorf("%v at %s is %s; want %s", c.err, c.stage, got, c.want)
		}
	}
}

func TestOnlyLoopbackOrAnOptionDoesWithoutTLS(t *testing.T) {
	for url, want := range map[string]string{
		"smtp://relay.example": "relay.example:587 STARTTLS", "smtps://relay.example": "relay.example:465 implicit TLS", "smtp://relay.example:25?tls=off": "relay.example:25 no TLS",
		"smtp://[::1]:25": "[::1]:25 STARTTLS if offered", "smtp://localhost.example": "localhost.example:587 STARTTLS",
	} {
		if relay, err := ParseRelay(url); err != nil || relay.Address+" "+string(relay.Security) != want {
			t.Errorf("%s gave %s %s, %v; want %s", url, relay.Address, relay.Security, err, want)
		}
	}
}

func FuzzEnhancedCode(f *testing.F) {
	f.Add("550-5.1.1 unknown")
	f.Add("from 5.1.1.9 (#4.4.1)")
	f.Fuzz(func(t *testing.T, reply string) {
		if code := EnhancedCode(reply); code != "" && (!strings.Contains(reply, code) || strings.Count(code, ".") != 2) {
			t.Fatalf("%q gave %q", reply, code)
		}
	})
}
