// Package inbox is the development inbox: an SMTP server that keeps mail in memory, and simulates
// delivery failures for a few addresses.
package inbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-message/mail"

	"counterfoil/internal/address"
)

// maxMessages limits memory. Beyond it, the oldest message is dropped.
const maxMessages = 2000

// Inbox holds the messages. Each has a cursor: a number that is one more than the previous message's.
type Inbox struct {
	mu       sync.Mutex
	messages []Message
	cursor   int
	onCursor func(int)
}

// New returns an empty inbox that numbers its messages from cursor+1. It calls onCursor with each new message's number, so that the caller
// can save it and go on from there after a restart.
func New(cursor int, onCursor func(int)) *Inbox {
	return &Inbox{cursor: cursor, onCursor: onCursor}
}

func (in *Inbox) add(message Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.cursor++
	message.Cursor = in.cursor
	if len(in.messages) == maxMessages {
		in.messages = in.messages[1:]
	}
	in.messages = append(in.messages, message)
	in.onCursor(in.cursor)
}

// Messages returns the messages to an address whose numbers are greater than after, oldest first. An empty address matches all.
func (in *Inbox) Messages(to string, after int) []Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	matches := addressedTo(to)
	found := []Message{} // not nil, which would be null in JSON
	for _, message := range in.messages {
		if message.Cursor > after && matches(message) {
			found = append(found, message)
		}
	}
	return found
}

// Empty deletes an address's messages. An empty address matches all.
func (in *Inbox) Empty(to string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = slices.DeleteFunc(in.messages, addressedTo(to))
}

// addressedTo returns a filter for the messages to an address.
func addressedTo(typed string) func(Message) bool {
	if typed == "" {
		return func(Message) bool { return true }
	}
	wanted, err := address.Parse(typed)
	if err != nil {
		// A plus sign that wasn't escaped in a query arrives as a space.
		wanted, _ = address.Parse(strings.ReplaceAll(typed, " ", "+"))
	}
	return func(m Message) bool { return address.Stored(m.To).Folded() == wanted.Folded() }
}

// Message is a received mail.
type Message struct {
	Cursor     int       `json:"cursor"`
	To         string    `json:"to"`
	From       string    `json:"from"`
	Subject    string    `json:"subject"`
	MessageID  string    `json:"message_id"`
	Link       string    `json:"link"`
	Code       string    `json:"code"`
	Text       string    `json:"text"`
	HTML       string    `json:"html"`
	ReceivedAt time.Time `json:"received_at"`
}

// In the text part, the link is on the line after a colon, and the code has a line to itself. A description is never
// mistaken for either, because its line begins with "> ".
var (
	linkLine = regexp.MustCompile(`:\n(https?://\S+)\n`)
	codeLine = regexp.MustCompile(`[^\n]\n(\d{6,8})\n\n`)
)

// Parse reads a mail, and finds its link and its code.
func Parse(to string, raw []byte) (Message, error) {
	reader, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		return Message{}, fmt.Errorf("read the headers: %w", err)
	}
	message := Message{To: to, MessageID: reader.Header.Get("Message-ID"), ReceivedAt: time.Now().UTC()}
	message.Subject, _ = reader.Header.Subject()
	message.From, _ = reader.Header.Text("From")
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Message{}, fmt.Errorf("find the next part: %w", err)
		}
		body, err := io.ReadAll(part.Body)
		if err != nil {
			return Message{}, fmt.Errorf("read a part: %w", err)
		}
		if strings.HasPrefix(part.Header.Get("Content-Type"), "text/html") {
			message.HTML = string(body)
		} else {
			message.Text = strings.ReplaceAll(string(body), "\r\n", "\n")
		}
	}
	// The link comes before the code. A URL after the code is another link, such as the privacy link of a code-only mail.
	beforeCode := message.Text
	if at := codeLine.FindStringSubmatchIndex(message.Text); at != nil {
		beforeCode, message.Code = message.Text[:at[2]], message.Text[at[2]:at[3]]
	}
	if match := linkLine.FindStringSubmatch(beforeCode); match != nil {
		message.Link = match[1]
	}
	return message, nil
}
