package api

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/analytics"
	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestEachAppHasItsOwnUsersKeysAndCooldown(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop", "link_url=https://shop.example/v?t={token}", "mails_per_client_hour=1")
	fields := Fields{"user_id": "1", "email": ana, "client_ip": "192.0.2.1"}
	first := s.Post(CreatePath, "k", fields).Want(201, "settings_version=1")
	own := s.Relay.Await(ana, 1)
	second := shop.Post(CreatePath, "k", fields).Want(201, "settings_version=3")
	shop.Post(CreatePath, "k", fields).Want(200, "command_id="+second.Get("command_id"))
	shop.Resend(second).Want(202, "reason=cooldown")
	s.DB.Expect("1 1, 2 1", "SELECT app_id, external_id FROM users ORDER BY 1")

	theirs := s.Relay.Await(ana, 2)
	Contains(t, own.Link, s.URL+"/verify/")
	Contains(t, theirs.Link, "https://shop.example/v?t=")
	Contains(t, theirs.Subject, "Shop")
	shop.ConfirmCode(second, theirs.Code).Want(200)
	s.Read(first.Path()).Want(200, "status=pending")
	s.Read("/v1/users/1").Want(200, "verified_email=null")

	shop.Call("DELETE", "/v1/users/1", "").Want(204)
	s.DB.Expect("1 1", "SELECT app_id, external_id FROM users")
	s.DB.Expect("a person, in the app shop", "SELECT subject FROM audit_log WHERE action = 'erase'")
}

func TestAppsShareBlocksAndAMailboxsWrongCodes(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop", "code_guesses=1")
	receipt, mail := s.Begin("1", ana)
	for range 3 {
		s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400)
	}
	inShop, withoutCode := s.BeginIn(shop, "1", ana)
	Equal(t, "the code in the shop's mail", withoutCode.Code, "")
	shop.Read(inShop.Path()).Want(200, "guesses_left=0", "code_expires_at=null")

	// All apps' bounces come back to one mailbox, so any app's key hands them in.
	s.Report(inbox.BounceReport(withoutCode.Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	s.DB.Advance(time.Minute)
	s.Resend(receipt).Want(202, "reason=blocked")
	Contains(t, s.Command("blocks", "lift", ana, "--resend"), "Blocks lifted: 1. Mails queued: 2.")
}

func TestEventsGoOnlyToTheirOwnAppsEndpoints(t *testing.T) {
	s, receiver := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", receiver.URL)
	shop := s.AddApp("shop")
	s.Command("webhooks", "add", receiver.URL, "--app", "shop")
	_, mail := s.BeginIn(shop, "1", ana)
	shop.Confirm(mail.Token()).Want(200)
	s.DB.Await("2 delivered", "SELECT e.app_id, m.state FROM webhook_messages m JOIN webhook_endpoints e ON e.id = m.endpoint_id")

	owner := s.Operator("owner")
	Lacks(t, owner.Open("/admin/webhooks").Body, ana)
	action, form := owner.Open("/admin/webhooks?app=shop").Form("/replay")
	form.Del("app")
	owner.Do("POST", action, form).Says(404)
	s.Command("webhooks", "remove", receiver.URL)
	Equal(t, "the shop's list", s.Command("webhooks", "list", "--app", "shop"), receiver.URL+"\ton")
}

func TestEachAppHasItsOwnCounts(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop")
	s.Begin("1", ana)
	s.BeginIn(shop, "1", ana)
	_, mail := s.BeginIn(shop, "2", "bo@example.com")
	shop.Confirm(mail.Token())
	product := s.Operator("product")
	for range 2 {
		product.Open("/admin").Says(200, "People started 1 Verified 0%", "Mails sent 1")
		product.Open("/admin?app=shop").Says(200, "People started 2 Verified 50%", "Mails sent 2")
		Check(t, analytics.Update(t.Context(), s.DB.DB))
	}
}

func TestAnAppsMailHasItsOwnSenderAndLinks(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop", "mail_from=The Shop <hello@shop.example>", "public_url=https://Verify.Shop.example/")
	receipt, mail := s.BeginIn(shop, "1", ana)
	Contains(t, receipt.Get("page_url"), "https://verify.shop.example/verifications/")
	Contains(t, mail.Raw, `From: "The Shop" <hello@shop.example>`, "@shop.example>\r\n")
	Contains(t, mail.Text, "https://verify.shop.example/verify/", "https://verify.shop.example/decline/")
	Lacks(t, mail.Raw, "verify@example.com")
	s.Report(inbox.BounceReport(mail.Message, "5.2.2", "Full")).Want(202, "matched=1")

	refused := s.Try("", "settings", "set", "public_url=https://verify.shop.example:443")
	Contains(t, refused.Stderr, "the app shop has that URL already")
}

func TestASenderThatTheRelayRefusesStopsNoOtherApp(t *testing.T) {
	t.Parallel()
	refuseShop := func(from string, reply error) error {
		if strings.Contains(from, "shop.example") {
			return reply
		}
		return nil
	}
	for name, behaviour := range map[string]Behaviour{
		"for good, at the end": {Data: func(mail Mail, _ net.Conn) error {
			return refuseShop(mail.From, Reply(554, smtp.EnhancedCode{5, 7, 1}, "Message rejected: Email address is not verified."))
		}},
		"for now, at the start": {Mail: func(from string) error {
			return refuseShop(from, Reply(450, smtp.EnhancedCode{4, 1, 8}, "Sender address rejected: Domain not found"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			shop := s.AddApp("shop", "mail_from=hello@shop.example")
			s.Relay.Behave(behaviour)
			for i := range 6 {
				shop.Create(fmt.Sprint(i), fmt.Sprintf("buyer%d@example.com", i)).Want(201)
			}
			s.DB.Await("6", "SELECT count(*) FROM outbox_events WHERE state = 'queued' AND trouble IS NOT NULL")
			s.Begin("1", ana)
			s.DB.Expect("0", "SELECT count(*) FROM relay_faults")
		})
	}
}

func TestSignupTakesItsAppFromTheQueryOrElseTheHost(t *testing.T) {
	s := ParallelSite(t)
	s.AddApp("shop", "public_url=http://verify.shop.example")
	s.AddApp("game")
	open := func(host, path string) Page { return s.Visitor("Host", host).Open(path) }
	open("VERIFY.shop.example:80", "/signup").Says(200, "Shop")
	open("unknown.example", "/signup").Says(200, "Counterfoil")
	open("verify.shop.example", "/signup?app=+Game").Says(200, "Game")
	s.SetIn("game", "public_url=http://game.example/verify")
	open("game.example", "/signup").Says(200, "Game")
	s.SetIn("game", "public_url=")
	s.Visitor().Open("/?app=game").Says(200, "Game")
	s.Visitor().Open("/signup?app=nobody").Says(404)

	form := url.Values{"email": {ana}, "request_key": {"k"}, "app": {"game"}}
	s.Visitor("Host", "verify.shop.example").Do("POST", "/signup", form)
	s.DB.Expect("3", "SELECT app_id FROM verifications")
	link := s.Relay.Await(ana, 1).Link
	Contains(t, link, s.URL)
	open("verify.shop.example", strings.TrimPrefix(link, s.URL)).Says(200, "Game")
}

func TestAHostedSignupStaysInItsAppOnEveryPage(t *testing.T) {
	s := ParallelSite(t)
	s.AddApp("shop")
	browser := s.Visitor()
	refused := browser.SignUpFrom("app=shop", "no address").Says(422, "Shop")
	refused.Submit("/signup", "email", "ana@gmial.com").Submit("/correct", "email", ana).Says(200, "Shop", ana)
	s.Relay.Await(ana, 1)
	s.DB.Advance(time.Minute)
	browser.Do("POST", ResendPath, url.Values{"request_key": {"no id"}}).Says(200, "Shop")
	account := browser.Follow(s.Relay.Await(ana, 2)).Says(200, "Shop", "all set")
	s.DB.Expect("2", "SELECT DISTINCT app_id FROM verifications")

	Equal(t, "the default app's account page", browser.Open("/account").URL.RequestURI(), "/signup")
	erased := account.Submit("/erase", "email", ana).Says(200, "Shop", "was erased")
	Equal(t, "the way on", erased.Link("/signup"), "/signup?app=shop")
	Equal(t, "the page after sign-out", account.Submit("/signout").URL.RequestURI(), "/signup?app=shop")
}

func TestAClosedAppStartsNothingAndRetentionTakesItsPeople(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop", "retention=7d")
	_, own := s.Begin("1", ana)
	s.Confirm(own.Token())
	fields := Fields{"user_id": "1", "email": ana}
	shop.Post(CreatePath, "k", fields).Want(201)
	Contains(t, s.Try("", "apps", "close", "default").Stderr, "can't be closed")
	s.Command("apps", "close", "shop")
	Equal(t, "the list", s.Command("apps", "list"), "default\topen\tDefault\nshop\tclosed\tShop")

	shop.Create("2", "bo@example.com").Want(403, "code=app_closed")
	shop.Post(CreatePath, "k", fields).Want(200)
	s.Visitor().Open("/signup?app=shop").Says(404, "closed")
	s.Visitor().Do("POST", "/signup", url.Values{"app": {"shop"}, "email": {ana}, "request_key": {"k"}}).Says(404)
	shop.Confirm(s.Relay.Await(ana, 2).Token()).Want(200)
	s.Settle()

	s.DB.Advance(6 * Day)
	s.Command("prune")
	s.DB.Expect("1, 2", "SELECT app_id FROM verification_commands ORDER BY 1")
	s.DB.Advance(3 * Day)
	s.Command("prune")
	s.DB.Expect("1 1 1", "SELECT u.app_id, v.app_id, c.app_id FROM users u, verifications v, verification_commands c")

	s.Command("apps", "reopen", "shop")
	shop.Create("2", "bo@example.com").Want(201)
}

func TestAppsAreRefusedByName(t *testing.T) {
	s := ParallelPlan(t)
	s.Command("apps", "add", " Shop ")
	for want, args := range map[string][]string{
		`already an app "shop"`: {"apps", "add", "shop"},
		"has that name already": {"apps", "add", "game", "--name", "SHOP"},
		"A slug has":            {"apps", "add", "web shop"},
		"a name of 1 to 60":     {"apps", "add", "game", "--name", strings.Repeat("x", 61)},
		`no app "shp"`:          {"settings", "set", "cooldown=5m", "--app", "shp"},
		"slug is empty":         {"api-keys", "create", "k", "--app", ""},
		"No active key":         {"api-keys", "revoke", "tests", "--app", "shop"},
	} {
		Contains(t, s.Try("", args...).Stderr, want)
	}
	s.DB.Expect("2 2 1", "SELECT (SELECT count(*) FROM apps), (SELECT count(*) FROM settings_versions), (SELECT count(*) FROM api_keys)")
}

func TestAppsCanBeAddedAtTheSameTime(t *testing.T) {
	s := ParallelPlan(t)
	added := AtOnce(4, func(i int) Ran { return s.Try("", "apps", "add", fmt.Sprint("app", i)) })
	for _, ran := range added {
		Equal(t, "what was refused", ran.Stderr, "")
	}
}

func TestAPageThatCannotKnowItsAppLeadsIntoNoOther(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop")
	receipt, mail := s.BeginIn(shop, "1", ana)
	shop.Call("DELETE", "/v1/users/1", "")
	Eventually(t, "the node to learn of the second app", func() bool { return s.Visitor().Open(mail.Link).Link("/signup") == "" })
	for _, target := range []string{mail.Link, receipt.Get("page_url"), "/signup?app=nobody", "/nowhere"} {
		page := s.Visitor().Open(target)
		Equal(t, "the link of "+target, page.Link("/signup"), "")
		Contains(t, page.Text(), "Go back to the site or app where you began")
	}
}

func TestAClosedAppSendsNobodyInACircle(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop")
	cancelled, _ := s.BeginIn(shop, "1", ana)
	shop.Post(cancelled.Path()+"/cancel", "", nil)
	s.BeginIn(shop, "2", "bo@example.com")
	s.Command("apps", "close", "shop")

	Lacks(t, s.Visitor().Open("/signup?app=shop").Says(404, "Shop no longer verifies").Text(), "start from the app")
	ended := shop.Read("/v1/diagnosis?q=1").Want(200, "cause=cancelled")
	Contains(t, ended.Get("next_step"), "reopen")
	Lacks(t, ended.Get("reply"), "start again")
	Contains(t, shop.Read("/v1/diagnosis?q=2").Want(200, "cause=sent").Get("summary"), "app is closed")
}
