//go:build engines

// Package engines runs the main journey in Firefox and WebKit, on a slow network and with a slow app.
package engines

import (
	"net/url"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	ana             = "ana@example.com"
	redeemedResults = "SELECT count(*) FROM results WHERE redeemed_at IS NOT NULL"
)

func TestMain(m *testing.M) { Main(m) }

func TestHostedSignupEndsInTheAppAndBackOffersAWayOn(t *testing.T) {
	inEachEngine(t, func(t *testing.T, b browser) {
		site, publicURL := startSlowSite(t)
		// Long enough that the resend is early even on a busy machine.
		site.Set("cooldown=5m")
		app := startSlowApp(t, site)

		query := url.Values{"return_url": {app.returnURL}, "state": {"basket-7"}}
		b.open(publicURL + "/signup?" + query.Encode())
		b.fill("#email", ana)
		b.click("button.primary")
		site.DB.Await("sent - 1 issued", Receipts)
		code := site.Relay.Await(ana, 1).Code
		b.awaitElement("#code-form")
		b.savePicture("waiting")
		checkCardIsOpaque(t, b)

		b.click("#resend button")
		site.DB.Await("sent - 1 issued, suppressed cooldown - -", Receipts)
		b.awaitText("No new mail was sent")

		b.fill("#code", OtherThan(code))
		b.click("#code-form button")
		site.DB.Await("code wrong_code", Uses)
		b.awaitElement("#code[aria-invalid]")

		b.fill("#code", code)
		b.click("#code-form button")
		site.DB.Await("verified code", Statuses)
		site.DB.Await("1", redeemedResults)
		b.awaitElement("#app")
		arrived := app.onlyArrival()
		arrived.redemption.Want(200, "email="+ana, "method=code")
		Equal(t, "the state", arrived.state, "basket-7")

		b.back()
		b.awaitText("Continue to Counterfoil")
		Equal(t, "the origin after Back", b.script("return location.origin"), publicURL)
		site.DB.Expect("1", redeemedResults)
		Equal(t, "mails", len(site.Relay.Mails("")), 1)
	})
}

func TestDoubleClickOnConfirmEndsInTheAppWithOneRedemption(t *testing.T) {
	// The second click comes before Counterfoil has answered the first, or while the app is answering.
	for _, gap := range []time.Duration{140 * time.Millisecond, 450 * time.Millisecond} {
		t.Run(gap.String(), func(t *testing.T) {
			inEachEngine(t, func(t *testing.T, b browser) {
				confirmWithDoubleClick(t, b, gap)
			})
		})
	}
}

func confirmWithDoubleClick(t *testing.T, b browser, gap time.Duration) {
	site, publicURL := startSlowSite(t)
	app := startSlowApp(t, site)
	site.Create("42", ana, "return_url", app.returnURL).Want(201)

	b.open(site.Relay.Await(ana, 1).Link)
	b.awaitElement("#confirm")
	site.DB.Expect("1 open", Tokens)
	// A driver that held the second click back until the next page would make this test pass for nothing.
	// So the page counts the presses, in storage that outlasts it.
	b.script(`
		let presses = 0;
		addEventListener("mouseup", () => localStorage.setItem("presses", ++presses));`)

	b.doubleClick("#confirm button", gap)
	site.DB.Await("verified link", Statuses)
	site.DB.Await("1", redeemedResults)
	b.awaitElement("#app")
	app.onlyArrival().redemption.Want(200, "user_id=42", "method=link")
	b.awaitText("Signed in as " + ana)

	b.open(publicURL + "/signup")
	b.awaitElement(".card")
	Equal(t, "presses that reached the page", b.script(`return localStorage.getItem("presses")`), "2")
}

// checkCardIsOpaque catches a colour that the engine doesn't understand, which leaves the card transparent.
func checkCardIsOpaque(t *testing.T, b browser) {
	t.Helper()
	colour := b.script(`return getComputedStyle(document.querySelector(".card")).backgroundColor`)
	// Any colour that is not opaque is given as rgba(…).
	if !strings.HasPrefix(colour, "rgb(") {
		t.Errorf("the card's background is %s, which is not opaque", colour)
	}
}
