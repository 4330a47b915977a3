package bed

// Each provider's requests and answers, written from its documentation, its SDK's types, and answers that its users have
// published. None of this was compared with a live account. A request with a field that is not listed here is refused.

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/mail"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	gomail "github.com/wneessen/go-mail"
)

// dialect is how one provider's API speaks.
type dialect struct {
	// read checks a request, and returns its mail, or else the answer to it.
	read     func(r *http.Request, body []byte) (Submission, http.HandlerFunc)
	accepted func(id string) http.HandlerFunc

	throttled, unverifiedSender, invalidRecipient, invalidReplyTo http.HandlerFunc
}

var dialects = map[string]dialect{
	"ses": {
		read:             readSES,
		accepted:         func(id string) http.HandlerFunc { return JSON(200, `{"MessageId":"`+id+`"}`) },
		throttled:        sesError(429, "TooManyRequestsException", "Maximum sending rate exceeded."),
		unverifiedSender: sesError(400, "MessageRejected", "Email address is not verified. The following identities failed the check"),
		invalidRecipient: sesError(400, "BadRequestException", "Local address contains control or whitespace"),
		invalidReplyTo:   sesError(400, "BadRequestException", "Illegal address"),
	},
	"postmark": {
		read: readPostmark,
		accepted: func(id string) http.HandlerFunc {
			return JSON(200, `{"ErrorCode":0,"Message":"OK","MessageID":"`+id+`"}`)
		},
		throttled:        postmarkError(429, 429, "Rate limit exceeded."),
		unverifiedSender: postmarkError(422, 400, "The 'From' address you supplied is not a Sender Signature on your account."),
		invalidRecipient: postmarkError(422, 300, "Error parsing 'To': Illegal email address."),
		invalidReplyTo:   postmarkError(422, 300, "Error parsing 'ReplyTo': Illegal email address."),
	},
	"sendgrid": {
		read:             readSendGrid,
		accepted:         func(id string) http.HandlerFunc { return JSON(202, "", "X-Message-Id", id) },
		throttled:        sendGridError(429, "", "too many requests"),
		unverifiedSender: sendGridError(403, "from", "The from address does not match a verified Sender Identity."),
		invalidRecipient: sendGridError(400, "personalizations.0.to.0.email", "Does not contain a valid address."),
		invalidReplyTo:   sendGridError(400, "reply_to.email", "Does not contain a valid address."),
	},
	"mailgun": {
		read:             readMailgun,
		accepted:         func(id string) http.HandlerFunc { return JSON(200, `{"id":"<`+id+`>","message":"Queued. Thank you."}`) },
		throttled:        mailgunError(429, "Too many requests"),
		unverifiedSender: mailgunError(403, "Domain example.com is not allowed to send: the domain is unverified"),
		invalidRecipient: mailgunError(400, "to parameter is not a valid address. please check documentation"),
		invalidReplyTo:   mailgunError(400, "Invalid address in the Reply-To header"),
	},
	"resend": {
		read:             readResend,
		accepted:         func(id string) http.HandlerFunc { return JSON(200, `{"id":"`+id+`"}`) },
		throttled:        resendError(429, "rate_limit_exceeded", "Too many requests."),
		unverifiedSender: resendError(403, "validation_error", "The example.com domain is not verified."),
		invalidRecipient: resendError(422, "validation_error", "Invalid `to` field. The email address needs to follow the format."),
		invalidReplyTo:   resendError(422, "validation_error", "Invalid `reply_to` field. The email address needs to follow the format."),
	},
}

func sesError(status int, code, message string) http.HandlerFunc {
	return JSON(status, fmt.Sprintf(`{"message":%q}`, message), "X-Amzn-Errortype", code)
}

func postmarkError(status, code int, message string) http.HandlerFunc {
	return JSON(status, fmt.Sprintf(`{"ErrorCode":%d,"Message":%q}`, code, message))
}

func sendGridError(status int, field, message string) http.HandlerFunc {
	return JSON(status, fmt.Sprintf(`{"errors":[{"message":%q,"field":%q,"help":null}]}`, message, field))
}

func mailgunError(status int, message string) http.HandlerFunc {
	return JSON(status, fmt.Sprintf(`{"message":%q}`, message))
}

func resendError(status int, name, message string) http.HandlerFunc {
	return JSON(status, fmt.Sprintf(`{"statusCode":%d,"name":%q,"message":%q}`, status, name, message))
}

func isPostTo(r *http.Request, path string) bool {
	return r.Method == http.MethodPost && r.URL.Path == path
}

// decodes reports whether the request is JSON with no field that fields lacks.
func decodes(r *http.Request, body []byte, fields any) bool {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return r.Header.Get("Content-Type") == "application/json" && decoder.Decode(fields) == nil
}

type nameAndValue struct{ Name, Value string }

func valueOf(name string, pairs []nameAndValue) string {
	for _, pair := range pairs {
		if pair.Name == name {
			return pair.Value
		}
	}
	return ""
}

// parts are the fields of an API that writes the MIME form itself.
type parts struct {
	from, to, replyTo, subject, text, html string
	headers                                map[string]string
}

// submission builds the mail. It reports false if a part is missing or malformed.
func (p parts) submission() (Submission, bool) {
	msg := gomail.NewMsg()
	from, err := mail.ParseAddress(p.from)
	if err != nil || p.to == "" || p.subject == "" || p.text == "" || p.replyTo != "" && msg.ReplyTo(p.replyTo) != nil {
		return Submission{}, false
	}
	msg.FromMailAddress(from)
	msg.ToMailAddress(&mail.Address{Address: p.to})
	msg.Subject(p.subject)
	for name, value := range p.headers {
		msg.SetGenHeader(gomail.Header(name), value)
	}
	msg.SetBodyString(gomail.TypeTextPlain, p.text)
	msg.AddAlternativeString(gomail.TypeTextHTML, p.html)
	var raw bytes.Buffer
	_, err = msg.WriteTo(&raw)
	return Submission{To: p.to, from: from.Address, raw: raw.Bytes()}, err == nil
}

// senderIn returns the sender's address in a mail, or "" if the mail has none.
func senderIn(raw []byte) string {
	if message, err := mail.ReadMessage(bytes.NewReader(raw)); err == nil {
		if from, err := mail.ParseAddress(message.Header.Get("From")); err == nil {
			return from.Address
		}
	}
	return ""
}

const awsKeyID, awsRegion = "TESTKEYID", "eu-west-1"

func readSES(r *http.Request, body []byte) (Submission, http.HandlerFunc) {
	var fields struct {
		Destination          struct{ ToAddresses []string }
		Content              struct{ Raw struct{ Data []byte } }
		EmailTags            []nameAndValue
		ConfigurationSetName string
	}
	switch {
	case !hasAWSSignature(r, body):
		const message = "The request signature we calculated does not match the signature you provided.\n\nThe Canonical String: token"
		return Submission{}, sesError(403, "InvalidSignatureException", message)
	case !isPostTo(r, "/v2/email/outbound-emails"):
		return Submission{}, sesError(404, "UnknownOperationException", "")
	case string(body) == "{}":
		return Submission{}, sesError(403, "AccessDeniedException", "This role may send only from its own domain")
	case !decodes(r, body, &fields) || len(fields.Destination.ToAddresses) != 1 || senderIn(fields.Content.Raw.Data) == "":
		return Submission{}, sesError(400, "BadRequestException", "The input is invalid.")
	}
	return Submission{
		To:               fields.Destination.ToAddresses[0],
		OurID:            valueOf("counterfoil_id", fields.EmailTags),
		ConfigurationSet: fields.ConfigurationSetName,
		from:             senderIn(fields.Content.Raw.Data),
		raw:              fields.Content.Raw.Data,
	}, nil
}

// hasAWSSignature signs the request's signed headers again, and compares the signatures.
func hasAWSSignature(r *http.Request, body []byte) bool {
	_, names, _ := strings.Cut(r.Header.Get("Authorization"), "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(names, ";") {
		if value := r.Header.Get(name); value != "" {
			again.Header.Set(name, value)
		}
	}
	signedAt, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	credentials := aws.Credentials{AccessKeyID: awsKeyID, SecretAccessKey: ProviderKey}
	err := v4.NewSigner().SignHTTP(r.Context(), credentials, again, fmt.Sprintf("%x", sha256.Sum256(body)), "ses", awsRegion, signedAt)
	return err == nil && again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

func readPostmark(r *http.Request, body []byte) (Submission, http.HandlerFunc) {
	var fields struct {
		From, To, ReplyTo, Subject, TextBody, HTMLBody, TrackLinks string
		Headers                                                    []nameAndValue
		Metadata                                                   map[string]string
	}
	switch {
	case !isPostTo(r, "/email"):
		return Submission{}, http.NotFound
	case r.Header.Get("X-Postmark-Server-Token") != ProviderKey:
		return Submission{}, postmarkError(401, 10, "Request does not contain a valid Server token.")
	case r.Header.Get("Accept") != "application/json" || !decodes(r, body, &fields):
		return Submission{}, postmarkError(422, 402, "Received invalid JSON input.")
	}
	headers := map[string]string{}
	for _, header := range fields.Headers {
		headers[header.Name] = header.Value
	}
	s, ok := parts{fields.From, fields.To, fields.ReplyTo, fields.Subject, fields.TextBody, fields.HTMLBody, headers}.submission()
	if !ok {
		return s, postmarkError(422, 300, "Invalid email request")
	}
	s.OurID, s.TracksClicks = fields.Metadata["counterfoil_id"], fields.TrackLinks != "None"
	return s, nil
}

func readSendGrid(r *http.Request, body []byte) (Submission, http.HandlerFunc) {
	type person struct{ Email, Name string }
	var fields struct {
		Personalizations []struct{ To []person }
		From             person
		ReplyTo          person `json:"reply_to"`
		Subject          string
		Content          []struct{ Type, Value string }
		Headers          map[string]string
		CustomArgs       map[string]string                     `json:"custom_args"`
		Tracking         map[string]map[string]json.RawMessage `json:"tracking_settings"`
	}
	switch {
	case !isPostTo(r, "/v3/mail/send"):
		return Submission{}, http.NotFound
	case r.Header.Get("Authorization") != "Bearer "+ProviderKey:
		return Submission{}, sendGridError(401, "", "The provided authorization grant is invalid, expired, or revoked")
	case !decodes(r, body, &fields) || len(fields.Personalizations) != 1 || len(fields.Personalizations[0].To) != 1:
		return Submission{}, sendGridError(400, "personalizations", "You must have at least one personalization.")
	case len(fields.Content) != 2 || fields.Content[0].Type != "text/plain" || fields.Content[1].Type != "text/html":
		return Submission{}, sendGridError(400, "content", "If present, text/plain must be first, followed by text/html.")
	}
	from, to := mail.Address{Name: fields.From.Name, Address: fields.From.Email}, fields.Personalizations[0].To[0].Email
	s, ok := parts{from.String(), to, fields.ReplyTo.Email, fields.Subject, fields.Content[0].Value, fields.Content[1].Value, fields.Headers}.submission()
	if !ok {
		return s, sendGridError(400, "", "Bad Request")
	}
	clicks := fields.Tracking["click_tracking"]
	s.OurID, s.TracksClicks = fields.CustomArgs["counterfoil_id"], string(clicks["enable"]) != "false" || string(clicks["enable_text"]) != "false"
	return s, nil
}

// readMailgun knows only the domain example.com.
func readMailgun(r *http.Request, body []byte) (Submission, http.HandlerFunc) {
	if user, key, _ := r.BasicAuth(); user != "api" || key != ProviderKey {
		return Submission{}, JSON(401, "Forbidden")
	}
	if !isPostTo(r, "/v3/example.com/messages.mime") {
		return Submission{}, mailgunError(404, "Domain not found")
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	file, _, err := r.FormFile("message")
	if err != nil || r.FormValue("to") == "" {
		return Submission{}, mailgunError(400, "to parameter is missing")
	}
	defer file.Close()
	raw, _ := io.ReadAll(file)
	return Submission{
		To:           r.FormValue("to"),
		OurID:        r.FormValue("v:counterfoil_id"),
		TracksClicks: r.FormValue("o:tracking-clicks") != "no",
		from:         senderIn(raw),
		raw:          raw,
	}, nil
}

func readResend(r *http.Request, body []byte) (Submission, http.HandlerFunc) {
	var fields struct {
		From, Subject, Text, HTML string
		To                        []string
		ReplyTo                   string `json:"reply_to"`
		Headers                   map[string]string
		Tags                      []nameAndValue
	}
	switch {
	case !isPostTo(r, "/emails"):
		return Submission{}, http.NotFound
	case r.Header.Get("Authorization") != "Bearer "+ProviderKey:
		// Resend documents this status for a malformed key, and 401 for a deleted key. This is the harder one to recognize.
		return Submission{}, resendError(400, "validation_error", "API key is invalid")
	case len(r.Header.Get("Idempotency-Key")) > 256:
		return Submission{}, resendError(400, "invalid_idempotency_key", "The key must be between 1-256 chars.")
	case !decodes(r, body, &fields) || len(fields.To) != 1:
		return Submission{}, resendError(422, "missing_required_field", "Missing `to` field.")
	}
	s, ok := parts{fields.From, fields.To[0], fields.ReplyTo, fields.Subject, fields.Text, fields.HTML, fields.Headers}.submission()
	if !ok {
		return s, resendError(422, "validation_error", "An error was found with one or more fields in the request.")
	}
	s.OurID, s.IdempotencyKey = valueOf("counterfoil_id", fields.Tags), r.Header.Get("Idempotency-Key")
	return s, nil
}
