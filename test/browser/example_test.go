package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	signedInAsAna = "Signed in as " + ana
	codeRefused   = "That code didn’t work"
	otherBrowser  = "One more step"

	purposeStatuses = "SELECT purpose, status, method FROM verifications ORDER BY created_at"
)

// notesApp is the example app, with the installation that it calls. It does so over the slow network, so it answers slowly.
type notesApp struct {
	site
	home string
}

func startNotes(t *testing.T) notesApp {
	t.Helper()
	address := FreeAddress(t)
	n := notesApp{site: newSite(t), home: "http://" + address}
	n.Set("product_name=Notes", "return_urls="+n.home+"/signed-up,"+n.home+"/signed-in,"+n.home+"/invited")
	secret := n.Command("webhooks", "add", n.home+"/webhook")
	own := []string{"LISTEN=" + address, "COUNTERFOIL_API_KEY=" + n.Key, "WEBHOOK_SECRET=" + secret}
	Spawn(t, Build(t, "./examples/notes"), slices.Concat(n.Variables, own)).AwaitOutput("Notes is at")
	Eventually(t, "the app", func() bool {
		_, err := NewAPI(t, n.home, "").Attempt(http.MethodGet, "/", "")
		return err == nil
	})
	return n
}

// send types a value into the field with this label, and double-clicks a button.
func (b tab) send(label, value, button string, says ...string) {
	b.t.Helper()
	if !b.typeInto(label, value) {
		b.t.Fatalf("there is no %q at %v", label, b.look())
	}
	b.chooseTwice(button, says...)
}

// start sends the form on Notes' first page.
func (n notesApp) start(b tab, email, button string, says ...string) {
	b.t.Helper()
	b.open(n.home)
	b.send(emailField, email, button, says...)
}

// signUp makes an account for an address that has had no mail yet, and leaves the tab signed in.
func (n notesApp) signUp(b tab, email string) {
	b.t.Helper()
	n.start(b, email, "Sign up", "Check your inbox")
	b.open(n.Relay.Await(email, 1).Link)
	b.choose("Confirm", "Signed in as "+email)
}

// follow opens the link of a sign-in or an invitation, whose page asks for the address.
func (b tab) follow(mail Mail, button string, says ...string) {
	b.t.Helper()
	b.open(mail.Link)
	b.send("To go on, type the email address that the mail came to", mail.To, button, says...)
}

func TestExampleAppSignsUpAndInAndApproves(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.signUp(b, ana)
	b.send("New note", "Buy milk", "Add", "Buy milk")
	b.choose("Sign out", "Sign in")

	b.send(emailField, ana, "Sign in", "has an account")
	b.follow(n.Relay.Await(ana, 2), "Sign in", signedInAsAna, "Buy milk")
	b.chooseTwice("Delete all notes", "type the code")
	b.send("Code", n.Relay.Await(ana, 3).Code, "Continue", "No notes")

	n.DB.Expect("verify verified link, sign_in verified link, approve verified code", purposeStatuses)
	n.DB.Await("delivered", "SELECT state FROM webhook_messages")
	b.reload("verification.verified")
}

func TestExampleAppCancelsTheMistypedAddressWhenItIsCorrected(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.Set("remind_after=2h")
	const mistyped = "anna@example.com"
	n.start(b, mistyped, "Sign up", "Check your inbox")
	wrongMail := n.Relay.Await(mistyped, 1)

	b.choose("Correct it in Notes", "correct it")
	// The first half of the double click was abandoned, which is no failure.
	Lacks(t, b.text(), "couldn’t send")
	b.inspect("notes-correct")
	b.send(emailField, ana, "Sign up with a link", "Check your inbox", ana)

	n.DB.Expect("cancelled -, pending -", Statuses)
	n.Visitor().Open(wrongMail.Link).Says(410, "cancelled")
	n.DB.Advance(2 * time.Hour)
	n.Relay.Await(ana, 2)
	Equal(t, "mails to the mistyped address", len(n.Relay.Mails(mistyped)), 1)
}

func TestExampleAppSignsInAfterADoubleConfirmWithoutScript(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTabWith(t, false)
	n.start(b, ana, "Sign up", "Check your inbox")
	b.open(n.Relay.Await(ana, 1).Link)

	// The second press comes while the app is redeeming the result of the first.
	b.leave(func() { b.mustTap("Confirm", roundTrip+doubleClick) }, nil)

	n.DB.Expect("verified link", Statuses)
	b.await(signedInAsAna)
}

func TestExampleAppSignsInASecondDeviceOnlyAfterItsOwnProof(t *testing.T) {
	t.Parallel()
	n, laptop := startNotes(t), newTab(t)
	phone := laptop.onAnotherDevice("phone")

	n.start(laptop, ana, "Sign up", "Check your inbox")
	phone.open(n.Relay.Await(ana, 1).Link)
	phone.choose("Confirm", otherBrowser)
	phone.inspect("notes-other-browser")
	// This is what happens to someone who is sent an attacker's result.
	phone.send(emailField, "victim@example.com", "Continue", "That is not the address")
	phone.send(emailField, ana, "Continue", signedInAsAna)

	laptop.await("Continue to Notes")
	laptop.choose("Continue to Notes", "You finished signing up")
	Lacks(t, laptop.text(), "Signed in")
	laptop.choose("Sign in", "has an account")
	laptop.send("Code", n.Relay.Await(ana, 2).Code, "Continue", signedInAsAna)
	n.DB.Expect("verify verified link, sign_in verified code", purposeStatuses)
	phone.reload(signedInAsAna)
}

func TestExampleAppLeadsWithACodeAfterAScannerConfirms(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.start(b, ana, "Sign up", "Check your inbox")
	n.Visitor().Follow(n.Relay.Await(ana, 1))
	b.await("Continue to Notes")

	b.choose("Continue to Notes")
	Equal(t, "the first button", b.eval("document.querySelector('button').textContent"), "Sign up with a code")
	b.inspect("notes-unfinished")
	b.choose("Sign up with a code", "Try again in a minute")
	n.DB.Advance(time.Minute)
	b.choose("Sign up with a code", "Check your inbox")
	b.enterCode(n.Relay.Await(ana, 2).Code, signedInAsAna)
}

func TestExampleAppSaysToWaitWhenItSendsNoNewCode(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.signUp(b, ana)
	b.choose("Delete all notes", "type the code")
	b.choose("Go back")
	b.choose("Delete all notes")

	n.DB.Expect("1", "SELECT count(*) FROM verification_resend_receipts WHERE decision = 'suppressed'")
	Contains(t, b.text(), "Wait a minute")
	b.inspect("notes-wait")
	b.send("Code", n.Relay.Await(ana, 2).Code, "Continue", "The notes were deleted")
}

func TestExampleAppTellsNoStrangerWhoHasAnAccount(t *testing.T) {
	t.Parallel()
	n, owner := startNotes(t), newTab(t)
	n.signUp(owner, ana)
	n.DB.Advance(time.Minute)

	// probe returns all that a stranger sees, without the address. Six wrong codes are enough to lock a real code.
	probe := func(email string) (seen string) {
		stranger := NewAPI(t, n.home, "").Visitor()
		note := func(page Page) Page {
			seen += fmt.Sprintln(page.Status, page.URL.Path, strings.ReplaceAll(page.Text(), email, "ADDRESS"))
			return page
		}
		for range 2 {
			page := note(stranger.Open("/").Submit("/sign-in", "email", email))
			for guess := range 3 {
				note(stranger.Do("POST", page.URL.Path, url.Values{"code": {fmt.Sprintf("%08d", len(seen)+guess)}}))
			}
		}
		_, form := stranger.Open("/").Form("/sign-in")
		form.Set("email", email)
		waiting := stranger.Open(stranger.Do("POST", "/sign-up", form).URL.String())
		return seen + waiting.Elements("h1")[0].FirstChild.Data
	}
	known := probe("ANA@example.com")
	Equal(t, "what a stranger sees of an unknown address", probe("BO@example.com"), known)
	Contains(t, known, codeRefused, "Check your inbox")
	n.DB.Expect("5", "SELECT max(wrong_guesses) FROM email_verification_tokens")
	n.DB.Expect(ana, "SELECT DISTINCT email FROM verifications WHERE purpose = 'sign_in'")
}

func TestExampleAppTakesAProofOnlyForWhatItWasAskedFor(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.signUp(b, ana)
	b.send("New note", "Buy milk", "Add", "Buy milk")

	// The code that approves an address change deletes no notes.
	b.send("New address", "ana@example.org", "Change address", "current address")
	changeCode := n.Relay.Await(ana, 2).Code
	n.DB.Advance(time.Minute)
	b.open(n.home)
	b.choose("Delete all notes", "type the code")
	b.send("Code", changeCode, "Continue", codeRefused)
	b.inspect("notes-code")

	// An approval that is sent again deletes no later note.
	deleteCode := n.Relay.Await(ana, 3).Code
	b.send("Code", deleteCode, "Continue", "No notes")
	b.send("New note", "Buy bread", "Add", "Buy bread")
	b.open(n.home + "/code/delete-notes")
	b.send("Code", deleteCode, "Continue", "Buy bread")

	// A signup for an address that has an account signs nobody in, at either return URL.
	other := b.onAnotherDevice("phone")
	n.start(other, ana, "Sign up", "Check your inbox")
	withResult := n.Visitor().Follow(n.Relay.Await(ana, 4)).URL.String()
	other.open(strings.Replace(withResult, "/signed-up", "/signed-in", 1), "no longer works")
	other.open(withResult, "already has an account")
	Lacks(t, other.text(), "Signed in")
}

func TestExampleAppKeepsTheAddressWhileCounterfoilIsDown(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.Stop(syscall.SIGTERM)

	b.open(n.home)
	b.typeInto(emailField, ana)
	b.choose("Sign up", "Try again")
	Lacks(t, b.text(), "127.0.0.1")
	b.inspect("notes-outage")
	n.Start()
	b.choose("Sign up")

	n.DB.Expect("sent - 1 issued", Receipts)
	b.await("Check your inbox", ana)
}

func TestExampleAppOffersToRedeemAgainWhileCounterfoilIsDown(t *testing.T) {
	t.Parallel()
	n, b := startNotes(t), newTab(t)
	n.start(b, ana, "Sign up", "Check your inbox")
	// A visitor stops at the redirect to the app, so Counterfoil can go down between proof and redemption.
	withResult := n.Visitor().Follow(n.Relay.Await(ana, 1)).URL.String()
	n.Stop(syscall.SIGTERM)

	b.open(withResult, "Try again")
	n.Start()
	b.choose("Try again")

	n.DB.Expect("1", "SELECT count(*) FROM results WHERE redeemed_at IS NOT NULL")
	b.await(signedInAsAna)
	b.inspect("notes-signed-in")
}
