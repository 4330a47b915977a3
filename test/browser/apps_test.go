package browser

import (
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// newOtherApp is a product beside the default one, with these settings besides its return URL.
func newOtherApp(t *testing.T, s site, slug string, flow flow, settings ...string) *app {
	a := &app{t: t, site: s, flow: flow, delay: roundTrip, slug: slug}
	a.serve(slug + ".test")
	a.api = s.AddApp(slug, append(settings, "return_urls="+a.returnURL())...)
	return a
}

func (b tab) buttonColor() string {
	return b.eval("getComputedStyle(document.querySelector('.primary')).backgroundColor")
}

func TestOneAddressGoesThroughTwoAppsAndAnAgentFindsBoth(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	shopPages := urlAt(t, "www.shop.test", strings.TrimPrefix(s.URL, "http://")) + "/verify"
	shop := newOtherApp(t, s, "shop", viaAPI, "accent_color=#aa0000",
		"mail_from=hello@shop.example", "support_address=help@shop.example", "public_url="+shopPages)
	game := newOtherApp(t, s, "game", hosted, "accent_color=#0000aa")

	shop.begin(b)
	Contains(t, b.look().URL, shopPages+"/verifications/")
	b.await("Shop", "help@shop.example")
	Equal(t, "the shop's colour", b.buttonColor(), "rgb(170, 0, 0)")
	b.inspect("apps-shop-waiting")
	second := b.device.newTab()
	game.begin(second)
	second.await("Game")
	Equal(t, "the game's colour", second.buttonColor(), "rgb(0, 0, 170)")
	s.DB.Expect("sent - 1 issued, sent - 1 issued", Receipts)

	shopMail, gameMail := s.Relay.Await(ana, 1), s.Relay.Await(ana, 2)
	Contains(t, shopMail.From+shopMail.Subject, "hello@shop.example", "for Shop")
	Contains(t, gameMail.From+gameMail.Subject, "verify@example.com", "for Game")
	second.enterCode(shopMail.Code, "That code is wrong")
	second.enterCode(gameMail.Code, "Signed in as "+ana)
	Equal(t, "where the game's code led", second.look().isAt(game.URL), true)
	s.DB.Expect("pending -, verified code", Statuses)

	phone := b.onAnotherDevice("phone")
	phone.open(shopMail.Link, "Shop")
	phone.chooseTwice("Confirm", "Signed in as "+ana)
	Equal(t, "where the shop's link led", phone.look().isAt(shop.URL), true)
	s.DB.Expect("verified link, verified code", Statuses)

	agent := b.onAnotherDevice("desk")
	agent.signIn(s, "support")
	agent.fill("[name=q]", ana)
	agent.enter("\r", "a match in 2 apps")
	Equal(t, "the apps", agent.eval("[...document.querySelectorAll('td[data-label=App]')].map(cell => cell.innerText).join()"), "Game,Shop")
	agent.inspect("apps-search")
	agent.press("tbody tr:last-child a", "Timeline")
	Equal(t, "the person's app", agent.eval("document.querySelector('#app').innerText"), "Shop")
	agent.inspect("apps-person")
}

func TestPagesOfSeveralAppsMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.BeginIn(s.AddApp("shop"), "1", "maria@gmial.com")
	s.Begin("1", "maria@gmail.com")
	s.AddApp("a-product-that-has-a-long-name")
	s.Command("apps", "close", "a-product-that-has-a-long-name")
	s.Command("webhooks", "add", s.Site.URL+"/nowhere", "--app", "shop")
	b.signIn(s, "owner")
	for name, path := range map[string]string{
		"list": "/apps", "overview": "?app=shop", "settings": "/settings?app=shop", "webhooks": "/webhooks?app=shop", "near": "/search?q=maria@gmail.com",
	} {
		b.open(s.URL + "/admin" + path)
		b.inspect("apps-" + name)
	}
}

// A browser hands such a URL to another program, and stays on our page.
func TestAfterTheHandOverToAMobileAppThePageSaysVerified(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Set("return_urls=acme://verified")
	byLink, mail := s.BeginIn(s.API, "1", ana, "return_url", "acme://verified")
	b.open(mail.Link)
	b.click("#confirm button")
	b.await(continueToApp)
	Lacks(t, b.text(), "already used")
	s.Read(byLink.Path()).Want(200, "status=verified")

	b = b.device.newTab()
	byCode, mail := s.BeginIn(s.API, "2", "bo@example.com", "return_url", "acme://verified")
	b.open(byCode.Get("page_url"))
	b.fill("#code", mail.Code)
	b.click("#code-form button")
	b.await(continueToApp)
	s.DB.Expect("verified link, verified code", Statuses)
	b.picture("after-hand-over")
}
