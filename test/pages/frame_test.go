package pages

import (
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestADeadLinkNamesNoAppWhenItMayBeAnyApps(t *testing.T) {
	s := ParallelSite(t)
	s.Set("product_name=Original", "support_address=help@original.example", "return_urls=https://original.example/done")
	s.AddApp("shop")
	browser := s.Visitor()
	waiting := browser.SignUpFrom("app=shop", ana)
	mail := s.Relay.Await(ana, 1)
	browser.Follow(mail).Submit("/erase", "email", ana).Says(200, "Shop", "was erased")
	// A node learns of a new app within a second.
	Eventually(t, "a page without the default app", func() bool { return !strings.Contains(browser.Open(mail.Link).Body, "Original") })

	for _, path := range []string{mail.Link, "/verify/cut", "/decline/" + mail.Token(), waiting.URL.Path, waiting.URL.Path + "/continue"} {
		Lacks(t, browser.Open(path).Body, "Original", "original.example", "go back to")
	}
	browser.Open(mail.Link).Says(400, "Go back to the site or app where you began")
	browser.Open("/signup").Says(200, "Original")
	browser.Open("/verify/cut?app=shop").Says(400, "Shop")
}

func TestLanguageIsKeptWithoutTheLanguageCookie(t *testing.T) {
	s := ParallelSite(t)
	isGerman := func(what string, page Page) Page {
		t.Helper()
		Equal(t, "the language "+what, page.Header.Get("Content-Language"), "de")
		return page
	}
	browser := s.Visitor("Accept-Language", "en")
	account := browser.SignUpFrom("locale=de", ana).Submit("/code", "code", s.Relay.Await(ana, 1).Code)
	erased := isGerman("after erasing", account.Submit("/erase", "email", ana))
	isGerman("of the form after erasing", browser.Open(erased.Link("/signup")))
	isGerman("after signing out", account.Submit("/signout"))

	browser = s.Visitor("Accept-Language", "en").WithoutCookies()
	form := isGerman("after the menu", browser.Open("/signup").Submit("/language", "language", "de"))
	sent := isGerman("after the form", form.Submit("/signup", "email", "bo@example.com"))
	isGerman("of the next form", browser.Open(sent.Link("/signup")))
	verified := isGerman("after the link", browser.Follow(s.Relay.Await("bo@example.com", 1)))
	Equal(t, "the next choice", verified.Submit("/language", "language", "fr").Header.Get("Content-Language"), "fr")
}

func TestACodeOnlySignupWithoutCookiesSaysToAllowThem(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().WithoutCookies().SignUpFrom("methods=code", ana).Says(404, "allow them for this site")
}

func TestProxiesMayNeitherStoreNorRewriteAPage(t *testing.T) {
	s := ParallelSite(t)
	for _, path := range []string{"/signup", "/verify/cut", "/nowhere", LoginPath} {
		Equal(t, path, s.Visitor().Open(path).Header.Get("Cache-Control"), "no-store, no-transform")
	}
}
