package webhooks

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	. "counterfoil/test/bed"
)

// verifyUser causes one verification.verified event.
func verifyUser(s *Site, user string) {
	_, mail := s.Begin(user, user+"@example.com")
	s.Confirm(mail.Token()).Want(200)
}

func isSignedWith(t *testing.T, p Webhook, signingSecret string) bool {
	t.Helper()
	return Must(standardwebhooks.NewWebhook(signingSecret))(t).Verify(p.Body, p.Header) == nil
}

func TestEndpointWithUndeliveredEventsIsRemovedOnlyWithDiscard(t *testing.T) {
	s, gone, failing := ParallelSite(t), NewReceiver(t, http.StatusGone), NewReceiver(t, 500, 500, 500, 500)
	s.Command("webhooks", "add", gone.URL)
	s.Command("webhooks", "add", failing.URL)
	verifyUser(s, "ana")
	s.DB.Await("pending, failed", "SELECT state FROM webhook_messages ORDER BY state")

	for _, endpoint := range []string{gone.URL, failing.URL} {
		Contains(t, s.Try("", "webhooks", "remove", endpoint).Stderr, "1 undelivered event", "--discard")
	}
	refused := s.Operator("owner").Open("/admin/webhooks").Submit("/remove", "reason", "unused").Says(409, "1 undelivered event")
	s.DB.Expect("2 0", "SELECT count(*), (SELECT count(*) FROM audit_log WHERE action = 'webhook_remove') FROM webhook_messages")

	refused.Submit("/remove", "discard", "true").Says(200, "Removed")
	s.Command("webhooks", "remove", failing.URL, "--discard")
	s.DB.Expect("0", "SELECT count(*) FROM webhook_endpoints")
}

func TestRotatedSecretStillSignsForADayThroughAServerKeyRotation(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	first := s.Command("webhooks", "add", app.URL)
	second := s.Command("webhooks", "rotate", " "+app.URL+" ")
	s.DB.Advance(23 * time.Hour)
	third := s.Command("webhooks", "rotate", app.URL)
	ReplaceServerKey(s)

	for i, want := range []map[string]bool{
		{first: true, second: true, third: true},
		{first: false, second: true, third: true},
		{first: false, second: false, third: true},
	} {
		verifyUser(s, strings.Repeat("a", i+1))
		for signingSecret, isValid := range want {
			Equal(t, "whether a secret verifies the event", isSignedWith(t, app.Await(i+1), signingSecret), isValid)
		}
		s.DB.Advance(13 * time.Hour)
	}
	Contains(t, s.Try("", "webhooks", "rotate", app.URL+"/other").Stderr, "No endpoint has that URL")
}

func TestMovedEndpointKeepsItsSecretAndGetsItsUndeliveredEvents(t *testing.T) {
	s, old, moved := ParallelSite(t), NewReceiver(t, 500, http.StatusGone), NewReceiver(t)
	signingSecret := s.Command("webhooks", "add", old.URL)
	verifyUser(s, "ana")
	s.DB.Await("verification.verified failed", WebhookStates)
	verifyUser(s, "bo")
	// River completes a job a moment after its worker has marked the event as failed. This holds that moment.
	s.DB.Await("0", "SELECT count(*) FROM river_job WHERE kind = 'deliver_webhook' AND finalized_at IS NULL")
	s.DB.Exec("UPDATE river_job SET state = 'running', finalized_at = NULL, attempted_at = now() + interval '1 hour' WHERE kind = 'deliver_webhook'")

	s.Command("webhooks", "move", old.URL, moved.URL)

	s.DB.Await("verification.verified delivered, verification.verified delivered", WebhookStates)
	Equal(t, "whether the old secret verifies the event", isSignedWith(t, moved.Await(2), signingSecret), true)
	Equal(t, "the list", s.Command("webhooks", "list"), moved.URL+"\ton")
}

func TestMovedEndpointDoesNotWaitForAnEventsNextAttempt(t *testing.T) {
	s, old, moved := ParallelPlan(t), NewReceiver(t), NewReceiver(t)
	s.Start("--role=web")
	s.Command("webhooks", "add", old.URL)
	s.Create("1", ana)
	s.Call("DELETE", "/v1/users/1", "").Want(204)
	s.DB.Exec("UPDATE river_job SET state = 'retryable', attempt = 5, scheduled_at = now() + interval '1 hour' WHERE kind = 'deliver_webhook'")

	s.Command("webhooks", "move", old.URL, moved.URL)

	s.DB.Expect("1", "SELECT count(*) FROM river_job WHERE kind = 'deliver_webhook'")
	s.Another("--role=worker")
	s.DB.Await("user.erased delivered", WebhookStates)
}

func TestEndpointMovesOnlyToAFreeAndUsableURL(t *testing.T) {
	s, first, second := ParallelPlan(t), NewReceiver(t), NewReceiver(t)
	s.Command("webhooks", "add", first.URL)
	s.Command("webhooks", "add", second.URL)

	Contains(t, s.Try("", "webhooks", "move", first.URL, second.URL).Stderr, "already has an endpoint")
	Contains(t, s.Try("", "webhooks", "move", first.URL, "not a URL").Stderr, "not usable")
	Contains(t, s.Try("", "webhooks", "move", first.URL+"/other", second.URL+"/other").Stderr, "No endpoint has that URL")
	Equal(t, "the list", s.Command("webhooks", "list"), first.URL+"\ton\n"+second.URL+"\ton")
}

func TestConsoleRotatesAndMovesAnEndpoint(t *testing.T) {
	s, old, moved := ParallelSite(t), NewReceiver(t), NewReceiver(t)
	first := s.Command("webhooks", "add", old.URL)
	page := s.Operator("owner").Open("/admin/webhooks")

	second := page.Submit("/rotate", "reason", "leaked").Says(200, "has a new secret").Elements("textarea")[0].FirstChild.Data
	Contains(t, page.Submit("/move", "url", "example.com/hook", "reason", "new host").Says(422, "not usable").Body, `value="example.com/hook"`)
	page.Submit("/move", "url", moved.URL, "reason", "new host").Says(200, "was moved", moved.URL)
	verifyUser(s, "ana")

	s.DB.Expect("webhook_rotate leaked, webhook_move new host", "SELECT action, reason FROM audit_log WHERE action ~ 'rotate|move' ORDER BY created_at")
	Equal(t, "whether both secrets verify the event", isSignedWith(t, moved.Await(1), first) && isSignedWith(t, moved.Await(1), second), true)
}

func TestAnAttemptThatFailsAfterAMoveIsRepeatedAtOnceAtTheNewURL(t *testing.T) {
	s, moved := ParallelSite(t), NewReceiver(t)
	arrived, fail := make(chan struct{}), make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		<-fail
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	t.Cleanup(hanging.Close)
	s.Command("webhooks", "add", hanging.URL)
	verifyUser(s, "ana")
	<-arrived

	s.Command("webhooks", "move", hanging.URL, moved.URL)
	close(fail)

	s.DB.Await("verification.verified delivered", WebhookStates)
	s.DB.Expect("204 No Content", "SELECT answer FROM webhook_attempts")
}
