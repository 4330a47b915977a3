package bounce

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// Postmark reads Postmark's webhooks. They have no signature, and use HTTP basic authentication.
type Postmark struct {
	// Credentials are user:password.
	Credentials string
}

// Headers implements Provider.
func (Postmark) Headers(id uuid.UUID) map[string]string {
	return map[string]string{
		"X-PM-Metadata-" + idField: id.String(),
		"X-PM-TrackLinks":          "None",
	}
}

type postmarkRecord struct {
	RecordType string
	Type       string
	Details    string
	Metadata   struct {
		ID string `json:"counterfoil_id"`
	}
}

// Events implements Provider.
func (p Postmark) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	request := http.Request{Header: header}
	user, password, _ := request.BasicAuth()
	if subtle.ConstantTimeCompare([]byte(user+":"+password), []byte(p.Credentials)) != 1 {
		return nil, errUnauthenticated
	}
	var record postmarkRecord
	if err := json.Unmarshal(body, &record); err != nil {
		return nil, errInvalidJSON
	}
	event := Event{Kind: record.kind(), IDs: quotedIDs(record.Metadata.ID), Detail: record.Details}
	return keepIfKnown(event), nil
}

func (r postmarkRecord) kind() ledger.ReportKind {
	switch r.RecordType {
	case "Delivery":
		if r.Type == "" {
			return ledger.ReportKindDelivered
		}
	case "SpamComplaint":
		if r.Type == "" || r.Type == "SpamComplaint" {
			return ledger.ReportKindComplaint
		}
	case "Bounce":
		switch r.Type {
		case "HardBounce":
			return permanentBounceKind(r.Details)
		case "SoftBounce", "Blocked", "DnsError", "BadEmailAddress", "DMARCPolicy", "SpamNotification":
			return ledger.ReportKindSoftBounce
		}
	}
	return ""
}
