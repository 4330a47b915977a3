//go:build engines

package engines

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

const (
	// The host page has no inline script, because its content policy forbids that.
	hostPage = `<!DOCTYPE html><title>App</title>
		<script src="%s/embed.js" defer></script>
		<script src="/host.js"></script>
		<counterfoil-verify page-url="%s"></counterfoil-verify>`
	hostScript = `
		addEventListener("counterfoil-verified", (event) => location.assign("/verified?" + new URLSearchParams(event.detail)));
		addEventListener("counterfoil-elsewhere", () => document.body.append("Proven elsewhere"));
		addEventListener("counterfoil-error", (event) => document.body.append("Error: " + event.detail.reason));`

	embeddedFrame = `document.querySelector("counterfoil-verify").shadowRoot?.querySelector("iframe")`
)

func TestEmbeddedFormEndsInTheApp(t *testing.T) {
	inEachEngine(t, func(t *testing.T, b browser) {
		site, publicURL := startSlowSite(t)
		// Long enough that the resend is early even on a busy machine.
		site.Set("cooldown=5m")
		app := startSlowApp(t, site)
		receipt := site.Create("42", ana, "return_url", app.returnURL, "state", "basket-7").Want(201)
		code := site.Relay.Await(ana, 1).Code

		b.open(app.embed(publicURL, receipt))
		b.enterFrame()
		// WebKit lets another site's frame move the focus only after a click or a key press.
		if b.engine != "webkit" {
			b.await("the focus in the code field", `document.activeElement.id === "code"`)
		}
		b.await("a frame as high as its content", `document.documentElement.scrollHeight <= innerHeight`)

		b.click("#resend button")
		site.DB.Await("sent - 1 issued, suppressed cooldown - -", Receipts)
		b.awaitText("No new mail was sent")

		b.fill("#code", OtherThan(code))
		b.click("#code-form button")
		site.DB.Await("code wrong_code", Uses)
		b.awaitElement("#code[aria-invalid]")

		b.fill("#code", code)
		b.click("#code-form button")
		b.leaveFrame()
		site.DB.Await("verified code", Statuses)
		site.DB.Await("1", redeemedResults)
		b.awaitText("Signed in as " + ana)
		Equal(t, "the state", app.onlyArrival().state, "basket-7")
	})
}

func TestEmbeddedFormRefusesAnUnlistedOriginAndHearsOfAProofElsewhere(t *testing.T) {
	inEachEngine(t, func(t *testing.T, b browser) {
		site, publicURL := startSlowSite(t)
		app := startSlowApp(t, site)
		page := app.embed(publicURL, site.Create("42", ana, "return_url", app.returnURL).Want(201))

		// The same server under another name is another origin.
		b.open(strings.Replace(page, "localhost", "127.0.0.1", 1))
		b.awaitText("Error: unavailable")

		b.open(page)
		b.awaitFrame()
		site.Confirm(site.Relay.Await(ana, 1).Token()).Want(200)
		b.awaitText("Proven elsewhere")
		site.DB.Expect("0", "SELECT count(*) FROM results")
	})
}

// embed adds a page that holds a receipt's embedded form under a strict content policy, and returns its URL.
func (a *slowApp) embed(publicURL string, receipt Response) string {
	a.routes.HandleFunc("GET /embedded", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self' "+publicURL+"; frame-src "+publicURL)
		fmt.Fprintf(w, hostPage, publicURL, html.EscapeString(receipt.Get("page_url")))
	})
	a.routes.HandleFunc("GET /host.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, hostScript)
	})
	return Must(url.JoinPath(a.returnURL, "../embedded"))(a.t)
}

func (b browser) awaitFrame() {
	b.t.Helper()
	b.await("the embedded form", embeddedFrame+`?.offsetHeight > 0`)
}

// enterFrame makes the embedded form the page that later commands act on.
func (b browser) enterFrame() {
	b.t.Helper()
	b.awaitFrame()
	frame := b.send(executeScript, parameters{Script: "return " + embeddedFrame, Args: []string{}})
	b.send(switchToFrame, parameters{Frame: frame})
}

func (b browser) leaveFrame() {
	b.t.Helper()
	b.send(switchToFrame, parameters{Frame: json.RawMessage("null")})
}
