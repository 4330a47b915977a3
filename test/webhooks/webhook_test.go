package webhooks

import (
	"net/http"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestParallelConfirmationsGiveOneSignedEvent(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	secret := s.Command("webhooks", "add", app.URL)
	receipt, mail := s.Begin("42", ana)
	AtOnce(8, func(int) Response { return s.Confirm(mail.Token()) })

	s.DB.Await("verification.verified delivered", WebhookStates)
	got := app.Await(1)
	Check(t, Must(standardwebhooks.NewWebhook(secret))(t).Verify(got.Body, got.Header))
	data := got.Event.Data
	Equal(t, "the data", data.VerificationID.String()+data.UserID+data.Email+string(data.Method), receipt.Get("verification_id")+"42"+ana+"link")
	Equal(t, "posts", len(app.All()), 1)

	// A second implementation agrees, and refuses a changed body.
	const script = `const {Webhook} = require("standardwebhooks"), [secret, body, headers] = process.argv.slice(1);
		console.log(new Webhook(secret).verify(body, JSON.parse(headers)).type)`
	headers := Fields{}
	for _, name := range []string{"webhook-id", "webhook-timestamp", "webhook-signature"} {
		headers[name] = got.Header.Get(name)
	}
	verify := func(body string) Ran {
		return Run(t, "node", []string{"NODE_PATH=" + Root() + "/tools/node_modules"}, "", "-e", script, secret, body, headers.String())
	}
	Equal(t, "the npm package", verify(string(got.Body)), Ran{Stdout: "verification.verified\n"})
	Contains(t, verify(string(got.Body)+" ").Stderr, "No matching signature")
}

func TestFailedWebhookComesAgainUnderTheSameID(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t, http.StatusTemporaryRedirect)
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
		Equal(t, "id and body", app.Await(n).Header.Get("webhook-id")+string(app.Await(n).Body), app.Await(1).Header.Get("webhook-id")+string(app.Await(1).Body))
	}
}

func TestGoneTurnsAnEndpointOff(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t, http.StatusGone)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token())
	s.DB.Await("verification.verified failed", WebhookStates)
	Equal(t, "the list", s.Command("webhooks", "list"), app.URL+"\toff")

	s.Operator("owner").Open("/admin/webhooks").Submit("/enable", "reason", "mended").Submit("/replay")
	s.DB.Await("verification.verified delivered", WebhookStates)
	s.Command("webhooks", "remove", app.URL)
	s.DB.Expect("", WebhookStates)
}

func TestWebhookDoesNotDialAPrivateAddressUnlessAllowed(t *testing.T) {
	s, app := ParallelSite(t, "COUNTERFOIL_WEBHOOK_NETWORKS="), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token())
	s.DB.Await("t", "SELECT bool_and(answer LIKE '%COUNTERFOIL_WEBHOOK_NETWORKS%') FROM webhook_attempts")
	Equal(t, "posts", len(app.All()), 0)
}

func TestHardBounceAfterASoftOneIsAnEventToo(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	for _, status := range []string{"5.2.2", "5.1.1", "5.1.1"} {
		s.Report(inbox.BounceReport(mail.Message, status, "Undeliverable")).Want(202, "matched=1")
	}
	s.DB.Await("soft_bounce delivered, hard_bounce delivered", "SELECT body::jsonb #>> '{data,reason}', state FROM webhook_messages ORDER BY created_at")
	Equal(t, "posts", len(app.All()), 2)
}
