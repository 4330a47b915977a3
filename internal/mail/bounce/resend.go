package bounce

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/ledger"
)

const resendIDHeader = "X-Counterfoil-ID"

// Resend reads the webhooks of the provider resend.com. Its click tracking cannot be turned off with a header, only in the
// domain's settings at Resend.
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
		EmailID   string `json:"email_id"`
		MessageID string `json:"message_id"`
		Headers   mailHeaders
		Bounce    struct {
			Type    string
			SubType string
			// DiagnosticCode has the remote server's replies. Message is the same for all bounces of a type.
			DiagnosticCode textOrList
			Message        string
		}
		Failed     struct{ Reason string }
		Suppressed struct{ Message string }
	}
}

// textOrList decodes a JSON string, or a list of strings, which it joins with spaces. Resend's examples show both forms.
type textOrList string

func (t *textOrList) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) == nil {
		*t = textOrList(strings.Join(list, " "))
		return nil
	}
	return decode(data, (*string)(t))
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
	if err := decode(body, &payload); err != nil {
		return nil, err
	}
	event := payload.event().quoting(payload.Data.Headers.get(resendIDHeader), payload.Data.MessageID)
	return keepIfKnown(event.knownToProviderAs(payload.Data.EmailID)), nil
}

func (p resendPayload) event() Event {
	switch p.Type {
	case "email.delivered":
		return delivered("")
	case "email.complained":
		return complaint("")
	case "email.suppressed":
		return failureBy(ledger.CauseProviderList, p.Data.Suppressed.Message)
	case "email.failed":
		return resendFailure(p.Data.Failed.Reason)
	case "email.bounced":
		// Resend reports a bounce with the same types and subtypes as Amazon SES.
		bounce := p.Data.Bounce
		return sesFailure(cmp.Or(bounce.Type, "Permanent"), bounce.SubType, string(bounce.DiagnosticCode), bounce.Message)
	}
	return Event{}
}

// resendFailure reads why Resend itself did not send a mail. Apart from an invalid recipient, the reasons are about our
// account, such as its quota, its key or its domain.
func resendFailure(reason string) Event {
	if words := strings.ToLower(reason); strings.Contains(words, "invalid") && strings.Contains(words, "recipient") {
		return failureBy(ledger.CauseUnexplained, reason)
	}
	return unsent(reason)
}
