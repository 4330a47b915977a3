package test

import (
	"testing"

	"counterfoil/internal/locale"
	. "counterfoil/test/bed"
)

func TestLanguageIsKeptForResends(t *testing.T) {
	s := newSite(t)
	receipt := s.Create("1", ana, "locale", "pt-BR")
	find(s.Operator("support"), ana).Submit("/resend", "reason", "r", "override", "true")
	s.DB.Expect("pt, pt", "SELECT locale FROM outbox_events")
	for n := 1; n <= 2; n++ {
		Contains(t, s.Relay.Await(ana, n).Subject, "Confirme seu endereço")
	}
	s.Visitor("Accept-Language", "de").Open(receipt.Get("page_url")).Says(200, "Confira sua caixa")
}

func TestEveryLanguageGoesTheWholeWay(t *testing.T) {
	s := newSite(t)
	for _, language := range locale.Languages {
		words, email := locale.In(language.Code), language.Code+"@example.com"
		browser := s.Visitor("Accept-Language", "sv, "+language.Code+"-XX;q=0.8, en;q=0.1")
		Contains(t, browser.SignUp(email).Says(200, words.T("pending_title")).Body, `<html lang="`+language.Code+`"`)
		mail := s.Relay.Await(email, 1)
		Equal(t, "the subject", mail.Subject, words.T("mail_subject", "Product", "Counterfoil"))
		s.Visitor().Follow(mail).Says(200, words.T("verified_title"))
	}
	s.Visitor("Accept-Language", "de").Open("/signup?locale=ja").Submit("/signup", "email", "x").Says(422, "@ がありません")
	s.Visitor("Accept-Language", "sv").Open("/signup").Says(200, "Verify your email address")
}
