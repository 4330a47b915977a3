package pages

import (
	"net/url"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	sessionCookie = "counterfoil_session"
	proofCookie   = "counterfoil_proof"
)

// redeem does what the app does when a browser arrives.
func redeem(s *Site, key string, arrived Page) Response {
	return s.Post(RedeemPath, key, Fields{"result": arrived.URL.Query().Get("result")})
}

// proven is an app's user who has pressed Confirm, and was sent to the app.
type proven struct {
	browser *Visitor
	mail    Mail
	// confirm is the link's page before the press, arrived is the app's, and back is the link's page afterwards.
	confirm, arrived, back Page
}

func prove(s *Site, user string) proven {
	email := user + "@example.com"
	s.Create(user, email, "return_url", DoneURL, "state", "s").Want(201)
	p := proven{browser: s.Visitor(), mail: s.Relay.Await(email, 1)}
	p.confirm = p.browser.Open(p.mail.Link)
	p.arrived = p.confirm.Submit(p.mail.Token())
	p.back = p.confirm.Reload()
	return p
}

func TestBrowserThatProvedGetsAFreshResultWhichVoidsTheEarlier(t *testing.T) {
	s := siteWithApp(t)
	p := prove(s, "a")
	Lacks(t, p.back.Text(), "nothing more to do")
	second := p.back.Says(410, continueToApp).Submit("/continue")
	redeem(s, "", p.arrived).Want(400, "code=invalid_result")

	s.DB.Advance(6 * time.Minute)
	redeem(s, "", second).Want(410, "code=result_expired")
	offer := p.back.Reload()
	third := offer.Submit("/continue")
	Equal(t, "where a second press ends", offer.Submit("/continue").URL.String(), third.URL.String())
	Equal(t, "the state", third.URL.Query().Get("state"), "s")
	s.DB.Expect("1", "SELECT count(*) FROM results")
	redeem(s, "", third).Want(200, "user_id=a")
	Lacks(t, s.DB.Dump(), p.browser.Cookie(proofCookie), third.URL.Query().Get("result"))
}

func TestRightToAFreshResultEnds(t *testing.T) {
	s := siteWithApp(t)
	for user, end := range map[string]func(user string, p proven){
		"redeemed":   func(_ string, p proven) { redeem(s, "k", p.arrived).Want(200) },
		"signed-out": func(_ string, p proven) { p.browser.Do("POST", "/account/signout", nil) },
		"erased":     func(user string, _ proven) { s.Call("DELETE", "/v1/users/"+user, "").Want(204) },
		"moved":      func(user string, _ proven) { s.Create(user, "new@example.com").Want(201) },
		"late":       func(string, proven) { s.DB.Advance(30 * time.Minute) },
	} {
		p := prove(s, user)
		cookie := p.browser.Cookie(proofCookie)
		action, form := p.back.Form("/continue")
		end(user, p)
		// The ledger ends the right, whatever the browser keeps.
		refused := s.Visitor("Cookie", proofCookie+"="+cookie).Do("POST", action, form)
		Equal(t, "a result for "+user, refused.URL.Query().Has("result"), false)
		Equal(t, "the way on for "+user, refused.LinkNamed(continueToApp), appOrigin+"/")
		Lacks(t, refused.WithoutSwitch(), "<form")
		if user != "redeemed" {
			Equal(t, "a result by the old form of "+user, p.confirm.Submit(p.mail.Token()).URL.Query().Has("result"), false)
		}
	}
}

func TestCookiesPlantedBeforeTheProofGainNothing(t *testing.T) {
	s := siteWithApp(t)
	browser := s.Visitor()
	browser.SignUpFrom(fromApp, "attacker@example.com")
	browser.Follow(s.Relay.Await("attacker@example.com", 1))
	planted := sessionCookie + "=" + browser.Cookie(sessionCookie) + "; " + proofCookie + "=" + browser.Cookie(proofCookie)
	attacker := s.Visitor("Cookie", planted).WithoutCookies()

	waiting := browser.SignUpFrom(fromApp, ana)
	attacker.Open(waiting.URL.Path).Says(404)
	browser.Follow(s.Relay.Await(ana, 1))
	action, form := waiting.Reload().Form("/continue")
	Equal(t, "a result for the planted cookies", attacker.Do("POST", action, form).URL.Query().Has("result"), false)
	Equal(t, "a result for a GET", browser.Open(action).URL.Query().Has("result"), false)
	redeem(s, "", browser.Do("POST", action, form)).Want(200, "email="+ana)
}

func TestSecondPressOnConfirmNeverSendsTheAppAResultThatMustFail(t *testing.T) {
	s := siteWithApp(t)
	keyed := prove(s, "keyed")
	redeem(s, "browser-1", keyed.arrived).Want(200)
	redeem(s, "browser-1", keyed.confirm.Submit(keyed.mail.Token())).Want(200, "user_id=keyed")

	// An app that gave no key can't ask again, so the person gets a plain link to it.
	bare := prove(s, "bare")
	redeem(s, "", bare.arrived).Want(200)
	Equal(t, "the way on", bare.confirm.Submit(bare.mail.Token()).Says(200, "verified").LinkNamed(continueToApp), appOrigin+"/")
}

func TestFreshResultRacingARedemptionLeavesOneWinner(t *testing.T) {
	s := siteWithApp(t)
	for _, user := range []string{"a", "b", "c", "d", "e", "f"} {
		p := prove(s, user)
		action, _ := p.back.Form("/continue")
		answers := AtOnce(6, func(i int) Response {
			if i == 0 {
				return redeem(s, "", p.arrived)
			}
			return redeem(s, "", p.browser.Do("POST", action, url.Values{"request_key": {string(rune('a' + i))}}))
		})
		Contains(t, Tally(answers), "200:1 ")
	}
}

func TestResultForAnAddressThatThePersonHasLeftIsRefused(t *testing.T) {
	s := siteWithApp(t)
	kept, redeemed := prove(s, "kept"), prove(s, "redeemed")
	redeem(s, "k", redeemed.arrived).Want(200)
	for _, user := range []string{"kept", "redeemed"} {
		_, mail := s.Begin(user, "new-"+user+"@example.com")
		s.Confirm(mail.Token()).Want(200)
	}
	redeem(s, "k", kept.arrived).Want(410, "code=result_expired")
	redeem(s, "k", redeemed.arrived).Want(410, "code=result_expired")
}
