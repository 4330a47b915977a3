package mailer

import (
	"fmt"
	"net"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/wneessen/go-mail/smtp"
)

// hangUp is a reply in a script, by which the relay closes the connection instead of answering.
const hangUp = ""

// deliverToScript sends a mail to a relay that offers one extension, and gives one of the replies to each write that it gets.
// It returns the writes. A net.Pipe has no buffer, so each read is exactly one write.
func deliverToScript(t *testing.T, extension, to string, replies ...string) (writes []string, result Result) {
	ours, theirs := net.Pipe()
	served := make(chan []string)
	go func() {
		var writes []string
		defer func() { served <- writes }()
		relay := textproto.NewConn(theirs)
		defer relay.Close()
		_ = relay.PrintfLine("220 relay.test")
		_, _ = relay.ReadLine()
		_ = relay.PrintfLine("250-relay.test\r\n250 %s", extension)
		buffer := make([]byte, 4096)
		for _, reply := range replies {
			n, err := theirs.Read(buffer)
			if err != nil {
				return
			}
			writes = append(writes, string(buffer[:n]))
			if reply == hangUp {
				return
			}
			_ = relay.PrintfLine("%s", reply)
		}
	}()

	client, err := smtp.NewClient(ours, "relay.test")
	if err != nil {
		t.Fatal(err)
	}
	c := &connection{socket: ours, client: client}
	end := time.Now().Add(time.Minute)
	c.setDeadline(end)
	result = c.deliver(t.Context(), delivery{from: "us@example.com", to: to, content: []byte("Hello\r\n.dot\r\n"), end: end})
	c.close()
	return <-served, result
}

func TestEnvelopeIsPipelinedOnlyIfTheRelayOffersThat(t *testing.T) {
	const sender, recipient, data = "MAIL FROM:<us@example.com>\r\n", "RCPT TO:<ana@example.com>\r\n", "DATA\r\n"
	const group, text = recipient + data, "Hello\r\n..dot\r\n.\r\n"
	for name, c := range map[string]struct {
		extension       string
		replies, writes []string
		stage           Stage
		reply           string
	}{
		"one at a time": {
			"SIZE", []string{"250 OK", "250 OK", "354 Go on", "250 Queued"}, []string{sender, recipient, data, text}, EndOfData, "250 Queued",
		},
		"the recipient together with DATA": {
			"PIPELINING", []string{"250 OK", "251 Forwarding\r\n354 Go on", "250 Queued"}, []string{sender, group, text}, EndOfData, "250 Queued",
		},
		"a refused sender": {
			"PIPELINING", []string{"550 Not you", "503 No sender"}, []string{sender}, Sender, "550 Not you",
		},
		"a refused recipient, though the relay asks for the text": {
			"PIPELINING", []string{"250 OK", "550 No such user\r\n354 Go on", "250 Queued"}, []string{sender, group}, Recipient, "550 No such user",
		},
		"a relay that holds a group's replies, and gives up on the recipient": {
			"PIPELINING", []string{"250 OK", hangUp}, []string{sender, group}, Recipient, "EOF",
		},
		"a relay that hangs up between two replies": {
			"PIPELINING", []string{"250 OK", "250 OK"}, []string{sender, group}, Data, "EOF",
		},
	} {
		writes, result := deliverToScript(t, c.extension, "ana@example.com", c.replies...)
		got, want := fmt.Sprintf("%q, %s: %s", writes, result.Stage, result.Reply), fmt.Sprintf("%q, %s: %s", c.writes, c.stage, c.reply)
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestAddressCannotAddACommand(t *testing.T) {
	writes, result := deliverToScript(t, "PIPELINING", "ana@example.com>\r\nRCPT TO:<bo@example.com", "250 OK")
	if len(writes) > 0 || !strings.Contains(result.Reply, "line break") {
		t.Errorf("the relay got %q, and the result was %q", writes, result.Reply)
	}
}
