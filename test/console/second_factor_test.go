package console

import (
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

const secondFactorPath = "/admin/second-factor"

var recoveryCodePattern = regexp.MustCompile(`\b[a-z2-7]{5}-[a-z2-7]{5}\b`)

// enrol gives an operator a second factor, early in a step of 30 s so that the test has time.
func enrol(t *testing.T, s *Site, operator *Visitor) (app Authenticator, recoveryCodes []string) {
	t.Helper()
	s.DB.Exec("UPDATE clock.shift SET by = date_trunc('minute', now()) - now()")
	page := operator.Open(secondFactorPath)
	app = s.DB.Authenticator(page.Link("otpauth://"))
	done := page.Submit(secondFactorPath, "current", Password, "code", app.Code(0)).Says(200, "recovery codes")
	return app, recoveryCodePattern.FindAllString(done.Text(), -1)
}

func signInWithCode(node *Node, code string) Page {
	return node.Visitor().SignIn("owner@example.com", Password).Says(200, "Enter").Submit("/code", "code", code)
}

func TestASecondFactorGuardsSignInAndEachCodeWorksOnce(t *testing.T) {
	s := ParallelSite(t)
	owner, elsewhere := s.Operator("owner"), s.Operator("owner")
	page := owner.Open(secondFactorPath)
	Equal(t, "the secret after a reload", page.Reload().Link("otpauth://"), page.Link("otpauth://"))
	page.Submit(secondFactorPath, "code", "12").Says(422, "six digits")
	app, recoveryCodes := enrol(t, s, owner)
	Equal(t, "recovery codes", len(recoveryCodes), 10)
	Equal(t, "a browser that signed in before", elsewhere.Open("/admin").URL.Path, LoginPath)
	Lacks(t, s.DB.Dump()+s.Output()+owner.Open(secondFactorPath).Body, append(app.Spellings(), recoveryCodes...)...)

	halfway := s.Visitor()
	halfway.SignIn("owner@example.com", Password)
	Equal(t, "the page after the password alone", halfway.Open("/admin/receipts").URL.Path, LoginPath)

	signInWithCode(s.Node, app.Code(0)).Says(401, "already used")
	signInWithCode(s.Node, app.Code(-2)).Says(401, "wrong")
	signInWithCode(s.Node, app.Code(3)).Says(401, "wrong")
	signInWithCode(s.Node, " "+app.Code(1)[:3]+" "+app.Code(1)[3:]).Says(200, "Overview")
	signInWithCode(s.Node, strings.ToUpper(strings.ReplaceAll(recoveryCodes[0], "-", " "))).Says(200, "Overview")
	signInWithCode(s.Node, recoveryCodes[0]).Says(401)
	owner.Open(secondFactorPath).Says(200, "9 recovery codes")
}

func TestOfBrowsersThatRaceWithOneCodeOneGetsIn(t *testing.T) {
	s := ParallelSite(t)
	nodes := []*Node{s.Node, s.Another()}
	app, recoveryCodes := enrol(t, s, s.Operator("owner"))
	for _, code := range []string{app.Code(1), recoveryCodes[0]} {
		var asked []Page
		for i := range 4 {
			asked = append(asked, nodes[i%2].Visitor().SignIn("owner@example.com", Password))
		}
		answers := AtOnce(4, func(i int) Response { return asked[i].Submit("/code", "code", code).Response })
		admitted := 0
		for _, answer := range answers {
			if answer.Status == 200 {
				admitted++
			}
		}
		Equal(t, "browsers admitted", admitted, 1)
	}
}

func TestWrongCodesAreThrottledAcrossNodesAndPasswords(t *testing.T) {
	s := ParallelSite(t)
	nodes := []*Node{s.Node, s.Another()}
	app, _ := enrol(t, s, s.Operator("owner"))
	guessTenTimes := func() {
		for i := range 10 {
			signInWithCode(nodes[i%2], app.Code(100)).Says(401)
		}
	}
	guessTenTimes()
	signInWithCode(s.Node, app.Code(1)).Says(429, "15 minutes")
	for range 2 {
		s.DB.Advance(16 * time.Minute)
		guessTenTimes()
	}
	s.DB.Advance(16 * time.Minute)
	signInWithCode(s.Node, app.Code(0)).Says(429, "tomorrow")

	s.Command("operators", "reset-second-factor", "Owner@example.com")
	s.Operator("owner")
	s.DB.Expect("1", "SELECT count(*) FROM audit_log WHERE action = 'second_factor_reset'")
}

func TestChangingASecondFactorNeedsACode(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	app, first := enrol(t, s, owner)
	page := owner.Open(secondFactorPath)
	page.Submit("/remove", "current", Password, "code", app.Code(100)).Says(422, "wrong")
	page.Submit("/recovery-codes", "current", Password, "code", app.Code(100)).Says(422, "wrong")
	owner.Do("POST", secondFactorPath, url.Values{"code": {app.Code(1)}}).Says(409, "already")

	second := recoveryCodePattern.FindAllString(page.Submit("/recovery-codes", "current", Password, "code", first[0]).Text(), -1)
	signInWithCode(s.Node, first[1]).Says(401)
	page.Submit("/remove", "current", Password, "code", second[0]).Says(200, "is off")
	s.Operator("owner")
}

func TestARequiredSecondFactorComesBeforeAnythingElse(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_REQUIRE_SECOND_FACTOR=true")
	owner := s.Visitor()
	Equal(t, "the page after sign-in", owner.SignIn("owner@example.com", Password).URL.Path, secondFactorPath)
	for _, route := range consoleRoutes() {
		if route.Path != "/admin/logout" && !strings.HasSuffix(route.Path, ".png") {
			page := owner.Do(route.Method, routeParameter.ReplaceAllString(route.Path, "1"), url.Values{"name": {"key"}, "scope": {"all"}})
			Equal(t, route.Method+" "+route.Path, page.URL.Path, secondFactorPath)
		}
	}
	s.DB.Expect("1", "SELECT count(*) FROM api_keys")

	app, _ := enrol(t, s, owner)
	owner.Open("/admin/receipts").Says(200, "Receipts")
	owner.Open(secondFactorPath).Submit("/remove", "current", Password, "code", app.Code(1)).Says(200, "is off", "requires one")
	Equal(t, "the page with the second factor off again", owner.Open("/admin/receipts").URL.Path, secondFactorPath)
}

func TestASecondFactorOutlivesTheServerKeyThatSealedIt(t *testing.T) {
	s := ParallelSite(t)
	app, recoveryCodes := enrol(t, s, s.Operator("owner"))
	fresh := secret.NewServerKey()
	for _, keys := range []string{fresh + "," + s.SecretKey, fresh} {
		s.Stop(syscall.SIGTERM)
		s.Start("COUNTERFOIL_SECRET_KEYS=" + keys)
	}
	signInWithCode(s.Node, app.Code(1)).Says(200, "Overview")
	signInWithCode(s.Node, recoveryCodes[0]).Says(200, "Overview")
}

func TestANewRoleHoldsAtOnceAndTheLastOwnerStays(t *testing.T) {
	s := ParallelSite(t)
	agent := s.Operator("support")
	s.Operator("owner").Open("/admin/operators").Submit("/role", "operator", "support@example.com", "role", "product", "reason", "moved")
	agent.Open("/admin/receipts").Says(403)
	agent.Open("/admin/settings").Says(200)
	s.DB.Expect("support@example.com from support to product moved", "SELECT subject, reason FROM audit_log WHERE action = 'operator_role'")

	s.Command("operators", "role", "product@example.com", "owner")
	demotions := AtOnce(2, func(i int) Ran {
		return s.Try("", "operators", "role", []string{"product", "owner"}[i]+"@example.com", "support")
	})
	Equal(t, "refused demotions", demotions[0].Status+demotions[1].Status, 1)
	s.DB.Expect("1", "SELECT count(*) FROM operators WHERE role = 'owner'")
}
