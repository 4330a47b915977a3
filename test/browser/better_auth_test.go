package browser

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// betterAuthApp is examples/better-auth, with the installation that it calls over the slow network.
type betterAuthApp struct {
	site
	home string
}

func startBetterAuthApp(t *testing.T) betterAuthApp {
	t.Helper()
	dir := Root() + "/examples/better-auth"
	if _, err := os.Stat(dir + "/node_modules"); err != nil {
		t.Fatalf("run make examples/better-auth/node_modules first: %v", err)
	}
	a := betterAuthApp{site: newSite(t), home: urlAt(t, "app.test", FreeAddress(t))}
	a.Set("return_urls="+a.home+"/verify/password,"+a.home+"/reset/password", "blocked_domains=spam.example")
	variables := []string{
		"PORT=" + Must(url.Parse(a.home))(t).Port(),
		"BETTER_AUTH_URL=" + a.home,
		"BETTER_AUTH_SECRET=" + a.SecretKey,
		"COUNTERFOIL_PUBLIC_URL=" + a.URL,
		"COUNTERFOIL_API_KEY=" + a.Key,
	}
	Spawn(t, "node", variables, dir+"/server.js").AwaitOutput("The app is at")
	return a
}

// ask sends the address form of a purpose after any cooldown, and returns the mail once the embedded form shows.
func (a betterAuthApp) ask(b tab, purpose, email string) Mail {
	b.t.Helper()
	earlier := a.MailCount()
	a.DB.Advance(2 * time.Minute)
	b.open(a.home + "/" + purpose)
	b.send(emailField, email, "Send me a mail")
	b.awaitFrame("Check your inbox")
	Equal(b.t, "new mails", a.MailCount()-earlier, 1)
	return a.Relay.Mails("")[earlier]
}

func (a betterAuthApp) signIn(b tab, password, says string) {
	b.t.Helper()
	b.open(a.home)
	b.typeInto(emailField, ana)
	b.send("Password", password, "Sign in", says)
}

func (b tab) choosePassword(password, says string) {
	b.t.Helper()
	b.await("Choose a password")
	b.send("New password", password, "Save and sign in", says)
}

func TestBetterAuthExampleSignsUpAndResetsAPassword(t *testing.T) {
	t.Parallel()
	// The app needs cookies of its own. The flag keeps frames in the page's process, where a test can reach them.
	a, chromium := startBetterAuthApp(t), newTabWith(t, true, chromedp.Flag("disable-site-isolation-trials", true))
	laptop, phone, stranger := chromium.onAnotherDevice("laptop"), chromium.onAnotherDevice("phone"), chromium.onAnotherDevice("stranger")
	const wrongPassword = "The address or the password is wrong"

	laptop.open(a.home + "/verify")
	laptop.send(emailField, "ana@spam.example", "Send me a mail", "can’t use that address")

	// A stranger registers Ana's address first, by the form and by Better Auth's own route. Her proof gives them nothing.
	a.ask(stranger, "verify", ana)
	signUp := Fields{"name": "Mallory", "email": ana, "password": "the stranger's password"}
	direct := NewAPI(t, strings.Replace(a.home, "app.test", "127.0.0.1", 1), "")
	Contains(t, Must(direct.Attempt(http.MethodPost, "/api/auth/sign-up/email", signUp.String()))(t).Body, "SIGN_UP_DISABLED")
	mail := a.ask(laptop, "verify", ana)
	laptop.picture("better-auth-inbox")
	laptop.enterEmbeddedCode(mail.Code)
	laptop.choosePassword("short", "A password needs 8")
	laptop.picture("better-auth-password")
	signUpResult := laptop.look().URL
	laptop.open(strings.Replace(signUpResult, "/verify/", "/reset/", 1), "no longer works")
	stranger.open(signUpResult, "no longer works")
	laptop.open(signUpResult)
	laptop.choosePassword("the first password", signedInAsAna)
	laptop.open(signUpResult, "no longer works")
	a.signIn(stranger, "the stranger's password", wrongPassword)

	// A second sign-up does not replace the password, and only the mail's reader learns why.
	stranger.enterEmbeddedCode(a.ask(stranger, "verify", ana).Code)
	stranger.await("You already have an account")

	// A reset looks the same for an address with no account. The page masks both addresses alike.
	mail = a.ask(stranger, "reset", "anya@example.com")
	forUnknown := stranger.embeddedWords()
	stranger.enterEmbeddedCode(mail.Code)
	stranger.await("You have no account yet")
	mail = a.ask(stranger, "reset", ana)
	Equal(t, "the page for a known address", stranger.embeddedWords(), forUnknown)

	// The link works on a device that the app has never seen, once the person has said whose account they expect.
	phone.follow(mail, "Reset my password", "Choose a password")
	Equal(t, "the address on a second device", phone.eval("document.forms[0].email.value"), "")
	phone.typeInto(emailField, "bob@example.com")
	phone.choosePassword("the second password", "not the address")
	phone.typeInto(emailField, ana)
	phone.choosePassword("the second password", signedInAsAna)

	// The reset has ended the laptop's session, and the first password.
	a.signIn(laptop, "the first password", wrongPassword)
	laptop.enterEmbeddedCode(a.ask(laptop, "reset", ana).Code)
	laptop.await("Choose a password")
	resetResult, cookie := laptop.look().URL, laptop.browserCookie()
	laptop.choosePassword("the third password", signedInAsAna)
	phone.open(a.home, "Sign in")
	laptop.choose("Sign out", "Sign in")

	// Even with the cookie that redeemed it, a used proof sets no password.
	Must(chromedp.Call(laptop.ctx, network.SetCookie, cookie))(t)
	laptop.open(resetResult)
	laptop.choosePassword("the fourth password", wrongPassword)
	a.signIn(laptop, "the third password", signedInAsAna)
}

// embeddedWords returns what the page and its frame say, without the countdown and the reference, which always differ.
func (b tab) embeddedWords() string {
	varying := regexp.MustCompile(`(Another mail can be sent|Reference).*\s*`)
	return varying.ReplaceAllString(b.text()+b.inFrame("document.body.innerText"), "")
}

// browserCookie returns the cookie by which the example tells browsers apart.
func (b tab) browserCookie() network.SetCookieParams {
	b.t.Helper()
	cookies := Must(chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{}))(b.t).Cookies
	for _, cookie := range cookies {
		if cookie.Name == "browser" {
			return network.SetCookieParams{URL: b.look().URL, Path: "/", Name: cookie.Name, Value: cookie.Value}
		}
	}
	b.t.Fatal("the app has set no cookie")
	return network.SetCookieParams{}
}
