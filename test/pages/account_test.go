package pages

import (
	"testing"

	. "counterfoil/test/bed"
)

func verifyIn(s *Site, browser *Visitor, email string) Page {
	return browser.SignUp(email).Submit("/code", "code", s.Relay.Await(email, 1).Code).Says(200, email)
}

func TestSecondPressOnVerifyStillHasItsSession(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	action, form := browser.SignUp(ana).Form("/code")
	form.Set("code", s.Relay.Await(ana, 1).Code)
	// The second click cancels the first answer, so both presses carry the old cookie.
	old := sessionCookie + "=" + browser.Cookie(sessionCookie)
	s.Visitor("Cookie", old).WithoutCookies().Do("POST", action, form)
	browser.Do("POST", action, form).Says(200, ana, "all set")
	s.DB.Expect("code confirmed, code replayed", Uses)
	Lacks(t, s.Visitor("Cookie", old).Open("/account").Text(), ana)
}

func TestEraseTakesTheAddressOnScreenOrSaysThatItDidNot(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	first := verifyIn(s, browser, ana)
	second := verifyIn(s, browser, "bo@example.com")
	for range 2 {
		Equal(t, "the method", first.Submit("/account/erase", "email", ana).Says(200, "Your data was erased").Method, "GET")
	}
	s.DB.Expect("bo@example.com", "SELECT address FROM verifications")

	second.Reload().Says(200, "bo@example.com").Submit("/account/signout")
	refused := second.Submit("/account/erase", "email", "bo@example.com").Says(403, "Nothing was erased")
	s.DB.Expect("bo@example.com", "SELECT address FROM verifications")
	Contains(t, refused.LinkNamed("Verify on this device"), "/signup")
	Lacks(t, browser.Open("/account/erase/00000000-0000-4000-8000-000000000000").Says(404).Text(), "Your data was erased")
}

func TestConfirmWithoutCookiesSaysVerified(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor().WithoutCookies()
	browser.SignUp(ana).Says(404, "open the link in your mail")
	page := browser.Follow(s.Relay.Await(ana, 1)).Says(200, "Your address is verified")
	s.DB.Expect("verified link", Statuses)
	Equal(t, "the method", page.Method, "GET")
	Lacks(t, page.Body, ana)
}

func TestSignedInPersonCanFindTheirAccount(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	account := verifyIn(s, browser, ana)
	for _, path := range []string{"/", s.Relay.Await(ana, 1).Link} {
		browser.Open(browser.Open(path).LinkNamed("Your account")).Says(200, ana, "Sign out")
	}
	account.Submit("/account/erase", "email", ana)
	Equal(t, "the link after erasure", browser.Open("/").LinkNamed("Your account"), "")
}

func TestSessionLastsSevenDaysFromItsLatestSignup(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	first := browser.SignUp(ana)
	firstEnd := s.DB.Rows("SELECT expires_at FROM sessions")
	browser.SignUp("bo@example.com")
	s.DB.Expect("1", "SELECT count(*) FROM sessions WHERE expires_at > $1", firstEnd)
	// The earlier cookie is kept only for the second half of a double click.
	s.DB.Expect("1", "SELECT count(*) FROM sessions WHERE expires_at > now() + interval '1 minute'")
	first.Reload().Says(200, ana)
}
