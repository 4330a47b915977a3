package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

const wideLogo = `<svg xmlns="http://www.w3.org/2000/svg" width="1600" height="64"><rect width="1600" height="64" fill="#c60"/></svg>`

// serve starts a server of one file, and returns its URL.
func serve(t *testing.T, contentType, content string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write([]byte(content))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (b tab) chooseFile(field, name, content string) {
	b.t.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#"+field+"_file"), []string{WriteFile(b.t, name, content)}))
}

func (b tab) load(field, name, content string, says ...string) {
	b.t.Helper()
	b.chooseFile(field, name, content)
	b.press("#load-"+field, says...)
}

func (b tab) saveSettings() {
	b.t.Helper()
	b.fill("#note", "Our own look")
	b.pressTwice("#save", "Saved")
}

// framed returns the HTML of the sandboxed frame whose URL has this in it.
func (b tab) framed(part string) string {
	return b.eval(fmt.Sprintf(`fetch(document.querySelector('iframe[sandbox=""][src*=%q]').src).then(r => r.text())`, part))
}

func TestAnAppBrandsItselfAddsALanguageAndVerifiesAPersonInIt(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "owner")
	b.open(s.URL + "/admin/settings/branding")
	b.fill("#product_name", "Duka")
	b.fill("#logo_url", serve(t, "image/svg+xml", wideLogo))
	b.fill("#mail_footer", "Duka Ltd, Nairobi")
	b.fill("#privacy_url", "https://duka.example/privacy")
	b.load("stylesheet", "duka.css", "\ufeff.card {\r\n  border-radius: 3px;\r\n}\r\n", "Not saved yet")
	noDecline := `<h1>Karibu</h1>{logo} <a href="{link}">{button}</a> {footer}` + strings.Repeat("&shy;", 500)
	b.load("mail_layout", "duka.html", noDecline, "This wasn’t me” link")
	b.load("mail_layout", "duka.html", noDecline+` <a href="{decline_link}">{decline}</a>`, "Not saved yet")
	Contains(t, b.framed("sample-mail"), "<h1>Karibu</h1>", "Duka Ltd")
	b.reload("Not saved yet")
	b.saveSettings()
	b.inspect("admin-branding-own")
	b.load("stylesheet", "empty.css", "", "the file is empty")

	b.open(s.URL + "/admin/settings/wording")
	b.fill("#add-language", "SW")
	b.enter("\r", "Messages in Swahili")
	b.fill(`[name="message.mail_button"]`, "Thibitisha")
	b.load("wording", "sw.toml", "signup_title = \"Karibu\"\nsignup_titel = \"?\"", "line 2: signup_titel")
	Equal(t, "what was typed", b.valueOf("#settings", "message.mail_button"), "Thibitisha")
	b.eval("window.confirm = (question) => { window.asked = question; return false }")
	b.click("form:has(#edit-language) button")
	Contains(t, b.eval("asked"), "not saved")
	b.load("wording", "sw.toml", `signup_title = "Thibitisha barua pepe yako"
		pending_title = "Angalia kikasha chako"
		verified_title = "Anwani yako imethibitishwa"
		resend_wait = "Subiri {time}."
		seconds.other = "sekunde {count}"`, "Not saved yet")
	b.fill(`[name="message.mail_subject"]`, "{code} ni msimbo wako wa {product}")
	b.press("#preview-button", "•••••• ni msimbo wako wa Duka")
	Contains(t, b.framed("sample-page"), "Angalia kikasha chako")
	b.inspect("admin-wording-new")
	b.saveSettings()
	b.await("Messages in Swahili")
	s.DB.Expect("3", "SELECT count(*) FROM settings_versions")

	phone := b.onAnotherDevice("phone")
	phone.open(s.URL+"/signup", "Duka", "Privacy")
	phone.fill("#email", ana)
	phone.click("#language summary")
	phone.pressTwice(`#language [value=sw]`, "Thibitisha barua pepe yako")
	Equal(t, "the app's own style", phone.eval("getComputedStyle(document.querySelector('.card')).borderRadius"), "3px")
	phone.press("button.primary", "Angalia kikasha chako", "Subiri sekunde")
	phone.inspect("waiting-own")
	s.DB.Expect("sw", "SELECT locale FROM outbox_events")
	mail := s.Relay.Await(ana, 1)
	Equal(t, "the subject", mail.Subject, mail.Code+" ni msimbo wako wa Duka")
	Contains(t, mail.HTML, "<h1>Karibu</h1>", "Duka Ltd, Nairobi")
	phone.enterCode(mail.Code, "Anwani yako imethibitishwa")
	s.DB.Expect("verified sw", "SELECT status, locale FROM verifications")
}

func TestARegionalFileIsSavedAsItsPreviewShowsIt(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "product")
	b.open(s.URL + "/admin/settings/wording?language=en-GB")
	b.load("wording", "en-GB.toml", "mail_button = \"Verify my address\"\r\nhelp = \"Stuck?\"\r\nsignup_title = \"Hello\"", "Not saved yet")
	b.fill(`[name="message.mail_subject"]`, "Do confirm")
	b.press("#preview-button", "Do confirm")
	b.reload("Not saved yet")
	b.inspect("admin-wording-regional")
	b.saveSettings()
	Contains(t, s.Command("wording", "list"), "en-GB\tEnglish (United Kingdom)\t4")
}

func TestRightToLeftAndOtherScriptsMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Set("logo_url="+serve(t, "image/svg+xml", wideLogo), "product_name=Shop Ltd.", "support_address=24@shop.example",
		"mail_footer=Shop Ltd., 1 Main St.", "privacy_url=https://shop.example/privacy")
	for _, code := range []string{"ar", "he", "hi", "zh-Hant"} {
		words, email := settings.Defaults().Printer(code), "1."+code+"@gmial.com"
		b.open(s.URL+"/signup?locale="+code, words.T("signup_title"))
		b.inspect("signup-" + code)
		b.fill("#email", email)
		b.press("button.primary", words.T("pending_title"))
		b.inspect("waiting-" + code)
		b.open(serve(t, "text/html", s.Relay.Await(email, 1).HTML), words.T("mail_button"))
		b.inspect("mail-" + code)
	}
}

func TestEveryLanguageFitsAPhone(t *testing.T) {
	t.Parallel()
	s, b := NewSite(t), newTab(t)
	const overflows = `String(document.documentElement.scrollWidth > innerWidth ||
		[...document.querySelectorAll('main :is(h1, p, button, .button)')].some(e => e.scrollWidth > e.clientWidth))`
	b.do(chromedp.EmulateViewport(320, 640))
	for _, code := range locale.Shipped {
		b.open(s.Create(code, code+"@gmial.com", "locale", code).Get("page_url"))
		b.picture("phone-" + code)
		Equal(t, "something overflows in "+code, b.eval(overflows), "false")
	}
}

func TestConsoleWarnsOfALogoThatThePagesWillBlock(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	logo := serve(t, "image/svg+xml", wideLogo)
	redirect := httptest.NewServer(http.RedirectHandler(logo, http.StatusFound))
	t.Cleanup(redirect.Close)
	b.signIn(s, "product")
	b.open(s.URL + "/admin/settings/branding")
	b.fill("#logo_url", redirect.URL)
	b.press("#preview-button", "The logo doesn't load", "redirects to another host")
	b.fill("#logo_url", logo)
	b.press("#preview-button")
	Equal(t, "the logo", b.eval("document.getElementById('logo-check').decode().then(() => 'loaded')"), "loaded")
	Lacks(t, b.text(), "The logo doesn't load")
	b.inspect("admin-branding-wide-logo")
}
