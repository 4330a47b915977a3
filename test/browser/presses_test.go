package browser

import (
	"net/http"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// longerThanAPoll is a delay in which the waiting page asks for its status, which it does every two seconds.
const longerThanAPoll = 3 * time.Second

func TestRightCodeLandsInASlowApp(t *testing.T) {
	t.Parallel()
	for _, flow := range []flow{hosted, viaAPI} {
		t.Run(string(flow), func(t *testing.T) {
			t.Parallel()
			s, b := newSite(t), newTab(t)
			app := newApp(t, s, flow, longerThanAPoll)
			app.begin(b)

			b.enterCode(s.Relay.Await(ana, 1).Code)

			s.DB.Expect("verified code", Statuses)
			b.await("Signed in as " + ana)
		})
	}
}

func TestPollDoesNotOvertakeAnAcceptedSuggestion(t *testing.T) {
	t.Parallel()
	s := newSiteBehindProxy(t, "127.0.0.1", func(response *http.Response) {
		if strings.HasSuffix(response.Request.URL.Path, "/correct") {
			time.Sleep(longerThanAPoll)
		}
	})
	b := newTab(t)
	b.signUp(s, wrongDomain, "Did you mean")

	b.choose(useSuggestion)

	s.DB.Expect("cancelled -, pending -", Statuses)
	b.await("Check your inbox", ownAddress)
	b.enterCode(s.Relay.Await(ownAddress, 1).Code, "You’re all set")
}

func TestVerifyTwiceEndsAtTheAccount(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSite(t)
		b.signUp(s, ana, "Check your inbox")
		b.fill("#code", s.Relay.Await(ana, 1).Code)
		before := len(b.traffic.posts())

		b.chooseTwice("Verify")

		s.DB.Expect("verified code", Statuses)
		b.await("You’re all set", ana)
		Contains(t, b.look().URL, s.URL+"/account?id=")
		if b.device.script {
			Equal(t, "forms sent", len(b.traffic.posts())-before, 1)
		}
	})
}

// gaps put a second press before Counterfoil has answered, and after the app has redeemed the result.
var gaps = []time.Duration{doubleClick, 1500 * time.Millisecond}

func TestConfirmTwiceLandsInTheApp(t *testing.T) {
	t.Parallel()
	for _, gap := range gaps {
		t.Run(gap.String(), func(t *testing.T) {
			t.Parallel()
			withAndWithoutScript(t, func(t *testing.T, b tab) {
				s := newSite(t)
				app := newApp(t, s, viaAPI, longerThanAPoll)
				app.begin(b)
				b.open(s.Relay.Await(ana, 1).Link)
				before := len(b.traffic.posts())

				b.leave(func() { b.mustTap("Confirm", gap) }, nil)

				s.DB.Expect("verified link", Statuses)
				b.await("Signed in as " + ana)
				if b.device.script {
					Equal(t, "forms sent", len(b.traffic.posts())-before, 1)
				}
			})
		})
	}
}

func TestContinueTwiceLandsInTheAppWithoutScript(t *testing.T) {
	t.Parallel()
	for _, gap := range gaps {
		t.Run(gap.String(), func(t *testing.T) {
			t.Parallel()
			s, b := newSite(t), newTabWith(t, false)
			app := newApp(t, s, viaAPI, longerThanAPoll)
			app.begin(b)
			waitingPage := b.look().URL
			app.down.Store(true)
			b.enterCode(s.Relay.Await(ana, 1).Code)
			app.down.Store(false)
			b.open(waitingPage)

			b.leave(func() { b.mustTap(continueToApp, gap) }, nil)

			s.DB.Expect("1", "SELECT count(*) FROM results WHERE redeemed_at IS NOT NULL")
			b.await("Signed in as " + ana)
		})
	}
}

func TestBackAfterAWrongAndARightCodeShowsAPageOfOurs(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSite(t)
		app := newApp(t, s, hosted, roundTrip)
		app.begin(b)
		code := s.Relay.Await(ana, 1).Code
		b.enterCode(otherCodeThan(code), "That code is wrong")
		b.enterCode(code, "Signed in as "+ana)

		b.back()

		s.DB.Expect("code wrong_code, code confirmed", Uses)
		Equal(t, "Confirm Form Resubmission", b.traffic.asksToResubmit(), false)
		Equal(t, "a page of ours", b.look().isAt(s.URL), true)
		b.reload(continueToApp)
		b.choose(continueToApp, "Signed in as "+ana)
	})
}

func TestWaitingPageGoesOnAfterAPressIsStopped(t *testing.T) {
	t.Parallel()
	s := newSiteBehindProxy(t, "127.0.0.1", func(response *http.Response) {
		if strings.HasSuffix(response.Request.URL.Path, "/code") {
			time.Sleep(longerThanAPoll)
		}
	})
	b := newTab(t)
	b.signUp(s, ana, "Check your inbox")
	mail := s.Relay.Await(ana, 1)
	b.fill("#code", otherCodeThan(mail.Code))
	b.eval("addEventListener('submit', () => setTimeout(() => stop(), 1000))")
	b.click("#code-form button")
	s.DB.Await("code wrong_code", Uses)

	s.Confirm(mail.Token()).Want(200)

	s.DB.Expect("verified link", Statuses)
	b.await("Your address is verified")
}
