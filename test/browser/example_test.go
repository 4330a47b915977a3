package browser

import (
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// startNotes runs the example app, and returns its URL. It reaches Counterfoil over the slow network,
// so it answers slowly.
func startNotes(t *testing.T, s site) string {
	t.Helper()
	address := FreeAddress(t)
	notes := "http://" + address
	s.Command("settings", "set", "return_urls="+notes+"/verified")
	secret := s.Command("webhooks", "add", notes+"/webhook")
	own := []string{"LISTEN=" + address, "COUNTERFOIL_API_KEY=" + s.Key, "WEBHOOK_SECRET=" + secret}
	Spawn(t, Build(t, "./examples/notes"), slices.Concat(s.Variables, own)).AwaitOutput("Notes is at")
	Eventually(t, "the app", func() bool {
		_, err := NewAPI(t, notes, "").Attempt(http.MethodGet, "/", "")
		return err == nil
	})
	return notes
}

func (b tab) joinNotes(notes string, says ...string) {
	b.t.Helper()
	b.open(notes)
	b.fill("[name=email]", ana)
	b.choose("Join", says...)
}

func TestExampleAppGoesTheWholeWay(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	notes := startNotes(t, s)

	b.joinNotes(notes, "Check your inbox")
	mail := b.device.newTab()
	mail.open(s.Relay.Await(ana, 1).Link)
	mail.press("#confirm button", "Signed in as "+ana)
	s.DB.Await("delivered", "SELECT state FROM webhook_messages")
	mail.open(notes, "verification.verified")
}

func TestExampleAppSignsInAfterADoubleConfirmWithoutScript(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTabWith(t, false)
	notes := startNotes(t, s)
	b.joinNotes(notes, "Check your inbox")
	b.open(s.Relay.Await(ana, 1).Link)

	// The second press comes while the app is redeeming the result of the first.
	b.leave(func() { b.mustTap("Confirm", roundTrip+doubleClick) }, nil)

	s.DB.Expect("verified link", Statuses)
	b.await("Signed in as " + ana)
}

func TestExampleAppSignsInASecondDeviceOnlyAfterItsOwnProof(t *testing.T) {
	t.Parallel()
	s, laptop := newSite(t), newTab(t)
	phone := laptop.onAnotherDevice("phone")
	notes := startNotes(t, s)

	laptop.joinNotes(notes, "Check your inbox")
	phone.open(s.Relay.Await(ana, 1).Link)
	phone.choose("Confirm", "Signed in as "+ana)
	laptop.await(continueToApp)
	laptop.choose(continueToApp, "Join")
	Lacks(t, laptop.text(), "Signed in")

	s.DB.Advance(time.Minute)
	laptop.joinNotes(notes, "Check your inbox")
	laptop.enterCode(s.Relay.Await(ana, 2).Code)
	s.DB.Expect("verified link, verified code", Statuses)
	laptop.await("Signed in as " + ana)
	phone.reload("Signed in as " + ana)
}

func TestExampleAppLetsAVerifiedAddressJoinAgain(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	notes := startNotes(t, s)
	b.joinNotes(notes, "Check your inbox")
	b.open(s.Relay.Await(ana, 1).Link)
	b.choose("Confirm", "Signed in as "+ana)
	b.choose("Sign out", "Join")

	s.DB.Advance(time.Minute)
	b.joinNotes(notes, "Check your inbox")
	b.enterCode(s.Relay.Await(ana, 2).Code)

	s.DB.Expect("verified link, verified code", Statuses)
	b.await("Signed in as " + ana)
}

func TestExampleAppKeepsTheAddressWhileCounterfoilIsDown(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	notes := startNotes(t, s)
	s.Stop(syscall.SIGTERM)

	b.joinNotes(notes, "Try again")
	Lacks(t, b.text(), "127.0.0.1")
	b.inspect("notes-outage")
	s.Start()
	b.choose("Join")

	s.DB.Expect("sent - 1 issued", Receipts)
	b.await("Check your inbox", ana)
}

func TestExampleAppOffersToRedeemAgainWhileCounterfoilIsDown(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	notes := startNotes(t, s)
	b.joinNotes(notes, "Check your inbox")
	// A visitor stops at the redirect to the app, so Counterfoil can go down between proof and redemption.
	withResult := s.Visitor().Follow(s.Relay.Await(ana, 1)).URL.String()
	s.Stop(syscall.SIGTERM)

	b.open(withResult, "Try again")
	s.Start()
	b.choose("Try again")

	s.DB.Expect("1", "SELECT count(*) FROM results WHERE redeemed_at IS NOT NULL")
	b.await("Signed in as " + ana)
	b.inspect("notes-signed-in")
}
