package bounce

import (
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

// SendGrid signs a timestamp and the raw body with ECDSA.
type SendGrid struct{ Key *ecdsa.PublicKey }

// ParseSendGridKey reads the verification key as SendGrid's dashboard shows it.
func ParseSendGridKey(encoded string) (*ecdsa.PublicKey, error) {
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
	const api = `{"unique_args":{%q:%q},"filters":{"clicktrack":{"settings":{"enable":0}}}}`
	return map[string]string{"X-SMTPAPI": fmt.Sprintf(api, idField, id)}
}

// Events implements Provider.
func (s SendGrid) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	signature, _ := base64.StdEncoding.DecodeString(header.Get("X-Twilio-Email-Event-Webhook-Signature"))
	digest := sha256.Sum256(append([]byte(header.Get("X-Twilio-Email-Event-Webhook-Timestamp")), body...))
	if !ecdsa.VerifyASN1(s.Key, digest[:], signature) {
		return nil, errForged
	}
	records, err := decode[[]struct {
		Event, Type, Reason, Response string
		ID                            string `json:"counterfoil_id"`
	}](body)
	var events []Event
	for _, record := range records {
		event := Event{IDs: quotedIDs(record.ID), Detail: record.Reason + record.Response}
		switch {
		case record.Event == "delivered":
			event.Kind = ledger.ReportKindDelivered
		case record.Event == "spamreport":
			event.Kind = ledger.ReportKindComplaint
		case record.Event == "bounce" && record.Type == "bounce":
			event.Kind = permanent(record.Reason)
		case record.Event == "bounce", record.Event == "dropped":
			event.Kind = ledger.ReportKindSoftBounce
		}
		events = append(events, one(event)...)
	}
	return events, err
}
