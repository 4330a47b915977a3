package mailer_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/mail"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/mail/mailer"
	. "counterfoil/test/bed"
)

var patient = mailer.Attempt{Limit: time.Minute}

func messageTo(to string) mailer.Message {
	return mailer.Message{ID: uuid.New(), To: to, Subject: "Hello", Text: "Hello", HTML: "<p>Hello</p>"}
}

func mailerFor(t *testing.T, api *ProviderAPI, key string, options ...string) *mailer.Mailer {
	t.Helper()
	var url string
	for _, variable := range api.Variables(key, options...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
		if name == "COUNTERFOIL_SMTP_URL" {
			url = value
		}
	}
	m := mailer.New(Must(mailer.ParseRelay(url))(t), mail.Address{Address: "verify@example.com"})
	t.Cleanup(m.Close)
	return m
}

func forEachProvider(t *testing.T, test func(t *testing.T, provider string, api *ProviderAPI)) {
	for _, provider := range Providers {
		t.Run(provider, func(t *testing.T) { test(t, provider, NewProviderAPI(t, provider)) })
	}
}

func TestEachAnswerOfAnAPIIsClassifiedAfterOneRequest(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string, api *ProviderAPI) {
		m := mailerFor(t, api, ProviderKey)
		malformed := "no_such_mailbox 0s"
		if provider == "ses" {
			malformed = "relay_refused 0s" // SES doesn't say which address it means
		}
		const noon = "Sat, 02 Jan 2027 12:00:00 GMT"
		for name, c := range map[string]struct {
			answer http.HandlerFunc
			want   string
		}{
			"an unverified sender":  {api.UnverifiedSender(), "relay_refused 0s"},
			"a malformed Reply-To":  {api.InvalidReplyTo(), "relay_refused 0s"},
			"a malformed recipient": {api.InvalidRecipient(), malformed},
			"words alone":           {JSON(400, `{"message":"550 5.1.1 user unknown"}`), "relay_refused 0s"},
			"throttled":             {api.Throttle(7 * time.Second), "relay_refused 7s"},
			"throttled for a day":   {api.Throttle(24 * time.Hour), "relay_refused 1m0s"},
			"throttled, no time":    {JSON(429, "", "Retry-After", "-5"), "relay_refused 1s"},
			"down until a date":     {JSON(503, "", "Date", noon, "Retry-After", "Sat, 02 Jan 2027 12:00:09 GMT"), "relay_unreachable 9s"},
			"broken":                {JSON(500, "<html>"), "relay_unreachable 0s"},
			"a redirect":            {JSON(307, "", "Location", "/elsewhere"), "relay_refused 0s"},
			"a gateway's timeout":   {JSON(504, ""), "uncertain 0s"},
			"not the provider":      {JSON(200, "<html>"), "uncertain 0s"},
			"a dropped connection":  {HangUp, "uncertain 0s"},
		} {
			api.Answer(nil)
			Equal(t, "a mail before "+name, m.Send(t.Context(), messageTo("ana@example.com"), patient).OK(), true)
			api.AnswerAll(c.answer)
			before := api.Requests()
			result := m.Send(t.Context(), messageTo("ana@example.com"), patient)
			Equal(t, name+": "+result.Reply, fmt.Sprint(result.FailureReason, " ", result.RetryAfter), c.want)
			Equal(t, "requests for "+name, api.Requests()-before, 1)
		}
	})
}

func TestRefusalCountsAgainstAnAPIUnlessTheRecipientCouldHaveCausedIt(t *testing.T) {
	api := NewProviderAPI(t, "mailgun")
	m := mailerFor(t, api, ProviderKey)
	for status, counts := range map[int]bool{400: false, 403: false, 422: false, 301: true, 401: true, 404: true, 429: true, 500: true} {
		api.AnswerAll(JSON(status, `{"message":"No."}`))
		result := m.Send(t.Context(), messageTo("ana@example.com"), patient)
		Equal(t, result.Reply, result.RelayAtFault() && !result.Unexplained, counts)
	}
}

func TestAPIThatHangsLeavesTheMailInDoubtOnlyOnceItHasIt(t *testing.T) {
	forEachProvider(t, func(t *testing.T, _ string, api *ProviderAPI) {
		m := mailerFor(t, api, ProviderKey)
		ctx, cancel := context.WithCancelCause(t.Context())
		api.AnswerAll(func(w http.ResponseWriter, r *http.Request) {
			cancel(context.DeadlineExceeded) // the time runs out only after the request has arrived
			Hang(w, r)
		})
		result := m.Send(ctx, messageTo("ana@example.com"), patient)
		Equal(t, "with no answer: "+result.Reply, result.FailureReason, "uncertain")

		api.Behave(Behaviour{Connect: func(net.Conn) bool { return false }})
		result = m.Send(t.Context(), messageTo("ana@example.com"), mailer.Attempt{Limit: time.Minute, StartLimit: 50 * time.Millisecond})
		Equal(t, "with no handshake: "+result.Reply, fmt.Sprintln(result.FailureReason, result.TimedOut, result.FailedToConnect()),
			"relay_unreachable true true\n")
	})
}

func TestNoRequestIsMadeIfTheAttemptCannotBeRecordedFirst(t *testing.T) {
	forEachProvider(t, func(t *testing.T, _ string, api *ProviderAPI) {
		attempt := mailer.Attempt{Limit: time.Minute, BeforeText: func(context.Context) error { return errors.New("no database") }}
		result := mailerFor(t, api, ProviderKey).Send(t.Context(), messageTo("ana@example.com"), attempt)
		Equal(t, "the result", fmt.Sprint(result.FailureReason, " ", result.Stage), "relay_unreachable data")
		Equal(t, "the reply", result.Reply, "no database")
		Equal(t, "requests", api.Requests(), 0)
	})
}

func TestProbeChecksTheKeyAndSendsNoMail(t *testing.T) {
	forEachProvider(t, func(t *testing.T, _ string, api *ProviderAPI) {
		right := mailerFor(t, api, ProviderKey).Probe(t.Context(), time.Minute)
		Equal(t, "the right key: "+right.Reply, right.OK(), true)
		wrong := mailerFor(t, api, "hunter2").Probe(t.Context(), time.Minute)
		Equal(t, "a wrong key", fmt.Sprint(wrong.FailureReason, " ", wrong.Stage), "relay_refused auth")
		Lacks(t, wrong.Reply, "Canonical")
		Equal(t, "mails", len(api.Mails("")), 0)
	})
}

func TestSESErrorIsNamedInAHeaderOrInItsBody(t *testing.T) {
	const inHeader = "ExpiredTokenException:http://internal.amazon.com/coral/com.amazon.coral.service/"
	for place, refusal := range map[string]http.HandlerFunc{
		"header": JSON(400, `{"Message":"The token has expired"}`, "X-Amzn-Errortype", inHeader),
		"body":   JSON(400, `{"__type":"com.amazon.coral.service#ExpiredTokenException","message":"The token has expired"}`),
	} {
		api := NewProviderAPI(t, "ses")
		api.AnswerAll(refusal)
		result := mailerFor(t, api, ProviderKey).Send(t.Context(), messageTo("ana@example.com"), patient)
		Equal(t, place, fmt.Sprint(result.Stage, " ", result.Reply), "auth HTTP 400 Bad Request: ExpiredTokenException: The token has expired")
	}
}

// sesWithClock refuses a request that was not signed by a clock this far ahead, and gives any other request to next.
func sesWithClock(ahead time.Duration, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Add(ahead).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		if signedAt, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signedAt).Abs() > 5*time.Minute {
			JSON(403, `{"message":"Signature expired"}`, "X-Amzn-Errortype", "InvalidSignatureException")(w, r)
			return
		}
		next(w, r)
	}
}

func TestSESRequestsAreSignedByAWSsClockFromTheFirstAttempt(t *testing.T) {
	api := NewProviderAPI(t, "ses")
	m := mailerFor(t, api, ProviderKey)
	api.AnswerAll(sesWithClock(20*time.Minute, JSON(403, `{"message":"Not from that address"}`, "X-Amzn-Errortype", "AccessDeniedException")))
	Equal(t, "the probe", m.Probe(t.Context(), time.Minute).OK(), true)

	for _, ahead := range []time.Duration{-3 * time.Hour, 0} {
		api.AnswerAll(sesWithClock(ahead, JSON(200, `{"MessageId":"1"}`)))
		attemptsRecorded := 0
		attempt := patient
		attempt.BeforeText = func(context.Context) error {
			attemptsRecorded++
			return nil
		}
		Equal(t, "the reply", m.Send(t.Context(), messageTo("ana@example.com"), attempt).Reply, "HTTP 200 OK")
		Equal(t, "attempts recorded", attemptsRecorded, 1)
	}
}

func TestOnlyARefusalByAWSCorrectsTheClockForSES(t *testing.T) {
	const longAgo = "Thu, 01 Jan 2015 00:00:00 GMT"
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		requests int32
	}{
		"a gateway with a wrong date": {JSON(503, "<html>Service Unavailable", "Date", longAgo), 1},
		"a wrong key":                 {JSON(403, "{}", "X-Amzn-Errortype", "InvalidSignatureException"), 1},
		"a wrong key and clock":       {JSON(403, "{}", "X-Amzn-Errortype", "InvalidSignatureException", "Date", longAgo), 2},
		"a denial and a wrong clock":  {JSON(403, "{}", "X-Amzn-Errortype", "AccessDeniedException", "Date", longAgo), 2},
		"an expired request":          {JSON(400, "{}", "X-Amzn-Errortype", "RequestExpired", "Date", longAgo), 2},
		"a proxy's refusal":           {JSON(403, "<html>Forbidden", "Date", longAgo), 1},
		"a failure of AWS's":          {JSON(500, "{}", "X-Amzn-Errortype", "InternalFailure", "Date", longAgo), 1},
	} {
		api := NewProviderAPI(t, "ses")
		var requests atomic.Int32
		api.AnswerAll(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			c.answer(w, r)
		})
		result := mailerFor(t, api, ProviderKey).Send(t.Context(), messageTo("ana@example.com"), patient)
		Equal(t, "whether the mail went after "+name, result.OK(), false)
		Equal(t, "whether the reply ends in a colon after "+name, strings.HasSuffix(result.Reply, ":"), false)
		Equal(t, "requests after "+name, requests.Load(), c.requests)
	}
}

func TestKeyThatAProviderQuotesIsHidden(t *testing.T) {
	api := NewProviderAPI(t, "resend")
	api.AnswerAll(JSON(403, `{"message":"The key `+ProviderKey+` is suspended"}`))
	result := mailerFor(t, api, ProviderKey).Send(t.Context(), messageTo("ana@example.com"), patient)
	Equal(t, "the reply", result.Reply, "HTTP 403 Forbidden: The key hidden is suspended")
}

func TestAddressWithLettersThatAProviderCannotSendToIsNotBlocked(t *testing.T) {
	forEachProvider(t, func(t *testing.T, _ string, api *ProviderAPI) {
		api.AnswerAll(api.InvalidRecipient())
		result := mailerFor(t, api, ProviderKey).Send(t.Context(), messageTo("jörg@example.com"), patient)
		Equal(t, "the reason", result.FailureReason, "needs_smtputf8")
	})
}

func TestResendSendsAMailAgainOnlyIfItsContentHasChanged(t *testing.T) {
	api := NewProviderAPI(t, "resend")
	m, message := mailerFor(t, api, ProviderKey), messageTo("ana@example.com")
	for _, text := range []string{"first link", "first link", "second link"} {
		message.Text = text
		Equal(t, "accepted", m.Send(t.Context(), message, patient).OK(), true)
	}
	Equal(t, "mails", len(api.Mails("")), 2)
}

func TestMailgunIsCalledUnderTheDomainInTheURL(t *testing.T) {
	result := mailerFor(t, NewProviderAPI(t, "mailgun"), ProviderKey, "domain=other.example").Probe(t.Context(), time.Minute)
	Equal(t, "the reply", result.Reply, "HTTP 404 Not Found: Domain not found")
}

func TestURLOfAnAPINamesItsProviderAndItsKey(t *testing.T) {
	for _, variable := range NewProviderAPI(t, "ses").Variables(ProviderKey) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	for url, want := range map[string]string{
		"https://hunter2@api.postmarkapp.com":             "postmark api.postmarkapp.com:443 hunter2",
		"https://hunter2@api.eu.sendgrid.com/":            "sendgrid api.eu.sendgrid.com:443 hunter2",
		"https://api:hunter2@api.eu.mailgun.net?domain=x": "mailgun api.eu.mailgun.net:443 hunter2",
		"https://hunter2@API.resend.com?rate=2":           "resend API.resend.com:443 hunter2",
		"https://email.eu-west-1.amazonaws.com":           "ses email.eu-west-1.amazonaws.com:443 ",
		"http://hunter2@localhost:1?provider=resend":      "resend localhost:1 hunter2",
	} {
		relay := Must(mailer.ParseRelay(url))(t)
		Equal(t, url, relay.Provider+" "+relay.Name+" "+relay.Password, want)
	}
	for url, advice := range map[string]string{
		"http://hunter2@api.resend.com":                  "give an https:// URL",
		"https://hunter2@relay.example":                  "add ?provider=",
		"https://hunter2":                                "add ?provider=",
		"https://api.resend.com":                         "give the API key",
		"https://hunter2%0A@api.resend.com":              "no key has",
		"https://hunter2@api.resend.com/emails":          "https://KEY@host",
		"https://hunter2@api.resend.com?tls=off":         "only for an SMTP relay",
		"https://hunter2@api.resend.com?domain=x":        "only for Mailgun's API",
		"https://id:hunter2@email.x.amazonaws.com":       "leave the login out",
		"https://email-smtp.eu-west-1.amazonaws.com:443": "that host is for SMTP",
	} {
		_, err := mailer.ParseRelay(url)
		Contains(t, fmt.Sprint(err), advice)
		Lacks(t, fmt.Sprint(err), "hunter2")
	}
}
