// Package bounce reads what mail servers and providers report about our mail after it has left:
// deliveries, bounces and complaints. Every format is read into one type, Event.
package bounce

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/problem"
)

// maxQuotedIDs limits how many ids one report can make us look up.
const maxQuotedIDs = 100

// Event is a report that one mail was delivered, bounced, or was marked as spam.
type Event struct {
	Kind ledger.ReportKind
	// Cause is set for a bounce.
	Cause ledger.Cause
	// IsUnsent is true if the provider accepted the mail, and then did not send it through a fault of our account or its own.
	// The mail is then sent again, so only an authenticated event may set it.
	IsUnsent bool
	// IDs are all the UUIDs that the report quotes. The event is ignored unless one of them identifies a mail that we sent.
	IDs []uuid.UUID
	// ProviderMessageID is the provider's own id for the mail, which also identifies it. Only an authenticated event may set it.
	ProviderMessageID string
	// Detail is the reporter's own explanation, such as an SMTP reply.
	Detail string
	// Nonce, if set, may be used only once. It stops the replay of a signature that doesn't cover the event.
	Nonce string

	// originalRecipient is whom the report says that the mail was addressed to, and finalRecipient is the mailbox that failed.
	// Each is the text of a header, and may be empty.
	originalRecipient string
	finalRecipient    string
}

// WasForwardedBy reports whether the mail reached this recipient's address, and failed at another address to which it was
// then forwarded (RFC 3464, 2.3.2).
func (e Event) WasForwardedBy(recipient string) bool {
	isRecipient := func(a address.Address) bool { return a.Folded() == address.Stored(recipient).Folded() }
	failed := address.FindAll(e.finalRecipient)
	return len(failed) > 0 && !slices.ContainsFunc(failed, isRecipient) && slices.ContainsFunc(address.FindAll(e.originalRecipient), isRecipient)
}

// failure returns a bounce event, which is hard only if the mailbox doesn't exist. The cause is read from detail, the
// server's own text. reporterCause is used only if detail has no SMTP code and no phrase that we recognize.
func failure(detail string, reporterCause ledger.Cause) Event {
	return failureBy(reply.Read(detail).FromReport(reporterCause), detail)
}

func failureBy(cause ledger.Cause, detail string) Event {
	event := Event{Kind: ledger.ReportKindSoftBounce, Cause: cause, Detail: strings.TrimSpace(detail)}
	if cause == ledger.CauseNoSuchMailbox {
		event.Kind = ledger.ReportKindHardBounce
	}
	return event
}

// softFailure returns a soft bounce, for a failure that the reporter does not blame on the address. It never returns a hard
// bounce, even if detail suggests one, so the address is not blocked.
func softFailure(detail string, reporterCause ledger.Cause) Event {
	if event := failure(detail, reporterCause); event.Kind == ledger.ReportKindSoftBounce && event.Cause != ledger.CauseUnexplained {
		return event
	}
	return failureBy(reporterCause, detail)
}

// unsent returns the event for a mail that a provider accepted and did not send, for a reason that is not about the recipient.
func unsent(detail string) Event {
	event := failureBy(ledger.CauseOurRelay, detail)
	event.IsUnsent = true
	return event
}

func delivered(detail string) Event { return Event{Kind: ledger.ReportKindDelivered, Detail: detail} }

func complaint(detail string) Event { return Event{Kind: ledger.ReportKindComplaint, Detail: detail} }

// quoting returns the event with the UUIDs found in the texts added to its IDs.
func (e Event) quoting(texts ...string) Event {
	for _, match := range uuidPattern.FindAllString(strings.Join(texts, " "), maxQuotedIDs) {
		e.IDs = append(e.IDs, uuid.MustParse(match))
	}
	return e
}

// knownToProviderAs returns the event with the provider's own id for the mail.
func (e Event) knownToProviderAs(id string) Event {
	e.ProviderMessageID = id
	return e
}

var uuidPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// keepIfKnown returns a slice with just the event, or nil if the event has no Kind. Events that we don't record, such as an
// opened mail or a notice of delay, have no Kind.
func keepIfKnown(event Event) []Event {
	if event.Kind == "" {
		return nil
	}
	return []Event{event}
}

// Provider reads the webhooks of one mail service, such as Postmark.
type Provider interface {
	// Events authenticates a webhook request, and returns the deliveries, bounces and complaints in it.
	Events(ctx context.Context, header http.Header, body []byte) ([]Event, error)
	// Headers returns the headers to add to a mail. They make the provider quote the mail's id in its
	// events, and stop it from rewriting the mail's links to track clicks.
	Headers(id uuid.UUID) map[string]string
}

// idField is the name under which a provider's metadata carries a mail's id.
const idField = "counterfoil_id"

var (
	errUnauthenticated = problem.New(problem.Unauthorized, "The request's signature or credentials are missing, wrong or too old.")
	errInvalidJSON     = problem.New(problem.InvalidBody, "The body is not this provider's JSON.")
)

// decode reads a provider's JSON. A value of an unexpected type is skipped, and the rest is still read: an account's events
// include those of other senders' mail, whose custom fields can have any name and any type.
func decode(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	if _, isWrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !isWrongType {
		return errInvalidJSON
	}
	return nil
}

// mailHeaders is how SES and Resend list the headers of the mail that an event is about.
type mailHeaders []struct {
	Name  string
	Value string
}

func (h mailHeaders) get(name string) string {
	for _, header := range h {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}
