package bounce

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/ledger"
)

const resendIDHeader = "X-Counterfoil-ID"

// Resend reads the webhooks of the provider resend.com. No header turns its click tracking off: that
// is a setting of the domain.
type Resend struct{ Verifier *standardwebhooks.Webhook }

// Headers implements Provider.
func (Resend) Headers(id uuid.UUID) map[string]string {
	return map[string]string{
		resendIDHeader:           id.String(),
		"Resend-Idempotency-Key": id.String(),
	}
}

type resendPayload struct {
	Type string
	Data struct {
		MessageID string `json:"message_id"`
		Headers   mailHeaders
		Bounce    struct {
			Type    string
			Message string
		}
	}
}

// Events implements Provider.
func (r Resend) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	// Resend signs as Standard Webhooks does, but its headers begin with svix- in place of webhook-.
	standardHeader := http.Header{}
	for _, name := range []string{"id", "timestamp", "signature"} {
		standardHeader.Set("webhook-"+name, header.Get("svix-"+name))
	}
	if err := r.Verifier.Verify(body, standardHeader); err != nil {
		return nil, errUnauthenticated
	}
	var payload resendPayload
	if err := json.Unmarshal(body, &payload); err != nil {
		return nil, errInvalidJSON
	}
	event := Event{
		Kind:   payload.kind(),
		IDs:    quotedIDs(payload.Data.Headers.get(resendIDHeader), payload.Data.MessageID),
		Detail: payload.Data.Bounce.Message,
	}
	return keepIfKnown(event), nil
}

func (p resendPayload) kind() ledger.ReportKind {
	switch p.Type {
	case "email.delivered":
		return ledger.ReportKindDelivered
	case "email.complained":
		return ledger.ReportKindComplaint
	case "email.bounced":
		bounce := p.Data.Bounce
		if bounce.Type == "Permanent" || bounce.Type == "" {
			return permanentBounceKind(bounce.Message)
		}
		return ledger.ReportKindSoftBounce
	}
	return ""
}
