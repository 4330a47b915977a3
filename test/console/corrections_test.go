package console

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// recordsOfVerified is all that the API and the console show of the person who has verified an address.
func recordsOfVerified(s *Site, email string) string {
	user := s.DB.Rows("SELECT external_id FROM users WHERE verified_email = $1", email)
	agent := s.Operator("support")
	page := Find(agent, user)
	return s.Read("/v1/users/"+user+"/export").Want(200).Body + page.Body + agent.Open(page.LinkNamed("Export all their records")).Body
}

func TestStrangersCorrectionIsNotInTheOwnersRecords(t *testing.T) {
	const strangers = "stranger@example.org"
	s := ParallelSite(t)
	waiting := s.Visitor().SignUp(strangers).Submit("/correct", "email", ana)

	// The mailbox's owner clicks the stranger's mail, which verifies the stranger's signup.
	s.Visitor().Follow(s.Relay.Await(ana, 1))
	s.DB.Expect("cancelled -, verified link", Statuses)
	waiting.Reload()
	Lacks(t, recordsOfVerified(s, ana), strangers)

	Find(s.Operator("owner"), ana).Submit("/erase", "reason", "asked").Says(200, "was erased")
	s.DB.Expect("", Statuses)
}

func TestCorrectionIsInThePersonsRecordsOnceItsBrowserHasProvedTheAddress(t *testing.T) {
	t.Parallel()
	const mistyped = "ana@exmaple.com"
	for name, prove := range map[string]func(*Site, *Visitor, Page){
		"by the link": func(s *Site, browser *Visitor, _ Page) { browser.Follow(s.Relay.Await(ana, 1)) },
		"by the code": func(s *Site, _ *Visitor, waiting Page) { waiting.Submit("/code", "code", s.Relay.Await(ana, 1).Code) },
		"after another device": func(s *Site, browser *Visitor, _ Page) {
			s.Visitor().Follow(s.Relay.Await(ana, 1))
			s.DB.Advance(time.Minute)
			browser.SignUp(ana)
			browser.Follow(s.Relay.Await(ana, 2))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			browser := s.Visitor()
			prove(s, browser, browser.SignUp(mistyped).Submit("/correct", "email", ana))
			Contains(t, recordsOfVerified(s, ana), `"email" : "`+mistyped, "It was for "+mistyped)
		})
	}
}

func TestProofOfAnotherAddressClaimsNoCorrection(t *testing.T) {
	const strangers = "stranger@example.org"
	s := ParallelSite(t)
	stranger := s.Visitor()
	stranger.SignUp(strangers).Submit("/correct", "email", ana)
	s.Visitor().Follow(s.Relay.Await(ana, 1))
	stranger.SignUp("own@example.org")
	stranger.Follow(s.Relay.Await("own@example.org", 1))

	Lacks(t, recordsOfVerified(s, ana), strangers)
}
