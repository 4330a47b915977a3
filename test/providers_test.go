package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	. "counterfoil/test/bed"
)

// SES has a test of its own, as it needs a stand-in for Amazon's host.
func TestProviderEventsAreAuthenticatedAndStoredOnce(t *testing.T) {
	t.Parallel()
	encode, now := base64.StdEncoding.EncodeToString, strconv.FormatInt(time.Now().Unix(), 10)
	sendgridKey := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	resendSecret := "whsec_" + encode([]byte("a secret of twenty-four b"))
	for _, p := range []struct {
		name, variable string
		headers        []string
		// event returns a signed hard bounce of a mail. Forging changes the body, or the password.
		event        func(id string, forged bool) (body string, headers []string)
		repeatStatus int
	}{
		{"postmark", "COUNTERFOIL_POSTMARK_WEBHOOK_AUTH=hook:right", []string{"X-PM-Metadata-counterfoil_id: %s", "X-PM-TrackLinks: None"}, func(id string, forged bool) (string, []string) {
			password := map[bool]string{false: "right", true: "wrong"}[forged]
			return `{"RecordType":"Bounce","Type":"HardBounce","Metadata":{"counterfoil_id":"` + id + `"}}`, []string{"Authorization", "Basic " + encode([]byte("hook:"+password))}
		}, 202},
		{"sendgrid", "COUNTERFOIL_SENDGRID_WEBHOOK_KEY=" + encode(Must(x509.MarshalPKIXPublicKey(&sendgridKey.PublicKey))(t)), []string{`"counterfoil_id":"%s"`, `"clicktrack":{"settings":{"enable":0}}`}, func(id string, forged bool) (string, []string) {
			body := `[{"event":"open"},{"event":"bounce","type":"bounce","reason":"550 5.1.1 unknown","counterfoil_id":"` + id + `"}]`
			digest := sha256.Sum256([]byte(now + body))
			signature := Must(ecdsa.SignASN1(rand.Reader, sendgridKey, digest[:]))(t)
			return tamper(body, forged), []string{"X-Twilio-Email-Event-Webhook-Timestamp", now, "X-Twilio-Email-Event-Webhook-Signature", encode(signature)}
		}, 202},
		{"mailgun", "COUNTERFOIL_MAILGUN_SIGNING_KEY=key", []string{`X-Mailgun-Variables: {"counterfoil_id":"%s"}`, "X-Mailgun-Track-Clicks: no"}, func(id string, forged bool) (string, []string) {
			mac := hmac.New(sha256.New, []byte("key"))
			mac.Write([]byte(now + "unknown"))
			return tamper(fmt.Sprintf(`{"signature":{"timestamp":%q,"token":"unknown","signature":"%x"},
				"event-data":{"event":"failed","severity":"permanent","user-variables":{"counterfoil_id":%q}}}`, now, mac.Sum(nil), id), forged), nil
		}, 406},
		{"resend", "COUNTERFOIL_RESEND_WEBHOOK_SECRET=" + resendSecret, []string{"X-Counterfoil-ID: %s", "Resend-Idempotency-Key: %s"}, func(id string, forged bool) (string, []string) {
			body := `{"type":"email.bounced","data":{"bounce":{"type":"Permanent","message":"unknown"},"headers":[{"name":"X-Counterfoil-ID","value":"` + id + `"}]}}`
			at := time.Now()
			signature := Must(Must(standardwebhooks.NewWebhook(resendSecret))(t).Sign("msg_1", at, []byte(body)))(t)
			return tamper(body, forged), []string{"svix-id", "msg_1", "svix-timestamp", strconv.FormatInt(at.Unix(), 10), "svix-signature", signature}
		}, 202},
	} {
		t.Run(p.name, func(t *testing.T) {
			s := newSite(t, p.variable)
			_, mail := s.Begin("1", ana)
			id := s.DB.Rows("SELECT message_id FROM outbox_events")
			for _, header := range p.headers {
				Contains(t, mail.Raw, strings.ReplaceAll(header, "%s", id))
			}
			post := func(forged bool) Response {
				body, headers := p.event(id, forged)
				return s.Call("POST", "/v1/bounces/"+p.name, body, headers...)
			}
			post(true).Want(401, "code=unauthorized")
			s.DB.Expect("", blocks)
			post(false).Want(202, "matched=1")
			post(false).Want(p.repeatStatus)
			s.DB.Expect("hard_bounce "+p.name, "SELECT kind, source FROM delivery_reports")
			s.DB.Expect("hard_bounce", blocks)
			s.Call("POST", "/v1/bounces/ses", "{}").Want(404)
		})
	}
}

func tamper(body string, forged bool) string {
	if forged {
		return strings.Replace(body, "unknown", "unknowN", 1)
	}
	return body
}
