package pages

import (
	"strings"
	"testing"
	"time"

	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestLanguageIsKeptForResends(t *testing.T) {
	s := ParallelSite(t)
	receipt := s.Create("1", ana, "locale", "pt-BR")
	Find(s.Operator("support"), ana).Submit("/resend", "reason", "r", "override", "true")
	s.DB.Expect("pt, pt", "SELECT locale FROM outbox_events")
	for n := 1; n <= 2; n++ {
		Contains(t, s.Relay.Await(ana, n).Subject, "Confirme seu endereço")
	}
	s.Visitor("Accept-Language", "de").Open(receipt.Get("page_url")).Says(200, "Confira sua caixa")
}

func TestEveryLanguageGoesTheWholeWay(t *testing.T) {
	s := ParallelSite(t)
	for _, code := range locale.Shipped {
		words, email := settings.Defaults().Printer(code), strings.ToLower(code)+"@example.com"
		browser := s.Visitor("Accept-Language", "sw, "+code+"-XX;q=0.8, en;q=0.1")
		Contains(t, browser.SignUp(email).Says(200, words.T("pending_title")).Body, `<html lang="`+code+`"`)
		mail := s.Relay.Await(email, 1)
		Equal(t, "the subject", mail.Subject, words.T("mail_subject"))
		Lacks(t, mail.Text, "{", "mail_")
		s.Visitor().Follow(mail).Says(200, words.T("verified_title"))
	}
	s.Visitor("Accept-Language", "de").Open("/signup?locale=ja").Submit("/signup", "email", "x").Says(422, "@ がありません")
	s.Visitor("Accept-Language", "sw").Open("/signup").Says(200, "Verify your email address")
}

func TestAPISaysWhichLanguageAVerificationGot(t *testing.T) {
	s := ParallelSite(t)
	for asked, got := range map[string]string{"zh-HK": "zh-Hant", "no": "nb", "ja_JP.UTF-8": "ja", "sw": "en", "": "en"} {
		receipt := s.Create("user-"+asked, got+asked+"@example.com", "locale", asked)
		s.Read(receipt.Path()).Want(200, "locale="+got)
		Contains(t, s.Read(CreatePath+"?limit=1").Body, `"locale":"`+got+`"`)
	}
}

func TestRightToLeftKeepsAddressesCodesAndLinksLeftToRight(t *testing.T) {
	s := ParallelSite(t)
	s.Set("support_address=24@shop.example")
	page := s.Visitor("Accept-Language", "ar").SignUp("1@gmial.com")
	Contains(t, page.Body, `<html lang="ar" dir="rtl"`, `<bdi dir="ltr">1@gmial.com`, "\u200E1@gmail.com\u200E", `dir="ltr">24@shop.example`)
	mail := s.Relay.Await("1@gmial.com", 1)
	Contains(t, mail.HTML, `dir="rtl"`, `align="right"`, `<span dir="ltr">`+mail.Code)
	Contains(t, mail.Text, "\u200E24@shop.example\u200E", "\n"+mail.Link+"\n")
}

func TestChosenLanguageHoldsForThePagesAndTheNextMail(t *testing.T) {
	s := ParallelSite(t)
	italian := settings.Defaults().Printer("it")
	receipt := s.Create("1", ana, "locale", "de")
	browser := s.Visitor("Accept-Language", "fr")
	page := browser.Open(receipt.Get("page_url")).Submit("/language", "language", "it").Says(200, italian.T("pending_title"))
	s.DB.Advance(time.Minute)
	page.Submit(ResendPath)
	s.DB.Expect("de, it", "SELECT locale FROM outbox_events ORDER BY created_at")
	s.Read(receipt.Path()).Want(200, "locale=it")

	// It outranks what an app's link asks for, and the way back is kept.
	form := browser.Open("/signup?locale=de&state=kept").Says(200, italian.T("signup_title")).Submit("/language", "language", "nl")
	form.Submit("/signup", "email", "bo@example.com")
	s.DB.Expect("nl kept", "SELECT locale, state FROM verifications WHERE email = 'bo@example.com'")

	// A link's page names no id, and a language that we lack changes nothing.
	byLink := s.Visitor().Open(s.Relay.Await(ana, 1).Link + "/waiting")
	Lacks(t, byLink.Submit("/language", "language", "pl").Submit("/language", "language", "sw").Body, receipt.Get("verification_id"))
	s.Read(receipt.Path()).Want(200, "locale=pl")
}

func TestLanguageSwitchLeadsToNoOtherSite(t *testing.T) {
	s := ParallelSite(t)
	form := s.Visitor().Open("/signup")
	for _, page := range []string{"https://other.example/", "//other.example/", `/\other.example`, "/%2Fother.example", "/\t/other.example", ""} {
		Equal(t, "the host after "+page, form.Submit("/language", "language", "it", "page", page).URL.Host, form.URL.Host)
	}
}
