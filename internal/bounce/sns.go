package bounce

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"counterfoil/internal/problem"
)

// Topic authenticates the messages of one Amazon SNS topic.
type Topic struct {
	// Client fetches signing certificates and confirms the subscription, from the topic's own SNS host only.
	Client *http.Client

	arn, origin  string
	certificates sync.Map // of URL to *x509.Certificate
}

var (
	topicARN        = regexp.MustCompile(`^arn:aws(-cn|-us-gov)?:sns:([a-z]{2}(?:-[a-z]+)+-\d):\d{12}:[\w.-]+$`)
	certificatePath = regexp.MustCompile(`^/SimpleNotificationService-[0-9a-zA-Z]+\.pem$`)
)

// NewTopic returns the topic with this ARN.
func NewTopic(arn string) (*Topic, error) {
	match := topicARN.FindStringSubmatch(arn)
	if match == nil {
		return nil, errors.New("give an ARN such as arn:aws:sns:eu-west-1:123456789012:bounces")
	}
	origin := "https://sns." + match[2] + ".amazonaws.com" + map[string]string{"-cn": ".cn"}[match[1]]
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Topic{Client: &http.Client{CheckRedirect: noRedirects}, arn: arn, origin: origin}, nil
}

type snsEnvelope struct {
	Type, MessageID, TopicArn, Subject, Message, Timestamp, Token, SubscribeURL string
	SignatureVersion, Signature, SigningCertURL                                 string
}

// open returns a notification's message. It answers a subscription request itself, and returns "".
func (t *Topic) open(ctx context.Context, body []byte) (string, error) {
	envelope, err := decode[snsEnvelope](body)
	if err != nil {
		return "", err
	}
	path, fromSNS := strings.CutPrefix(envelope.SigningCertURL, t.origin)
	if envelope.TopicArn != t.arn || !fromSNS || !certificatePath.MatchString(path) {
		return "", errForged
	}
	certificate, err := t.certificate(ctx, envelope.SigningCertURL)
	if err != nil {
		return "", err
	}
	algorithm := map[string]x509.SignatureAlgorithm{"1": x509.SHA1WithRSA, "2": x509.SHA256WithRSA}[envelope.SignatureVersion]
	signature, _ := base64.StdEncoding.DecodeString(envelope.Signature)
	if certificate.CheckSignature(algorithm, envelope.signedText(), signature) != nil {
		return "", errForged
	}
	switch {
	case envelope.Type == "Notification":
		return envelope.Message, nil
	case envelope.Type == "SubscriptionConfirmation" && strings.HasPrefix(envelope.SubscribeURL, t.origin+"/"):
		_, err = t.fetch(ctx, envelope.SubscribeURL)
	}
	return "", err
}

func (e snsEnvelope) signedText() []byte {
	var signed []byte
	for _, field := range [][2]string{
		{"Message", e.Message}, {"MessageId", e.MessageID}, {"Subject", e.Subject}, {"SubscribeURL", e.SubscribeURL},
		{"Timestamp", e.Timestamp}, {"Token", e.Token}, {"TopicArn", e.TopicArn}, {"Type", e.Type},
	} {
		if field[1] != "" {
			signed = fmt.Appendf(signed, "%s\n%s\n", field[0], field[1])
		}
	}
	return signed
}

func (t *Topic) certificate(ctx context.Context, url string) (*x509.Certificate, error) {
	if kept, ok := t.certificates.Load(url); ok {
		return kept.(*x509.Certificate), nil
	}
	content, err := t.fetch(ctx, url)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(content)
	if block == nil {
		return nil, errForged
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, errForged
	}
	t.certificates.Store(url, certificate)
	return certificate, nil
}

func (t *Topic) fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, errForged
	}
	response, err := t.Client.Do(request)
	if err == nil {
		defer response.Body.Close()
	}
	switch {
	case err != nil || response.StatusCode >= http.StatusInternalServerError:
		return nil, problem.New(problem.Unavailable, "Amazon SNS could not be reached to check this message.")
	case response.StatusCode != http.StatusOK:
		return nil, errForged
	}
	return io.ReadAll(io.LimitReader(response.Body, 64<<10))
}
