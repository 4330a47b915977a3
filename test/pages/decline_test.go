package pages

import (
	"net/url"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestThisWasNotMeEndsEveryOpenSignupOfTheAddress(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	for n := 2; n <= 3; n++ {
		s.DB.Advance(time.Minute)
		s.Visitor().SignUp(ana)
		s.Relay.Await(ana, n)
	}
	s.Visitor().SignUp(ana)

	page := Decline(s, s.Relay.Await(ana, 2)).Says(200, "cancelled")
	s.DB.Expect("pending -, cancelled -, cancelled -, cancelled -", Statuses)
	s.DB.Expect("1 open, 1 revoked, 1 revoked", Tokens)
	Equal(t, "the method", page.Method, "GET")

	page.Submit("/erase", "email", ana).Says(200, "erased")
	s.DB.Expect("pending -", Statuses)
	Lacks(t, Decline(s, s.Relay.Await(ana, 1)).Says(200, "cancelled").Body, "/erase")
	s.Visitor().Do("POST", "/decline/"+s.Relay.Await(ana, 1).Token()+"/erase", url.Values{"email": {ana}})
	s.DB.Expect("cancelled -", Statuses)
}

func TestErasingAfterADeclineSparesProofAndReadsTheSameEitherWay(t *testing.T) {
	s, app := siteWithApp(t), NewReceiver(t)
	const never = "never@example.com"
	id := signUpAndRedeem(s, ana)
	s.Command("webhooks", "add", app.URL)
	s.DB.Advance(time.Minute)
	s.Visitor().SignUp(ana)
	s.Visitor().SignUp(never)

	offer := Decline(s, s.Relay.Await(ana, 2))
	spared := offer.Submit("/erase", "email", ana).Says(200, "erased")
	Equal(t, "where a second press ends", offer.Submit("/erase", "email", ana).Text(), spared.Text())
	s.DB.Expect("verified code, pending -", Statuses)
	s.DB.Expect("", "SELECT type FROM webhook_messages")
	s.Read("/v1/users/"+id).Want(200, "verified_email="+ana)

	erased := Decline(s, s.Relay.Await(never, 1)).Submit("/erase", "email", never)
	Equal(t, "the page of an address that was never verified", erased.Text(), spared.Text())
	s.DB.Expect("user.erased", "SELECT type FROM webhook_messages")
	Lacks(t, s.DB.Dump(), never)
}

func TestThisWasNotMeInACorrectedSignupsMailEndsTheOthers(t *testing.T) {
	s := ParallelSite(t)
	mistyped := s.Visitor().SignUp(ana)
	mail := s.Relay.Await(ana, 1)
	mistyped.Submit("/correct", "email", "bo@example.com")
	s.Visitor().SignUp(ana)
	Decline(s, mail).Says(200, "cancelled")
	s.DB.Expect("cancelled -, pending -, cancelled -", Statuses)
}
