package console

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestRevokeEndsEveryLinkThatIsOut(t *testing.T) {
	s := ParallelSite(t)
	for range 2 {
		s.Visitor().SignUp(ana)
		s.Settle()
		s.DB.Advance(time.Minute)
	}
	_, others := s.Begin("1", "bo@example.com")

	Find(s.Operator("support"), ana).Submit("/revoke", "reason", "leaked").Says(200, "Revoked")

	s.DB.Expect("1 revoked, 1 revoked, 1 open", Tokens)
	s.Confirm(s.Relay.Await(ana, 1).Token()).Want(410, "code=token_revoked")
	s.Confirm(others.Token()).Want(200)
}

func TestACorrectedTypoIsOnePerson(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	waiting := browser.SignUp("maria@gmial.com")
	s.Settle()
	waiting.Submit("/correct", "email", "maria@gmail.com")
	browser.Follow(s.Relay.Await("maria@gmail.com", 1))
	s.Settle()

	owner := s.Operator("owner")
	owner.Open("/admin").Says(200, "Started 1 1 100%", "Mail accepted 1 1 100%", "Verified 1 1 100%", "Version 1 The defaults 100% 1 of 1")
	Lacks(t, owner.Open("/admin").Text(), "other 0")
	Find(owner, "maria@gmail.com").Says(200, "maria@gmial.com", "corrected the address")

	// The first spelling may be somebody else's own, and they count when they come.
	s.DB.Advance(time.Minute)
	stranger := s.Visitor()
	stranger.SignUp("maria@gmial.com")
	stranger.Follow(s.Relay.Await("maria@gmial.com", 2))
	s.Settle()
	owner.Open("/admin").Says(200, "Started 2 2 100%", "Mail accepted 2 2 100%", "Verified 2 2 100%")

	Find(owner, "maria@gmail.com").Submit("/erase", "reason", "asked").Says(200, "was erased")
	s.DB.Expect("maria@gmial.com verified", "SELECT address, status FROM verifications")
}

func TestUnblockIsOnTheTimelineOfThePersonWhoAsked(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("first", ana)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	s.Create("second", ana).Want(202, "reason=blocked")
	agent := s.Operator("support")

	Find(agent, "second").Submit("/lift", "reason", "it exists now").Says(200, "no longer blocked", "it exists now")

	s.DB.Expect("second", "SELECT u.external_id FROM audit_log a JOIN users u ON u.id = a.user_id WHERE action = 'unblock'")
	Lacks(t, Find(agent, "first").Text(), "it exists now")
}

func TestErasureTakesOnlyWholeNamesOutOfItsReason(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("7", ana)
	Find(s.Operator("owner"), ana).Submit("/erase", "reason", "Ticket 17734: user 7 (7, 7) asked from Ana@example.com")
	s.DB.Expect("Ticket 17734: user (erased) ((erased), (erased)) asked from (erased)", "SELECT reason FROM audit_log WHERE action = 'erase'")
}

func TestAUserSaysHowTheirAddressWasProven(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.Read("/v1/users/1").Want(200, "method=null")
	owner := s.Operator("owner")
	Find(owner, ana).Submit("/verify", "reason", "saw the passport").Says(200, "Verified "+ana+" manual")
	s.Read("/v1/users/1").Want(200, "method=manual")

	_, mail := s.Begin("1", "bo@example.com")
	s.Read("/v1/users/1").Want(200, "method=manual")
	s.Confirm(mail.Token())
	s.Read("/v1/users/1").Want(200, "method=link")
}

func TestOneRequestKeyOnTwoTargetsActsOnBoth(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.Begin("2", "bo@example.com")
	owner := s.Operator("owner")
	for _, user := range []string{"1", "2"} {
		Find(owner, user).Submit("/revoke", "reason", "r", "request_key", "same").Says(200, "Revoked")
		owner.Open("/admin/blocks").Submit("/admin/blocks", "email", user+"@example.com", "reason", "r", "request_key", "same").Says(200, "is blocked")
	}
	s.DB.Expect("1 revoked, 1 revoked", Tokens)
	s.DB.Expect("2", "SELECT count(*) FROM blocks")
}

func TestADateFilterMeansTheSameToEveryReader(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("UPDATE clock.shift SET by = timestamptz '2030-05-01 23:30Z' - now()")
	s.Begin("1", ana)
	inZone := func(zone string) *Visitor {
		agent := s.Operator("owner")
		agent.Headers = []string{"Cookie", "counterfoil_zone=" + zone}
		return agent
	}
	tokyo, saoPaulo := inZone("Asia/Tokyo"), inZone("America/Sao_Paulo")

	for _, list := range []string{"receipts", "commands", "tokens", "mails"} {
		shared := tokyo.Open("/admin/"+list+"?from=2030-05-02&to=2030-05-02").Says(200, ana).URL
		Equal(t, "the zone in the URL", shared.Query().Get("zone"), "Asia/Tokyo")
		saoPaulo.Open(shared.String()).Says(200, ana, "Asia/Tokyo")
	}
	export := tokyo.Open("/admin/receipts?from=2030-05-02").Link(".csv")
	Equal(t, "exported lines", strings.Count(saoPaulo.Open(export).Body, "\n"), 2)
	Contains(t, tokyo.Open("/admin/receipts").Body, `name="zone" value="Asia/Tokyo"`)
	tokyo.Open("/admin/receipts?zone="+url.QueryEscape("../Mars")).Says(422, "time zone")
}
