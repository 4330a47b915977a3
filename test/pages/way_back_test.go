package pages

import (
	"net/url"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	appOrigin     = "https://app.example"
	statusPage    = appOrigin + "/status"
	continueToApp = "Continue to Counterfoil"
	// fromApp is the query of an app's link to the signup form.
	fromApp = "return_url=" + DoneURL + "&state=mine&continue_url=" + statusPage
)

// siteWithApp may send browsers to the app's two pages.
func siteWithApp(t *testing.T) *Site {
	t.Helper()
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL + "," + statusPage)
	return s
}

func queryOf(t *testing.T, link string) url.Values {
	t.Helper()
	return Must(url.Parse(link))(t).Query()
}

func TestWayBackIsTheContinueURLThenTheAppURLThenTheOrigin(t *testing.T) {
	s := siteWithApp(t)
	wayBack := func(user string, fields ...string) string {
		receipt := s.Create(user, user+"@example.com", fields...).Want(201)
		s.Visitor().Follow(s.Relay.Await(user+"@example.com", 1))
		return s.Visitor().Open(receipt.Get("page_url")).Says(200, "verified").LinkNamed(continueToApp)
	}
	Equal(t, "with a return URL alone", wayBack("a", "return_url", DoneURL, "state", "s"), appOrigin+"/")
	Equal(t, "with the list of return URLs alone", wayBack("b"), appOrigin+"/")
	s.Set("app_url=https://home.example/start")
	Equal(t, "with app_url", wayBack("c", "return_url", DoneURL), "https://home.example/start")
	Equal(t, "with continue_url", wayBack("d", "return_url", DoneURL, "state", "s", "continue_url", statusPage+"?a=b"), statusPage+"?a=b")
}

func TestContinueURLIsHeldToTheListAndCarriesNoProof(t *testing.T) {
	s := siteWithApp(t)
	for _, refused := range []string{"https://other.example/status", "javascript:alert(1)", statusPage + "?result=x", statusPage + "?state=x"} {
		Contains(t, s.Create("1", ana, "continue_url", refused).Want(422, "code=invalid_return_url").Get("detail"), "continue_url")
		Lacks(t, s.Visitor().Open("/signup?continue_url="+url.QueryEscape(refused)).Says(422, "continue_url").WithoutSwitch(), "<form")
	}
	s.DB.Expect("", Receipts)

	request := Fields{"user_id": "1", "email": ana}
	s.Post(CreatePath, "k", request).Want(201)
	request["continue_url"] = statusPage
	s.Post(CreatePath, "k", request).Want(409, "code=key_conflict")
}

func TestEveryDeadEndOfAnAppsUserLeadsToTheAppAndNotToSignup(t *testing.T) {
	s := siteWithApp(t)
	begin := func(user string) (Response, Mail) {
		receipt := s.Create(user, user+"@example.com", "return_url", DoneURL, "continue_url", statusPage).Want(201)
		return receipt, s.Relay.Await(user+"@example.com", 1)
	}
	used, usedMail := begin("used")
	s.Visitor().Follow(usedMail)
	cancelled, cancelledMail := begin("cancelled")
	waiting := s.Visitor().Open(cancelled.Get("page_url"))
	s.Post(cancelled.Path()+"/cancel", "", nil).Want(200)
	_, declinedMail := begin("declined")
	erased, erasedMail := begin("erased")
	s.Call("DELETE", "/v1/users/erased", "").Want(204)

	for want, pages := range map[string][]Page{
		statusPage: {
			s.Visitor().Open(used.Get("page_url")),
			s.Visitor().Open(usedMail.Link),
			s.Visitor().Open("/decline/" + usedMail.Token()),
			s.Visitor().Open(cancelledMail.Link),
			waiting.Reload(),
			waiting.Submit(ResendPath),
			waiting.Submit("/code", "code", cancelledMail.Code),
			s.Visitor().Open("/decline/" + declinedMail.Token()).Submit(declinedMail.Token()),
		},
		appOrigin + "/": {
			s.Visitor().Open(erased.Get("page_url")),
			s.Visitor().Open(erasedMail.Link),
			s.Visitor().Open(usedMail.Link[:len(usedMail.Link)-5]),
			s.Visitor().Open("/nowhere"),
		},
	} {
		for _, page := range pages {
			Equal(t, "the way on from: "+page.Text(), page.LinkNamed(continueToApp), want)
			Equal(t, "the method of: "+page.Text(), page.Method, "GET")
			Lacks(t, page.WithoutSwitch(), "/signup", "<form", "other window")
		}
	}
	Lacks(t, s.Visitor().Open(erasedMail.Link).Says(400, "erased").Text(), "cut short")
}

func TestStartAgainKeepsTheWayBackAndShowsStateOnlyToItsBrowser(t *testing.T) {
	s := siteWithApp(t)
	laptop := s.Visitor()
	waiting := laptop.SignUpFrom(fromApp, ana)
	mail := s.Relay.Await(ana, 1)
	s.Visitor().Open("/decline/" + mail.Token()).Submit(mail.Token())

	for _, page := range []Page{s.Visitor().Open(mail.Link), s.Visitor().Open(waiting.URL.Path)} {
		Equal(t, "another browser's way back", queryOf(t, page.LinkNamed("Start again")).Get("return_url"), DoneURL)
		Lacks(t, page.Body, "mine", statusPage, url.QueryEscape(statusPage), ana)
	}

	s.DB.Advance(time.Minute)
	again := laptop.Open(waiting.Reload().Says(200, "cancelled").LinkNamed("Start again")).Submit("/signup", "email", ana)
	s.DB.Expect(DoneURL+" mine "+statusPage+" 2", "SELECT return_url, state, continue_url, count(*) FROM verifications GROUP BY 1, 2, 3")
	Equal(t, "the state", again.Submit("/code", "code", s.Relay.Await(ana, 2).Code).URL.Query().Get("state"), "mine")
}

func TestLaptopCanProveItselfAfterThePhoneConfirmed(t *testing.T) {
	s := siteWithApp(t)
	laptop, phone := s.Visitor(), s.Visitor()
	waiting := laptop.SignUpFrom(fromApp, ana)
	first := s.Relay.Await(ana, 1)
	Equal(t, "the phone's state", phone.Follow(first).URL.Query().Has("state"), false)
	Lacks(t, phone.Open(first.Link).Body, "mine", statusPage)

	s.DB.Advance(time.Minute)
	finished := waiting.Reload().Says(200, "Your address is verified", "Verify on this device")
	Equal(t, "the way back", finished.LinkNamed(continueToApp), statusPage)
	arrived := finished.Submit("/signup").Says(200, "Check your inbox").Submit("/code", "code", s.Relay.Await(ana, 2).Code)
	s.DB.Expect("verified link, verified code", Statuses)
	Equal(t, "the laptop's state", arrived.URL.Query().Get("state"), "mine")
	redeem(s, "", arrived).Want(200, "email="+ana)
}

func TestAppsUserIsToldOfATypoAndWhereToCorrectIt(t *testing.T) {
	s := siteWithApp(t)
	receipt := s.Create("1", "ana@gmial.com", "continue_url", statusPage).Want(201, "suggested_email=ana@gmail.com")
	s.Read(receipt.Path()).Want(200, "receipts=["+receipt.Body+"]")
	page := s.Visitor().Open(receipt.Get("page_url")).Says(200, "Did you mean ana@gmail.com?")
	Equal(t, "the link", page.LinkNamed("Correct it in Counterfoil"), statusPage)
	Lacks(t, page.Body, "/correct")
	s.Create("2", "ana@gmail.com").Want(201, "suggested_email=null")
}

func TestRepeatedSignupReturnsOnlyItsOwnState(t *testing.T) {
	s := siteWithApp(t)
	browser := s.Visitor()
	browser.SignUpFrom(fromApp, ana)
	browser.SignUpFrom("return_url="+DoneURL, ana)
	s.DB.Expect("1", "SELECT count(*) FROM verifications")
	arrived := browser.Follow(s.Relay.Await(ana, 1))
	Equal(t, "the target", arrived.URL.String(), DoneURL+"?result="+arrived.URL.Query().Get("result"))
}

func TestBareSignupInASecondTabKeepsTheWayBack(t *testing.T) {
	s := siteWithApp(t)
	browser := s.Visitor()
	first := browser.SignUpFrom(fromApp, ana)
	browser.SignUp(ana)
	s.DB.Expect(DoneURL+" "+statusPage, "SELECT return_url, continue_url FROM verifications")
	redeem(s, "", first.Submit("/code", "code", s.Relay.Await(ana, 1).Code)).Want(200)
}

func TestRemovedURLGetsNoResultAndNoLink(t *testing.T) {
	s := siteWithApp(t)
	s.Create("1", ana, "return_url", DoneURL, "continue_url", statusPage).Want(201)
	s.Create("2", "early@example.com", "return_url", DoneURL).Want(201)
	early, hosted := s.Visitor(), s.Visitor()
	early.Follow(s.Relay.Await("early@example.com", 1))
	offer := early.Open(s.Relay.Await("early@example.com", 1).Link)
	typo := hosted.SignUpFrom(fromApp, "bo@gmial.com")
	s.Set("return_urls=")

	typo.Submit("/correct").Says(200, "bo@gmail.com")
	for _, page := range []Page{s.Visitor().Follow(s.Relay.Await(ana, 1)), hosted.Follow(s.Relay.Await("bo@gmail.com", 1)), offer.Submit("/continue")} {
		Lacks(t, page.Says(200, "verified").Body, "app.example")
	}
	s.DB.Expect("1", "SELECT count(*) FROM results")
}

func TestFloodedFormCanBeSentAgainAndAForgedOneCannot(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_PUBLIC_RATE=1")
	s.Set("return_urls=" + DoneURL + "," + statusPage)
	s.Visitor().SignUp("first@example.com")
	form := s.Visitor().Open("/signup?" + fromApp)
	_, sent := form.Form("/signup")
	_, again := form.Submit("/signup", "email", ana).Says(429, "Try again").Form("/signup")
	sent.Set("email", ana)
	sent.Del("website") // it was empty
	Equal(t, "the form that is offered again", again.Encode(), sent.Encode())

	forged := s.Visitor("Sec-Fetch-Site", "cross-site").Do("POST", "/signup", sent).Says(403)
	Lacks(t, forged.Body, "<form", ana)
	Equal(t, "the way back", queryOf(t, forged.LinkNamed("Try again")).Get("return_url"), DoneURL)
}
