// Package bounce reads what mail servers and providers report about our mail after it has left:
// deliveries, bounces and complaints. Every format is read into one type, Event.
package bounce

import (
	"regexp"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// maxQuotedIDs limits how many ids one report can make us look up.
const maxQuotedIDs = 100

// Event is what became of one mail.
type Event struct {
	Kind ledger.ReportKind
	// IDs are all the UUIDs that the report quotes. The event counts only if one is the id of a mail that we sent.
	IDs []uuid.UUID
	// Detail is the reporter's own explanation, such as an SMTP reply.
	Detail string
	// Nonce, if set, may be used only once. It stops the replay of a signature that doesn't cover the event.
	Nonce string
}

var uuidPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// quotedIDs returns the UUIDs in the texts.
func quotedIDs(texts ...string) []uuid.UUID {
	var ids []uuid.UUID
	for _, match := range uuidPattern.FindAllString(strings.Join(texts, " "), maxQuotedIDs) {
		ids = append(ids, uuid.MustParse(match))
	}
	return ids
}

// keepIfKnown returns a list of the event alone. The list is empty if the event has no Kind, which
// is so for whatever we don't record, such as an opened mail or a notice of delay.
func keepIfKnown(event Event) []Event {
	if event.Kind == "" {
		return nil
	}
	return []Event{event}
}
