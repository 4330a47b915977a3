package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// widgetScript stands in for a provider's script. It takes the provider's name, the token's field and the callback's name.
const widgetScript = `window[%q] = {
	reset() {},
	render(box, options) {
		const [width, height] = options.size == "compact" ? [164, 144] : [303, 78];
		const frame = {width, height, title: "Challenge", src: new URL("/frame", scriptURL)};
		const token = {type: "hidden", name: %q, value: location.hostname + "/" + Math.random()};
		box.append(Object.assign(document.createElement("iframe"), frame), Object.assign(document.createElement("input"), token));
		window.rendered = [options.sitekey, options.size, options.hl ?? "-", options.language ?? "-"].join(" ");
	},
};
const scriptURL = document.currentScript.src;
window[%q]();`

func TestTheCaptchaFitsAPhoneAndSaysWhenItDoesNotLoad(t *testing.T) {
	t.Parallel()
	for provider, language := range map[string]string{"turnstile": "- zh-tw", "hcaptcha": "zh-TW -"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			captcha := NewCaptcha(t, provider)
			s := NewSite(t, captcha.Variables...)
			var isDown atomic.Bool
			scripts := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				switch {
				case isDown.Load():
					w.WriteHeader(http.StatusBadGateway)
				case request.URL.Path == "/frame":
					fmt.Fprint(w, "<html lang=en><title>Challenge</title><body bgcolor=white>A stand-in")
				default:
					w.Header().Set("Content-Type", "text/javascript")
					fmt.Fprintf(w, widgetScript, provider, captcha.Field, request.FormValue("onload"))
				}
			}))
			t.Cleanup(scripts.Close)
			// Every host name leads to the stand-in, so the browser can't reach a real provider.
			toStandIn := chromedp.Flag("host-resolver-rules", "MAP * "+scripts.Listener.Addr().String()+", EXCLUDE 127.0.0.1")
			b := newTabWith(t, true, toStandIn, chromedp.IgnoreCertErrors)
			openWidget := func(want string) {
				Eventually(t, "the widget", func() bool { return b.eval("window.rendered ?? ''") != "" })
				Contains(t, b.eval("rendered"), want)
			}

			b.open(s.URL + "/signup?locale=zh-Hant")
			openWidget(CaptchaSiteKey + " normal " + language)
			b.do(chromedp.EmulateViewport(320, 640))
			b.open(s.URL + "/signup")
			openWidget("compact")
			b.inspect("captcha-signup-" + provider)
			b.fill("#email", wrongDomain)
			b.press("button.primary", "Did you mean")
			b.do(chromedp.EmulateViewport(320, 640))
			b.press(".notice button", "Complete the security check")
			openWidget("compact")
			b.inspect("captcha-correction-" + provider)
			b.press("button.primary", "Check your inbox", ownAddress)
			s.DB.Expect("cancelled -, pending -", Statuses)

			isDown.Store(true)
			b.open(s.URL+"/signup", "The security check didn’t load")
			b.inspect("captcha-not-loaded-" + provider)
			isDown.Store(false)
			newDevice(b.ctx, t, "no script", false).newTab().open(s.URL+"/signup", "Turn on JavaScript")
		})
	}
}
