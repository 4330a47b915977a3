package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

func TestConfirmWithCookiesOffSaysVerified(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTabWithoutCookies(t)
	b.signUp(s, ana)
	// A browser that kept the cookie would confirm by itself.
	b.open(s.Relay.Await(ana, 1).Link, "Confirm your address")

	b.choose("Confirm")

	s.DB.Expect("verified link", Statuses)
	b.await("is verified")
	b.reload("is verified")
}

// On plain http a browser sends no Sec-Fetch-Site, and under this policy its Origin is "null".
// 127.0.0.1 counts as secure, so the site needs a name.
func TestFormsWorkOnPlainHTTPBehindAProxyThatForbidsReferrers(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSiteBehindProxy(t, "verify.test", func(response *http.Response) {
			response.Header.Add("Referrer-Policy", "no-referrer")
		})

		b.signUp(s, ana)
		s.DB.Expect("pending -", Statuses)
		b.choose(resend, "No new mail was sent")
		b.enterCode(s.Relay.Await(ana, 1).Code)

		s.DB.Expect("verified code", Statuses)
		b.await("You’re all set")
		b.signIn(s, "support")
	})
}

func TestABrowserWithTooManyCookiesIsToldWhatToDo(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	// Other apps on the same host have left 20 kB, and a request's headers may have 16 KiB.
	for number := range 5 {
		cookie := network.SetCookieParams{URL: s.URL, Name: fmt.Sprint("other_", number), Value: strings.Repeat("x", 4000)}
		Must(chromedp.Call(b.ctx, network.SetCookie, cookie))(t)
	}

	b.open(s.URL + "/signup")

	Equal(t, "a page of ours", b.look().isAt(s.URL), true)
	Equal(t, "the kind of answer", b.eval("document.contentType"), "application/problem+json")
	b.await("headers_too_large", "delete this site's cookies")
}
