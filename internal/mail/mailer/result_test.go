package mailer

import (
	"io"
	"net/textproto"
	"os"
	"testing"

	"counterfoil/internal/ledger"
)

func TestOnlyAMissingMailboxIsBlamedOnTheAddress(t *testing.T) {
	reply := func(code int, text string) error { return &textproto.Error{Code: code, Msg: text} }
	tests := []struct {
		stage Stage
		err   error
		want  ledger.FailureReason
	}{
		{Recipient, reply(550, "5.1.1 unknown"), "no_such_mailbox"},
		{Recipient, reply(556, "5.1.10 null MX"), "no_such_mailbox"},
		{Recipient, reply(550, "unknown"), "relay_refused"},
		{Recipient, reply(550, "client 5.1.1.9 is listed"), "relay_refused"},
		{Recipient, reply(552, "5.2.2 full"), "rejected"},
		{EndOfData, reply(550, "5.1.1 unknown"), "no_such_mailbox"},
		{Recipient, reply(550, "User unknown"), "no_such_mailbox"},
		{Recipient, reply(554, "5.7.1 Relay access denied"), "relay_refused"},
		{Recipient, reply(454, "4.7.1 Relay access denied"), "relay_refused"},
		{EndOfData, reply(550, "Too many requests"), "relay_refused"},
		{Recipient, reply(452, "4.2.2 Mailbox full"), "deferred"},
		{Recipient, reply(450, "4.1.1 try later"), "deferred"},
		{Recipient, reply(530, "5.7.0 log in"), "relay_refused"},
		{Recipient, reply(553, "5.1.8 bad sender"), "relay_refused"},
		{Sender, reply(550, "5.1.1 unknown sender"), "relay_refused"},
		{Auth, reply(535, "5.7.8 no"), "relay_refused"},
		{Greeting, reply(554, "go away"), "relay_refused"},
		{Recipient, reply(421, "closing"), "relay_unreachable"},
		{Data, os.ErrDeadlineExceeded, "relay_unreachable"},
		{EndOfData, io.EOF, "uncertain"},
	}
	for _, c := range tests {
		if got := failure(c.stage, c.err).FailureReason; got != c.want {
			t.Errorf("%v at %s is %s; want %s", c.err, c.stage, got, c.want)
		}
	}
}
