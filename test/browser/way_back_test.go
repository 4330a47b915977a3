package browser

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestBrowserThatProvedGetsAFreshResultAfterTheAppWasDown(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSite(t)
		app := newApp(t, s, viaAPI, roundTrip)
		app.begin(b)
		link := s.Relay.Await(ana, 1).Link
		b.open(link)
		app.down.Store(true)
		b.choose("Confirm")
		s.DB.Expect("verified link", Statuses)
		Equal(t, "the browser's own error page", b.look().isBrowserError(), true)

		s.DB.Advance(6 * time.Minute)
		app.down.Store(false)
		b.reload("result_expired")
		b.open(link)
		b.choose(continueToApp)

		s.DB.Expect("1", "SELECT count(*) FROM results WHERE redeemed_at IS NOT NULL")
		b.await("Signed in as " + ana)
	})
}

func TestLaptopThatOnlyWaitedIsLedToTheAppWithNoResult(t *testing.T) {
	t.Parallel()
	for _, flow := range []flow{hosted, viaAPI} {
		t.Run(string(flow), func(t *testing.T) {
			t.Parallel()
			s, laptop := newSite(t), newTab(t)
			phone := laptop.onAnotherDevice("phone")
			app := newApp(t, s, flow, roundTrip)
			app.begin(laptop)

			// The result stays unredeemed, so there is one to gain.
			app.down.Store(true)
			phone.open(s.Relay.Await(ana, 1).Link)
			phone.choose("Confirm")
			app.down.Store(false)
			laptop.await(continueToApp)
			laptop.choose(continueToApp)

			s.DB.Expect("1", "SELECT count(*) FROM results")
			Equal(t, "results that the laptop brought", len(app.arrivalsOf(laptop.device)), 0)
			Equal(t, "the page", laptop.look().URL, app.URL+"/")
		})
	}
}
