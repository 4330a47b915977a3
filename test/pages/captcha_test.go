package pages

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

const (
	completeTheCheck = "Complete the security check"
	countSignups     = "SELECT count(*) FROM verifications"
)

func siteWithCaptcha(t *testing.T, provider string) (*Site, *Captcha) {
	t.Helper()
	t.Parallel()
	captcha := NewCaptcha(t, provider)
	return NewSite(t, captcha.Variables...), captcha
}

// passedToken returns a token whose challenge was passed on the site's own host.
func passedToken(name string) string { return "127.0.0.1/" + name }

func keptAddress(page Page, action string) string {
	_, values := page.Form(action)
	return values.Get("email")
}

func TestEveryWayToASignupNeedsAPassedChallenge(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "hcaptcha")
	visitor := s.Visitor()
	form := visitor.Open("/signup")
	Contains(t, form.Header.Get("Content-Security-Policy"), "script-src 'self' https://hcaptcha.com", "frame-src https://hcaptcha.com")

	s.Set("block_disposable=true")
	form.Submit("/signup", "email", "ana@example", captcha.Field, passedToken("1")).Says(422, "no dot")
	form.Submit("/signup", "email", "ana@mailinator.com", captcha.Field, passedToken("1")).Says(422)
	s.Set("block_disposable=false")
	Equal(t, "calls for refused addresses", captcha.Calls(), 0)
	for _, token := range []string{"", "junk", "other.example/1"} {
		refused := form.Submit("/signup", "email", "ana@gmil.com", captcha.Field, token).Says(403, completeTheCheck)
		Equal(t, "the kept address", keptAddress(refused, "/signup"), "ana@gmil.com")
	}
	_, values := form.Form("/signup")
	values.Set("email", "ana@gmil.com")
	Equal(t, "the status for JSON", visitor.Do(http.MethodPost, "/signup", values, "Accept", "application/json").Status, 403)
	s.DB.Expect("0", countSignups)

	waiting := form.Submit("/signup", "email", "ana@gmil.com", captcha.Field, passedToken("1")).Says(200, "Did you mean")
	Lacks(t, waiting.Body+waiting.Header.Get("Content-Security-Policy"), "captcha")
	correction := waiting.Submit("/correct").Says(403, completeTheCheck)
	s.DB.Expect("1", countSignups)
	Equal(t, "the suggested address", keptAddress(correction, "/correct"), "ana@gmail.com")
	waiting = correction.Submit("/correct", captcha.Field, passedToken("2")).Says(200, "ana@gmail.com")
	s.DB.Expect("cancelled -, pending -", Statuses)

	s.Visitor().Follow(s.Relay.Await("ana@gmail.com", 1))
	again := waiting.Reload().Submit("/signup").Says(403, completeTheCheck)
	s.DB.Expect("2", countSignups)
	again.Submit("/signup", captcha.Field, passedToken("3")).Says(200, "ana@gmail.com")
	s.DB.Expect("3", countSignups)

	s.Begin("1", "api@example.com")
}

func TestADoubleClickActsOnceThoughItsTokenIsConfirmedOnce(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "turnstile")
	for i, second := range []*Node{s.Node, s.Another("--role=web")} {
		// The pass is held back until the other request has been told that the token is spent.
		refused := make(chan struct{})
		captcha.Behave(func(usual http.HandlerFunc) http.HandlerFunc {
			return func(w http.ResponseWriter, request *http.Request) {
				answer := httptest.NewRecorder()
				usual(answer, request)
				if strings.Contains(answer.Body.String(), "duplicate") {
					defer close(refused)
				} else {
					select {
					case <-refused:
					case <-request.Context().Done():
					}
				}
				_, _ = answer.Body.WriteTo(w)
			}
		})
		email := fmt.Sprintf("ana%d@example.com", i)
		_, values := s.Visitor().Open("/signup").Form("/signup")
		values.Set("email", email)
		values.Set(captcha.Field, passedToken(email))

		nodes := []*Node{s.Node, second}
		pages := AtOnce(2, func(n int) Page { return nodes[n].Visitor().Do(http.MethodPost, "/signup", values) })
		late := s.Visitor().Do(http.MethodPost, "/signup", values)

		s.DB.Expect(fmt.Sprint(i+1), "SELECT count(*) FROM verification_commands")
		for _, page := range append(pages, late) {
			Equal(t, "the page", page.Says(200, "Check your inbox").URL.Path, late.URL.Path)
		}
		Equal(t, "calls", captcha.Calls(), 2*(i+1))
	}
	Equal(t, "mails", s.MailCount(), 2)
}

func TestATokenPassesForOneSignupOnly(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "hcaptcha")
	form := s.Visitor().Open("/signup")
	form.Submit("/signup", "email", "ana@example.com", captcha.Field, passedToken("1")).Says(200)

	changes := [][]string{{"email", "ben@example.com"}, {"email", "ana+1@example.com"}, {"email", "ana@example.com", "request_key", "another"}}
	pages := AtOnce(len(changes), func(i int) Page {
		return form.Submit("/signup", append(changes[i], captcha.Field, passedToken("1"))...)
	})

	s.DB.Expect("1", "SELECT count(*) FROM verification_commands")
	for _, page := range pages {
		page.Says(403, completeTheCheck)
	}
}

func TestAChallengeCountsOnlyOnTheHostOfItsApp(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "turnstile")
	s.AddApp("shop", "public_signup=true", "public_url=https://shop.example")

	s.Visitor().Open("/signup").Submit("/signup", "email", "ana@example.com", captcha.Field, "shop.example/1").Says(403)
	s.Visitor().Open("/signup?app=shop").Submit("/signup", "email", "ana@example.com", captcha.Field, "shop.example/2").Says(200)

	s.DB.Expect("1", countSignups)
	s.AwaitOutput(`"outcome":"wrong_hostname"`)
}

func TestAHangingProviderSendsNothingKeepsTheAddressAndHoldsNoLock(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "turnstile")
	waiting := s.Visitor().Open("/signup").Submit("/signup", "email", "ana@example.com", captcha.Field, passedToken("1"))
	captcha.Behave(func(http.HandlerFunc) http.HandlerFunc {
		return func(_ http.ResponseWriter, request *http.Request) {
			waiting.Submit("/resend")
			if request.Context().Err() != nil {
				t.Error("a resend had to wait for the call to the provider")
			}
			<-request.Context().Done()
		}
	})

	page := waiting.Submit("/correct", "email", "ben@example.com", captcha.Field, passedToken("2")).Says(403, "no mail was sent")

	s.DB.Expect("pending -", Statuses)
	Equal(t, "the kept address", keptAddress(page, "/correct"), "ben@example.com")
	s.AwaitOutput(`"outcome":"unavailable"`)
	Lacks(t, s.Output(), CaptchaSecret)
	captcha.Behave(nil)
	page.Submit("/correct", captcha.Field, passedToken("3")).Says(200, "ben@example.com")
}

func TestTryAgainOnAnErrorPageNeedsTheChallengeToo(t *testing.T) {
	s, captcha := siteWithCaptcha(t, "turnstile")
	form := s.Another("--role=web", "COUNTERFOIL_PUBLIC_RATE=1").Visitor().Open("/signup")
	form.Submit("/signup")

	// Each retry goes to the first node, whose rate limit is not used up.
	for _, c := range []struct{ token, says, signups string }{{"", completeTheCheck, "0"}, {passedToken("1"), "Check your inbox", "1"}} {
		action, values := form.Submit("/signup", "email", "ana@example.com", captcha.Field, c.token).Says(429).Form("/signup")
		page := s.Visitor().Do(http.MethodPost, action, values)
		s.DB.Expect(c.signups, countSignups)
		Contains(t, page.Text(), c.says)
	}
}

func TestWithoutACaptchaTheFormNamesNoProvider(t *testing.T) {
	form := ParallelSite(t).Visitor().Open("/signup")
	Lacks(t, form.Body+form.Header.Get("Content-Security-Policy"), "captcha", "cloudflare")
}
