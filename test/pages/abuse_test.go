package pages

import (
	"fmt"
	"net/url"
	"regexp"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const reasons = "SELECT reason, count(*) FROM verification_resend_receipts GROUP BY 1 ORDER BY 1"

func TestInvalidSignupsUseNoBudgetAndKeepWhatWasTyped(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=1", "block_disposable=true")
	browser := s.Visitor()
	for typed, cause := range map[string]string{
		"": "Enter your", "ana": "no @", "ana@example": "no dot", "ana@example.com.": "dot at the end", "a b@example.com": "space", "ana@[192.0.2.1]": "IP address",
		"a@example.com, b@example.com": "more than one", "ana@example.123": "number", "a..b@example.com": "misplaced dot", "ana@x.mailinator.com": "Disposable",
	} {
		_, form := browser.SignUp(typed).Says(422, cause).Form("/signup")
		Equal(t, "what was typed", form.Get("email"), typed)
		s.Create("1", typed).Want(422, "code=invalid_email")
	}
	browser.Open("/signup").Submit("/signup", "email", ana, "website", "https://spam.example").Says(400)
	s.DB.Expect("0 0 0", "SELECT (SELECT count(*) FROM sessions), (SELECT count(*) FROM users), (SELECT count(*) FROM sends)")
	browser.SignUp(ana).Says(200, "Check your inbox")
}

func TestPlusTagSurvivesAndNoLinkHoldsAnAddress(t *testing.T) {
	s := ParallelSite(t)
	const tagged = "o'ana+shop@example.com"
	browser := s.Visitor()
	page := browser.SignUp("\u00a0Ana <mailto:" + tagged + ">\u200b")
	s.Settle() // or the second mail would leave for both
	s.DB.Advance(time.Minute)
	page.Submit(ResendPath).Says(200, tagged)
	mail := s.Relay.Await(tagged, 2)
	Lacks(t, mail.Text+mail.HTML+page.URL.String(), "shop", "Ana")
	browser.Follow(mail).Says(200, tagged)
	s.DB.Expect(tagged, "SELECT verified_email FROM users")
}

func TestSpellingsOfOneMailboxShareABudget(t *testing.T) {
	s := ParallelSite(t)
	for i := range 20 {
		s.Visitor().SignUp(fmt.Sprintf("Buy pills <%s.%s+visit-spam%d@%s>", "anasilva"[:1+i%7], "anasilva"[1+i%7:], i, []string{"gmail.com", "googlemail.com"}[i%2]))
	}
	s.DB.Expect("mailbox_limit 15, - 5", reasons)
	s.DB.Expect("20", "SELECT count(*) FROM users")
	s.Settle()
	for _, mail := range s.Relay.Mails("") {
		Lacks(t, mail.Subject+mail.Text+mail.HTML, "pills", "spam")
	}
	s.Create("1", "anasilva@gmail.com").Want(201)

	for hour, says := range []string{"Check your inbox", "too many"} {
		s.DB.Advance(time.Hour)
		for i := range 5 {
			s.Visitor().SignUp(fmt.Sprintf("anasilva+%d%d@gmail.com", hour, i)).Says(200, says)
		}
	}
}

func TestClientIsReadThroughTrustedProxiesOnly(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_TRUSTED_PROXIES=10.0.0.0/8")
	s.Set("mails_per_client_hour=1")
	proxied := s.Another("COUNTERFOIL_TRUSTED_PROXIES=127.0.0.1, 10.0.0.0/8")
	for i := range 20 {
		proxied.Visitor("X-Forwarded-For", fmt.Sprintf("203.0.113.9, 198.51.100.%d, 10.1.1.1", i)).SignUp(fmt.Sprintf("a%d@example.com", i))
	}
	s.DB.Expect("- 20", reasons)
	for i := range 20 {
		s.Visitor("X-Forwarded-For", fmt.Sprint("192.0.2.", i)).SignUp(fmt.Sprintf("b%d@example.com", i))
	}
	s.DB.Expect("client_limit 19, - 21", reasons)

	s.Create("1", "c1@example.com", "client_ip", "2001:db8::1").Want(201)
	s.Create("2", "c2@example.com", "client_ip", "2001:db8::2").Want(202, "reason=client_limit")
	s.Create("3", "c3@example.com", "client_ip", "2001:db8:0:1::1").Want(201)
	s.Create("4", "c4@example.com").Want(201)
	s.Create("5", "c5@example.com", "client_ip", "me").Want(422, "code=invalid_field")
}

func TestFloodStopsBeforeTheLedger(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_PUBLIC_RATE=5", "COUNTERFOIL_TRUSTED_PROXIES=127.0.0.1/32")
	bot := s.Visitor("X-Forwarded-For", "192.0.2.1")
	answers := AtOnce(30, func(i int) Response {
		return bot.Do("POST", "/signup", url.Values{"email": {fmt.Sprintf("a%d@example.com", i)}, "request_key": {"k"}}, "Accept", "application/json").Response
	})
	s.DB.Expect("5 5", "SELECT (SELECT count(*) FROM verification_commands), (SELECT count(*) FROM sessions)")
	Contains(t, Tally(answers), "429:25")
	Equal(t, "Retry-After", bot.SignUp(ana).Says(429, "Too many requests").Header.Get("Retry-After") != "", true)
	s.Visitor("X-Forwarded-For", "192.0.2.2").SignUp(ana).Says(200)
}

func TestPublicFormDoesNotRevealWhoIsVerified(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().SignUp("pending@example.com")
	s.Visitor().SignUp("verified@example.com")
	s.Visitor().Follow(s.Relay.Await("verified@example.com", 1))
	s.DB.Advance(time.Minute)
	varying := regexp.MustCompile(`[0-9a-f-]{36}|[A-Z2-7]{26}|[0-9A-F]{4}-[0-9A-F]{4}|(unknown|pending|verified)@|\b(5[5-9]|60)\b`)
	shown := func(name string) string {
		page := s.Visitor().SignUp(name + "@example.com")
		return fmt.Sprint(page.Status, varying.ReplaceAllString(page.Body, "_"))
	}
	unknown := shown("unknown")
	Contains(t, unknown, "in _ seconds")
	Equal(t, "pending", shown("pending"), unknown)
	Equal(t, "verified", shown("verified"), unknown)
	s.Relay.Await("verified@example.com", 2)
}

func TestCrossSitePostsAreRefusedAndPagesAreLockedDown(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_PUBLIC_URL=https://verify.example")
	form := url.Values{"email": {ana}, "request_key": {"k"}}
	for _, path := range []string{"/signup", ResendPath, "/verify/x", "/account/erase", LoginPath, "/admin/settings"} {
		s.Visitor("Sec-Fetch-Site", "cross-site").Do("POST", path, form).Says(403)
		s.Visitor("Origin", "https://other.example").Do("POST", path, form).Says(403)
	}
	s.DB.Expect("", Receipts)
	s.Loose = true
	signup := s.Call("POST", "/signup", form.Encode(),
		"Content-Type", "application/x-www-form-urlencoded",
		"Origin", "https://verify.example",
		"X-Forwarded-Host", "other.example")
	Equal(t, "a cookie over https only is not sent back here", signup.Status, 404)
	mail := s.Relay.Await(ana, 1)
	Contains(t, mail.Link, "https://verify.example/verify/")

	for _, path := range []string{"/signup", "/verify/" + mail.Token(), "/nowhere", LoginPath} {
		page := s.Visitor().Open(path)
		policy := page.Header.Get("Content-Security-Policy")
		Contains(t, policy, "default-src 'none'", "script-src 'self'", "frame-ancestors 'none'")
		Lacks(t, policy, "unsafe")
		Equal(t, path, page.Header.Get("Cache-Control")+" "+page.Header.Get("Referrer-Policy"), "no-store, no-transform strict-origin")
	}
}
