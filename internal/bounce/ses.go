package bounce

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

const sesTagsHeader = "X-SES-MESSAGE-TAGS"

// SES reads Amazon SES's events, which come through an SNS topic. No header turns its click tracking
// off: the mail's links have the attribute ses:no-track instead.
type SES struct {
	Topic *Topic
	// ConfigurationSet is needed unless the sending identity has a default one.
	ConfigurationSet string
}

// Headers implements Provider.
func (s SES) Headers(id uuid.UUID) map[string]string {
	headers := map[string]string{sesTagsHeader: idField + "=" + id.String()}
	if s.ConfigurationSet != "" {
		headers["X-SES-CONFIGURATION-SET"] = s.ConfigurationSet
	}
	return headers
}

type sesRecord struct {
	// A sending identity's notification sets NotificationType, and a configuration set's event sets EventType.
	NotificationType string
	EventType        string
	Mail             struct {
		Tags    map[string][]string
		Headers mailHeaders
	}
	Bounce struct {
		BounceType        string
		BouncedRecipients []struct{ DiagnosticCode string }
	}
	Complaint struct{ ComplaintFeedbackType string }
	Delivery  struct{ SMTPResponse string }
}

// Events implements Provider.
func (s SES) Events(ctx context.Context, _ http.Header, body []byte) ([]Event, error) {
	message, err := s.Topic.receive(ctx, body)
	if err != nil {
		return nil, err
	}
	if message == "" {
		return nil, nil
	}
	// The topic may also carry plain text, such as the notice that SES has validated it. That is no
	// error: it leaves the record empty, and so gives no event.
	var record sesRecord
	_ = json.Unmarshal([]byte(message), &record)
	return keepIfKnown(record.event()), nil
}

func (r sesRecord) event() Event {
	texts := []string{r.Mail.Headers.get(sesTagsHeader), r.Mail.Headers.get("Message-ID")}
	event := Event{IDs: quotedIDs(slices.Concat(r.Mail.Tags[idField], texts)...)}

	switch r.NotificationType + r.EventType {
	case "Delivery":
		event.Kind = ledger.ReportKindDelivered
		event.Detail = r.Delivery.SMTPResponse
	case "Complaint":
		// These two kinds of feedback don't mean that the reader objects to the mail.
		feedback := r.Complaint.ComplaintFeedbackType
		if feedback != "not-spam" && feedback != "auth-failure" {
			event.Kind = ledger.ReportKindComplaint
			event.Detail = feedback
		}
	case "Bounce":
		for _, recipient := range r.Bounce.BouncedRecipients {
			event.Detail += recipient.DiagnosticCode
		}
		event.Kind = ledger.ReportKindSoftBounce
		if r.Bounce.BounceType == "Permanent" {
			event.Kind = permanentBounceKind(event.Detail)
		}
	}
	return event
}
