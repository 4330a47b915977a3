package bounce

import (
	"context"
	"net/http"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const resendIDHeader = "X-Counterfoil-ID"

// Resend signs after Standard Webhooks, under other header names. Its click tracking is a setting of the domain.
type Resend struct{ Verifier *standardwebhooks.Webhook }

// Headers implements Provider.
func (Resend) Headers(id uuid.UUID) map[string]string {
	return map[string]string{resendIDHeader: id.String(), "Resend-Idempotency-Key": id.String()}
}

// Events implements Provider.
func (r Resend) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	standard := http.Header{}
	for _, name := range []string{"id", "timestamp", "signature"} {
		standard.Set("webhook-"+name, header.Get("svix-"+name))
	}
	if r.Verifier.Verify(body, standard) != nil {
		return nil, errForged
	}
	payload, err := decode[struct {
		Type string
		Data struct {
			MessageID string `json:"message_id"`
			Headers   mailHeaders
			Bounce    struct{ Type, Message string }
		}
	}](body)
	data := payload.Data
	event := Event{IDs: quotedIDs(data.Headers.get(resendIDHeader), data.MessageID), Detail: data.Bounce.Message}
	switch {
	case payload.Type == "email.delivered":
		event.Kind = ledger.ReportKindDelivered
	case payload.Type == "email.complained":
		event.Kind = ledger.ReportKindComplaint
	case payload.Type == "email.bounced" && (data.Bounce.Type == "Permanent" || data.Bounce.Type == ""):
		event.Kind = permanent(event.Detail)
	case payload.Type == "email.bounced":
		event.Kind = ledger.ReportKindSoftBounce
	}
	return one(event), err
}
