package pages

import (
	"fmt"
	"net/url"
	"regexp"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// withoutResult is where a browser was sent, without the secret that it brought there.
func withoutResult(page Page) string {
	target := *page.URL
	query := target.Query()
	query.Del("result")
	target.RawQuery = query.Encode()
	return target.String()
}

func TestASuppressedCreateLeavesALinkAsItWasSent(t *testing.T) {
	s := siteWithApp(t)
	_, mail := s.BeginIn(s.API, "1", ana, "return_url", DoneURL, "state", "sign-in")
	s.Create("1", ana, "return_url", statusPage, "continue_url", statusPage, "state", "delete-org").Want(202, "reason=cooldown")

	s.DB.Expect(DoneURL+"  sign-in", "SELECT return_url, continue_url, state FROM verifications")
	Equal(t, "where the link leads", withoutResult(s.Visitor().Follow(mail)), DoneURL+"?state=sign-in")
}

func TestACreateWithOtherValuesReplacesTheToken(t *testing.T) {
	t.Parallel()
	for name, later := range map[string]struct {
		fields []string
		want   string
	}{
		"another state":        {[]string{"state", "delete-org"}, DoneURL + "?state=delete-org"},
		"another return URL":   {[]string{"return_url", statusPage}, statusPage},
		"another continue URL": {[]string{"continue_url", statusPage}, DoneURL + "?state=sign-in"},
	} {
		t.Run(name, func(t *testing.T) {
			s := siteWithApp(t)
			_, first := s.BeginIn(s.API, "1", ana, "return_url", DoneURL, "state", "sign-in")
			s.DB.Advance(time.Minute)
			_, second := s.BeginIn(s.API, "1", ana, later.fields...)

			s.DB.Expect("1 revoked, 2 open", Tokens)
			s.Visitor().Open(first.Link).Says(410, "replaced")
			Equal(t, "where the new link leads", withoutResult(s.Visitor().Follow(second)), later.want)
		})
	}
}

func TestARequestWithNoOtherValuesKeepsTheTokenAndItsValues(t *testing.T) {
	s := siteWithApp(t)
	receipt, mail := s.BeginIn(s.API, "1", ana, "return_url", DoneURL, "state", "sign-in")
	s.DB.Advance(time.Minute)
	s.Create("1", ana, "return_url", DoneURL, "state", "sign-in").Want(201, "token_action=reused")
	s.DB.Advance(time.Minute)
	s.Create("1", ana).Want(201, "token_action=reused")
	s.DB.Advance(time.Minute)
	s.Resend(receipt).Want(202, "token_action=reused")
	Equal(t, "where the link leads", withoutResult(s.Visitor().Follow(mail)), DoneURL+"?state=sign-in")
}

func TestNoStoredKeyLetsAnotherBrowserTakeOverASignup(t *testing.T) {
	s := ParallelSite(t)
	typo := s.Visitor().SignUp("ana@gmial.com")
	corrected := typo.Submit("/correct", "email", ana)
	signedUp := s.Visitor().SignUp("bo@example.com")
	corrected.Submit(ResendPath)

	stored := s.DB.Rows("SELECT request_key FROM verification_resend_receipts UNION SELECT idempotency_key FROM verification_commands")
	keys := regexp.MustCompile(`[^, ]+`).FindAllString(stored, -1)
	Equal(t, "the number of keys", len(keys), 4)
	stranger := s.Visitor()
	for _, key := range keys {
		for _, email := range []string{"ana@gmial.com", ana, "bo@example.com"} {
			stranger.Do("POST", "/signup", url.Values{"email": {email}, "request_key": {key}})
		}
		for _, theirs := range []Page{typo, corrected, signedUp} {
			stranger.Open(theirs.URL.Path).Says(404)
		}
	}
}

func TestTheSecondHalfOfADoubleClickOnSignupGetsTheWaitingPage(t *testing.T) {
	s := ParallelSite(t)
	form := url.Values{"email": {ana}, "request_key": {"only the browser knows this"}}
	first := s.Visitor().Do("POST", "/signup", form)
	second := s.Visitor().Do("POST", "/signup", form).Says(200, ana)

	s.DB.Expect("sent - 1 issued", Receipts)
	Equal(t, "the second half's page", second.URL.Path, first.URL.Path)
	Lacks(t, s.DB.Dump(), form.Get("request_key"))
}

func TestAScannerThatPressesEveryButtonErasesNobody(t *testing.T) {
	s := ParallelSite(t)
	verifyIn(s, s.Visitor(), ana)
	s.DB.Advance(time.Minute)
	s.Visitor().SignUp(ana)
	account := s.Visitor().Follow(s.Relay.Await(ana, 2))
	s.Visitor().SignUp("bo@example.com")
	declined := Decline(s, s.Relay.Await("bo@example.com", 1))

	refusals := []Page{account.Submit("/erase"), declined.Submit("/erase"), account.Submit("/erase", "email", "bo@example.com")}
	s.DB.Expect("verified code, verified link, cancelled -", Statuses)
	for _, refused := range refusals {
		Equal(t, "the method", refused.Says(422, "Nothing was erased").Method, "GET")
	}
	Contains(t, refusals[2].Body, `value="bo@example.com"`)

	refusals[2].Submit("/erase", "email", " Ana@Example.COM ").Says(200, "Your data was erased")
	refusals[1].Submit("/erase", "email", "Bo <bo@example.com>").Says(200, "were erased")
	s.DB.Expect("", Statuses)
}

func TestAHostedPagesVariantFollowsFromTheAddressAlone(t *testing.T) {
	const addresses = 16
	email := func(n int) string { return fmt.Sprintf("p%d@example.com", n) }
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=1000")
	// The version of the settings that the newest request for each address got.
	versions := func() string {
		return s.DB.Rows(`SELECT DISTINCT ON (v.address) v.address, r.settings_version FROM verification_resend_receipts r
			JOIN verifications v ON v.id = r.verification_id WHERE v.address LIKE 'p%' ORDER BY v.address, r.created_at DESC`)
	}
	var earlier []Page
	for n := range addresses {
		earlier = append(earlier, s.Visitor().SignUp(email(n)))
	}
	s.Command("experiments", "start", "cooldown=10m", "product_name=Treatment")

	for _, page := range earlier {
		page.Submit(ResendPath)
	}
	ofKnownAddresses := versions()
	for n, page := range earlier {
		version := s.DB.Rows(`SELECT s.content->>'product_name' FROM verification_resend_receipts r JOIN verifications v ON v.id = r.verification_id
			JOIN settings_versions s ON s.version = r.settings_version WHERE v.address = $1 ORDER BY r.created_at DESC LIMIT 1`, email(n))
		page.Reload().Says(200, version)
		s.Call("DELETE", "/v1/users/"+s.DB.Rows("SELECT u.external_id FROM users u JOIN verifications v ON v.user_id = u.id WHERE v.address = $1", email(n)), "")
	}

	for n := range addresses {
		s.Visitor().SignUp(fmt.Sprintf("stranger%d@example.com", n)).Submit("/correct", "email", email(n))
	}
	Equal(t, "the variants of unknown addresses, after a correction", versions(), ofKnownAddresses)
}
