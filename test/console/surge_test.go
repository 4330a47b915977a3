package console

import (
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const surging = "are surging"

// signUpMany sends the signup form for so many addresses, each from a new browser, and waits until their mail has left.
func signUpMany(s *Site, count int) {
	for i := range count {
		s.Visitor().SignUp(fmt.Sprintf("stranger%d@example.com", i))
	}
	s.Settle()
}

func TestASignupFloodWarnsEachRoleAndSetsTheGaugeUntilItEnds(t *testing.T) {
	address := FreeAddress(t)
	s := ParallelSite(t, "COUNTERFOIL_METRICS_LISTEN="+address)
	s.Set("mails_per_client_hour=100")
	s.AddApp("shop")
	scrape := func() string { return s.Visitor().Open("http://" + address + "/metrics").Body }
	signUpMany(s, 40)
	owner := s.Operator("owner")
	Lacks(t, owner.Open("/admin").Text(), surging)
	Contains(t, scrape(), `counterfoil_signup_surge{app="default"} 0`)

	s.DB.Advance(6 * time.Minute)
	Contains(t, scrape(), `counterfoil_signup_surge{app="default"} 1`, `counterfoil_signup_surge{app="shop"} 0`)
	page := owner.Open("/admin?app=shop").Says(200, surging, "0 of a sample of 40", "COUNTERFOIL_CAPTCHA")
	Lacks(t, page.Text(), "Signups to Shop", "Ask an owner")
	owner.Open(page.LinkNamed("Close the signup form")).Says(200, "Public signup")
	Lacks(t, page.LinkNamed("Close the signup form"), "shop")
	owner.Open(page.LinkNamed("Cancel the signups' queued mail")).Says(200, "Queued now")

	support, product := s.Operator("support"), s.Operator("product")
	page = support.Open("/admin").Says(200, "Ask an owner to close", "Ask an owner to cancel", "Ask an owner to block")
	support.Open(page.LinkNamed("See what waits")).Says(200)
	page = product.Open("/admin").Says(200, "Ask an owner to close", "Ask an owner to cancel")
	product.Open(page.LinkNamed("Block their domains")).Says(200)
	Lacks(t, page.Body, "/admin/mails")

	withCaptcha := s.Another("COUNTERFOIL_METRICS_LISTEN=", "COUNTERFOIL_CAPTCHA=turnstile", "COUNTERFOIL_CAPTCHA_SITE_KEY=site",
		"COUNTERFOIL_CAPTCHA_SECRET=secret", "COUNTERFOIL_CAPTCHA_VERIFY_URL=http://"+FreeAddress(t))
	Lacks(t, owner.Open(withCaptcha.URL+"/admin").Says(200, surging).Text(), "CAPTCHA")

	s.Set("public_signup=false")
	Lacks(t, owner.Open("/admin").Says(200, "The signup form is closed now").Text(), "Close the signup form")
	s.DB.Advance(11 * time.Minute)
	Lacks(t, owner.Open("/admin").Text(), surging)
	Contains(t, scrape(), `counterfoil_signup_surge{app="default"} 0`)
}
