package pages

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const guessesByToken = "SELECT wrong_guesses FROM email_verification_tokens ORDER BY issued_at"

func TestNewestMailsCodeWorksInTheFirstBrowser(t *testing.T) {
	s := siteWithApp(t)
	first := s.Visitor().SignUpFrom("return_url="+DoneURL+"&state=first", ana)
	s.Relay.Await(ana, 1)
	s.DB.Advance(time.Minute)
	second := s.Visitor().SignUpFrom("return_url="+statusPage+"&state=second", ana)
	code := s.Relay.Await(ana, 2).Code

	arrived := first.Submit("/code", "code", code)
	s.DB.Expect("verified code, verified code", Statuses)
	s.DB.Expect("1 revoked, 1 consumed", Tokens)
	Equal(t, "the target", arrived.URL.Path+" "+arrived.URL.Query().Get("state"), "/done first")
	Equal(t, "where a second press ends", first.Submit("/code", "code", code).URL.String(), arrived.URL.String())
	Lacks(t, second.Reload().Says(200, "verified").Body+second.Submit("/code", "code", code).Says(410).Body, "/continue", "result=")

	fresh := first.Reload().Submit("/continue")
	Contains(t, first.URL.Path, redeem(s, "", fresh).Want(200, "status=verified").Get("id"))
}

func TestBrowserInsideTheCooldownTakesTheEarlierMailsCode(t *testing.T) {
	s := ParallelSite(t)
	first, second := s.Visitor(), s.Visitor()
	first.SignUp(ana)
	unsent := second.SignUp(ana).Says(200, "No mail was sent", "try its code")
	code := s.Relay.Await(ana, 1).Code
	for range 2 {
		Equal(t, "the page", unsent.Submit("/code", "code", code).URL.Path, "/account")
	}
	s.DB.Expect("verified code, verified code", Statuses)
	Equal(t, "the browser that only waited", first.Open("/account").URL.Path, "/signup")
}

func TestCodesDoNotCrossBetweenTheAPIAndSignups(t *testing.T) {
	s := ParallelSite(t)
	receipt, byAPI := s.Begin("1", ana)
	s.Visitor().SignUp(ana).Submit("/code", "code", byAPI.Code).Says(400, "code is wrong")
	s.DB.Expect("0", guessesByToken)

	s.DB.Advance(time.Minute)
	s.Visitor().SignUp(ana)
	s.Visitor().Open(receipt.Get("page_url")).Submit("/code", "code", s.Relay.Await(ana, 2).Code).Says(400, "code is wrong")
	s.DB.Expect("pending -, pending -, pending -", Statuses)
}

func TestWrongGuessCountsAgainstTheSignupTheMailboxAndEachComparedToken(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_guesses=2")
	var pages []Page
	for n := range 3 {
		pages = append(pages, s.Visitor().SignUp(ana))
		s.Relay.Await(ana, n+1)
		s.DB.Advance(time.Minute)
	}
	newest := s.Relay.Await(ana, 3)
	for range 2 {
		pages[0].Submit("/code", "code", OtherThan(newest.Code)).Says(400, "code is wrong")
	}
	s.DB.Expect("1, 0, 1", guessesByToken)
	s.DB.Expect("1", "SELECT count(*) FROM strikes")

	pages[0].Reload().Submit("/code", "code", OtherThan(newest.Code)).Says(400, "too many wrong codes")
	pages[0].Submit("/code", "code", s.Relay.Await(ana, 1).Code).Says(410, "too many wrong codes")
	pages[2].Submit("/code", "code", newest.Code).Says(410, "too many wrong codes")
	s.DB.Expect("2, 0, 2", guessesByToken)
	s.DB.Expect("pending -, pending -, pending -", Statuses)

	// A new mail has a new code, and its own guesses.
	pages[0].Submit(ResendPath).Submit("/code", "code", s.Relay.Await(ana, 4).Code).Says(200, "all set")
}

func TestGuessingDoesNotTellAPendingAddressFromAVerifiedOne(t *testing.T) {
	s := ParallelSite(t)
	s.Set("cooldown=1h")
	varying := regexp.MustCompile(`[0-9a-f-]{36}|[A-Z2-7]{26}|[0-9A-F]{4}-[0-9A-F]{4}|(pending|verified)@|\d+`)
	seen := map[string]string{}
	for _, name := range []string{"pending", "verified"} {
		email := name + "@example.com"
		owner := s.Visitor().SignUp(email)
		mail := s.Relay.Await(email, 1)
		owner.Submit("/code", "code", OtherThan(mail.Code))
		if name == "verified" {
			s.Visitor().Follow(mail)
		}
		page := s.Visitor().SignUp(email)
		for range 5 {
			page = page.Submit("/code", "code", OtherThan(mail.Code))
			seen[name] += fmt.Sprintln(page.Status, page.URL.RawQuery, varying.ReplaceAllString(page.Body, "_"))
		}
		Lacks(t, page.Says(400, "too many wrong codes").Body, `name="code"`)
	}
	Equal(t, "what a stranger sees", seen["verified"], seen["pending"])
}
