package mailer

import (
	"context"
	"net/http"
	"strings"
)

// postmark is Postmark's Email API: https://postmarkapp.com/developer/api/email-api.
type postmark struct{}

// Postmark's error codes, which come in the body of an answer.
const (
	postmarkBadToken          = 10
	postmarkInvalidRequest    = 300
	postmarkInactiveRecipient = 406
)

func (p postmark) send(ctx context.Context, x *exchange, message Message) (answer, error) {
	headers := []object{{"Name": "Message-ID", "Value": "<" + message.messageID() + ">"}}
	for name, value := range message.extraHeaders() {
		headers = append(headers, object{"Name": name, "Value": value})
	}
	body := object{
		"From":       message.From.String(),
		"To":         message.To,
		"Subject":    message.Subject,
		"TextBody":   message.Text,
		"HtmlBody":   message.HTML,
		"Headers":    headers,
		"Metadata":   object{idField: message.ID},
		"TrackLinks": "None",
	}
	if message.ReplyTo != "" {
		body["ReplyTo"] = message.ReplyTo
	}
	return p.post(ctx, x, body)
}

func (p postmark) probe(ctx context.Context, x *exchange) (answer, error) {
	return p.post(ctx, x, object{})
}

func (postmark) post(ctx context.Context, x *exchange, body object) (answer, error) {
	var response struct {
		MessageID string
		ErrorCode int
		Message   string
	}
	if err := x.postJSON(ctx, "/email", http.Header{"X-Postmark-Server-Token": {x.relay.Password}}, body, &response); err != nil {
		return answer{}, err
	}

	said := answer{words: response.Message, messageID: response.MessageID}
	switch response.ErrorCode {
	case 0:
		said.accepted = x.succeeded() && response.MessageID != ""
	case postmarkBadToken:
		said.about = aboutCredentials
	case postmarkInactiveRecipient:
		said.about = aboutSuppression
	case postmarkInvalidRequest:
		// This code is for any invalid field, and the message begins by naming the field.
		if strings.HasPrefix(response.Message, "Error parsing 'To'") || strings.HasPrefix(response.Message, "Invalid 'To' address") {
			said.about = aboutAddress
		}
	}
	return said, nil
}
