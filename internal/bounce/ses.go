package bounce

import (
	"context"
	"net/http"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

const sesTagsHeader = "X-SES-MESSAGE-TAGS"

// SES reports through an SNS topic. Its click tracking is turned off by an attribute of the mail's links.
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

// Events implements Provider.
func (s SES) Events(ctx context.Context, _ http.Header, body []byte) ([]Event, error) {
	message, err := s.Topic.open(ctx, body)
	if err != nil || message == "" {
		return nil, err
	}
	// The topic may also carry plain text, such as the notice that SES has validated it.
	record, _ := decode[struct {
		NotificationType, EventType string
		Mail                        struct {
			Tags    map[string][]string
			Headers mailHeaders
		}
		Bounce struct {
			BounceType        string
			BouncedRecipients []struct{ DiagnosticCode string }
		}
		Complaint struct{ ComplaintFeedbackType string }
		Delivery  struct{ SMTPResponse string }
	}]([]byte(message))

	headers := record.Mail.Headers
	event := Event{IDs: quotedIDs(append(record.Mail.Tags[idField], headers.get(sesTagsHeader), headers.get("Message-ID"))...)}
	switch record.NotificationType + record.EventType {
	case "Delivery":
		event.Kind, event.Detail = ledger.ReportKindDelivered, record.Delivery.SMTPResponse
	case "Complaint":
		if kind := record.Complaint.ComplaintFeedbackType; kind != "not-spam" && kind != "auth-failure" {
			event.Kind, event.Detail = ledger.ReportKindComplaint, kind
		}
	case "Bounce":
		for _, recipient := range record.Bounce.BouncedRecipients {
			event.Detail += recipient.DiagnosticCode
		}
		if event.Kind = ledger.ReportKindSoftBounce; record.Bounce.BounceType == "Permanent" {
			event.Kind = permanent(event.Detail)
		}
	}
	return one(event), nil
}
