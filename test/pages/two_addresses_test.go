package pages

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const signupsInOrder = "SELECT address, status, cancel_cause FROM verifications ORDER BY created_at"

func TestEachAccountPageHasItsOwnURL(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	first := verifyIn(s, browser, ana)
	bookmarked := browser.Open("/account")
	second := verifyIn(s, browser, "bo@example.com")

	Lacks(t, first.Reload().Says(200, ana).Text(), "bo@example.com")
	bookmarked.Reload().Says(200, ana)
	browser.Open("/account").Says(200, "bo@example.com")
	Lacks(t, s.Visitor().Open(first.URL.String()).Body, ana, "/account/erase")

	first.Submit("/erase", "email", ana)
	first.Reload().Says(200, "Your data was erased")
	second.Submit("/signout")
	Lacks(t, second.Reload().Body, "bo@example.com", "/account/erase")
}

func TestTheSameFormWithAnotherAddressIsACorrection(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	browser.SignUp("bo@example.com")
	form := browser.Open("/signup")
	form.Submit("/signup", "email", "anna@example.com")
	refused := form.Submit("/signup", "email", "ana@example").Says(422)
	s.DB.Expect("bo@example.com pending -, anna@example.com pending -", signupsInOrder)

	refused.Submit("/signup", "email", ana)
	waiting := refused.Submit("/signup", "email", ana).Says(200, ana)
	s.DB.Expect("bo@example.com pending -, anna@example.com cancelled correction, ana@example.com pending -", signupsInOrder)
	s.DB.Expect("3", "SELECT count(*) FROM verification_commands")

	account := waiting.Submit("/code", "code", s.Relay.Await(ana, 1).Code)
	form.Submit("/signup", "email", "cy@example.com")
	s.DB.Expect("verified", "SELECT status FROM verifications WHERE address = $1", ana)
	account.Submit("/erase", "email", ana).Says(200, "was erased")
	s.DB.Expect("bo@example.com pending -, cy@example.com pending -", signupsInOrder)
}

func TestTheSameFormCanBeCorrectedBackAndNeedsAChallengeEachTime(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "turnstile")
	form := s.Visitor().Open("/signup")
	form.Submit("/signup", "email", ana, captcha.Field, passedToken("1"))
	refused := form.Submit("/signup", "email", "anna@example.com").Says(403, completeTheCheck)
	s.DB.Expect("ana@example.com pending -", signupsInOrder)
	refused.Submit("/signup", captcha.Field, passedToken("2"))
	s.DB.Expect("ana@example.com cancelled correction, anna@example.com pending -", signupsInOrder)

	form.Submit("/signup", "email", ana).Says(403, completeTheCheck)
	for range 2 {
		form.Submit("/signup", "email", ana, captcha.Field, passedToken("3")).Says(200, ana)
	}
	s.DB.Expect("ana@example.com cancelled correction, anna@example.com cancelled correction, ana@example.com pending -", signupsInOrder)
}

func TestASpentLinkLeadsToItsOwnAccountAfterAnotherSignIn(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	verifyIn(s, browser, ana)
	verifyIn(s, browser, "bo@example.com")

	spent := browser.Open(s.Relay.Await(ana, 1).Link)
	Lacks(t, spent.Text(), "Verify on this device")
	browser.Open(spent.Link("/account")).Says(200, ana)
}

func TestAnErasedAccountsPageSaysThatALaterSignupStays(t *testing.T) {
	s := ParallelSite(t)
	account := verifyIn(s, s.Visitor(), ana)
	account.Submit("/erase", "email", ana)
	s.DB.Advance(time.Hour)
	s.Visitor().SignUp(ana)

	stale := account.Submit("/erase", "email", ana)
	s.DB.Expect("1", "SELECT count(*) FROM verifications")
	stale.Says(200, "A later signup with the same address is a separate account")
}
