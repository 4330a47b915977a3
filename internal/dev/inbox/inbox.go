// Package inbox is the development inbox: an SMTP server that keeps mail in memory, and makes
// trouble for a few addresses on purpose.
package inbox

import (
	"slices"
	"strings"
	"sync"

	"counterfoil/internal/address"
)

// maxMessages bounds memory. The oldest go first.
const maxMessages = 2000

// Inbox holds the messages.
type Inbox struct {
	mu       sync.Mutex
	messages []Message
	cursor   int
	onCursor func(int)
}

// New returns an inbox whose cursors follow cursor. It reports each new one, so that a caller can
// keep them rising across restarts.
func New(cursor int, onCursor func(int)) *Inbox { return &Inbox{cursor: cursor, onCursor: onCursor} }

func (in *Inbox) add(message Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.cursor++
	message.Cursor = in.cursor
	in.messages = append(in.messages[max(0, len(in.messages)+1-maxMessages):], message)
	in.onCursor(in.cursor)
}

// Messages returns those after a cursor, oldest first. An empty address matches all.
func (in *Inbox) Messages(to string, after int) []Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	found, matches := []Message{}, addressedTo(to)
	for _, message := range in.messages {
		if message.Cursor > after && matches(message) {
			found = append(found, message)
		}
	}
	return found
}

// Empty deletes an address's messages, or all.
func (in *Inbox) Empty(to string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = slices.DeleteFunc(in.messages, addressedTo(to))
}

func addressedTo(typed string) func(Message) bool {
	wanted, err := address.Parse(typed)
	if err != nil {
		// A plus sign that wasn't escaped in a query arrives as a space.
		wanted, _ = address.Parse(strings.ReplaceAll(typed, " ", "+"))
	}
	return func(m Message) bool { return typed == "" || address.Stored(m.To).Folded() == wanted.Folded() }
}
