package bounce

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
)

// mailgunMaxAge is how long a signature is accepted. It is longer than Mailgun's eight hours of
// retries, and shorter than the time for which a used nonce is stored.
const mailgunMaxAge = 12 * time.Hour

// Mailgun reads Mailgun's webhooks. Their signature covers a timestamp and a random token, but not the event, so anyone who
// saw a signature could attach it to a forged event. Each signature is therefore accepted only once.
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
	Event    string
	Severity string
	Reason   string
	Status   struct {
		Message      string
		Description  string
		EnhancedCode string `json:"enhanced-code"`
	} `json:"delivery-status"`
	Variables struct {
		ID string `json:"counterfoil_id"`
	} `json:"user-variables"`
	Message struct {
		Headers struct {
			// MessageID is our own Message-ID, or the one that Mailgun gave a mail that had none.
			MessageID string `json:"message-id"`
		}
	}
}

// Events implements Provider.
func (m Mailgun) Events(_ context.Context, _ http.Header, body []byte) ([]Event, error) {
	var payload mailgunPayload
	if err := decode(body, &payload); err != nil {
		return nil, err
	}
	if !payload.Signature.valid(m.SigningKey) {
		return nil, errUnauthenticated
	}
	messageID := strings.Trim(payload.Data.Message.Headers.MessageID, "<>")
	// The event is returned even if it has no Kind, so that its nonce is used up.
	event := payload.Data.event().quoting(payload.Data.Variables.ID, messageID).knownToProviderAs(messageID)
	event.Nonce = payload.Signature.signedText()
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

func (e mailgunEvent) event() Event {
	switch {
	case e.Event == "delivered":
		return delivered(e.Status.Message)
	case e.Event == "complained":
		return complaint("")
	case e.Event == "failed" && e.Severity == "permanent":
		return e.failure()
	}
	return Event{}
}

func (e mailgunEvent) failure() Event {
	detail := cmp.Or(e.Status.Message, e.Status.Description)
	if read := reply.Read(detail); read.Code == "" && read.Status == "" {
		detail = e.Status.EnhancedCode + " " + detail
	}
	switch {
	case strings.HasPrefix(e.Reason, "suppress-"):
		return failureBy(ledger.CauseProviderList, e.Reason+" "+strings.TrimSpace(detail))
	case e.Reason == "old": // Mailgun gave up retrying
		return softFailure(detail, ledger.CauseDeferred)
	case e.Reason == "espblock": // the recipient's server blocks Mailgun
		return softFailure(detail, ledger.CauseTheirPolicy)
	case e.Reason == "generic":
		return failure(detail, ledger.CauseUnexplained)
	}
	return failure(detail, ledger.CauseNoSuchMailbox)
}
