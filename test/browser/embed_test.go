package browser

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// loseAnswer replaces our response with the page of a proxy that got none.
func loseAnswer(response *http.Response) {
	response.Body.Close()
	response.StatusCode, response.Header = http.StatusBadGateway, http.Header{}
	response.Body = io.NopCloser(strings.NewReader("No answer"))
}

func TestEmbeddedJourneyGivesTheHostOneResultWithoutCookies(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newEmbeddingTab(t)
	host := newListedHost(t, s)
	receipt, mail := host.begin(ana, "state", "cart&7")
	b.open(host.pageWith(receipt.Get("page_url")))
	b.awaitFrame("Check your inbox")
	Contains(t, b.eval(elementFrame+".title"), "Check your inbox")
	history := b.eval("String(history.length)")

	b.awaitFocusOnCode()
	b.typeAtFocus(OtherThan(mail.Code))
	b.clickInFrame("#code-form button", 2)
	b.awaitFrame("That code is wrong")
	s.DB.Expect("code wrong_code", Uses)
	b.awaitFocusOnCode()
	b.inspectFrame("embedded-wrong-code")

	b.clickInFrame("#resend button", 2)
	b.awaitFrame("No new mail was sent")
	s.DB.Expect("sent - 1 issued, suppressed cooldown - -", Receipts)
	b.clickInFrame("a[data-correct]", 1)
	b.awaitEvents("correct")
	b.awaitFrame("To use another address")

	b.clickInFrame("#language summary", 1)
	b.awaitFrame("Deutsch")
	b.clickInFrame("#language [lang=ar]", 1)
	b.awaitValue("the direction", "rtl", func() string { return b.inFrame("document.dir") })
	Equal(t, "the typed code", b.inFrame("document.querySelector('#code').value"), OtherThan(mail.Code))
	b.inspectFrame("embedded-rtl")

	b.clickInFrame("#code", 2)
	b.inFrame("document.querySelector('#code').select()")
	b.typeAtFocus(mail.Code)
	b.clickInFrame("#code-form button", 2)
	b.awaitEvents("correct verified")
	s.DB.Expect("code wrong_code, code confirmed", Uses)
	Equal(t, "the state", b.eval("detail.state"), "cart&7")
	s.Post(RedeemPath, "", Fields{"result": b.eval("detail.result")}).Want(200)
	Equal(t, "entries in the host's history", b.eval("String(history.length)"), history)
	b.inspectFrame("embedded-verified")

	b.open(host.pageWith(receipt.Get("page_url"), ""))
	b.awaitEvents("invalid-url elsewhere")
	Lacks(t, b.eval("JSON.stringify(messages)"), "result")
}

func TestEmbeddedFrameRecoversAResultThatWasLostOnTheWay(t *testing.T) {
	t.Parallel()
	for name, losses := range map[string]int64{"once": 1, "until the frame gives up": 4} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var posts atomic.Int64
			s := newSiteBehindProxy(t, "verify.test", func(response *http.Response) {
				if strings.HasSuffix(response.Request.URL.Path, "/code") && posts.Add(1) <= losses {
					loseAnswer(response)
				}
			})
			host, b := newListedHost(t, s), newEmbeddingTab(t)
			receipt, mail := host.begin(ana, "purpose", "sign_in")
			b.open(host.pageWith(receipt.Get("page_url")))
			b.awaitFrame("Wrong address?")
			b.awaitFocusOnCode()
			b.typeAtFocus(mail.Code)
			b.do(chromedp.KeyEvent("\r"))
			b.awaitEvents("verified")
			s.Post(RedeemPath, "", Fields{"result": b.eval("detail.result"), "purpose": "sign_in"}).Want(200)
			b.awaitFrame("The code was accepted")
			b.picture("embedded-accepted")
		})
	}
}

func TestEmbeddedFrameReportsWhatHappensOutsideIt(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newEmbeddingTab(t)
	host := newListedHost(t, s)
	first, mail := host.begin(ana)
	second, _ := host.begin("bo@example.com")
	reset, _ := host.begin("cy@example.com", "purpose", "reset")
	show := func(receipt Response) {
		b.eval(fmt.Sprintf("document.querySelector('counterfoil-verify').setAttribute('page-url', %q)", receipt.Get("page_url")))
	}

	// Only the first element's verification changes, and the page gets one event.
	b.open(host.pageWith(first.Get("page_url"), second.Get("page_url")))
	b.awaitFrame("Check your inbox")
	s.Confirm(mail.Token()).Want(200)
	b.awaitEvents("elsewhere")
	b.eval("document.querySelector('counterfoil-verify:last-child').remove()")

	// The person is typing in the host's field, and the device prefers a scheme that the host does not offer.
	dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, dark))(t)
	b.fill("#name", "Bo")
	show(second)
	b.awaitFrame("bo@example.com")
	Equal(t, "the frame's background", b.inFrame("getComputedStyle(document.body).backgroundColor"), "rgb(255, 255, 255)")
	b.eval(`postMessage({event: "verified", detail: {result: "forged"}}, "*")`)
	s.Post(second.Path()+"/cancel", "", nil).Want(200)
	b.awaitEvents("elsewhere ended")
	Equal(t, "the host's focus", b.eval("document.activeElement.id"), "name")
	b.inspectFrame("embedded-cancelled")

	show(reset)
	b.awaitFrame("Reset your password")
	s.Settle()
	s.DB.Advance(25 * time.Hour)
	b.awaitEvents("elsewhere ended ended")
	b.awaitFrame(continueToApp)
	b.clickInFrame("a.button", 1)
	b.awaitValue("the tab's URL", host.URL+"/", func() string { return b.eval("location.href") })
}

func TestUnlistedOriginCanNeitherFrameTheFormNorReceiveAResult(t *testing.T) {
	t.Parallel()
	var dropsPolicy atomic.Bool
	s := newSiteBehindProxy(t, "verify.test", func(response *http.Response) {
		if dropsPolicy.Load() {
			response.Header.Del("Content-Security-Policy")
		}
	})
	host, stranger, b := newListedHost(t, s), newEmbeddingHost(t, s, "stranger.test"), newEmbeddingTab(t)
	receipt, mail := host.begin(ana)
	b.open(stranger.pageWith(receipt.Get("page_url")))
	b.awaitEvents("unavailable")
	Equal(t, "messages", b.eval("JSON.stringify(messages)"), "[]")
	b.inspect("embedded-unavailable")

	// The stranger names the listed origin, in a frame of its own making.
	hostsFrame := s.URL + "/embed/" + receipt.Get("verification_id") + "/" + strings.Replace(host.URL, "://", "/", 1)
	const addFrame = `new Promise((resolve) => document.body.append(Object.assign(document.createElement("iframe"), {src: %q, onload: () => resolve("")})))`
	b.eval(fmt.Sprintf(addFrame, hostsFrame))
	Contains(t, b.inFrame("location.href"), "chrome-error:")

	// Even behind a proxy that drops frame-ancestors, the stranger gets no message.
	dropsPolicy.Store(true)
	b.open(stranger.pageWith())
	b.eval(fmt.Sprintf(addFrame, hostsFrame))
	b.inFrame(fmt.Sprintf("document.querySelector('#code').value = %q; document.querySelector('#code-form button').click()", mail.Code))
	b.awaitValue("the frame's title", "Your address is verified", func() string { return b.inFrame("document.querySelector('h1').innerText") })
	b.inFrame(`parent.postMessage("the last", "*")`)
	b.awaitValue("messages", `["the last"]`, func() string { return b.eval("JSON.stringify(messages)") })
}

func TestElementShowsAWayForwardWhenItCannotLoad(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	s := newSiteBehindProxy(t, "verify.test", func(response *http.Response) {
		if isDown.Load() && strings.HasPrefix(response.Request.URL.Path, "/embed/") {
			loseAnswer(response)
		}
	})
	host, b := newListedHost(t, s), newEmbeddingTab(t)
	receipt, mail := host.begin(ana)
	pageURL := receipt.Get("page_url")
	message := func() string { return b.eval(elementRoot + ".textContent") }

	wrong := []string{"", "undefined", "javascript:alert(1)//" + pageURL, mail.Link, strings.TrimPrefix(pageURL, s.URL), strings.Replace(pageURL, "verify.test", "[", 1)}
	b.open(host.pageWith(wrong...))
	b.awaitEvents(strings.TrimSpace(strings.Repeat("invalid-url ", len(wrong))))
	Contains(t, message(), "could not be loaded", "start again")

	b.open(host.pageWith(s.URL + "/verifications/00000000-0000-7000-8000-000000000000"))
	b.awaitEvents("ended")
	b.awaitFrame("We can’t find this request")
	b.inspectFrame("embedded-unknown")

	isDown.Store(true)
	b.open(host.pageWith(pageURL))
	b.awaitEvents("unavailable")
	Contains(t, message(), "could not be loaded", "Try again")
	Equal(t, "the link", b.eval(elementRoot+".querySelector('a').href"), pageURL)
	isDown.Store(false)
	b.eval(elementRoot + ".querySelector('button').click()")
	b.awaitFrame("Check your inbox")

	isDown.Store(true)
	b.awaitFocusOnCode()
	b.clickInFrame("#resend button", 1)
	b.awaitFrame("We couldn’t be reached")
	b.picture("embedded-offline")
	isDown.Store(false)
	b.clickInFrame("#resend button", 1)
	b.awaitFrame("No new mail was sent")
	s.DB.Expect("sent - 1 issued, suppressed cooldown - -", Receipts)
}

func TestElementThatLoadsWhileHiddenAppearsWhenShown(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newEmbeddingTab(t)
	host := newListedHost(t, s)
	receipt, _ := host.begin(ana)
	b.open(host.pageWith())
	b.eval(fmt.Sprintf(`{
		const element = Object.assign(document.createElement("counterfoil-verify"), {hidden: true});
		element.setAttribute("page-url", %q);
		document.body.append(element);
	}`, receipt.Get("page_url")))
	b.awaitValue("the frame's scheme", "light", func() string { return b.inFrame("document.documentElement.style.colorScheme") })
	b.eval("document.querySelector('counterfoil-verify').hidden = false")
	b.awaitValue("whether the frame is shown", "true", func() string { return b.eval("String(" + elementFrame + ".offsetHeight > 0)") })
	b.awaitFrame("Check your inbox")
}

func TestLostResultSurvivesAPressOfAnotherButton(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	s := newSiteBehindProxy(t, "verify.test", func(response *http.Response) {
		// Without polls, only the button can lead to the result.
		if isDown.Load() || strings.HasSuffix(response.Request.URL.Path, "/status") {
			loseAnswer(response)
		}
	})
	host, b := newListedHost(t, s), newEmbeddingTab(t)
	receipt, mail := host.begin(ana)
	b.open(host.pageWith(receipt.Get("page_url")))
	b.awaitFocusOnCode()
	isDown.Store(true)
	b.typeAtFocus(mail.Code)
	b.do(chromedp.KeyEvent("\r"))
	b.awaitFrame("We couldn’t be reached")
	isDown.Store(false)
	b.clickInFrame("#resend button", 1)
	b.awaitValue("whether the host has an event", "1", func() string { return b.eval("String(events.length)") })
	Equal(t, "the event", b.eval("events[0]"), "verified")
}
