package browser

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const violations = `(async () => {
	document.querySelectorAll('details').forEach(d => d.open = true);
	const {violations} = await axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa']});
	const found = violations.map(v => v.id + ': ' + v.nodes.map(n => n.html + n.failureSummary).slice(0, 2).join('\n'));
	if (document.documentElement.scrollWidth > innerWidth) found.push('the page scrolls sideways');
	return 'found ' + found.length + found.join('\n');
})()`

// inspect runs axe-core on the page as it stands, wide and light, then narrow and dark, with all unfolded.
func (b tab) inspect(name string) {
	b.t.Helper()
	b.eval(string(Must(os.ReadFile(Root() + "/tools/node_modules/axe-core/axe.min.js"))(b.t)))
	b.eval("window.folded = [...document.querySelectorAll('details:not([open])')]")
	for _, look := range []struct {
		width  int64
		scheme string
	}{{320, "dark"}, {1280, "light"}} {
		b.do(chromedp.EmulateViewport(look.width, 640))
		Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		}))(b.t)
		b.picture(fmt.Sprint(name, "-", look.width))
		if got := b.eval(violations); got != "found 0" {
			b.t.Errorf("%s, %v: %s", name, look, got)
		}
		b.eval("folded.forEach(d => d.open = false)")
	}
}

func TestPublicPagesMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Set("token_policy=rotate")
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if to == "slow@example.com" {
			return Reply(451, smtp.EnhancedCode{4, 7, 1}, "Later")
		}
		return nil
	}})
	visit := func(name, url, says string) { b.open(url, says); b.inspect(name) }
	page := func(receipt Response) string { s.Settle(); return receipt.Get("page_url") }

	visit("signup", s.URL+"/signup", "Verify")
	b.signUp(s, "ana@example", "no dot")
	b.inspect("signup-refused")
	b.signUp(s, "ana@gmil.com", "Did you mean")
	b.inspect("waiting-typo")
	b.press(".notice button", "ana@gmail.com")
	b.inspect("waiting")
	b.fill("#code", "12")
	b.press("#code-form button", "The code has six digits")
	b.inspect("waiting-wrong-code")
	b.open(s.Relay.Await("ana@gmail.com", 1).Link, "all set")
	b.inspect("account")
	visit("used", s.Relay.Await("ana@gmail.com", 1).Link, "already used")

	receipt, replaced := s.Begin("1", "a-rather-long-address-that-has-to-wrap@some-long-domain.example")
	visit("unsent", page(s.Create("2", replaced.To, "locale", "de")), "Noch keine")
	visit("confirm", replaced.Link, "Confirm your")
	visit("decline", s.URL+"/decline/"+replaced.Token(), "Didn’t ask")
	s.DB.Advance(time.Minute)
	visit("waiting-resent", page(s.Resend(receipt)), "We sent you")
	visit("replaced", replaced.Link, "replaced")
	s.DB.Advance(25 * time.Hour)
	visit("expired", s.Relay.Await(replaced.To, 2).Link, "expired")
	s.Post(receipt.Path()+"/cancel", "", nil)
	visit("cancelled", replaced.Link, "cancelled")
	visit("japanese", page(s.Create("3", "ja@example.com", "locale", "ja")), "メール")
	b.signUp(s, "bounce@example.com")
	s.Report(inbox.BounceReport(s.Relay.Await("bounce@example.com", 1).Message, "5.1.1", "Unknown"))
	b.await("couldn’t be delivered")
	b.inspect("bounced")
	b.signUp(s, "slow@example.com", "delayed")
	b.inspect("delayed")
	visit("unknown", s.URL+"/verify/cut", "cut short")
	visit("misdirected", s.URL+"/signup?return_url=https://other.example/", "return_url")
	visit("not-found", s.URL+"/nowhere", "no such page")
}

func TestPagesThatLeadBackToTheAppMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	app := newApp(t, s, hosted, 0)
	visit := func(name, url string, says ...string) {
		b.open(url, says...)
		b.inspect(name)
	}

	app.begin(b)
	waitingPage := b.look().URL
	mail := s.Relay.Await(ana, 1)
	b.enterCode(mail.Code, "Signed in")
	visit("verified-here", waitingPage, continueToApp)
	s.DB.Advance(time.Hour)
	visit("verified-elsewhere", waitingPage, continueToApp, "Verify on this device")
	visit("decline-too-late", declineLink(mail), "can’t be cancelled")

	b.choose("Verify on this device", "Check your inbox")
	mail = s.Relay.Await(ana, 2)
	for range 5 {
		b.enterCode(otherCodeThan(mail.Code))
	}
	b.await("this code is locked")
	b.inspect("waiting-codes-locked")
	s.DB.Advance(time.Minute)
	b.open(s.URL + "/signup?return_url=" + app.returnURL())
	b.fill("#email", ana)
	b.choose("Send the mail", "Open the link")
	mail = s.Relay.Await(ana, 3)
	b.open(declineLink(mail))
	b.choose("Cancel the request", "Start again", continueToApp)
	b.inspect("declined")
	b.mustTap("Erase unverified requests", 0)
	b.choose("Erase for good", "Nothing was erased")
	b.inspect("declined-erase-refused")
	b.fill("#email", ana)
	b.choose("Erase for good", "were erased")
	b.inspect("declined-erased")
	visit("erased-link", mail.Link, "We have no request for it")

	receipt := s.Create("1", wrongDomain, "return_url", app.returnURL())
	visit("waiting-typo-in-app", receipt.Get("page_url"), "Did you mean", correctInApp)
	expired := s.Relay.Await(wrongDomain, 1)
	s.Settle()
	s.DB.Advance(25 * time.Hour)
	b.open(expired.Link)
	b.choose(sendNewMail, codeField)
	b.inspect("waiting-by-link")
	s.Settle()
	s.DB.Advance(9 * 24 * time.Hour)
	visit("stopped", expired.Link, "This request has ended", continueToApp)
}

func TestPagesAfterACorrectionAndAnErasureMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signUp(s, wrongDomain, "Did you mean")
	firstPage := b.look().URL
	b.choose(useSuggestion, ownAddress)
	b.open(firstPage, "You corrected the address")
	b.inspect("corrected")

	b.open(s.Relay.Await(ownAddress, 1).Link, "all set")
	stale := b.device.newTab()
	stale.open(s.URL+"/account", "all set")
	b.mustTap("Erase my data", 0)
	b.fill("#email", wrongDomain)
	b.choose("Erase for good", "Nothing was erased", "all set")
	b.inspect("account-erase-refused")
	b.choose("Sign out")
	stale.mustTap("Erase my data", 0)
	stale.choose("Erase for good", "Nothing was erased")
	stale.inspect("not-erased")
	b.open(firstPage, "We can’t find this request here")
	b.inspect("elsewhere")
}

func TestConsolePagesMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Command("webhooks", "add", "http://"+FreeAddress(t)+"/hooks/counterfoil")
	s.Command("settings", "set", "mails_per_day=12", "return_urls="+DoneURL, "--note", "Two more for slow mailboxes")
	receipt, _ := s.Begin("42", ana)
	s.DB.Advance(12 * time.Second)
	s.Resend(receipt)
	_, proven := s.Begin("43", "bo@gmail.com")
	s.Confirm(proven.Token())
	s.Create("43", "bo@gmail.com", "purpose", "approve", "context", "delete-project:17", "description", "Delete the project Apollo").Want(201)
	_, bounced := s.Begin("44", "nobody@example.com")
	s.Report(inbox.BounceReport(bounced.Message, "5.1.1", "User unknown"))

	b.open(s.URL + "/admin")
	b.inspect("admin-login")
	b.signIn(s, "owner")
	b.inspect("admin-overview")
	s.Create("46", "di@example.com", "purpose", "sign_in", "return_url", DoneURL).Want(201)
	s.Confirm(s.Relay.Await("di@example.com", 1).Token(), "purpose", "sign_in").Want(200)
	s.Create("45", "cy@example.com", "purpose", "invite", "return_url", DoneURL).Want(201)
	for name, path := range map[string]string{
		"receipts": "receipts", "commands": "commands", "tokens": "tokens", "blocks": "blocks", "settings": "settings", "branding": "settings/branding",
		"history": "settings/history", "webhooks": "webhooks", "api-keys": "api-keys", "operators": "operators", "audit": "audit", "password": "password",
		"second-factor": "second-factor", "experiments": "settings/experiments", "nobody": "search?q=zed@example.org",
		"near": "search?q=anna@example.com", "blocked-person": "search?q=44", "person": "search?q=42",
		"person-purposes": "search?q=43", "bulk-purposes": "mails/resend",
		"wording": "settings/wording?language=ar", "mails": "mails", "mail": "mails/" + receipt.Get("outbox_event_id"), "not-found": "nowhere",
		"overview-of-purposes": "?days=7", "overview-of-sign-ins": "?purpose=sign_in",
	} {
		b.open(s.URL + "/admin/" + path)
		b.inspect("admin-" + name)
	}
	b.open(s.URL + "/admin/settings")
	b.fill("#cooldown", "soon")
	b.enter("\r", "not a duration")
	b.inspect("admin-settings-refused")
	b.fill("#cooldown", "10s")
	b.enter("\r", "The last 7 days")
	b.inspect("admin-settings-preview")
	b.open(s.URL + "/admin/api-keys")
	b.fill("#name", "shop")
	b.enter("\r", "no other ever will")
	b.inspect("admin-new-key")

	b.eval("document.querySelector('main').append(document.createElement('input'))")
	Contains(t, b.eval(violations), "label")
}
