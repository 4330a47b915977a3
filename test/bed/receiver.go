package bed

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"counterfoil/internal/webhook"
)

// WebhookStates lists the webhook messages in the order that they were written.
const WebhookStates = "SELECT type, state FROM webhook_messages ORDER BY created_at"

// Receiver is an app's webhook endpoint.
type Receiver struct {
	*httptest.Server

	t     testing.TB
	mu    sync.Mutex
	posts []Webhook
}

// Webhook is a request that a Receiver got. Only Await fills in Event.
type Webhook struct {
	Header http.Header
	Body   []byte
	Event  webhook.Event
}

// NewReceiver starts an endpoint that answers with these statuses in order, and with 204 after them.
func NewReceiver(t testing.TB, statuses ...int) *Receiver {
	r := &Receiver{t: t}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		status := http.StatusNoContent
		if len(r.posts) < len(statuses) {
			status = statuses[len(r.posts)]
		}
		body, _ := io.ReadAll(request.Body)
		r.posts = append(r.posts, Webhook{Header: request.Header, Body: body})
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

// All returns the webhooks that have arrived so far.
func (r *Receiver) All() []Webhook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

// Await returns the Nth webhook, checked against the OpenAPI description.
func (r *Receiver) Await(n int) Webhook {
	r.t.Helper()
	Eventually(r.t, "a webhook", func() bool { return len(r.All()) >= n })
	got := r.All()[n-1]
	var loose map[string]any
	Check(r.t, json.Unmarshal(got.Body, &loose))
	Check(r.t, Must(Description())(r.t).Components.Schemas["WebhookEvent"].Value.VisitJSON(loose))
	Check(r.t, json.Unmarshal(got.Body, &got.Event))
	return got
}
