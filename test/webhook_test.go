package test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/webhook"
	. "counterfoil/test/bed"
)

// receiver is an app's webhook endpoint. It answers with its statuses in turn, and then 204.
type receiver struct {
	*httptest.Server
	t     *testing.T
	mu    sync.Mutex
	posts []post
}

type post struct {
	header http.Header
	body   []byte
	event  webhook.Event
}

func newReceiver(t *testing.T, statuses ...int) *receiver {
	r := &receiver{t: t}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		status := http.StatusNoContent
		if len(r.posts) < len(statuses) {
			status = statuses[len(r.posts)]
		}
		body, _ := io.ReadAll(request.Body)
		r.posts = append(r.posts, post{header: request.Header, body: body})
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) all() []post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

// await returns the Nth post, checked against the description.
func (r *receiver) await(n int) post {
	r.t.Helper()
	Eventually(r.t, "a webhook", func() bool { return len(r.all()) >= n })
	got := r.all()[n-1]
	var loose map[string]any
	Check(r.t, json.Unmarshal(got.body, &loose))
	Check(r.t, Must(Description())(r.t).Components.Schemas["WebhookEvent"].Value.VisitJSON(loose))
	Check(r.t, json.Unmarshal(got.body, &got.event))
	return got
}

const webhookStates = "SELECT type, state FROM webhook_messages ORDER BY created_at"

func TestParallelConfirmationsGiveOneSignedEvent(t *testing.T) {
	s, app := newSite(t), newReceiver(t)
	secret := s.Command("webhooks", "add", app.URL)
	receipt, mail := s.Begin("42", ana)
	AtOnce(8, func(int) Response { return s.Confirm(mail.Token()) })

	s.DB.Await("verification.verified delivered", webhookStates)
	got := app.await(1)
	Check(t, Must(standardwebhooks.NewWebhook(secret))(t).Verify(got.body, got.header))
	data := got.event.Data
	Equal(t, "the data", data.VerificationID.String()+data.UserID+data.Email+string(data.Method), receipt.Get("verification_id")+"42"+ana+"link")
	Equal(t, "posts", len(app.all()), 1)

	// A second implementation agrees, and refuses a changed body.
	const script = `const {Webhook} = require("standardwebhooks"), [secret, body, headers] = process.argv.slice(1);
		console.log(new Webhook(secret).verify(body, JSON.parse(headers)).type)`
	headers := Fields{}
	for _, name := range []string{"webhook-id", "webhook-timestamp", "webhook-signature"} {
		headers[name] = got.header.Get(name)
	}
	verify := func(body string) Ran {
		return Run(t, "node", []string{"NODE_PATH=" + Root() + "/tools/node_modules"}, "", "-e", script, secret, body, headers.String())
	}
	Equal(t, "the npm package", verify(string(got.body)), Ran{Stdout: "verification.verified\n"})
	Contains(t, verify(string(got.body)+" ").Stderr, "No matching signature")
}

func TestFailedWebhookComesAgainUnderTheSameID(t *testing.T) {
	s, app := newSite(t), newReceiver(t, http.StatusTemporaryRedirect)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("42", ana)
	s.Confirm(mail.Token())
	s.DB.Await("307 Temporary Redirect, 204 No Content", "SELECT answer FROM webhook_attempts ORDER BY created_at")

	page := s.Operator("owner").Open("/admin/webhooks").Says(200, "307 Temporary Redirect", "delivered")
	for range 2 {
		page.Submit("/replay").Says(200, "queued again")
	}
	s.DB.Await("3", "SELECT count(*) FROM webhook_attempts")
	s.DB.Expect("1", "SELECT count(*) FROM audit_log WHERE action = 'webhook_replay'")
	for _, n := range []int{2, 3} {
		Equal(t, "id and body", app.await(n).header.Get("webhook-id")+string(app.await(n).body), app.await(1).header.Get("webhook-id")+string(app.await(1).body))
	}
}

func TestGoneTurnsAnEndpointOff(t *testing.T) {
	s, app := newSite(t), newReceiver(t, http.StatusGone)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token())
	s.DB.Await("verification.verified failed", webhookStates)
	Equal(t, "the list", s.Command("webhooks", "list"), app.URL+"\toff")

	s.Operator("owner").Open("/admin/webhooks").Submit("/enable", "reason", "mended").Submit("/replay")
	s.DB.Await("verification.verified delivered", webhookStates)
	s.Command("webhooks", "remove", app.URL)
	s.DB.Expect("", webhookStates)
}

func TestWebhookDoesNotDialAPrivateAddressUnlessAllowed(t *testing.T) {
	s, app := newSite(t, "COUNTERFOIL_WEBHOOK_NETWORKS="), newReceiver(t)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token())
	s.DB.Await("t", "SELECT bool_and(answer LIKE '%COUNTERFOIL_WEBHOOK_NETWORKS%') FROM webhook_attempts")
	Equal(t, "posts", len(app.all()), 0)
}

func TestHardBounceAfterASoftOneIsAnEventToo(t *testing.T) {
	s, app := newSite(t), newReceiver(t)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	for _, status := range []string{"5.2.2", "5.1.1", "5.1.1"} {
		s.Report(inbox.BounceReport(mail.Message, status, "Undeliverable")).Want(202, "matched=1")
	}
	s.DB.Await("soft_bounce delivered, hard_bounce delivered", "SELECT body::jsonb #>> '{data,reason}', state FROM webhook_messages ORDER BY created_at")
	Equal(t, "posts", len(app.all()), 2)
}
