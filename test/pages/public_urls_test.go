package pages

import (
	"strings"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestAPostMustComeFromTheOriginThatReceivesIt(t *testing.T) {
	const shop = "http://shop.example"
	s := ParallelSite(t)
	s.AddApp("shop", "public_signup=true", "public_url="+shop+"/cf")
	browser := s.Visitor()
	_, form := verifyIn(s, browser, ana).Form("/account/erase")
	form.Set("email", ana)
	cookie := sessionCookie + "=" + browser.Cookie(sessionCookie)

	// A browser sends Sec-Fetch-Site only over HTTPS. A proxy may have rewritten the host.
	for _, headers := range [][]string{
		{"Origin", shop},
		{"Origin", shop, "Sec-Fetch-Site", "same-site"},
		{"Origin", shop, "Host", "node.internal"},
		{"Origin", s.URL, "Host", "shop.example"},
		{"Origin", s.URL, "Host", "node.internal", "Sec-Fetch-Site", "same-site"},
	} {
		for _, path := range []string{"/cf/account/erase", "/account/erase"} {
			refused := s.Visitor(headers...).WithoutCookies().Do("POST", path, form, "Cookie", cookie)
			s.DB.Expect("verified code", Statuses)
			Equal(t, "the status of "+path+" with "+strings.Join(headers, " "), refused.Status, 403)
		}
	}
	s.Visitor().Open("/cf/signup").Says(404)
	s.Visitor("Host", "node.internal", "Sec-Fetch-Site", "same-origin", "Origin", shop).Open("/cf/signup").Submit("/signup", "email", "bo@example.com")
	s.DB.Expect("1, 2", "SELECT app_id FROM verifications ORDER BY created_at")
}

// siteWithAShopBesideIt has the default app at the host's root, and another app under /shop.
func siteWithAShopBesideIt(t *testing.T) *Site {
	t.Helper()
	s := ParallelSite(t, "COUNTERFOIL_ADMIN_URL=http://console.example")
	s.AddApp("shop", "public_signup=true", "public_url="+s.URL+"/shop")
	return s
}

func TestSigningOutEndsASignInUnderEveryPublicURL(t *testing.T) {
	s := siteWithAShopBesideIt(t)
	browser := s.Visitor()
	account := verifyIn(s, browser, ana)
	cookieBefore := sessionCookie + "=" + browser.Cookie(sessionCookie)
	inShop := browser.Open("/shop/signup").Submit("/signup", "email", "bo@example.com")

	account.Submit("/signout")
	for _, path := range []string{"/account", "/shop/account?app=default"} {
		Lacks(t, browser.Open(path).Text(), ana)
		Lacks(t, s.Visitor("Cookie", cookieBefore).WithoutCookies().Open(path).Text(), ana)
	}
	inShop.Reload().Says(200, "bo@example.com")
}

func TestASignupUnderAPathEndsNoSignInAtTheRoot(t *testing.T) {
	s := siteWithAShopBesideIt(t)
	browser := s.Visitor()
	account := verifyIn(s, browser, ana)
	browser.Open("/shop/signup").Submit("/signup", "email", "bo@example.com")

	// The sessions that were replaced last for one more minute.
	s.DB.Exec("DELETE FROM sessions WHERE expires_at < now() + interval '1 hour'")
	account.Reload().Says(200, ana)
}

func TestSigningOutOfOneAppLeavesAnotherOnTheSameURL(t *testing.T) {
	s := ParallelSite(t)
	s.AddApp("shop", "public_signup=true")
	s.AddApp("game", "public_signup=true", "return_urls="+DoneURL)
	browser := s.Visitor()
	shopAccount := browser.SignUpFrom("app=shop", "bo@example.com").Submit("/code", "code", s.Relay.Await("bo@example.com", 1).Code)
	shopSignup := browser.SignUpFrom("app=shop", "cy@example.com")
	gameSignup := browser.SignUpFrom("app=game&return_url="+DoneURL, "di@example.com")
	gameSignup.Submit("/code", "code", s.Relay.Await("di@example.com", 1).Code)
	ownSignup := browser.SignUp("ed@example.com")

	verifyIn(s, browser, ana).Submit("/signout")
	Lacks(t, browser.Open("/account").Text(), ana)
	ownSignup.Reload().Says(404)
	shopSignup.Reload().Says(200, "cy@example.com")
	shopAccount.Reload().Says(200, "bo@example.com")
	redeem(s, "", gameSignup.Reload().Submit("/continue")).Want(400, "code=invalid_result") // it is the game's result
	s.DB.Expect("2, 3", "SELECT v.app_id FROM browser_proofs p JOIN verifications v ON v.id = p.proven_id ORDER BY 1")
}

func TestLinksKeepWorkingAfterAnAppsPathHasChanged(t *testing.T) {
	s := siteWithAShopBesideIt(t)
	browser := s.Visitor()
	waiting := browser.Open("/shop/signup").Submit("/signup", "email", ana)
	mail := s.Relay.Await(ana, 1)
	s.SetIn("shop", "public_url="+s.URL+"/store")

	waiting.Reload().Says(200, "Shop", ana)
	s.Stop(syscall.SIGTERM)
	s.Start()
	browser.Follow(mail).Says(200, "Shop", "all set")
	s.DB.Expect("verified link", Statuses)

	s.DB.Advance(time.Minute)
	browser.Open("/store/signup").Submit("/signup", "email", ana)
	Contains(t, s.Relay.Await(ana, 2).Link, s.URL+"/store/verify/")
}

func TestLinksKeepWorkingAfterTheInstallationsPathHasChanged(t *testing.T) {
	s, base := newSiteUnder(t, "/old")
	s.Visitor().Open("/old/signup").Submit("/signup", "email", ana)
	mail := s.Relay.Await(ana, 1)
	s.Stop(syscall.SIGTERM)

	origin := strings.TrimSuffix(base, "/old")
	s.Node = s.StartAt(strings.TrimPrefix(origin, "http://"), "COUNTERFOIL_PUBLIC_URL="+origin+"/new")
	s.Visitor().Follow(mail).Says(200, "all set")
	s.DB.Expect("verified link", Statuses)
}

func TestSigningOutEndsThePersonsSignInUnderAFormerPath(t *testing.T) {
	s := siteWithAShopBesideIt(t)
	browser := s.Visitor()
	verifyUnder := func(path string, mail int) Page {
		s.DB.Advance(time.Minute)
		waiting := browser.Open(path+"/signup").Submit("/signup", "email", ana)
		return waiting.Submit("/code", "code", s.Relay.Await(ana, mail).Code).Says(200, "all set")
	}
	former := verifyUnder("/shop", 1)
	s.SetIn("shop", "public_url="+s.URL+"/store")
	verifyUnder("/store", 2).Submit("/signout")

	refused := former.Submit("/erase", "email", ana)
	s.DB.Expect("verified code, verified code", Statuses)
	refused.Says(403, "Nothing was erased")

	// A second sign-out from the stale tab ends no later sign-in.
	later := verifyUnder("/store", 3)
	former.Submit("/signout")
	later.Reload().Says(200, "all set")
}
