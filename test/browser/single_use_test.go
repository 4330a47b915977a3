package browser

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestPagesOfSingleUsePurposesMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	// Any page will do as the app's, since the test only looks at the address that the browser arrives at.
	returnURL := s.Site.URL + "/healthz"
	s.Set("return_urls=" + returnURL)
	ask := func(email, purpose string, more ...string) (string, Mail) {
		receipt := s.Create(email, email, append([]string{"purpose", purpose, "return_url", returnURL}, more...)...).Want(201)
		return receipt.Get("page_url"), s.Relay.Await(email, 1)
	}
	visit := func(name, url string, says ...string) {
		b.open(url, says...)
		b.inspect(name)
	}

	waiting, signIn := ask(ana, "sign_in")
	visit("sign-in-waiting", waiting, "Sign in to", "Check your inbox")
	phone := b.onAnotherDevice("phone")
	phone.open(signIn.Link, "type the email address")
	phone.fill("#email", "anna@example.com")
	phone.press("#confirm button", "isn’t the address")
	phone.inspect("sign-in-link-refused")
	phone.fill("#email", "Ana@example.com")
	phone.press("#confirm button")
	Contains(t, phone.eval("location.search"), "result=")
	b.await("already used")
	b.inspect("sign-in-used-elsewhere")

	_, invitation := ask("he@example.com", "invite", "locale", "he", "description", "Bo invited you to Acme (billing)!")
	visit("invite-link-rtl", invitation.Link, "Acme")
	waiting, _ = ask("ar@example.com", "approve", "locale", "ar", "context", "notes", "description", "حذف كل الملاحظات (17)")
	visit("approve-waiting-rtl", waiting, "17")
	waiting, _ = ask("app@example.com", "approve", "return_url", "", "context", "notes", "description", "حذف كل الملاحظات!")
	visit("approve-in-app", waiting, "enter the code from the mail there")

	waiting, reset := ask("bo@example.com", "reset")
	b.open(waiting, "Check your inbox")
	visit("reset-link-same-browser", reset.Link, "Reset my password")
	s.Settle()
	s.DB.Advance(time.Hour)
	visit("reset-expired", reset.Link, "has expired", continueToApp)
}
