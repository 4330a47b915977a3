package api

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

const checkPath = "/v1/addresses/check"

func TestATypoIsOfferedItsCorrectionAndGetsNoMail(t *testing.T) {
	s := ParallelSite(t)
	s.Set("block_disposable=true")
	refused := s.Create("1", "ana@gmial.com").Want(422, "code=invalid_email", "suggested_email=ana@gmail.com")
	Contains(t, refused.Get("detail"), "Did you mean ana@gmail.com?")
	Lacks(t, refused.Get("detail"), "disposable")
	s.DB.Expect("0", "SELECT count(*) FROM outbox_events")
}

func TestTheCheckAgreesWithACreateAndStoresNothing(t *testing.T) {
	s := ParallelSite(t)
	s.Set("block_disposable=true", "blocked_domains=*@Spam.example\nhotmail.com")
	s.Command("blocks", "add", "gone@example.com")
	cases := []struct {
		typed, valid, email, reason, suggested string
		created                                int
	}{
		{" Ana <Ana@EXAMPLE.com>", "true", "Ana@example.com", "null", "null", 201},
		{"ana@gmail.con", "true", "ana@gmail.con", "null", "ana@gmail.com", 201},
		{"ana@hotmail.con", "true", "ana@hotmail.con", "null", "null", 201},
		{"", "false", "null", "syntax", "null", 422},
		{"ana@example", "false", "null", "syntax", "null", 422},
		{"ana@mailinator.com", "false", "ana@mailinator.com", "disposable", "null", 422},
		{"ana@gmial.com", "false", "ana@gmial.com", "disposable", "ana@gmail.com", 422},
		{"ana@mx.spam.example", "false", "ana@mx.spam.example", "domain", "null", 422},
		{"Gone@example.com", "false", "Gone@example.com", "blocked", "null", 202},
	}
	for _, c := range cases {
		s.Post(checkPath, "", Fields{"email": c.typed}).Want(200, "valid="+c.valid, "email="+c.email, "reason="+c.reason, "suggested_email="+c.suggested)
	}
	s.DB.Expect("0 0 0", "SELECT (SELECT count(*) FROM users), (SELECT count(*) FROM sends), (SELECT count(*) FROM verification_commands)")
	for _, c := range cases {
		answer := s.Create("user "+c.typed, c.typed).Want(c.created)
		if c.created != 422 || c.suggested != "null" {
			answer.Want(c.created, "suggested_email="+c.suggested)
		}
	}
	s.Post(checkPath, "", Fields{"address": ana}).Want(400, "code=invalid_body")

	code := Fields{"user_id": "2", "email": "bo@spam.example", "methods": "code"}
	for purpose, status := range map[string]int{"invite": 422, "sign_in": 201, "reset": 201} {
		code["purpose"] = purpose
		s.Post(CreatePath, purpose, code).Want(status)
	}
}

func TestABlockTakesNoPattern(t *testing.T) {
	s := ParallelSite(t)
	for _, pattern := range []string{"*@spam.example", "@spam.example", "spam.example", "%@spam.example", "*.spam.example", "ana@*.example", "bot*@spam.example"} {
		Contains(t, s.Try("", "blocks", "add", pattern).Stderr, "blocked_domains")
	}
	s.Operator("owner").Open("/admin/blocks").Submit("/admin/blocks", "email", "*@spam.example", "reason", "Spam").Says(422, "blocked_domains")
	s.DB.Expect("0", "SELECT count(*) FROM blocks")

	s.Create("1", "a*@example.com").Want(201)
	s.Command("blocks", "add", "a*@example.com")
}

func TestTheDiagnosisNamesTheRuleThatRefusesAnAddress(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("1", "verified@spam.example")
	s.Confirm(mail.Token()).Want(200)
	s.Begin("2", "waiting@spam.example")
	cancelled, _ := s.Begin("3", "cancelled@spam.example")
	s.Post(cancelled.Path()+"/cancel", "", nil).Want(200)
	s.Begin("4", "dora@gmail.com")
	s.Settle()
	s.Set("block_disposable=true", "blocked_domains=spam.example")

	for _, c := range []struct{ query, cause, field, words string }{
		{"new@spam.example", "address_refused", "summary", "blocked_domains has spam.example"},
		{"new@mailinator.com", "address_refused", "next_step", "block_disposable"},
		{"waitin@spam.example", "address_refused", "reply", "another address"},
		{"verified@spam.example", "verified", "next_step", "nothing more"},
		{"waiting@spam.example", "sent", "summary", "blocked_domains"},
		{"cancelled@spam.example", "cancelled", "next_step", "another address"},
		{"new@gmial.com", "typo", "reply", "gmail.com"},
		{"dora@gmial.com", "typo", "summary", "dora@gmail.com was entered"},
		{"new@example", "not_found", "summary", "no dot"},
	} {
		Contains(t, s.Read("/v1/diagnosis?q="+url.QueryEscape(c.query)).Want(200, "cause="+c.cause).Get(c.field), c.words)
	}
	s.Read("/v1/diagnosis?purpose=reset&q=new@spam.example").Want(200, "cause=not_found")
	s.Read("/v1/diagnosis?purpose=invite&q=verified@spam.example").Want(200, "cause=address_refused")

	agent := s.Operator("support")
	agent.Open("/admin/search?q=new@spam.example").Says(200, "blocked_domains has spam.example", "Have them use another address")
	s.AddApp("shop")
	agent.Open("/admin/search?q=new@spam.example").Says(200, "Nobody matches", "blocked_domains has spam.example")
}

func TestTheConsoleSavesTwoPastedListsOfAThousandDomains(t *testing.T) {
	s := ParallelSite(t)
	var blocked, allowed strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&blocked, "spam%04d.example\r\n", i)
		fmt.Fprintf(&allowed, "good%04d.example\r\n", i)
	}
	page := s.Operator("owner").Open("/admin/settings")
	page.Submit("/admin/settings", "blocked_domains", blocked.String(), "allowed_domains", allowed.String(), "note", "Staff only", "do", "save").
		Says(200, "Every other domain is refused")
	s.Create("1", "ana@good0999.example").Want(201)
	s.Create("2", ana).Want(422, "code=invalid_email")
}
