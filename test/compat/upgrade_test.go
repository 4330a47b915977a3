//go:build upgrade

package compat

import (
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

var releaseBinary = flag.String("release-binary", "", "the path of the release to upgrade from; see make test-upgrade")

// held is what people and programs have from the release when the upgrade begins.
type held struct {
	pendingLink, result string
	// italian is the answer to a key whose request named a language that 0.1.0 lacks.
	italian string
	// waiting is a browser on its waiting page, with the code of its mail.
	waiting Page
	code    string
	account Page
	owner   *Visitor
	// signedEvents counts the webhooks whose signature holds.
	signedEvents *atomic.Int32
}

var italianRequest = Fields{"user_id": "italian", "email": "italian@example.com", "locale": "it"}

// useRelease leaves the release's node running, with no worker, so that a mail and a webhook are queued.
func useRelease(t *testing.T, s *Site) held {
	s.Command("settings", "set", "cooldown=10m", "mails_per_client_hour=1000", "mail_subject_de=Hallo {du}", "return_urls="+returnURL)
	Equal(t, "adding an owner", s.Try(Password+"\n", "operators", "add", "owner@example.com", "--role", "owner").Status, 0)
	s.Start()

	h := held{owner: s.Operator("owner")}
	_, pending := s.Begin("pending", "pending@example.com")
	h.pendingLink = pending.Link
	h.italian = s.Post(createPath, storedKey, italianRequest).Want(201).Body
	h.waiting = s.Visitor().SignUp("waiting@example.com")
	h.code = s.Relay.Await("waiting@example.com", 1).Code
	h.account = s.Visitor().SignUp("member@example.com").Submit("/code", "code", s.Relay.Await("member@example.com", 1).Code)
	_, returning := s.BeginIn(s.API, "returning", "returning@example.com", "return_url", returnURL)
	h.result = s.Visitor().Follow(returning).URL.Query().Get("result")
	_, bounced := s.Begin("bounced", "bounced@example.com")
	s.Report(inbox.BounceReport(bounced.Message, "5.1.1", "No such user")).Want(202, "matched=1")
	_, proven := s.Begin("proven", "proven@example.com")
	s.Settle()

	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")
	h.signedEvents = addEndpoint(t, s)
	s.Confirm(proven.Token()).Want(200)
	s.Create("queued", "queued@example.com", "locale", "de").Want(201)
	s.DB.Expect("1 1", "SELECT (SELECT count(*) FROM outbox_events WHERE state = 'queued'), (SELECT count(*) FROM webhook_messages)")
	return h
}

func addEndpoint(t *testing.T, s *Site) *atomic.Int32 {
	var signed atomic.Int32
	var verifier atomic.Pointer[standardwebhooks.Webhook]
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); verifier.Load().Verify(body, r.Header) == nil {
			signed.Add(1)
		}
	}))
	t.Cleanup(app.Close)
	verifier.Store(Must(standardwebhooks.NewWebhook(s.Command("webhooks", "add", app.URL)))(t))
	return &signed
}

func TestUpgradeLosesNothing(t *testing.T) {
	s := Install(t, *releaseBinary, EmptyDatabase(t))
	h := useRelease(t, s)

	s.Stop(syscall.SIGTERM)
	s.Upgrade()
	s.Start()

	s.Settle()
	s.DB.Await("verification.verified delivered", "SELECT type, state FROM webhook_messages")
	Equal(t, "signed webhooks", h.signedEvents.Load(), 1)
	Equal(t, "the queued mail's subject", s.Relay.Await("queued@example.com", 1).Subject, "Hallo {du}")
	Equal(t, "the stored key's answer", s.Post(createPath, storedKey, italianRequest).Want(200).Body, h.italian)
	s.Create("pending", "pending@example.com").Want(202, "reason=cooldown")
	s.Create("another", "bounced@example.com").Want(202, "reason=blocked")
	s.Post("/v1/results/redeem", "", Fields{"result": h.result}).Want(200, "user_id=returning")
	s.Visitor().Open(h.pendingLink).Submit(filepath.Base(h.pendingLink)).Says(200, "verified")
	h.waiting.Submit("/code", "code", h.code).Says(200, "waiting@example.com", "all set")
	h.account.Reload().Says(200, "member@example.com", "all set")
	h.owner.Open("/admin/search?q=bounced").Says(200, "No such user")
	mail := s.DB.Rows("SELECT e.id FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE v.email = $1", italianRequest["email"])
	h.owner.Open("/admin/mails/"+mail).Says(200, s.Relay.Await(italianRequest["email"], 1).Subject)
	Lacks(t, s.Output(), `"level":"ERROR"`)
}

func TestUpgradeKeepsASecondAppWithItsWordingLayoutAndExperiment(t *testing.T) {
	s := Install(t, *releaseBinary, EmptyDatabase(t))
	if !strings.Contains(s.Command("--help"), "several products") {
		t.Skip("this release has one app")
	}
	s.Start()
	shop := addShop(t, s)
	_, pending := s.BeginIn(shop, "pending", "shopper@example.com")
	s.Settle()
	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")
	s.Command("wording", "import", "--app", "shop", "de", WriteFile(t, "de.toml", `mail_subject = "Grüß Gott von {product}"`))
	shop.Create("queued", "queued@example.com", "locale", "de").Want(201)
	const variants = "SELECT external_id, experiment, in_trial FROM users ORDER BY 1"
	variantsBefore := s.DB.Rows(variants)

	s.Stop(syscall.SIGTERM)
	s.Upgrade()
	s.Start()

	s.Settle()
	s.DB.Expect(variantsBefore, variants)
	s.DB.Expect("1", "SELECT count(*) FROM experiments WHERE ended_at IS NULL")
	Contains(t, s.Command("experiments", "show", "--app", "shop"), "cooldown")
	queued := s.Relay.Await("queued@example.com", 1)
	Equal(t, "the queued mail's subject", queued.Subject, "Grüß Gott von Shop")
	Contains(t, queued.HTML, "Own layout", "Shop Ltd")
	Equal(t, "the style sheet", s.Visitor().Open("/theme.css?app=shop").Body, shopStyle)
	s.Confirm(pending.Token()).Want(400, "code=invalid_token")
	shop.Confirm(pending.Token()).Want(200, "email=shopper@example.com")
	Lacks(t, s.Output(), `"level":"ERROR"`)
}

func TestUpgradeKeepsTheReleasesExampleAppWorking(t *testing.T) {
	s, address := NewSite(t), FreeAddress(t)
	notes := NewAPI(t, "http://"+address, "")
	s.Set("return_urls=" + notes.URL + "/verified")
	own := []string{"LISTEN=" + address, "COUNTERFOIL_API_KEY=" + s.Key, "WEBHOOK_SECRET=" + s.Command("webhooks", "add", notes.URL+"/webhook")}
	Spawn(t, filepath.Join(filepath.Dir(*releaseBinary), "notes"), slices.Concat(s.Variables, own))
	Eventually(t, "the app", func() bool {
		_, err := notes.Attempt(http.MethodGet, "/", "")
		return err == nil
	})

	browser := notes.Visitor()
	toWaitingPage := browser.Open("/").Submit("/join", "email", "ana@example.com")
	s.Visitor().Open(toWaitingPage.URL.String()).Says(200, "Check your inbox")
	toApp := s.Visitor().Follow(s.Relay.Await("ana@example.com", 1))
	s.DB.Await("delivered", "SELECT state FROM webhook_messages")
	browser.Open(toApp.URL.String()).Says(200, "Signed in as ana@example.com", "verification.verified")
}
