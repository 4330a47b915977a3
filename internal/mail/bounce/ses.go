package bounce

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
)

const sesTagsHeader = "X-SES-MESSAGE-TAGS"

// SES reads Amazon SES's events, which come through an SNS topic. Its click tracking cannot be turned off with a header, so
// the links in our mail have the attribute ses:no-track instead.
type SES struct {
	Topic *Topic
	// ConfigurationSet is needed unless the sending identity has a default one.
	ConfigurationSet string
}

// Headers implements Provider.
func (s SES) Headers(id uuid.UUID) map[string]string {
	headers := map[string]string{sesTagsHeader: idField + "=" + id.String()}
	if s.ConfigurationSet != "" {
		headers["X-SES-CONFIGURATION-SET"] = s.ConfigurationSet
	}
	return headers
}

type sesRecord struct {
	// A sending identity's notification sets NotificationType, and a configuration set's event sets EventType.
	NotificationType string
	EventType        string
	Mail             struct {
		MessageID   string
		Destination []string
		Tags        map[string][]string
		Headers     mailHeaders
	}
	Bounce struct {
		BounceType        string
		BounceSubType     string
		BouncedRecipients []struct{ EmailAddress, DiagnosticCode, Status string }
	}
	Complaint struct{ ComplaintFeedbackType, ComplaintSubType string }
	Reject    struct{ Reason string }
	Delivery  struct{ SMTPResponse string }
}

// Events implements Provider.
func (s SES) Events(ctx context.Context, _ http.Header, body []byte) ([]Event, error) {
	message, err := s.Topic.receive(ctx, body)
	if err != nil {
		return nil, err
	}
	if message == "" {
		return nil, nil
	}
	// Ignore a JSON error, because the topic also carries plain text, such as SES's notice that it has validated the topic.
	// The record then stays empty, and gives no event.
	var record sesRecord
	_ = json.Unmarshal([]byte(message), &record)
	headers := []string{record.Mail.Headers.get(sesTagsHeader), record.Mail.Headers.get("Message-ID")}
	event := record.event().quoting(slices.Concat(record.Mail.Tags[idField], headers)...)
	return keepIfKnown(event.knownToProviderAs(record.Mail.MessageID)), nil
}

func (r sesRecord) event() Event {
	switch r.NotificationType + r.EventType {
	case "Delivery":
		return delivered(r.Delivery.SMTPResponse)
	case "Complaint":
		// SES did not send this mail, because of a complaint about an earlier one.
		if subType := r.Complaint.ComplaintSubType; strings.Contains(subType, "Suppress") {
			return failureBy(ledger.CauseProviderList, subType)
		}
		// The feedback types "not-spam" and "auth-failure" don't mean that the reader objects to the mail.
		if feedback := r.Complaint.ComplaintFeedbackType; feedback != "not-spam" && feedback != "auth-failure" {
			return complaint(feedback)
		}
	case "Reject": // SES took the mail, and then didn't send it
		return unsent(r.Reject.Reason)
	case "Bounce":
		var details, recipients []string
		for _, recipient := range r.Bounce.BouncedRecipients {
			details = append(details, cmp.Or(recipient.DiagnosticCode, recipient.Status))
			recipients = append(recipients, recipient.EmailAddress)
		}
		event := sesFailure(r.Bounce.BounceType, r.Bounce.BounceSubType, strings.Join(details, " "), "")
		event.originalRecipient, event.finalRecipient = strings.Join(r.Mail.Destination, " "), strings.Join(recipients, " ")
		return event
	}
	return Event{}
}

// sesFailure reads a bounce of one of SES's types. diagnostic is what the remote server said, and summary is the provider's
// own wording, if it has any.
func sesFailure(bounceType, subType, diagnostic, summary string) Event {
	diagnostic = strings.TrimSpace(diagnostic)
	detail := cmp.Or(diagnostic, summary)
	switch {
	case strings.Contains(subType, "Suppress"):
		return failureBy(ledger.CauseProviderList, cmp.Or(detail, subType))
	case subType == "MailboxFull":
		return failureBy(ledger.CauseMailboxFull, detail)
	case bounceType == "Permanent":
		return failure(detail, ledger.CauseNoSuchMailbox)
	case diagnostic == "" && (subType == "General" || subType == "Undetermined"):
		// No server has refused the mail. SES reports an automatic reply, such as an out-of-office notice, in this way.
		return Event{}
	}
	// SES reports a nonexistent domain as a transient bounce, so the detail may still show that this is a hard bounce.
	return failure(detail, ledger.CauseUnexplained)
}

// maxSNSResponse limits what is read from SNS. A certificate has about 2 KiB.
const maxSNSResponse = 64 << 10

var errSNSUnreachable = problem.New(problem.Unavailable, "Amazon SNS could not be reached to check this message.")

// Topic authenticates the messages of one Amazon SNS topic.
type Topic struct {
	// Client fetches signing certificates and confirms the subscription, from the topic's own SNS host only.
	Client *http.Client

	arn string
	// origin is the scheme and the host of SNS in the topic's region.
	origin string
	// certificates maps a URL to the *x509.Certificate that was fetched from it.
	certificates sync.Map
}

var (
	// topicARN captures the partition's suffix and the region.
	topicARN        = regexp.MustCompile(`^arn:aws(-cn|-us-gov)?:sns:([a-z]{2}(?:-[a-z]+)+-\d):\d{12}:[\w.-]+$`)
	certificatePath = regexp.MustCompile(`^/SimpleNotificationService-[0-9a-zA-Z]+\.pem$`)
)

// NewTopic returns the topic with this ARN.
func NewTopic(arn string) (*Topic, error) {
	match := topicARN.FindStringSubmatch(arn)
	if match == nil {
		return nil, errors.New("give an ARN such as arn:aws:sns:eu-west-1:123456789012:bounces")
	}
	partition := match[1]
	region := match[2]
	origin := "https://sns." + region + ".amazonaws.com"
	if partition == "-cn" {
		origin += ".cn"
	}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Topic{Client: &http.Client{CheckRedirect: noRedirects}, arn: arn, origin: origin}, nil
}

// snsEnvelope is the body of every request from SNS.
type snsEnvelope struct {
	Type         string
	MessageID    string
	TopicArn     string
	Subject      string
	Message      string
	Timestamp    string
	Token        string
	SubscribeURL string

	SignatureVersion string
	Signature        string
	SigningCertURL   string
}

// signatureAlgorithms has the algorithm of each SignatureVersion.
var signatureAlgorithms = map[string]x509.SignatureAlgorithm{"1": x509.SHA1WithRSA, "2": x509.SHA256WithRSA}

// receive authenticates a request, and returns the message of a notification. For any other type of
// request it returns "". If SNS asks us to confirm the subscription, receive does so.
func (t *Topic) receive(ctx context.Context, body []byte) (string, error) {
	var envelope snsEnvelope
	if err := json.Unmarshal(body, &envelope); err != nil {
		return "", errInvalidJSON
	}
	if err := t.authenticate(ctx, envelope); err != nil {
		return "", fmt.Errorf("authenticate the SNS message: %w", err)
	}
	if envelope.Type == "Notification" {
		return envelope.Message, nil
	}
	if envelope.Type == "SubscriptionConfirmation" && strings.HasPrefix(envelope.SubscribeURL, t.origin+"/") {
		if _, err := t.fetch(ctx, envelope.SubscribeURL); err != nil {
			return "", fmt.Errorf("confirm the SNS subscription: %w", err)
		}
	}
	return "", nil
}

// authenticate checks that SNS signed the envelope for this topic.
func (t *Topic) authenticate(ctx context.Context, envelope snsEnvelope) error {
	if envelope.TopicArn != t.arn {
		return errUnauthenticated
	}
	// Anyone can put any URL in the request, so fetch it only if it is a certificate's path on SNS's own host.
	path, fromSNS := strings.CutPrefix(envelope.SigningCertURL, t.origin)
	if !fromSNS || !certificatePath.MatchString(path) {
		return errUnauthenticated
	}
	certificate, err := t.certificate(ctx, envelope.SigningCertURL)
	if err != nil {
		return fmt.Errorf("get the signing certificate: %w", err)
	}
	// An unknown version or a malformed signature fails the check, as a wrong signature does.
	algorithm := signatureAlgorithms[envelope.SignatureVersion]
	signature, _ := base64.StdEncoding.DecodeString(envelope.Signature)
	if err := certificate.CheckSignature(algorithm, envelope.signedText(), signature); err != nil {
		return errUnauthenticated
	}
	return nil
}

// signedText is what SNS signs: the name and the value of each field that is set, in this order.
func (e snsEnvelope) signedText() []byte {
	fields := []struct{ name, value string }{
		{"Message", e.Message},
		{"MessageId", e.MessageID},
		{"Subject", e.Subject},
		{"SubscribeURL", e.SubscribeURL},
		{"Timestamp", e.Timestamp},
		{"Token", e.Token},
		{"TopicArn", e.TopicArn},
		{"Type", e.Type},
	}
	var signed []byte
	for _, field := range fields {
		if field.value != "" {
			signed = fmt.Appendf(signed, "%s\n%s\n", field.name, field.value)
		}
	}
	return signed
}

// certificate returns the certificate at a URL, which it fetches only the first time.
func (t *Topic) certificate(ctx context.Context, url string) (*x509.Certificate, error) {
	if cached, ok := t.certificates.Load(url); ok {
		return cached.(*x509.Certificate), nil
	}
	content, err := t.fetch(ctx, url)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(content)
	if block == nil {
		return nil, errUnauthenticated
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, errUnauthenticated
	}
	t.certificates.Store(url, certificate)
	return certificate, nil
}

// fetch gets a URL on SNS's host. If SNS is down, the error is a 503, so that the message is sent again.
func (t *Topic) fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, errUnauthenticated
	}
	response, err := t.Client.Do(request)
	if err != nil {
		return nil, errSNSUnreachable
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, errSNSUnreachable
	}
	if response.StatusCode != http.StatusOK {
		return nil, errUnauthenticated
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxSNSResponse))
	if err != nil {
		return nil, fmt.Errorf("read the response of SNS: %w", err)
	}
	return content, nil
}
