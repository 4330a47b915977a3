package mail

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"maps"
	"net/http"
	"slices"
	"testing"

	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

const (
	topicARN = "arn:aws:sns:eu-west-1:123456789012:bounces"
	snsHost  = "https://sns.eu-west-1.amazonaws.com"
)

// amazon stands in for SNS, in memory: it signs messages, and answers every fetch with its certificate.
type amazon struct {
	t           *testing.T
	key         *rsa.PrivateKey
	certificate []byte
	fetched     []string
}

func (a *amazon) RoundTrip(request *http.Request) (*http.Response, error) {
	a.fetched = append(a.fetched, request.URL.String())
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(a.certificate))}, nil
}

func (a *amazon) sign(version string, fields Fields) Fields {
	hash := map[string]crypto.Hash{"1": crypto.SHA1, "2": crypto.SHA256}[version]
	digest := hash.New()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		digest.Write([]byte(name + "\n" + fields[name] + "\n"))
	}
	signed := maps.Clone(fields)
	signed["Signature"] = base64.StdEncoding.EncodeToString(Must(rsa.SignPKCS1v15(nil, a.key, hash, digest.Sum(nil)))(a.t))
	signed["SignatureVersion"], signed["SigningCertURL"] = version, snsHost+"/SimpleNotificationService-abc123.pem"
	return signed
}

func TestSESEventsAreAuthenticatedAndStoredOnce(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_SES_TOPIC_ARN="+topicARN, "COUNTERFOIL_SES_CONFIGURATION_SET=verify")
	_, mail := s.Begin("1", ana)
	id := s.DB.Rows("SELECT message_id FROM outbox_events")
	Contains(t, mail.Raw, "X-SES-MESSAGE-TAGS: counterfoil_id="+id, "X-SES-CONFIGURATION-SET: verify")
	Contains(t, mail.HTML, "ses:no-track")

	sns := &amazon{t: t, key: Must(rsa.GenerateKey(rand.Reader, 2048))(t)}
	der := Must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, &sns.key.PublicKey, sns.key))(t)
	sns.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	ses := bounce.SES{Topic: Must(bounce.NewTopic(topicARN))(t)}
	ses.Topic.Client.Transport = sns
	receive := func(envelope Fields) error {
		events, err := ses.Events(t.Context(), nil, []byte(envelope.String()))
		for _, event := range events {
			Must(delivery.NewRecorder(s.DB.DB, settings.NewStore(s.DB.DB)).RecordReports(t.Context(), "ses", event))(t)
		}
		return err
	}
	notification := func(topic string) Fields {
		return Fields{"Type": "Notification", "MessageId": "1", "Timestamp": "2026-01-01T00:00:00Z", "TopicArn": topic,
			"Message": `{"eventType":"Bounce","bounce":{"bounceType":"Permanent"},"mail":{"tags":{"counterfoil_id":["` + id + `"]}}}`}
	}

	tampered, elsewhere := sns.sign("2", notification(topicARN)), sns.sign("2", notification(topicARN))
	tampered["Message"] += " "
	elsewhere["SigningCertURL"] = snsHost + ".other.example/SimpleNotificationService-abc123.pem"
	for _, forged := range []Fields{tampered, elsewhere, sns.sign("2", notification(topicARN+"-other"))} {
		Equal(t, "a forged event", problem.CodeOf(receive(forged)), problem.Unauthorized)
	}
	s.DB.Expect("", blocks)

	Check(t, receive(sns.sign("1", Fields{
		"Type":         "SubscriptionConfirmation",
		"Message":      "m",
		"Token":        "t",
		"TopicArn":     topicARN,
		"SubscribeURL": snsHost + "/?Action=Confirm",
	})))
	for _, version := range []string{"1", "2", "2"} {
		Check(t, receive(sns.sign(version, notification(topicARN))))
	}
	s.DB.Expect("hard_bounce", reports)
	s.DB.Expect("hard_bounce", blocks)
	Equal(t, "fetched", slices.Equal(sns.fetched, []string{snsHost + "/SimpleNotificationService-abc123.pem", snsHost + "/?Action=Confirm"}), true)
}
