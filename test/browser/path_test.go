package browser

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestSignUpResendConfirmAndFindTheReceipts(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSite(t)
		b.signUp(s, ana, "Check your inbox")
		Equal(t, "the link for browsers without script", strings.Contains(b.text(), "Check the status again"), !b.device.script)
		b.press("#resend button", "No new mail was sent")
		s.DB.Expect("sent - 1 issued, suppressed cooldown - -", Receipts)

		b.open(s.Relay.Await(ana, 1).Link)
		if !b.device.script {
			s.DB.Expect("1 open", Tokens)
			b.press("#confirm button")
		}
		b.await("Your address is verified", ana)
		s.DB.Expect("1 consumed", Tokens)
		Equal(t, "mails", len(s.Relay.Mails("")), 1)

		b.signIn(s, "support")
		b.press(`nav a[href="/admin/receipts"]`, ana+"\tVerification\tsuppressed\tcooldown", ana+"\tVerification\tsent")
		b.press(`nav a[href="/admin/commands"]`, ana+"\tVerification\tcompleted", ana+"\tVerification\tsent")
		b.press(`nav a[href="/admin/tokens"]`, ana+"\tVerification\tconsumed")
	})
}

func TestScannerWithScriptConfirmsNothingAndTheFirstTabNotices(t *testing.T) {
	t.Parallel()
	s, first, second := newSite(t), newTab(t), newTab(t)
	first.signUp(s, ana, "Check your inbox")
	second.open(s.Relay.Await(ana, 1).Link, "Confirm your address")
	second.open(s.URL + "/signup")
	s.DB.Expect("visit live", Uses)

	second.open(s.Relay.Await(ana, 1).Link)
	second.press("#confirm button", "You’re all set")
	first.await("Your address is verified", "Verify on this device")
	first.open(s.URL+"/account", "Verify your email address")
}

func TestWaitingPageCountsDownAndNoticesABounce(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	// Long enough that a busy machine shows the page before it is over.
	s.Set("cooldown=10s")
	b.signUp(s, ana, "You can ask for another mail now")
	s.Settle()
	s.Report(inbox.BounceReport(s.Relay.Await(ana, 1).Message, "5.1.1", "Unknown"))
	b.await("couldn’t be delivered")
	b.fill("#email", "anna@example.com")
	b.press("#correct button", "Check your inbox", "anna@example.com")
}

func TestBounceAppearsWhileSomethingIsTypedAndKeepsIt(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signUp(s, ana, "Check your inbox")
	b.fill("#code", "123")
	b.mustTap(correctHere, 0)
	b.fill("#email", "anna@exa")

	s.Settle()
	s.Report(inbox.BounceReport(s.Relay.Await(ana, 1).Message, "5.1.1", "Unknown"))

	s.DB.Await("bounced", "SELECT state FROM outbox_events")
	b.await("couldn’t be delivered")
	Equal(t, "the code", b.eval("document.querySelector('#code').value"), "123")
	Equal(t, "the address", b.eval("document.querySelector('#email').value"), "anna@exa")
}

func TestDoubleClickAndLostAnswersAreOnePress(t *testing.T) {
	t.Parallel()
	var losses atomic.Int32
	s := newSiteBehindProxy(t, "127.0.0.1", func(response *http.Response) {
		if response.Request.Method == http.MethodPost && losses.Add(-1) >= 0 {
			response.StatusCode = http.StatusBadGateway
		}
	})
	b := newTab(t)
	b.open(s.Create("1", ana).Get("page_url"))
	s.DB.Advance(time.Minute)

	losses.Store(2)
	b.chooseTwice("Resend the mail", "We sent you a new mail")
	s.DB.Expect("sent - 1 issued, sent - 1 reused", Receipts)
	s.DB.Expect("2", "SELECT count(*) FROM command_replays")
	b.press("#resend button", "No new mail was sent")
	s.DB.Expect("3", "SELECT count(DISTINCT request_key) FROM verification_resend_receipts")
}

func TestKeyboardAloneGoesTheWholeWay(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.open(s.URL + "/signup")
	Eventually(t, "the focus", func() bool { return b.eval("document.activeElement.id") == "email" })
	b.enter(" Ana <ana@example.com>\t\r", "Check your inbox")
	Equal(t, "the code field", b.eval("code.autocomplete + ' ' + code.inputMode"), "one-time-code numeric")
	Equal(t, "the countdown's role", b.eval("countdown.role"), "timer")
	Equal(t, "a live region around it", b.eval("String(countdown.closest('[aria-live], [role=status], [role=alert]'))"), "null")
	b.enter("\t"+s.Relay.Await(ana, 1).Code+"\r", "You’re all set")
	b.enter("\t\t\r\t"+ana+"\t\r", "Your data was erased")
	s.DB.Expect("", Statuses)
}

func TestSupportAnswersAndProductTunes(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	receipt, _ := s.Begin("42", ana)
	s.DB.Advance(12 * time.Second)
	s.Resend(receipt)
	Must(chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"}))(t)

	b.signIn(s, "support")
	b.fill("[name=q]", "ana@exampel.com")
	b.press(".search button", "No exact match")
	b.press("table a", "They probably mistyped it")
	b.fill("[name=q]", "Ana Silva "+ana)
	b.press(".search button", "s into a 60 s cooldown, so no mail was sent for it. The relay took the first mail at", "Asia/Tokyo")
	Contains(t, b.eval("reply.value"), "still works", "Tokyo time (UTC+9)")
	b.click("[id^=resend] summary")
	b.click("[name=override]")
	b.fill("[id^=resend] [name=reason]", "She is on the phone")
	b.press("[id^=resend] button", "A mail is on its way", "She is on the phone")
	s.DB.Expect("sent - 1 issued, suppressed cooldown - -, sent - 1 reused", Receipts)
	s.Relay.Await(ana, 2)
	b.press(`[action="/admin/logout"] button`, "Sign in")

	b.signIn(s, "product")
	b.press(`nav a[href="/admin/settings"]`)
	b.fill("#cooldown", "10s")
	b.enter("\r", "1 more mail", "1 fewer person", "estimates sends, not conversion")
	s.DB.Expect("1", "SELECT max(version) FROM settings_versions")
	b.fill("#note", "People press early")
	b.press("#save", "Saved")
	b.press(`a[href$="/history"]`, "cooldown: 60s → 10s", "product@example.com · People press early")
}
