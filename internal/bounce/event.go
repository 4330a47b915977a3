// Package bounce reads what mail servers and providers report about our mail, into one kind of event.
package bounce

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mailer"
	"counterfoil/internal/problem"
)

// maxQuotedIDs bounds the look-up that one report can cause.
const maxQuotedIDs = 100

// Event is what became of one mail.
type Event struct {
	Kind ledger.ReportKind
	// IDs are the ids that the report quotes. It counts only if one is a mail's of ours.
	IDs    []uuid.UUID
	Detail string
	// Nonce, if set, may be used only once.
	Nonce string
}

// Provider reads one mail service's webhooks.
type Provider interface {
	// Events authenticates a request, and returns the events in it that concern us.
	Events(ctx context.Context, header http.Header, body []byte) ([]Event, error)
	// Headers make the provider echo a mail's id, and leave its links alone.
	Headers(id uuid.UUID) map[string]string
}

// idField is the name under which providers carry our id.
const idField = "counterfoil_id"

var errForged = problem.New(problem.Unauthorized, "The request's signature or credentials are missing, wrong or too old.")

var uuidPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// quotedIDs finds everything in the texts that has the shape of one of our ids.
func quotedIDs(texts ...string) []uuid.UUID {
	var ids []uuid.UUID
	for _, match := range uuidPattern.FindAllString(strings.Join(texts, " "), maxQuotedIDs) {
		ids = append(ids, uuid.MustParse(match))
	}
	return ids
}

// permanent is the kind of a bounce that a provider calls permanent. Some call a full mailbox or a
// policy refusal so, and neither says that the address is dead.
func permanent(detail string) ledger.ReportKind {
	status := mailer.EnhancedCode(detail)
	if strings.HasPrefix(status, "4.") || strings.HasPrefix(status, "5.2.") || strings.HasPrefix(status, "5.7.") {
		return ledger.ReportKindSoftBounce
	}
	return ledger.ReportKindHardBounce
}

// one returns the event, unless it is of no kind that concerns us.
func one(event Event) []Event {
	if event.Kind == "" {
		return nil
	}
	return []Event{event}
}

func decode[Payload any](body []byte) (payload Payload, err error) {
	if err := json.Unmarshal(body, &payload); err != nil {
		return payload, problem.New(problem.InvalidBody, "The body is not this provider's JSON.")
	}
	return payload, nil
}

// mailHeaders is how two providers list the headers of the mail.
type mailHeaders []struct{ Name, Value string }

func (h mailHeaders) get(name string) string {
	for _, header := range h {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}
