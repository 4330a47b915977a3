package bounce

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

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
		BounceSubType     string
		BouncedRecipients []struct{ DiagnosticCode, Status string }
	}
	Complaint struct{ ComplaintFeedbackType string }
	Reject    struct{ Reason string }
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
	headers := []string{record.Mail.Headers.get(sesTagsHeader), record.Mail.Headers.get("Message-ID")}
	return keepIfKnown(record.event().quoting(slices.Concat(record.Mail.Tags[idField], headers)...)), nil
}

func (r sesRecord) event() Event {
	switch r.NotificationType + r.EventType {
	case "Delivery":
		return delivered(r.Delivery.SMTPResponse)
	case "Complaint":
		// These two kinds of feedback don't mean that the reader objects to the mail.
		if feedback := r.Complaint.ComplaintFeedbackType; feedback != "not-spam" && feedback != "auth-failure" {
			return complaint(feedback)
		}
	case "Reject": // SES took the mail, and then didn't send it
		return failureBy(ledger.CauseOurRelay, r.Reject.Reason)
	case "Bounce":
		var details []string
		for _, recipient := range r.Bounce.BouncedRecipients {
			details = append(details, cmp.Or(recipient.DiagnosticCode, recipient.Status))
		}
		return sesFailure(r.Bounce.BounceType, r.Bounce.BounceSubType, strings.Join(details, " "))
	}
	return Event{}
}

func sesFailure(bounceType, subType, detail string) Event {
	switch {
	case strings.Contains(subType, "Suppress"):
		return failureBy(ledger.CauseProviderList, cmp.Or(detail, subType))
	case subType == "MailboxFull":
		return failureBy(ledger.CauseMailboxFull, detail)
	case bounceType == "Permanent":
		return failure(detail, ledger.CauseNoSuchMailbox)
	}
	// SES calls a domain that doesn't exist transient, so the words may still show a dead address.
	return failure(detail, ledger.CauseUnexplained)
}
