package mailer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
)

// resend is Resend's API: https://resend.com/docs/api-reference/emails/send-email. It has no field that turns click tracking
// off, which is a setting of the domain.
type resend struct{}

func (r resend) send(ctx context.Context, x *exchange, message Message) (answer, error) {
	headers := message.extraHeaders()
	headers["X-Counterfoil-ID"] = message.ID.String()
	body := object{
		"from":    message.From.String(),
		"to":      []string{message.To},
		"subject": message.Subject,
		"text":    message.Text,
		"html":    message.HTML,
		"headers": headers,
		"tags":    []object{{"name": idField, "value": message.ID}},
	}
	if message.ReplyTo != "" {
		body["reply_to"] = message.ReplyTo
	}
	// For 24 hours, Resend sends a repeated request only once, and refuses a different request with the same key. A mail's
	// content does change if it gets a new token, so the key covers the content too. Maps are printed in sorted order.
	digest := sha256.Sum256(fmt.Append(nil, body))
	return r.post(ctx, x, http.Header{"Idempotency-Key": {fmt.Sprintf("%s/%x", message.ID, digest[:8])}}, body)
}

func (r resend) probe(ctx context.Context, x *exchange) (answer, error) {
	return r.post(ctx, x, http.Header{}, object{})
}

func (resend) post(ctx context.Context, x *exchange, header http.Header, body object) (answer, error) {
	var response struct{ ID, Message string }
	header.Set("Authorization", "Bearer "+x.relay.Password)
	if err := x.postJSON(ctx, "/emails", header, body, &response); err != nil {
		return answer{}, err
	}

	// Resend names most errors validation_error, so only the message tells them apart.
	said := answer{accepted: x.succeeded() && response.ID != "", messageID: response.ID, words: response.Message}
	switch {
	case strings.HasPrefix(response.Message, "API key is invalid"):
		said.about = aboutCredentials
	case strings.HasPrefix(response.Message, "Invalid `to` field"):
		said.about = aboutAddress
	}
	return said, nil
}
