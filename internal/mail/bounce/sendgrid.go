package bounce

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// SendGrid reads SendGrid's event webhook, which signs a timestamp and the raw body with ECDSA.
type SendGrid struct{ Key *ecdsa.PublicKey }

// ParseSendGridKey reads the verification key as SendGrid's dashboard shows it.
func ParseSendGridKey(encoded string) (*ecdsa.PublicKey, error) {
	// Errors are ignored here: input that doesn't decode or parse fails the type assertion below, and gets the same error message.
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
	Status   string
	ID       string `json:"counterfoil_id"`
	// MessageID identifies the mail in a delayed bounce, for which SendGrid leaves out counterfoil_id.
	MessageID string `json:"smtp-id"`
	// SendGridID is the id that SendGrid's API answered with, followed by a dot and routing details.
	SendGridID string `json:"sg_message_id"`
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
	if err := decode(body, &records); err != nil {
		return nil, err
	}
	var events []Event
	for _, record := range records {
		sendGridID, _, _ := strings.Cut(record.SendGridID, ".")
		event := record.event().quoting(record.ID, record.MessageID).knownToProviderAs(sendGridID)
		events = append(events, keepIfKnown(event)...)
	}
	return events, nil
}

func (r sendGridRecord) event() Event {
	switch {
	case r.Event == "delivered":
		return delivered(r.Response)
	case r.Event == "spamreport":
		return complaint("")
	case r.Event == "bounce" && r.Type == "bounce":
		return failure(cmp.Or(r.Reason, r.Status), ledger.CauseNoSuchMailbox)
	case r.Event == "bounce":
		return softFailure(r.Reason, ledger.CauseTheirPolicy)
	case r.Event == "dropped":
		return sendGridDrop(r.Reason)
	}
	return Event{}
}

// sendGridDrop reads why SendGrid dropped a mail without sending it. Any reason that is not about the recipient is ours.
func sendGridDrop(reason string) Event {
	switch words := strings.ToLower(strings.TrimSpace(reason)); {
	case words == "bounced address", words == "invalid":
		return failureBy(ledger.CauseNoSuchMailbox, reason)
	case words == "spam reporting address", strings.Contains(words, "unsubscribe"):
		return failureBy(ledger.CauseProviderList, reason)
	}
	return unsent(reason)
}
