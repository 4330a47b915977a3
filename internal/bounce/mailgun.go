package bounce

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// mailgunMaxAge is how long a signature is accepted. It is longer than Mailgun's eight hours of
// retries, and shorter than the time for which a used nonce is stored.
const mailgunMaxAge = 12 * time.Hour

// Mailgun reads Mailgun's webhooks. Its signature covers a timestamp and a random token, but not the
// event, so whoever saw one could attach it to another event. Each is therefore accepted only once.
type Mailgun struct{ SigningKey string }

// Headers implements Provider.
func (Mailgun) Headers(id uuid.UUID) map[string]string {
	return map[string]string{
		"X-Mailgun-Variables":    fmt.Sprintf(`{%q:%q}`, idField, id),
		"X-Mailgun-Track-Clicks": "no",
	}
}

type mailgunPayload struct {
	Signature mailgunSignature
	Data      mailgunEvent `json:"event-data"`
}

type mailgunSignature struct {
	Timestamp string
	Token     string
	Signature string
}

type mailgunEvent struct {
	Event     string
	Severity  string
	Reason    string
	Status    struct{ Message string } `json:"delivery-status"`
	Variables struct {
		ID string `json:"counterfoil_id"`
	} `json:"user-variables"`
}

// Events implements Provider.
func (m Mailgun) Events(_ context.Context, _ http.Header, body []byte) ([]Event, error) {
	var payload mailgunPayload
	if err := json.Unmarshal(body, &payload); err != nil {
		return nil, errInvalidJSON
	}
	if !payload.Signature.valid(m.SigningKey) {
		return nil, errUnauthenticated
	}
	// The event is returned even if it has no Kind, so that its nonce is used up.
	event := Event{
		Kind:   payload.Data.kind(),
		IDs:    quotedIDs(payload.Data.Variables.ID),
		Detail: payload.Data.Status.Message,
		Nonce:  payload.Signature.signedText(),
	}
	return []Event{event}, nil
}

func (s mailgunSignature) signedText() string { return s.Timestamp + s.Token }

// valid reports whether the signature is right and recent. A malformed field fails one of those two checks.
func (s mailgunSignature) valid(signingKey string) bool {
	mac := hmac.New(sha256.New, []byte(signingKey))
	mac.Write([]byte(s.signedText()))
	signature, _ := hex.DecodeString(s.Signature)
	if !hmac.Equal(signature, mac.Sum(nil)) {
		return false
	}
	seconds, _ := strconv.ParseInt(s.Timestamp, 10, 64)
	age := time.Since(time.Unix(seconds, 0))
	return age.Abs() <= mailgunMaxAge
}

func (e mailgunEvent) kind() ledger.ReportKind {
	switch {
	case e.Event == "delivered":
		return ledger.ReportKindDelivered
	case e.Event == "complained":
		return ledger.ReportKindComplaint
	case e.Event == "failed" && e.Severity == "permanent":
		// Mailgun gave up retrying, or the recipient's server blocks Mailgun. The address may be fine.
		if e.Reason == "old" || e.Reason == "espblock" {
			return ledger.ReportKindSoftBounce
		}
		return permanentBounceKind(e.Status.Message)
	}
	return ""
}
