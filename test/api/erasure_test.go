package api

import (
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

// dumpedBytes is how pg_dump writes the value of a bytea column.
var dumpedBytes = regexp.MustCompile(`\\\\x[0-9a-f]+`)

// readableDump is a dump of the whole database in lower case, with each bytea value decoded.
func readableDump(t *testing.T, s *Site) string {
	t.Helper()
	return strings.ToLower(dumpedBytes.ReplaceAllStringFunc(s.DB.Dump(), func(value string) string {
		return string(Must(hex.DecodeString(value[len(`\\x`):]))(t))
	}))
}

func TestErasedAddressIsInNoDumpAndOnNoConsolePage(t *testing.T) {
	const email, mistyped = "zelda+shop@example.com", "zelda+shop@exmaple.com"
	s := ParallelSite(t)
	s.Command("webhooks", "add", NewReceiver(t, 410).URL)
	owner := s.Operator("owner")

	// Operators name the address before any verification has it, and in places that belong to nobody.
	blocks := owner.Open("/admin/blocks")
	refusedBlock := blocks.Submit("/admin/blocks", "email", email).Says(422, "Give a reason")
	blocks.Submit("/admin/blocks", "email", email, "reason", "Zelda+Shop@Example.com asked").Says(200, "is blocked")
	s.Command("blocks", "lift", email, "--reason", "<"+email+"> asked again")
	s.Command("settings", "set", "cooldown=30s", "--note", "After a complaint by "+email+".")
	s.Command("experiments", "start", "cooldown=20s", "--note", "See /admin/search?q="+url.QueryEscape(email))

	browser := s.Visitor()
	waiting := browser.SignUp(mistyped)
	s.Settle()
	waiting.Submit("/correct", "email", email)
	s.Settle()
	resent := Find(owner, email).Submit("/resend", "override", "true", "reason", "lost").Says(200, "on its way to "+email)
	browser.Follow(s.Relay.Await(email, 2))

	// Another person's records name it too: in an operator's reason, and in the bounce of a forwarded mail.
	_, forwarded := s.Begin("other", "bo@example.com")
	Find(owner, "other").Submit("/revoke", "reason", "Same person as "+email+" and "+mistyped).Says(200, "Revoked")
	s.Report(inbox.BounceReport(forwarded.Message, "5.2.2", "<"+email+"> (expanded from <bo@example.com>): full")).Want(202, "matched=1")
	s.Settle()
	Contains(t, readableDump(t, s), email, mistyped, "operator") // the last is a key in a session's bytea

	Find(owner, email).Submit("/erase", "reason", "asked by "+email).Says(200, "was erased")

	Lacks(t, readableDump(t, s), "zelda")
	for _, path := range []string{"", "/audit", "/audit.csv", "/blocks", "/mails", "/webhooks", "/settings/history", "/settings/experiments", "/search?q=other"} {
		Lacks(t, strings.ToLower(owner.Open("/admin"+path).Want(200).Body), "zelda")
	}
	// Back leads to the pages that showed the outcomes of earlier forms.
	Lacks(t, refusedBlock.Reload().Body, "zelda")
	Lacks(t, resent.Reload().Text(), "zelda")
	Find(owner, "other").Says(200, "Same person as (erased) and (erased)", "expanded from <bo@example.com>")
}

func TestErasureLeavesWhatOperatorsWroteAboutOthers(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("owner of the typo", "anna@example.com")
	s.Confirm(mail.Token()).Want(200)
	const reason = "diana@example.com and anna@example.com complained"
	s.Command("blocks", "add", "bo@example.com", "--reason", reason)
	refused := s.Operator("support").Open("/admin/blocks").Submit("/admin/blocks", "email", "diana@example.com").Says(422)

	page := s.Visitor().SignUp("anna@example.com").Submit("/correct", "email", ana)
	page.Submit("/code", "code", s.Relay.Await(ana, 1).Code)
	s.Call("DELETE", "/v1/users/"+s.DB.Rows("SELECT external_id FROM users WHERE verified_email = $1", ana), "").Want(204)

	s.DB.Expect(reason, "SELECT reason FROM audit_log WHERE action = 'block'")
	Contains(t, refused.Reload().Body, `value="diana@example.com"`)
}

func TestErasureLetsNoFinishedFormRunAgain(t *testing.T) {
	s := ParallelSite(t)
	page := s.Operator("owner").Open("/admin/api-keys?about=" + url.QueryEscape(ana))
	page.Submit("/admin/api-keys", "name", "shop").Says(200, "was created")
	s.Begin("1", ana)
	s.Call("DELETE", "/v1/users/1", "").Want(204)

	page.Submit("/admin/api-keys", "name", "shop").Says(200)

	s.DB.Expect("1", "SELECT count(*) FROM api_keys WHERE name = 'shop'")
}

func TestUndeliveredErasureHidesAUserIDThatIsAnAddress(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t, 410)
	s.Command("webhooks", "add", app.URL)
	s.Begin(ana, ana)
	s.Call("DELETE", "/v1/users/"+url.PathEscape(ana), "").Want(204)
	s.DB.Await("user.erased failed", WebhookStates)
	Lacks(t, readableDump(t, s)+s.Operator("owner").Open("/admin/webhooks").Body, ana)

	ReplaceServerKey(s)
	s.Operator("owner").Open("/admin/webhooks").Submit("/enable", "reason", "fixed").Submit("/replay")

	s.DB.Await("delivered -", "SELECT state, body FROM webhook_messages")
	Equal(t, "the user_id", app.Await(2).Event.Data.UserID, ana)
}
