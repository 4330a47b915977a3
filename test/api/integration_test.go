package api

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
	"counterfoil/web"
	"counterfoil/web/api"
)

func TestReturnURLIsKeptWholeOrRefusedAtOnce(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL)
	for _, refused := range []string{
		"https://app.example.other.example/done", "http://app.example/done", "https://app.example:8443/done", DoneURL + "/more",
		"https://app.example@other.example/done", `https://app.example\@other.example/done`, "//app.example/done", "javascript:alert(1)", DoneURL + "?result=x",
	} {
		Contains(t, s.Create("1", ana, "return_url", refused).Want(422, "code=invalid_return_url").Get("detail"), "return_url")
		Lacks(t, s.Visitor().Open("/signup?return_url="+url.QueryEscape(refused)).Says(422, "return_url").WithoutSwitch(), "<form")
	}
	s.DB.Expect("", Receipts)

	s.Create("1", ana, "return_url", DoneURL+"?x=1&y=a%20b#top", "state", "a&b=c").Want(201)
	arrived := s.Visitor().Follow(s.Relay.Await(ana, 1))
	Equal(t, "the target", arrived.URL.String(), DoneURL+"?x=1&y=a%20b&result="+arrived.URL.Query().Get("result")+"&state=a%26b%3Dc#top")
}

func TestResultHasOneWinnerAndFiveMinutes(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL)
	resultOf := func(user string) Fields {
		page := s.Visitor().Open(s.Create(user, user+"@example.com", "return_url", DoneURL).Get("page_url"))
		return Fields{"result": page.Submit("/code", "code", s.Relay.Await(user+"@example.com", 1).Code).URL.Query().Get("result")}
	}
	raced, keyed, late := resultOf("a"), resultOf("b"), resultOf("c")
	Equal(t, "statuses", Tally(AtOnce(8, func(int) Response { return s.Post(RedeemPath, "", raced) })), "map[200:1 410:7]")
	s.Post(RedeemPath, "k", keyed).Want(200, "user_id=b", "status=verified", "method=code")
	s.Post(RedeemPath, "other", keyed).Want(410, "code=result_used")
	s.DB.Advance(5 * time.Minute)
	Equal(t, "the mark", s.Post(RedeemPath, "k", keyed).Want(200).Header.Get("Idempotent-Replayed"), "true")
	s.Post(RedeemPath, "", late).Want(410, "code=result_expired")
	s.Post(RedeemPath, "", Fields{"result": "nonsense"}).Want(400, "code=invalid_result")
}

func TestStrangersTabGainsNothingFromTheOwnersClick(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL)
	for i, c := range []struct {
		strangerFirst bool
		opens         int
		returnURL     string
	}{{true, 1, ""}, {true, 2, ""}, {false, 1, ""}, {false, 2, ""}, {true, 1, DoneURL}, {true, 2, DoneURL}, {false, 1, DoneURL}, {false, 2, DoneURL}} {
		email, owner, stranger := string(rune('a'+i))+"@example.com", s.Visitor(), s.Visitor()
		order := []*Visitor{owner, stranger}
		if c.strangerFirst {
			slices.Reverse(order)
		}
		tabs, states := map[*Visitor]Page{}, map[*Visitor]string{owner: "owners", stranger: "strangers"}
		for n, browser := range order {
			tabs[browser] = browser.Open("/signup?return_url="+c.returnURL+"&state="+states[browser]).Submit("/signup", "email", email)
			s.Relay.Await(email, n+1)
			s.DB.Advance(time.Minute)
		}
		arrived := owner.Follow(s.Relay.Await(email, c.opens))
		Equal(t, "the owner arrives", arrived.URL.Path == "/account" || arrived.URL.Query().Has("result"), true)
		Equal(t, "the state", arrived.URL.Query().Get("state"), map[bool]string{true: "owners"}[c.returnURL != "" && order[c.opens-1] == owner])

		Lacks(t, tabs[stranger].Reload().Says(200).Body, "result=", "/account")
		Equal(t, "the stranger's account", stranger.Open("/account").URL.Path, "/signup")
	}

	receipt := s.Create("stranger", ana, "return_url", DoneURL)
	stranger, mail := s.Visitor(), s.Relay.Await(ana, 1)
	tab := stranger.Open(receipt.Get("page_url"))
	s.Visitor().Follow(mail)
	Lacks(t, tab.Reload().Says(200, "verified").WithoutSwitch()+tab.Submit("/code", "code", mail.Code).Says(410).WithoutSwitch(), "result=", "<form")
	Equal(t, "the stranger's cookie", stranger.Cookie("counterfoil_session"), "")
}

func TestHostedWaitingPageNeedsItsSession(t *testing.T) {
	s := ParallelSite(t)
	owner, other := s.Visitor(), s.Visitor()
	page := owner.SignUp(ana)
	mail, before := s.Relay.Await(ana, 1), owner.Cookie("counterfoil_session")
	Lacks(t, other.Open(page.URL.Path).Says(404, "only in the browser").Body, ana)
	for _, ending := range []string{ResendPath, "/code", "/correct"} {
		action, form := page.Form(ending)
		form.Set("code", mail.Code)
		other.Do("POST", action, form).Says(404)
	}
	s.DB.Expect("sent - 1 issued", Receipts)

	account := owner.Follow(mail).Says(200, ana)
	Equal(t, "the old session", s.Visitor("Cookie", "counterfoil_session="+before).Open("/account").URL.Path, "/signup")
	account.Submit("/account/signout")
	Equal(t, "after signing out", owner.Open("/account").URL.Path, "/signup")

	byAPI := other.Open(s.Create("1", "bo@example.com").Get("page_url")).Says(200, "bo@example.com")
	other.Do("POST", byAPI.URL.Path+"/correct", url.Values{"email": {ana}, "request_key": {"k"}}).Says(403)
}

func TestTypoIsHintedAtAndCorrectedAtOnce(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor().SignUp("ana@gmil.com").Says(200, "Did you mean ana@gmail.com?")
	typo := s.Relay.Await("ana@gmil.com", 1)
	Contains(t, page.Submit("/correct", "email", "ana@gmail").Says(422, "no dot").Body, `value="ana@gmail"`)
	s.DB.Expect("pending -", Statuses)
	for range 2 {
		Lacks(t, page.Submit("/correct").Says(200, "ana@gmail.com").Text(), "Did you mean")
	}
	s.DB.Expect("sent - 1 issued, sent - 1 issued", Receipts)
	s.DB.Expect("cancelled -, pending -", Statuses)
	s.Visitor().Open(typo.Link).Says(410, "cancelled")
	s.Visitor().Follow(s.Relay.Await("ana@gmail.com", 1)).Says(200, "verified")
}

func TestNoEarlierLinkBringsAnotherAddressBack(t *testing.T) {
	s := ParallelSite(t)
	_, original := s.Begin("1", ana)
	s.Confirm(original.Token()).Want(200)
	_, expired := s.Begin("1", "expired@example.com")
	s.DB.Advance(25 * time.Hour)
	receipt, live := s.Begin("1", "live@example.com")
	_, wanted := s.Begin("1", "wanted@example.com")
	s.Read("/v1/users/1").Want(200, "verified_email="+ana, "pending_email=wanted@example.com")

	s.Confirm(live.Token()).Want(410, "code=token_revoked")
	s.Confirm(wanted.Token()).Want(200)
	s.Visitor().Do("POST", "/verify/"+expired.Token()+"/resend", Keyed()).Says(410, "cancelled")
	s.Resend(receipt).Want(410, "code=verification_cancelled")
	s.Confirm(original.Token()).Want(410, "code=token_used")
	s.DB.Expect("verified link, cancelled -, cancelled -, verified link", Statuses)
	s.Read("/v1/users/1").Want(200, "verified_email=wanted@example.com", "pending_email=null")
	s.Create("1", ana).Want(201)
}

func TestCancelIsFinalAndRepeatable(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	for range 2 {
		s.Post(receipt.Path()+"/cancel", "", nil).Want(200, "status=cancelled")
	}
	s.DB.Expect("1 revoked", Tokens)
	s.ConfirmCode(receipt, mail.Code).Want(410, "code=token_revoked")

	receipt, mail = s.Begin("2", "bo@example.com")
	s.Confirm(mail.Token())
	s.Post(receipt.Path()+"/cancel", "", nil).Want(409, "code=already_verified")
}

func TestHeadlessLinkGoesToTheAppAndSignupCanBeClosed(t *testing.T) {
	s := ParallelSite(t)
	form := s.Visitor().Open("/signup")
	s.Set("link_url=https://app.example/confirm?t={token}", "public_signup=false")
	_, mail := s.Begin("a/b c%", ana)
	token, found := strings.CutPrefix(mail.Link, "https://app.example/confirm?t=")
	Equal(t, "the link "+mail.Link, found, true)
	s.Confirm(token).Want(200)
	s.Read("/v1/users/"+url.PathEscape("a/b c%")).Want(200, "verified_email="+ana)
	form.Submit("/signup", "email", "bo@example.com").Says(404, "closed")
	form.Reload().Says(404, "closed")
}

func TestErasureLeavesNoTraceAndResetsNoLimit(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	s.Set("return_urls=" + DoneURL)
	const user, email, bounced = "customer-8841", "zenobia@private.example", "zenobia.old@private.example"
	_, old := s.Begin(user, bounced)
	s.Report(inbox.BounceReport(old.Message, "5.1.1", "<"+bounced+"> is unknown")).Want(202)
	s.Post(CreatePath, "key-of-"+user, Fields{
		"user_id":    user,
		"email":      email,
		"client_ip":  "198.51.100.77",
		"return_url": DoneURL + "?u=" + user,
		"state":      user,
	}).Want(201)
	owner := s.Operator("owner")
	owner.Open("/admin/search?q="+user).Submit("/resend", "reason", "asked by "+email).Says(200)
	s.Visitor().Follow(s.Relay.Await(email, 1))

	browser := s.Visitor()
	browser.SignUp("hosted@private.example")
	account := browser.Follow(s.Relay.Await("hosted@private.example", 1))
	hostedID := s.DB.Rows("SELECT external_id FROM users WHERE origin = 'hosted'")
	s.Begin("by-owner-17", "third@private.example")
	s.DB.Await("3", "SELECT count(*) FROM webhook_messages WHERE state = 'delivered'")
	traces := []string{user, hostedID, "by-owner-17", "zenobia", "private.example"}
	Contains(t, s.DB.Dump(), traces...)

	for range 2 {
		s.Call("DELETE", "/v1/users/"+user, "").Want(204)
	}
	account.Submit("/account/erase", "email", "hosted@private.example").Says(200, "erased")
	owner.Open("/admin/search?q=by-owner-17").Submit("/erase", "reason", "third@private.example (by-owner-17) asked").Says(200, "erased")
	s.DB.Await(strings.Repeat("user.erased delivered, ", 2)+"user.erased delivered", WebhookStates)
	Lacks(t, s.DB.Dump()+s.Output(), append(traces, "198.51.100.77")...)
	var told []string
	for n := 4; n <= 6; n++ {
		told = append(told, app.Await(n).Event.Data.UserID)
	}
	Contains(t, strings.Join(told, " "), user, hostedID, "by-owner-17")

	s.Read("/v1/users/" + user).Want(404)
	s.Create(user, email).Want(202, "reason=cooldown")
	s.Create(user, bounced).Want(202, "reason=blocked")
}

func TestDescriptionHasEveryRouteAndEveryCode(t *testing.T) {
	s := ParallelSite(t)
	Contains(t, s.Visitor().Open("/openapi.yaml").Want(200).Body, "openapi: 3.")
	description, app := Must(Description())(t), fiber.New()
	api.New(api.Config{}).Register(app)
	operations := 0
	for _, route := range app.GetRoutes(true) {
		if route.Method == fiber.MethodHead || !strings.HasPrefix(route.Path, "/v1/") {
			continue
		}
		item := description.Paths.Value(regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}"))
		Equal(t, "described: "+route.Method+" "+route.Path, item != nil && item.GetOperation(route.Method) != nil, true)
		operations++
	}
	for _, item := range description.Paths.Map() {
		operations -= len(item.Operations())
	}
	Equal(t, "operations with no route", operations, 0)

	guide := string(Must(os.ReadFile(Root() + "/docs/reference/api.md"))(t))
	for code, status := range web.Statuses {
		Check(t, description.Components.Schemas["Problem"].Value.Properties["code"].Value.VisitJSON(string(code)))
		Contains(t, guide, fmt.Sprintf("| %d | `%s` |", status, code))
	}
}

func TestAPIKeysAreCheckedScopedAndRevoked(t *testing.T) {
	s := ParallelSite(t)
	key, scoped := s.Command("api-keys", "create", "shop"), s.Command("api-keys", "create", "postfix", "--scope", "bounces")
	NewAPI(t, s.URL, "wrong").Create("1", ana).Want(401, "code=unauthorized")
	NewAPI(t, s.URL, "").Report([]byte("Subject: x\n\n")).Want(401)
	NewAPI(t, s.URL, scoped).Create("1", ana).Want(403, "code=forbidden")
	NewAPI(t, s.URL, scoped).Report([]byte("Subject: x\n\n")).Want(202)
	NewAPI(t, s.URL, key).Create("1", ana).Want(201)
	s.Command("api-keys", "revoke", "shop")
	NewAPI(t, s.URL, key).Read("/v1/users/1").Want(401)
	Lacks(t, s.Command("api-keys", "list"), "shop")
}
