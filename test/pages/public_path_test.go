package pages

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// newSiteUnder returns a site whose public URL has a path, and that URL.
func newSiteUnder(t *testing.T, path string, variables ...string) (*Site, string) {
	s, address := ParallelPlan(t), FreeAddress(t)
	base := "http://" + address + path
	s.Variables = append(append(s.Variables, "COUNTERFOIL_PUBLIC_URL="+base+"/"), variables...)
	s.Node = s.StartAt(address)
	return s, base
}

var ownTarget = regexp.MustCompile(`(?:href|src|action|data-page)="(/[^"]*)"`)

// staysUnder holds that a page, its links, its forms and its assets are all under a path.
func staysUnder(t *testing.T, path string, page Page) Page {
	t.Helper()
	Equal(t, "whether "+page.URL.Path+" is under the path", strings.HasPrefix(page.URL.Path, path+"/"), true)
	targets := ownTarget.FindAllStringSubmatch(page.Body, -1)
	Equal(t, "whether the page has links", len(targets) > 3, true)
	for _, target := range targets {
		Equal(t, "whether "+target[1]+" is under the path", strings.HasPrefix(target[1], path+"/"), true)
	}
	return page
}

func walkUnder(t *testing.T, s *Site, path string) {
	browser := s.Visitor()
	under := func(page Page) Page { return staysUnder(t, path, page) }
	form := under(browser.Open(path + "/signup"))
	for _, asset := range ownTarget.FindAllStringSubmatch(form.Body, 4) {
		Contains(t, browser.Open(asset[1]).Want(200).Header.Get("Cache-Control"), "immutable")
	}
	refused := under(form.Submit("/signup", "email", "no address")).Says(422)
	Contains(t, refused.Body, `value="no address"`)
	waiting := under(refused.Submit("/signup", "email", "ana@gmial.com"))
	waiting = under(waiting.Submit("/correct", "email", ana))
	under(waiting.Submit("/resend")).Says(200, "No new mail")
	browser.Open(waiting.URL.Path+"/status").Want(200, "live=true")
	mail := s.Relay.Await(ana, 1)
	Contains(t, mail.Text, path+"/verify/", path+"/decline/")
	under(waiting.Submit("/code", "code", OtherThan(mail.Code))).Says(400)
	under(browser.Open(path + "/decline/" + mail.Token())).Says(200)
	account := under(under(browser.Open(path+"/verify/"+mail.Token()+".")).Submit(mail.Token())).Says(200, "all set")
	Equal(t, "the cookie outside the path", browser.Cookie("counterfoil_session"), "")
	under(browser.Open(path + "/verify/" + mail.Token())).Says(410)
	under(browser.Open(path + "/verify/cut")).Says(400)
	under(browser.Open(path + "/account/nowhere")).Says(404)
	under(account.Submit("/erase", "email", ana)).Says(200, "was erased")
	under(account.Submit("/signout")).Says(200)
}

func TestPagesAndAPICanLiveUnderAPath(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/verify", "/account/email"} {
		t.Run(path, func(t *testing.T) {
			s, base := newSiteUnder(t, path)
			walkUnder(t, s, path)
			Equal(t, "the first page", s.Visitor().Open(base).URL.Path, path+"/signup")
			under := s.Visitor("Authorization", "Bearer "+s.Key)
			under.Open(base+"/v1/email-verifications").Want(200, "next_cursor=null")
			under.Open(base+"/v1/users/a%2Fb").Want(404, "detail=There is no such user.")
			under.Open(base+"/v1/nothing").Want(404, "code=not_found")
			under.Open(base + "/openapi.yaml").Want(200)

			for target, status := range map[string]int{"/healthz": 200, "/readyz": 200, "/signup": 404, "/v1/email-verifications": 404, LoginPath: 404, path + LoginPath: 404} {
				Equal(t, target, under.Open(target).Status, status)
			}
			Contains(t, s.Output(), "the console is not served")
		})
	}
}

func TestAnAppsOwnPathWorksBesideTheInstallationsRoot(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_ADMIN_URL=http://console.example")
	shop := s.AddApp("shop", "public_url="+s.URL+"/verify")
	walkUnder(t, s, "/verify")
	s.DB.Expect("2", "SELECT DISTINCT app_id FROM sends")

	s.DB.Advance(time.Minute)
	Contains(t, shop.Create("1", "bo@example.com").Get("page_url"), s.URL+"/verify/verifications/")
	_, mail := s.Begin("1", ana)
	s.Visitor().Follow(mail).Says(200, "Counterfoil")
}

func TestTheConsoleSharesNoOriginWithAProduct(t *testing.T) {
	s, base := newSiteUnder(t, "/verify", "COUNTERFOIL_ADMIN_URL=http://console.example")
	s.AddApp("game", "public_url=https://game.example")
	status := func(path string, headers ...string) int { return s.Visitor(headers...).Open(path).Status }
	Equal(t, "on its own host", status(LoginPath, "Host", "console.example"), 200)
	Equal(t, "its style sheet", status("/static/console.css", "Host", "console.example"), 200)
	for _, path := range []string{LoginPath, "/ADMIN/login", "/verify" + LoginPath} {
		Equal(t, "on the public host", status(path), 404)
		Equal(t, "on an app's host", status(path, "Host", "game.example"), 404)
		Equal(t, "behind a proxy", status(path, "Host", "10.0.0.1", "X-Forwarded-Host", "game.example"), 404)
	}
	Equal(t, "under the path, whatever the host", status("/verify"+LoginPath, "Host", "console.example"), 404)
	Equal(t, "the signup of an app with no path", status("/signup", "Host", "game.example"), 200)

	origin := strings.TrimSuffix(base, "/verify")
	form := url.Values{"email": {"owner@example.com"}, "password": {Password}}
	s.Visitor("Host", "console.example", "Origin", origin).Do("POST", LoginPath, form).Says(403, "another site")
	s.Variables = append(s.Variables, "COUNTERFOIL_ADMIN_URL="+origin)
	Contains(t, s.Try("", "serve").Stderr, "give the console a host of its own")
}

func TestUnderAPathTheConsolesListenerDoesNotTrustTheShop(t *testing.T) {
	address := FreeAddress(t)
	s, base := newSiteUnder(t, "/verify", "COUNTERFOIL_ADMIN_LISTEN="+address)
	private := NewAPI(t, "http://"+address, s.Key)
	private.Operator("owner")
	private.Visitor("Origin", strings.TrimSuffix(base, "/verify")).Do("POST", LoginPath, url.Values{}).Says(403, "another site")
	Contains(t, s.Visitor("Authorization", "Bearer "+s.Key).Open(base+"/v1/diagnosis?q=1").Get("console_url"), private.URL+"/admin/")
}
