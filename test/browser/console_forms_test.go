package browser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/session"
	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
	"counterfoil/web/admin"
)

// consoleForm is one form of the console, as an owner uses it.
type consoleForm struct {
	// route is where it posts to, and page where it is. Both follow /admin.
	route, page string
	// within picks the form, if the page has others that post to the same route.
	within  string
	prepare func(site)
	// typed has pairs of a field's name and its value. They must outlast an ended session.
	typed []string
	// secrets are more such pairs, which must not.
	secrets []string
	// button is the selector of the one to press, if it is not the first.
	button string
	says   string
	// rows is what the form does. Its count must rise by one.
	rows string
	// secret matches what the form shows and no other page does.
	secret string
}

func audited(action string) string { return "audit_log WHERE action = '" + action + "'" }

func withAna(s site) { s.Begin("1", ana) }

func withBlock(s site) {
	_, mail := s.Begin("1", ana)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
}

func withShop(s site) { s.AddApp("shop") }

func withNewCooldown(s site) { s.Set("cooldown=5m") }

func withExperiment(s site) { s.Command("experiments", "start", "cooldown=5m") }

func withEndpoint(s site) { s.Command("webhooks", "add", s.Site.URL+"/nowhere") }

// withMissedEvent has an endpoint on the site's own node, with one event that it missed.
func withMissedEvent(off bool) func(site) {
	return func(s site) {
		withEndpoint(s)
		s.DB.Exec("UPDATE webhook_endpoints SET disabled_at = now()")
		_, mail := s.Begin("1", ana)
		s.Confirm(mail.Token())
		if !off {
			s.DB.Exec("UPDATE webhook_endpoints SET disabled_at = NULL")
		}
	}
}

func withAgentsSecondFactor(s site) {
	page := s.Operator("support").Open("/admin/second-factor")
	page.Submit("/admin/second-factor", "current", Password, "code", s.DB.Authenticator(page.Link("otpauth://")).Code(0)).Says(200, "is on")
}

func withAgentsSSOBinding(s site) {
	s.DB.Exec("UPDATE operators SET sso_issuer = 'https://id.example', sso_subject = '1' WHERE email = 'support@example.com'")
}

const (
	personPage = "/search?q=1"
	ofAgent    = `:has([value="support@example.com"])`
)

var because = []string{"reason", "Ticket 17734"}

var consoleForms = []consoleForm{
	{route: "/verifications/:id/resend", page: personPage, typed: because, says: "on its way", rows: "outbox_events", prepare: func(s site) {
		withAna(s)
		s.DB.Advance(time.Minute)
	}},
	{route: "/verifications/:id/revoke", page: personPage, prepare: withAna, typed: because, says: "Revoked", rows: audited("revoke")},
	{route: "/verifications/:id/verify", page: personPage, prepare: withAna, typed: because, says: "Verified by hand", rows: audited("verify_manual")},
	{route: "/people/:id/erase", page: personPage, prepare: withAna, typed: because, says: "was erased", rows: audited("erase")},
	{route: "/blocks/:hash/lift", page: personPage, prepare: withBlock, typed: because, says: "no longer blocked", rows: audited("unblock")},
	{route: "/blocks", page: "/blocks", typed: []string{"email", ana, "reason", "asked"}, says: "is blocked", rows: "blocks"},
	{route: "/blocks/recent", page: "/blocks", prepare: withBlock, typed: []string{"period", "2h", "reason", "r"}, says: "lifted: 1", rows: audited("unblock")},
	{route: "/mails/resend", page: "/mails/resend", prepare: withAna, typed: because, says: "Mails queued: 1", rows: "outbox_events"},
	{route: "/mails/cancel", page: "/mails/cancel", prepare: withAna, typed: because, says: "cancelled: 1", rows: audited("cancel")},

	{route: "/settings", page: "/settings", typed: []string{"cooldown", "5m", "token_policy", "rotate", "note", "n"}, button: "#save", says: "Saved", rows: "settings_versions"},
	{route: "/settings/branding", page: "/settings/branding", typed: []string{"product_name", "Shop", "note", "n"}, button: "#save", says: "Saved", rows: "settings_versions"},
	{
		route: "/settings/wording", page: "/settings/wording?language=hi", typed: []string{"message.mail_button", "Go", "note", "n"},
		button: "#save", says: "Saved", rows: "settings_versions",
	},
	{route: "/settings/rollback", page: "/settings/history", prepare: withNewCooldown, typed: because, says: "Saved", rows: "settings_versions"},
	{route: "/settings/undo", page: "/settings/history", prepare: withNewCooldown, typed: because, says: "Saved", rows: "settings_versions"},
	{
		route: "/settings/experiments/stop", page: "/settings/experiments", prepare: withExperiment, within: ":has([name=keep])",
		typed: because, says: "was kept", rows: audited("experiment_keep"),
	},
	{
		route: "/settings/experiments/stop", page: "/settings/experiments", prepare: withExperiment, within: ":not(:has([name=keep]))",
		typed: because, says: "was discarded", rows: audited("experiment_discard"),
	},

	{route: "/api-keys", page: "/api-keys", typed: []string{"name", "shop", "scope", "bounces"}, says: "was created", rows: "api_keys", secret: `cfk_\w{40}`},
	{route: "/api-keys/:id/revoke", page: "/api-keys", typed: because, says: "Revoked", rows: audited("api_key_revoke")},
	{route: "/webhooks", page: "/webhooks", typed: []string{"url", "http://127.0.0.1:1/never-called"}, says: "was added", rows: "webhook_endpoints", secret: `whsec_\S+`},
	{route: "/webhooks/enable", page: "/webhooks", prepare: withMissedEvent(true), typed: because, says: "on again", rows: audited("webhook_enable")},
	{route: "/webhooks/rotate", page: "/webhooks", prepare: withEndpoint, typed: because, says: "has a new secret", rows: audited("webhook_rotate"), secret: `whsec_\S+`},
	{
		route: "/webhooks/move", page: "/webhooks", prepare: withEndpoint, typed: []string{"url", "http://127.0.0.1:1/never-called", "reason", "r"},
		says: "was moved", rows: audited("webhook_move"),
	},
	{route: "/webhooks/remove", page: "/webhooks", prepare: withEndpoint, typed: because, says: "Removed", rows: audited("webhook_remove")},
	{route: "/webhooks/replay", page: "/webhooks", prepare: withMissedEvent(false), says: "queued again", rows: audited("webhook_replay")},
	{route: "/webhooks/messages/:id/replay", page: "/webhooks", prepare: withMissedEvent(false), says: "queued again", rows: audited("webhook_replay")},
	{route: "/webhooks/events", page: "/webhooks", prepare: withMissedEvent(false), says: "from now on", rows: audited("webhook_events")},

	{route: "/apps", page: "/apps", typed: []string{"name", "Shop", "slug", "shop"}, says: "was added", rows: "apps"},
	{route: "/apps/rename", page: "/apps", typed: []string{"name", "Main site"}, says: "Renamed", rows: audited("app_rename")},
	{route: "/apps/close", page: "/apps", prepare: withShop, typed: because, says: "is closed", rows: audited("app_close")},
	{route: "/apps/reopen", page: "/apps", typed: because, says: "open again", rows: audited("app_reopen"), prepare: func(s site) {
		withShop(s)
		s.Command("apps", "close", "shop")
	}},
	{route: "/api-keys", page: "/api-keys?app=shop", prepare: withShop, typed: []string{"name", "web"}, says: "was created", rows: "api_keys WHERE app_id = 2", secret: `cfk_\w{40}`},

	{route: "/operators", page: "/operators", typed: []string{"email", ana, "role", "product"}, secrets: []string{"password", Password}, says: "Added.", rows: "operators"},
	{route: "/operators/role", page: "/operators", within: ofAgent, typed: []string{"role", "product", "reason", "r"}, says: "is now product", rows: audited("operator_role")},
	{route: "/operators/remove", page: "/operators", within: ofAgent, typed: because, says: "Removed", rows: audited("operator_remove")},
	{
		route: "/operators/password", page: "/operators", within: ofAgent, typed: because, secrets: []string{"password", "a new password"},
		says: "was changed", rows: audited("password_change"),
	},
	{
		route: "/operators/reset-second-factor", page: "/operators", prepare: withAgentsSecondFactor, typed: because,
		says: "is off", rows: audited("second_factor_reset"),
	},
	{route: "/operators/reset-sso", page: "/operators", prepare: withAgentsSSOBinding, typed: because, says: "was reset", rows: audited("sso_reset")},
	{route: "/password", page: "/password", secrets: []string{"current", Password, "password", "a new password"}, says: "was changed", rows: audited("password_change")},
}

// formsWithTestsOfTheirOwn are in console_sign_in_test.go.
var formsWithTestsOfTheirOwn = []string{"/login", "/login/code", "/logout", "/second-factor", "/second-factor/recovery-codes", "/second-factor/remove"}

func TestEveryConsoleFormHasABrowserTest(t *testing.T) {
	t.Parallel()
	app := fiber.New()
	admin.New(admin.Config{Origin: "http://localhost", Sessions: session.NewStore(nil, "")}).Register(app)
	for _, route := range app.GetRoutes(true) {
		path := strings.TrimPrefix(route.Path, "/admin")
		isListed := slices.ContainsFunc(consoleForms, func(form consoleForm) bool { return form.route == path })
		if route.Method == fiber.MethodPost && !isListed && !slices.Contains(formsWithTestsOfTheirOwn, path) {
			t.Errorf("no browser test sends the form of %s", route.Path)
		}
	}
}

// selector finds the form by what stands before and after its route's parameter.
func (form consoleForm) selector() string {
	start, rest, hasParameter := strings.Cut("/admin"+form.route, ":")
	if !hasParameter {
		return fmt.Sprintf(`form[method=post][action=%q]%s`, start, form.within)
	}
	_, end, _ := strings.Cut(rest, "/")
	return fmt.Sprintf(`form[action^=%q][action$=%q]`, start, "/"+end)
}

// fillIn unfolds a form, and types pairs of name and value into it.
func (b tab) fillIn(form string, typed ...string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("document.querySelector(%q).closest('details')?.setAttribute('open', '')", form))
	for pair := range slices.Chunk(typed, 2) {
		b.fill(fmt.Sprintf("%s [name=%q]", form, pair[0]), pair[1])
	}
}

// valueOf is that of a field which a person can see.
func (b tab) valueOf(form, name string) string {
	return b.eval(fmt.Sprintf("{ const field = document.querySelector(%q).elements[%q]; field.checkVisibility() ? field.value : '(unseen)' }", form, name))
}

func (b tab) pressTwice(selector string, says ...string) {
	b.t.Helper()
	b.leave(func() {
		Equal(b.t, "there is "+selector, b.tapAt(fmt.Sprintf("document.querySelector(%q)", selector), doubleClick), true)
	}, says)
}

func (b tab) enterPassword(role string, says ...string) {
	b.t.Helper()
	b.fill("#email", role+"@example.com")
	b.fill("#password", Password)
	b.press("button.primary", says...)
}

func endSessions(s site) { s.DB.Exec("UPDATE sessions SET expires_at = now()") }

// backAllTheWay holds that no page in the history is the answer to a post.
func (b tab) backAllTheWay() {
	b.t.Helper()
	for b.back() {
		Equal(b.t, "whether Back asks to send a form again", b.traffic.asksToResubmit(), false)
	}
}

func TestEveryConsoleFormTakesAnEndedSessionADoubleClickAReloadAndBack(t *testing.T) {
	t.Parallel()
	chromium := startChromium(t)
	for _, form := range consoleForms {
		t.Run(form.route, func(t *testing.T) {
			t.Parallel()
			s, b := newSite(t), newDevice(chromium, t, "desk", true).newTab()
			if form.prepare != nil {
				form.prepare(s)
			}
			useForm(s, b, form)
		})
	}
}

func useForm(s site, b tab, form consoleForm) {
	t, selector := b.t, form.selector()
	button := selector + " button" + form.button
	count := "SELECT count(*) FROM " + form.rows
	before, after := s.DB.Rows(count), s.DB.Rows("SELECT 1 + count(*) FROM "+form.rows)
	b.open(s.URL + "/admin" + form.page)
	b.enterPassword("owner")

	b.fillIn(selector, slices.Concat(form.typed, form.secrets)...)
	endSessions(s)
	b.press(button, "Sign in", "was not done")
	b.reload("was not done")
	b.enterPassword("owner", "was not done")
	b.reload("was not done")
	s.DB.Expect(before, count)
	for pair := range slices.Chunk(form.typed, 2) {
		Equal(t, "what is kept of "+pair[0], b.valueOf(selector, pair[0]), pair[1])
	}
	for pair := range slices.Chunk(form.secrets, 2) {
		Equal(t, "what is kept of "+pair[0], b.valueOf(selector, pair[0]), "")
	}

	b.fillIn(selector, form.secrets...)
	b.pressTwice(button, form.says)
	s.DB.Expect(after, count)
	Lacks(t, b.text(), "not done")
	shown := func() string {
		return regexp.MustCompile(form.secret).FindString(b.eval("document.querySelector('#secret').value"))
	}
	secret := shown()
	Equal(t, "whether a secret is shown", secret != "", form.secret != "")
	b.reload(form.says)
	Equal(t, "the secret after a reload", shown(), secret)

	for range 2 {
		b.back()
		Eventually(t, "an earlier page to stop saying that the form is not done", func() bool { return !b.look().says("not done") })
	}
	b.backAllTheWay()
	s.DB.Expect(after, count)
}

func TestBackToSettingsUndoesNothingOfAColleagues(t *testing.T) {
	t.Parallel()
	// A browser either keeps the page as it was left, or loads it again and puts the old values into it.
	for name, loadsAgain := range map[string]bool{"kept": false, "loaded again": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, b := newSite(t), newTabWith(t, true, chromedp.Flag("disable-back-forward-cache", loadsAgain))
			b.signIn(s, "owner")
			b.open(s.URL + "/admin/settings")
			b.choose("History", "Version 1")
			s.Set("public_signup=false", "token_policy=rotate", "cooldown=2m")

			b.back()
			b.typeInto("Mails per mailbox and day", "12")
			b.typeInto("Why", "Two more")
			b.choose("Save")
			if b.look().says("Someone saved version 2") {
				b.choose("Save")
			}

			s.DB.Expect("false rotate 2m 12", `SELECT content->>'public_signup', content->>'token_policy', content->>'cooldown', content->>'mails_per_day'
				FROM settings_versions WHERE version = 3`)
		})
	}
}

func TestAPreviewAndARefusalOutlastAReloadAndBack(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "product")
	b.open(s.URL + "/admin/settings")
	b.fill("#cooldown", "30s 2m")
	b.pressTwice("#preview-button", "put commas")
	b.reload("put commas")
	b.fill("#cooldown", "30s,2m")
	b.pressTwice("#preview-button", "The last 7 days")
	b.reload("The last 7 days")
	b.answerQuestions("true")
	b.choose("History")
	b.back("The last 7 days")
	Equal(t, "the cooldown", b.valueOf("#settings", "cooldown"), "30s,2m")
	b.backAllTheWay()
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions")
}

func TestOnAPhoneTheReplyAndTheActionsComeBeforeTheTimeline(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	withAna(s)
	b.signIn(s, "support")
	b.do(chromedp.EmulateViewport(360, 640))
	b.open(s.URL + "/admin" + personPage)
	const fromTheTop = "['timeline', 'actions', 'reply'].sort((a, b) => window[a].offsetTop - window[b].offsetTop).join()"
	Equal(t, "the order", b.eval(fromTheTop), "reply,actions,timeline")
}
