package crowd

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

const asJSON = "application/json"

func TestAPollIsOneStatement(t *testing.T) {
	t.Parallel()
	server := OwnServer(t, LogStatements...)
	s := Plan(t, server.Migrated(t))
	s.Start()
	browser := s.Visitor()
	signup := browser.SignUp(ana).URL.Path
	byAPI, mail := s.Begin("1", bo)
	s.Settle()
	// Nothing but the polls runs on this node, apart from a look at the clock.
	s.Stop(syscall.SIGKILL)
	s.Start("--role=web")

	for _, page := range []string{signup, "/verifications/" + byAPI.Get("verification_id"), "/verify/" + mail.Token() + "/waiting"} {
		poll := func() { browser.Do("GET", page+"/status", nil, "Accept", asJSON).Want(200, "phase=pending") }
		poll() // opens the connection
		statements := server.Statements(t, poll)
		clockChecks := strings.Count(fmt.Sprint(statements), "JobsNow")
		Equal(t, fmt.Sprint("statements among ", statements), len(statements)-clockChecks, 1)
	}
}

func TestEachPollOfACrowdGetsItsOwnAnswer(t *testing.T) {
	s := newSite(t)
	browser := s.Visitor("Accept", asJSON)
	browser.Do("POST", "/signup", keyed("email", ana))
	signup := "/verifications/" + s.DB.Rows("SELECT id FROM verifications")
	proven, mail := s.Begin("1", bo)
	s.Confirm(mail.Token())
	polls := []func() Response{
		func() Response { return browser.Open(signup+"/status").Want(200, "phase=pending") },
		func() Response { return s.Visitor("Accept", asJSON).Open(signup+"/status").Want(404, "code=not_found") },
		func() Response {
			return browser.Open("/verifications/"+proven.Get("verification_id")+"/status").Want(200, "phase=verified")
		},
		func() Response {
			return browser.Open("/verify/"+mail.Token()+"/waiting/status").Want(200, "phase=verified")
		},
		func() Response { return browser.Open("/verifications/nonsense/status").Want(404, "code=not_found") },
		func() Response {
			return browser.Open("/verify/"+strings.Repeat("a", 32)+"/waiting/status").Want(400, "code=invalid_token")
		},
	}
	Equal(t, "answers", Tally(AtOnce(120, func(i int) Response { return polls[i%len(polls)]() })), "map[200:60 400:20 404:40]")
}

func TestStalledPollsLeaveTheConnectionsThatSendsNeed(t *testing.T) {
	s := newSite(t)
	browser := s.Visitor()
	status := browser.SignUp(ana).URL.Path + "/status"
	// A signup's poll reads its session, and the API doesn't.
	release := s.DB.Hold("LOCK sessions")
	polls := meanwhile(t, 40, func(int) Response { return browser.Do("GET", status, nil, "Accept", asJSON).Response })
	s.DB.Await("t", "SELECT ("+WaitingForLocks+" AND query NOT LIKE '%Prune%') > 0")

	s.Create("1", bo).Want(201)
	s.Relay.Await(bo, 1)

	s.DB.Expect("0", WaitingForLocks+" AND application_name <> 'counterfoil polls' AND query NOT LIKE '%Prune%'")
	release()
	polls()
}

func TestAnOfficesPollsLockNobodyOut(t *testing.T) {
	s := newSite(t, "COUNTERFOIL_PUBLIC_RATE=10")
	browser := s.Visitor()
	status := browser.SignUp(ana).URL.Path + "/status"

	answers := AtOnce(220, func(int) Response { return browser.Do("GET", status, nil, "Accept", asJSON).Response })

	browser.Follow(s.Relay.Await(ana, 1)).Says(200, "all set")
	strangerVerifies(s)
	Equal(t, "polls", Tally(answers), "map[200:200 429:20]")
	refused := browser.Do("GET", status, nil, "Accept", asJSON).Want(429, "code=rate_limited")
	Equal(t, "there is a Retry-After", refused.Header.Get("Retry-After") != "", true)
}

func TestAColleaguesSignupsKeepNobodyFromFinishing(t *testing.T) {
	s := newSite(t, "COUNTERFOIL_PUBLIC_RATE=5")
	byLink, byCode := s.Visitor(), s.Visitor().SignUp(bo)
	byLink.SignUp(ana)
	Contains(t, Tally(AtOnce(10, func(int) Response { return s.Visitor().SignUp("junk").Response })), "429:7")

	byLink.Follow(s.Relay.Await(ana, 1)).Says(200, "all set")
	byCode.Submit("/code", "code", s.Relay.Await(bo, 1).Code).Says(200, "all set")
}
