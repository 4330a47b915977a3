package mailer

import (
	"context"
	"net/http"
	"strings"
)

// sendGrid is SendGrid's v3 Mail Send API: https://www.twilio.com/docs/sendgrid/api-reference/mail-send.
type sendGrid struct{}

// sendGridRecipientField is how an error names the recipient's address in the request.
const sendGridRecipientField = "personalizations.0.to.0.email"

func (s sendGrid) send(ctx context.Context, x *exchange, message Message) (answer, error) {
	headers := message.extraHeaders()
	headers["Message-ID"] = "<" + message.messageID() + ">"
	body := object{
		"personalizations": []object{{"to": []object{{"email": message.To}}}},
		"from":             object{"email": message.From.Address, "name": message.From.Name},
		"subject":          message.Subject,
		// SendGrid requires the plain text to come first.
		"content":           []object{{"type": "text/plain", "value": message.Text}, {"type": "text/html", "value": message.HTML}},
		"headers":           headers,
		"custom_args":       object{idField: message.ID},
		"tracking_settings": object{"click_tracking": object{"enable": false, "enable_text": false}},
	}
	if message.ReplyTo != "" {
		body["reply_to"] = object{"email": message.ReplyTo}
	}
	return s.post(ctx, x, body)
}

func (s sendGrid) probe(ctx context.Context, x *exchange) (answer, error) {
	return s.post(ctx, x, object{})
}

func (sendGrid) post(ctx context.Context, x *exchange, body object) (answer, error) {
	var response struct {
		Errors []struct{ Message, Field string }
	}
	if err := x.postJSON(ctx, "/v3/mail/send", http.Header{"Authorization": {"Bearer " + x.relay.Password}}, body, &response); err != nil {
		return answer{}, err
	}

	// An event's sg_message_id is this id, a dot, and more.
	messageID, _, _ := strings.Cut(x.header.Get("X-Message-Id"), ".")
	said := answer{accepted: x.status == http.StatusAccepted, messageID: messageID}
	for _, fault := range response.Errors {
		said.words = strings.TrimSpace(said.words + " " + fault.Message)
		if fault.Field != "" {
			said.words += " (" + fault.Field + ")"
		}
		if fault.Field == sendGridRecipientField {
			said.about = aboutAddress
		}
	}
	return said, nil
}
