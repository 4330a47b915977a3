package bounce

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

// mailgunMaxAge covers Mailgun's eight hours of retries, and ends before a spent nonce is forgotten.
const mailgunMaxAge = 12 * time.Hour

// Mailgun signs a timestamp and a token, but not the event. So a token is good once, and not for long.
type Mailgun struct{ SigningKey string }

// Headers implements Provider.
func (Mailgun) Headers(id uuid.UUID) map[string]string {
	return map[string]string{"X-Mailgun-Variables": fmt.Sprintf(`{%q:%q}`, idField, id), "X-Mailgun-Track-Clicks": "no"}
}

// Events implements Provider.
func (m Mailgun) Events(_ context.Context, _ http.Header, body []byte) ([]Event, error) {
	payload, err := decode[struct {
		Signature struct{ Timestamp, Token, Signature string }
		Data      struct {
			Event, Severity, Reason string
			Status                  struct{ Message string } `json:"delivery-status"`
			Variables               struct {
				ID string `json:"counterfoil_id"`
			} `json:"user-variables"`
		} `json:"event-data"`
	}](body)
	if err != nil {
		return nil, err
	}
	signed := payload.Signature.Timestamp + payload.Signature.Token
	mac := hmac.New(sha256.New, []byte(m.SigningKey))
	mac.Write([]byte(signed))
	signature, _ := hex.DecodeString(payload.Signature.Signature)
	seconds, _ := strconv.ParseInt(payload.Signature.Timestamp, 10, 64)
	if !hmac.Equal(signature, mac.Sum(nil)) || time.Since(time.Unix(seconds, 0)).Abs() > mailgunMaxAge {
		return nil, errForged
	}

	data := payload.Data
	event := Event{IDs: quotedIDs(data.Variables.ID), Detail: data.Status.Message, Nonce: signed}
	switch failed := data.Event == "failed" && data.Severity == "permanent"; {
	case data.Event == "delivered":
		event.Kind = ledger.ReportKindDelivered
	case data.Event == "complained":
		event.Kind = ledger.ReportKindComplaint
	case failed && (data.Reason == "old" || data.Reason == "espblock"):
		event.Kind = ledger.ReportKindSoftBounce
	case failed:
		event.Kind = permanent(event.Detail)
	}
	// An event of no kind still spends its nonce.
	return []Event{event}, nil
}
