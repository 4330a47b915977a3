package bounce

import (
	"context"
	"crypto/subtle"
	"net/http"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

// Postmark authenticates with the user and password in its webhook's URL.
type Postmark struct {
	// Credentials are user:password.
	Credentials string
}

// Headers implements Provider.
func (Postmark) Headers(id uuid.UUID) map[string]string {
	return map[string]string{"X-PM-Metadata-" + idField: id.String(), "X-PM-TrackLinks": "None"}
}

// Events implements Provider.
func (p Postmark) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	user, password, _ := (&http.Request{Header: header}).BasicAuth()
	if subtle.ConstantTimeCompare([]byte(user+":"+password), []byte(p.Credentials)) != 1 {
		return nil, errForged
	}
	record, err := decode[struct {
		RecordType, Type, Details string
		Metadata                  struct {
			ID string `json:"counterfoil_id"`
		}
	}](body)
	event := Event{IDs: quotedIDs(record.Metadata.ID), Detail: record.Details}
	switch record.RecordType + " " + record.Type {
	case "Delivery ":
		event.Kind = ledger.ReportKindDelivered
	case "SpamComplaint ", "SpamComplaint SpamComplaint":
		event.Kind = ledger.ReportKindComplaint
	case "Bounce HardBounce":
		event.Kind = permanent(record.Details)
	case "Bounce SoftBounce", "Bounce Blocked", "Bounce DnsError", "Bounce BadEmailAddress", "Bounce DMARCPolicy", "Bounce SpamNotification":
		event.Kind = ledger.ReportKindSoftBounce
	}
	return one(event), err
}
