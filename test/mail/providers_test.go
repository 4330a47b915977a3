package mail

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	. "counterfoil/test/bed"
)

// signedEvent is a provider's request to its route.
type signedEvent struct {
	body    string
	headers []string
}

// provider stands in for one of those that sign their own events. SES has a test of its own, as it needs
// a stand-in for Amazon's host.
type provider struct {
	name string
	// variable makes a node trust it.
	variable string
	// mailHeaders are what it needs in a mail, with %s for our id.
	mailHeaders []string
	// hardBounce is its event for a mail to an unknown mailbox, with %s for our id.
	hardBounce string
	sign       func(event string) signedEvent
	// status answers an event, and repeatStatus the same request when it comes again.
	status, repeatStatus int
}

var encode = base64.StdEncoding.EncodeToString

func unixNow() string { return strconv.FormatInt(time.Now().Unix(), 10) }

func postmark() provider {
	return provider{
		name:        "postmark",
		variable:    "COUNTERFOIL_POSTMARK_WEBHOOK_AUTH=hook:right",
		mailHeaders: []string{"X-PM-Metadata-counterfoil_id: %s", "X-PM-TrackLinks: None"},
		hardBounce:  `{"RecordType":"Bounce","Type":"HardBounce","Metadata":{"counterfoil_id":"%s"}}`,
		sign: func(event string) signedEvent {
			return signedEvent{event, []string{"Authorization", "Basic " + encode([]byte("hook:right"))}}
		},
		status:       200,
		repeatStatus: 200,
	}
}

func sendgrid(t *testing.T) provider {
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	return provider{
		name:        "sendgrid",
		variable:    "COUNTERFOIL_SENDGRID_WEBHOOK_KEY=" + encode(Must(x509.MarshalPKIXPublicKey(&key.PublicKey))(t)),
		mailHeaders: []string{`"counterfoil_id":"%s"`, `"clicktrack":{"settings":{"enable":0}}`},
		hardBounce:  `{"event":"bounce","type":"bounce","reason":"550 5.1.1 unknown","counterfoil_id":"%s"}`,
		sign: func(event string) signedEvent {
			now := unixNow()
			body := `[{"event":"open"},` + event + `]`
			digest := sha256.Sum256([]byte(now + body))
			signature := Must(ecdsa.SignASN1(rand.Reader, key, digest[:]))(t)
			return signedEvent{body, []string{
				"X-Twilio-Email-Event-Webhook-Timestamp", now,
				"X-Twilio-Email-Event-Webhook-Signature", encode(signature),
			}}
		},
		status:       202,
		repeatStatus: 202,
	}
}

func mailgun() provider {
	return provider{
		name:        "mailgun",
		variable:    "COUNTERFOIL_MAILGUN_SIGNING_KEY=key",
		mailHeaders: []string{`X-Mailgun-Variables: {"counterfoil_id":"%s"}`, "X-Mailgun-Track-Clicks: no"},
		hardBounce: `{"event":"failed","severity":"permanent","delivery-status":{"message":"550 5.1.1 unknown"},
			"user-variables":{"counterfoil_id":"%s"}}`,
		sign: func(event string) signedEvent {
			now, token := unixNow(), "unknown"+rand.Text()
			mac := hmac.New(sha256.New, []byte("key"))
			mac.Write([]byte(now + token))
			const envelope = `{"signature":{"timestamp":%q,"token":%q,"signature":"%x"},"event-data":%s}`
			return signedEvent{body: fmt.Sprintf(envelope, now, token, mac.Sum(nil), event)}
		},
		status:       200,
		repeatStatus: 406,
	}
}

func resendCom(t *testing.T) provider {
	secret := "whsec_" + encode([]byte("a secret of twenty-four b"))
	return provider{
		name:        "resend",
		variable:    "COUNTERFOIL_RESEND_WEBHOOK_SECRET=" + secret,
		mailHeaders: []string{"X-Counterfoil-ID: %s", "Resend-Idempotency-Key: %s"},
		hardBounce: `{"type":"email.bounced","data":{"bounce":{"type":"Permanent","diagnosticCode":["550 5.1.1 unknown"]},
			"headers":[{"name":"X-Counterfoil-ID","value":"%s"}]}}`,
		sign: func(event string) signedEvent {
			at := time.Now()
			signer := Must(standardwebhooks.NewWebhook(secret))(t)
			return signedEvent{event, []string{
				"svix-id", "msg_1",
				"svix-timestamp", strconv.FormatInt(at.Unix(), 10),
				"svix-signature", Must(signer.Sign("msg_1", at, []byte(event)))(t),
			}}
		},
		status:       202,
		repeatStatus: 202,
	}
}

// forged has another password, or else a change in what was signed.
func (e signedEvent) forged() signedEvent {
	if slices.Contains(e.headers, "Authorization") {
		return signedEvent{e.body, []string{"Authorization", "Basic " + encode([]byte("hook:wrong"))}}
	}
	return signedEvent{strings.Replace(e.body, "unknown", "unknowN", 1), e.headers}
}

func (p provider) post(s *Site, event signedEvent) Response {
	return s.Call("POST", "/v1/bounces/"+p.name, event.body, event.headers...)
}

func TestProviderEventsAreAuthenticatedAndStoredOnce(t *testing.T) {
	t.Parallel()
	for _, p := range []provider{postmark(), sendgrid(t), mailgun(), resendCom(t)} {
		t.Run(p.name, func(t *testing.T) {
			s := ParallelSite(t, p.variable)
			_, mail := s.Begin("1", ana)
			id := s.DB.Rows("SELECT message_id FROM outbox_events")
			for _, header := range p.mailHeaders {
				Contains(t, mail.Raw, strings.ReplaceAll(header, "%s", id))
			}
			event := p.sign(fmt.Sprintf(p.hardBounce, id))
			p.post(s, event.forged()).Want(401, "code=unauthorized")
			s.DB.Expect("", blocks)
			p.post(s, event).Want(p.status, "matched=1")
			p.post(s, event).Want(p.repeatStatus)
			s.DB.Expect("hard_bounce "+p.name, "SELECT kind, source FROM delivery_reports")
			s.DB.Expect("hard_bounce", blocks)
			s.Call("POST", "/v1/bounces/ses", "{}").Want(404)
		})
	}
}
