package bounce

import (
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// SendGrid reads SendGrid's event webhook, which signs a timestamp and the raw body with ECDSA.
type SendGrid struct{ Key *ecdsa.PublicKey }

// ParseSendGridKey reads the verification key as SendGrid's dashboard shows it.
func ParseSendGridKey(encoded string) (*ecdsa.PublicKey, error) {
	// Input that doesn't decode or parse fails the type assertion, and gets the same advice.
	der, _ := base64.StdEncoding.DecodeString(encoded)
	parsed, _ := x509.ParsePKIXPublicKey(der)
	key, ok := parsed.(*ecdsa.PublicKey)
	if !ok {
		return nil, errors.New("give the signed event webhook's verification key, in base64")
	}
	return key, nil
}

// Headers implements Provider.
func (SendGrid) Headers(id uuid.UUID) map[string]string {
	const options = `{"unique_args":{%q:%q},"filters":{"clicktrack":{"settings":{"enable":0}}}}`
	return map[string]string{"X-SMTPAPI": fmt.Sprintf(options, idField, id)}
}

type sendGridRecord struct {
	Event string
	Type  string
	// A failure has a Reason, and a delivery has a Response.
	Reason   string
	Response string
	ID       string `json:"counterfoil_id"`
}

// Events implements Provider.
func (s SendGrid) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	// A malformed signature fails the check, as a wrong one does.
	signature, _ := base64.StdEncoding.DecodeString(header.Get("X-Twilio-Email-Event-Webhook-Signature"))
	timestamp := header.Get("X-Twilio-Email-Event-Webhook-Timestamp")
	digest := sha256.Sum256(append([]byte(timestamp), body...))
	if !ecdsa.VerifyASN1(s.Key, digest[:], signature) {
		return nil, errUnauthenticated
	}
	var records []sendGridRecord
	if err := json.Unmarshal(body, &records); err != nil {
		return nil, errInvalidJSON
	}
	var events []Event
	for _, record := range records {
		event := Event{Kind: record.kind(), IDs: quotedIDs(record.ID), Detail: record.Reason + record.Response}
		events = append(events, keepIfKnown(event)...)
	}
	return events, nil
}

func (r sendGridRecord) kind() ledger.ReportKind {
	switch r.Event {
	case "delivered":
		return ledger.ReportKindDelivered
	case "spamreport":
		return ledger.ReportKindComplaint
	case "bounce":
		if r.Type == "bounce" {
			return permanentBounceKind(r.Reason)
		}
		return ledger.ReportKindSoftBounce
	case "dropped":
		return ledger.ReportKindSoftBounce
	}
	return ""
}
