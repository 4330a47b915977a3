package bed

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/dev/inbox"
)

// ProviderKey is the only API key that a ProviderAPI accepts. For Amazon SES it is the secret access key.
const ProviderKey = "pk-swordfish-1"

// Providers are the names of the providers that have a stand-in.
var Providers = []string{"ses", "postmark", "sendgrid", "mailgun", "resend"}

// ProviderAPI is a stand-in for a provider's HTTPS API, on loopback. It keeps mail in a Relay, and follows that relay's
// Behaviour: Connect and Data work as they do for SMTP, and an error from Mail or Rcpt becomes the provider's own answer to
// a sender that is not verified. Answer gives any other answer.
type ProviderAPI struct {
	*Relay

	provider    string
	certificate string
	dialect     dialect

	state    sync.Mutex
	answer   func(to string) http.HandlerFunc
	requests int
	// submissions are the mails that were accepted.
	submissions []Submission
}

// Submission is what a request told the provider, besides the mail itself.
type Submission struct {
	To string
	// OurID is the value of counterfoil_id in the provider's metadata, and ProviderID is the id that the stand-in gave.
	OurID, ProviderID string
	// TracksClicks is true if the request has a way to turn click tracking off, and did not use it.
	TracksClicks     bool
	ConfigurationSet string
	IdempotencyKey   string

	from    string
	request string
	raw     []byte
}

// NewProviderAPI starts a stand-in for one of Providers.
func NewProviderAPI(t testing.TB, provider string) *ProviderAPI {
	t.Helper()
	p := &ProviderAPI{Relay: &Relay{t: t}, provider: provider, dialect: dialects[provider]}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	server.Listener = gate{server.Listener, p.Relay}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, conn)
	}
	server.StartTLS()
	t.Cleanup(func() { p.Drop(); server.Close() })
	p.Address = server.Listener.Addr().String()
	p.certificate = WriteFile(t, "api.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return p
}

// URL is the relay's URL with this key. More options may follow, each after an &.
func (p *ProviderAPI) URL(key string) string {
	login := key + "@"
	if p.provider == "ses" {
		login = ""
	}
	return "https://" + login + p.Address + "?provider=" + p.provider + "&ca=" + p.certificate
}

// Variables make the stand-in a node's first relay. They give the AWS SDK fixed credentials, so that it looks for no others.
func (p *ProviderAPI) Variables(key string, options ...string) []string {
	url := strings.Join(append([]string{p.URL(key)}, options...), "&")
	return []string{
		"COUNTERFOIL_SMTP_URL=" + url,
		"AWS_ACCESS_KEY_ID=" + awsKeyID, "AWS_SECRET_ACCESS_KEY=" + key, "AWS_REGION=" + awsRegion, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

// Answer sets a function that sees each valid mail before it is kept. If it returns a handler, that answers the request, and
// the mail is not kept.
func (p *ProviderAPI) Answer(answer func(to string) http.HandlerFunc) {
	p.state.Lock()
	defer p.state.Unlock()
	p.answer = answer
}

// AnswerAll gives one answer to every valid mail.
func (p *ProviderAPI) AnswerAll(handler http.HandlerFunc) {
	p.Answer(func(string) http.HandlerFunc { return handler })
}

// Throttle is the provider's answer when we send too fast. It asks for a pause in the provider's own way.
func (p *ProviderAPI) Throttle(pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if p.provider == "sendgrid" {
			now := time.Now()
			w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
			w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(now.Add(pause).Unix(), 10))
		} else {
			w.Header().Set("Retry-After", strconv.Itoa(int(pause.Seconds())))
		}
		p.dialect.throttled(w, r)
	}
}

// InvalidRecipient is the provider's answer to a recipient's address that it finds malformed.
func (p *ProviderAPI) InvalidRecipient() http.HandlerFunc { return p.dialect.invalidRecipient }

// InvalidReplyTo is the provider's answer to a Reply-To address that it finds malformed.
func (p *ProviderAPI) InvalidReplyTo() http.HandlerFunc { return p.dialect.invalidReplyTo }

// UnverifiedSender is the provider's answer to a sender that the account may not use.
func (p *ProviderAPI) UnverifiedSender() http.HandlerFunc { return p.dialect.unverifiedSender }

// Hang gives no answer until the client has given up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// HangUp closes the connection without an answer.
func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// JSON is an answer with this status and body, and any headers as pairs of a name and a value.
func JSON(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Requests returns how many requests have come, probes included.
func (p *ProviderAPI) Requests() int {
	p.state.Lock()
	defer p.state.Unlock()
	return p.requests
}

// Submissions returns what came with each mail that was kept.
func (p *ProviderAPI) Submissions() []Submission {
	p.state.Lock()
	defer p.state.Unlock()
	return slices.Clone(p.submissions)
}

func (p *ProviderAPI) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	p.state.Lock()
	p.requests++
	p.state.Unlock()

	submission, answer := p.dialect.read(r, body)
	if answer == nil {
		answer = p.refusalOf(submission)
	}
	if answer == nil {
		submission.request = string(body)
		answer = p.accept(submission, r.Context().Value(connectionKey{}).(net.Conn))
	}
	answer(w, r)
}

type connectionKey struct{}

// refusalOf returns the answer that the test wants for a valid mail, or nil if the mail is to be kept.
func (p *ProviderAPI) refusalOf(s Submission) http.HandlerFunc {
	behaviour := p.current()
	if behaviour.Mail != nil && behaviour.Mail(s.from) != nil || behaviour.Rcpt != nil && behaviour.Rcpt(s.To) != nil {
		return p.dialect.unverifiedSender
	}
	p.state.Lock()
	answer := p.answer
	p.state.Unlock()
	if answer == nil {
		return nil
	}
	return answer(s.To)
}

// accept keeps a mail, unless its idempotency key has been seen before, and returns the answer.
func (p *ProviderAPI) accept(s Submission, conn net.Conn) http.HandlerFunc {
	message, err := inbox.Parse(s.To, s.raw)
	if err != nil {
		return JSON(http.StatusBadRequest, `{"message":"The mail is not in MIME form."}`)
	}
	s.ProviderID = uuid.NewString()

	p.state.Lock()
	for _, earlier := range p.submissions {
		if s.IdempotencyKey != "" && s.IdempotencyKey == earlier.IdempotencyKey {
			p.state.Unlock()
			if s.request != earlier.request {
				return JSON(http.StatusConflict, `{"name":"invalid_idempotent_request","message":"Same key with a different payload."}`)
			}
			return p.dialect.accepted(earlier.ProviderID)
		}
	}
	p.submissions = append(p.submissions, s)
	p.state.Unlock()

	mail := Mail{message, string(s.raw)}
	p.mu.Lock()
	p.mails = append(p.mails, mail)
	p.mu.Unlock()
	if data := p.current().Data; data != nil && data(mail, conn) != nil {
		return HangUp
	}
	return p.dialect.accepted(s.ProviderID)
}
