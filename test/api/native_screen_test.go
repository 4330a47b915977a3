package api

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestAVerificationHasWhatANativeScreenNeeds(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	sentAt := Must(time.Parse(time.RFC3339, receipt.Get("created_at")))(t)
	after := func(d time.Duration) string { return sentAt.Add(d).Format(time.RFC3339Nano) }
	s.Read(receipt.Path()).Want(200,
		"retry_at="+after(time.Minute), "code_expires_at="+after(30*time.Minute), "link_expires_at="+after(Day), "guesses_left=5", "cancel_cause=null")

	wrong := Fields{"verification_id": receipt.Get("verification_id"), "code": OtherThan(mail.Code)}
	for range 2 {
		s.Post(CreatePath+"/confirm", "one guess", wrong).Want(400, "code=wrong_code", "guesses_left=4")
	}
	s.ConfirmCode(receipt, "12").Want(400, "guesses_left=")
	for _, left := range []string{"3", "2", "1", "0"} {
		s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400, "guesses_left="+left)
	}
	s.DB.Advance(time.Minute)
	s.Read(receipt.Path()).Want(200, "status=pending", "guesses_left=0", "retry_at=null")

	s.Resend(receipt)
	s.Read(receipt.Path()).Want(200, "guesses_left=5")
	s.DB.Advance(30 * time.Minute)
	s.Read(receipt.Path()).Want(200, "status=pending", "guesses_left=0")
	s.Create("1", "new@example.com")
	s.Read(receipt.Path()).Want(200, "cancel_cause=address_change", "retry_at=null", "link_expires_at=null", "guesses_left=null")
}

func TestGuessesLeftCountsTheMailboxToo(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_guesses=2", "cooldown=1s")
	for _, user := range []string{"1", "2", "3"} {
		s.DB.Advance(time.Second)
		receipt, mail := s.Begin(user, ana)
		s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400, "guesses_left=1")
		if user != "3" {
			s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400, "guesses_left=0")
		}
	}
	s.DB.Advance(time.Second)
	receipt, _ := s.Begin("4", ana)
	s.Read(receipt.Path()).Want(200, "guesses_left=1")
}

func TestRetryAtKnowsOfTheClientsBudget(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=1")
	s.Create("1", "bo@example.com", "client_ip", "192.0.2.1").Want(201)
	receipt := s.Create("2", ana, "client_ip", "192.0.2.1").Want(202, "reason=client_limit")
	s.Read(receipt.Path()).Want(200, "retry_at="+receipt.Get("retry_at"), "link_expires_at=null")
}

func TestAReturnURLMayHaveAnAppsOwnScheme(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=acme://verified, com.acme.app:/done")
	receipt, mail := s.BeginIn(s.API, "1", ana, "return_url", "ACME://verified?from=mail", "state", "s")
	arrived := s.Visitor().Follow(mail).URL
	Equal(t, "the way back", arrived.Scheme+"://"+arrived.Host+" "+arrived.Query().Get("from")+arrived.Query().Get("state"), "acme://verified mails")
	s.Post("/v1/results/redeem", "", Fields{"result": arrived.Query().Get("result")}).Want(200, "status=verified")
	Equal(t, "the laptop's link", s.Visitor().Open(receipt.Get("page_url")).Link("acme:"), "acme://verified?from=mail")

	s.Create("2", "bo@example.com", "return_url", "com.acme.app:/done").Want(201)
	for _, other := range []string{"acme://other", "acme://verified/more", "evil://verified", "acme:verified", "com.acme.app://done"} {
		s.Create("3", "cy@example.com", "return_url", other).Want(422, "code=invalid_return_url")
	}
}

func TestUnsafeAndWildcardURLsAreRefusedByName(t *testing.T) {
	s := ParallelPlan(t)
	for setting, want := range map[string]string{
		"return_urls=https://*.example.com/done": "wildcard",
		"return_urls=https://example.com/*":      "wildcard",
		"return_urls=acme://*":                   "wildcard",
		"app_url=https://*.example.com":          "wildcard",
		"return_urls=JavaScript://x/%0aalert(1)": "scheme javascript",
		"return_urls=data:text/html":             "scheme data",
		"return_urls=vbscript://x":               "scheme vbscript",
		"return_urls=blob:https://example.com/1": "scheme blob",
		"return_urls=file:///etc":                "scheme file",
		"return_urls=about:blank":                "scheme about",
		"return_urls=intent://x":                 "scheme intent",
		"return_urls=localhost:3000/done":        "starts with https://",
		"return_urls=example.com/done":           "starts with https://",
		"return_urls=htps://example.com/done":    "mistyped",
		"link_url=acme://verify/{token}":         "starts with https://",
	} {
		Contains(t, s.Try("", "settings", "set", setting).Stderr, want)
	}
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions")
}
