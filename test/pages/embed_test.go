package pages

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

const (
	hostOrigin    = "https://shop.example"
	hostReturnURL = hostOrigin + "/verified"
)

// frameURL returns the URL that embed.js loads for a receipt, on a page of this origin.
func frameURL(receipt Response, origin string) string {
	return strings.Replace(receipt.Get("page_url"), "/verifications/", "/embed/", 1) + "/" + strings.Replace(origin, "://", "/", 1)
}

func bodyData(page Page, name string) string {
	value, _ := Attribute(page.Elements("body")[0], "data-"+name)
	return value
}

// framedByHost holds that a page is on the frame's route, sets no cookie, and names only the host as its parent and its messages' target.
func framedByHost(t *testing.T, page Page) Page {
	t.Helper()
	Contains(t, page.URL.Path, "/embed/")
	Contains(t, page.Header.Get("Content-Security-Policy"), "frame-ancestors "+hostOrigin+";")
	Equal(t, "X-Frame-Options and Set-Cookie", page.Header.Get("X-Frame-Options")+page.Header.Get("Set-Cookie"), "")
	Equal(t, "the messages' target", bodyData(page, "host"), hostOrigin)
	return page
}

func wantUnframeable(t *testing.T, page Page) {
	t.Helper()
	Contains(t, page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	Equal(t, "X-Frame-Options", page.Header.Get("X-Frame-Options"), "DENY")
	Equal(t, "the messages' target", bodyData(page, "host"), "")
}

func TestFrameTakesEveryPurposeOfASecondAppUnderAPathWithoutCookies(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_ADMIN_URL=http://console.example")
	shop := s.AddApp("shop", "return_urls="+hostReturnURL, "public_url="+s.URL+"/verify")
	browser := s.Visitor().WithoutCookies()
	Eventually(t, "the app's path to be served", func() bool { return browser.Open("/verify/embed.js").Status == 200 })
	framed := func(page Page) Page { return framedByHost(t, staysUnder(t, "/verify", page)) }
	for _, purpose := range []string{"verify", "sign_in", "reset", "approve", "invite"} {
		request := map[string]any{
			"user_id": purpose, "email": purpose + "@example.com", "purpose": purpose,
			"methods": []string{"code"}, "return_url": hostReturnURL, "state": "cart",
		}
		redemption := Fields{"purpose": purpose}
		if purpose == "approve" {
			request["context"], request["description"], redemption["context"] = "notes", "Delete all notes", "notes"
		}
		receipt := shop.Call("POST", "/v1/email-verifications", string(Must(json.Marshal(request))(t)), "Idempotency-Key", "create-"+purpose).Want(201)
		s.Settle()
		mail := s.Relay.Await(purpose+"@example.com", 1)
		waiting := framed(browser.Open(frameURL(receipt, hostOrigin))).Says(200, "Check your inbox")
		browser.Open(frameURL(receipt, hostOrigin)+"/status").Want(200, "phase=pending")
		framed(waiting.Submit("/resend")).Says(200, "No new mail")
		framed(waiting.Submit("/code", "code", OtherThan(mail.Code))).Says(400, "That code is wrong")
		Equal(t, "the language", framed(waiting.Submit("/language", "language", "de")).Header.Get("Content-Language"), "de")

		proven := framed(waiting.Submit("/code", "code", mail.Code))
		result := bodyData(proven, "result")
		Equal(t, "the event and the state", bodyData(proven, "event")+" "+bodyData(proven, "state"), "verified cart")
		Lacks(t, proven.URL.String(), result)
		Equal(t, "the result of a repeated post", bodyData(waiting.Submit("/code", "code", mail.Code), "result"), result)

		// Neither the id nor the spent code gets a result.
		for _, later := range []Page{waiting.Reload(), waiting.Submit("/code", "code", mail.Code, "request_key", Keyed().Get("request_key"))} {
			Equal(t, "the event", bodyData(framedByHost(t, later), "event"), "elsewhere")
			Lacks(t, later.Body, "data-result", "data-state", result)
		}
		redemption["result"] = result
		shop.Post(RedeemPath, "", redemption).Want(200)
	}

	linkOnly, _ := s.BeginIn(shop, "guest", ana, "purpose", "invite", "return_url", hostReturnURL)
	Lacks(t, framed(browser.Open(frameURL(linkOnly, hostOrigin))).Says(200, "Open the link in the mail.").Body, "code-form")
}

func TestFrameServesOnlyAnAPIVerificationWithAListedWebReturnURL(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=" + hostReturnURL + "\nhttps://old.example/\nacme://verified")
	browser := s.Visitor()
	listed, mail := s.BeginIn(s.API, "1", ana, "return_url", hostReturnURL)
	delisted, delistedMail := s.BeginIn(s.API, "2", "bo@example.com", "return_url", "https://old.example/")
	mobile := s.Create("3", "cy@example.com", "return_url", "acme://verified").Want(201)
	without := s.Create("4", "di@example.com").Want(201)
	signup := browser.SignUpFrom("return_url="+hostReturnURL, "ed@example.com").URL.Path
	s.Set("return_urls=" + hostReturnURL + "\nacme://verified")

	hosted := strings.Replace(signup, "/verifications/", "/embed/", 1) + "/https/shop.example"
	for _, target := range []string{hosted, frameURL(delisted, hostOrigin), frameURL(mobile, hostOrigin), frameURL(without, hostOrigin), "/embed/nothing/https/shop.example"} {
		page := framedByHost(t, browser.Open(target)).Says(404, "can’t find this request")
		Equal(t, "the event", bodyData(page, "event"), "ended")
		Lacks(t, page.Body, "@example.com")
	}
	wantUnframeable(t, browser.Open(frameURL(delisted, "https://old.example")))
	wantUnframeable(t, browser.Do("POST", frameURL(delisted, "https://old.example")+"/code", url.Values{"code": {delistedMail.Code}}).Says(404))
	s.DB.Expect("", Uses)

	// The origin in the path never widens the policy.
	for _, claimed := range []string{"https://stranger.example", "http://shop.example", "https://*", "https://a;b%20*"} {
		framedByHost(t, browser.Open(frameURL(listed, claimed)))
		wantUnframeable(t, browser.Open(frameURL(without, claimed)))
	}
	wantUnframeable(t, browser.Open(listed.Get("page_url")))
	wantUnframeable(t, browser.Open(mail.Link))
}

func TestFrameShowsErrorsAndEndingsToItsHost(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_PUBLIC_RATE=2")
	s.Set("return_urls=" + hostReturnURL)
	receipt, mail := s.BeginIn(s.API, "1", ana, "return_url", hostReturnURL)
	browser, frame := s.Visitor().WithoutCookies(), frameURL(receipt, hostOrigin)
	framed := func(page Page) Page { return framedByHost(t, page) }
	waiting := browser.Open(frame)

	framed(browser.Do("POST", frame+"/code", url.Values{"code": {mail.Code}}, "Sec-Fetch-Site", "cross-site")).Says(403)
	framed(browser.Open(frame + "/code")).Says(405)
	framed(waiting.Submit("/code", "code", "12")).Says(400, "six digits")

	s.AllowFailedRequests()
	s.DB.Exec("ALTER TABLE sessions RENAME TO sessions_away")
	framed(browser.Open(frame)).Says(500, "Try again")
	wantUnframeable(t, browser.Open(frameURL(receipt, "https://stranger.example")))
	fault := framed(waiting.Submit("/code", "code", mail.Code)).Says(500, "Try again")
	s.DB.Exec("ALTER TABLE sessions_away RENAME TO sessions")
	Equal(t, "the event of a rate limit", bodyData(framed(fault.Submit("/code")).Says(429, "Try again"), "event"), "")

	s.Post(receipt.Path()+"/cancel", "", nil).Want(200)
	Equal(t, "the event", bodyData(framed(browser.Open(frame)).Says(200, "cancelled"), "event"), "ended")
}

func TestEmbedScriptIsSmallAndLoadsFromAnySite(t *testing.T) {
	s := ParallelSite(t)
	script := s.Visitor().Open("/embed.js").Want(200)
	Equal(t, "whether embed.js is under 5 kB", len(script.Body) < 5000, true)
	Contains(t, script.Header.Get("Content-Type"), "text/javascript")
	Equal(t, "Cross-Origin-Resource-Policy", script.Header.Get("Cross-Origin-Resource-Policy"), "cross-origin")
	Equal(t, "Access-Control-Allow-Origin", script.Header.Get("Access-Control-Allow-Origin"), "*")
	Equal(t, "Cache-Control", script.Header.Get("Cache-Control"), "public, max-age=600")
	Contains(t, s.Visitor().Open("/embed.d.ts").Want(200).Body, "HTMLElementTagNameMap")
}
