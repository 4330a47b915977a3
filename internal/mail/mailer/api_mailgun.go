package mailer

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
)

// mailgun is Mailgun's API for a mail in MIME form: https://documentation.mailgun.com/docs/mailgun/api-reference/.
type mailgun struct{}

func (m mailgun) send(ctx context.Context, x *exchange, message Message) (answer, error) {
	message.ProviderHeaders = nil // the fields below take their place
	content, err := message.render()
	if err != nil {
		return answer{}, fmt.Errorf("write the mail: %w", err)
	}
	fields := map[string]string{"to": message.To, "o:tracking-clicks": "no", "v:" + idField: message.ID.String()}
	return m.post(ctx, x, fields, content)
}

func (m mailgun) probe(ctx context.Context, x *exchange) (answer, error) {
	return m.post(ctx, x, nil, nil)
}

func (mailgun) post(ctx context.Context, x *exchange, fields map[string]string, content []byte) (answer, error) {
	// Writing to a bytes.Buffer cannot fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range fields {
		_ = form.WriteField(name, value)
	}
	file, _ := form.CreateFormFile("message", "message.eml")
	_, _ = file.Write(content)
	_ = form.Close()

	header := http.Header{
		"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("api:"+x.relay.Password))},
		"Content-Type":  {form.FormDataContentType()},
	}
	var response struct{ ID, Message string }
	if err := x.post(ctx, "/v3/"+url.PathEscape(x.relay.sendingDomain)+"/messages.mime", header, body.Bytes(), &response); err != nil {
		return answer{}, err
	}

	said := answer{accepted: x.succeeded() && response.ID != "", messageID: strings.Trim(response.ID, "<>"), words: response.Message}
	// The parameter's name comes with quotes or without.
	if strings.HasPrefix(strings.ReplaceAll(response.Message, "'", ""), "to parameter is not a valid address") {
		said.about = aboutAddress
	}
	return said, nil
}
