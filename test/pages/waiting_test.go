package pages

import (
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestRefusedFormEndsOnAPageThatCanBeReloaded(t *testing.T) {
	s := siteWithApp(t)
	browser := s.Visitor()
	waiting := browser.SignUp(ana)
	wrong := OtherThan(s.Relay.Await(ana, 1).Code)
	for typed, page := range map[string]func() Page{
		wrong:      func() Page { return waiting.Submit("/code", "code", wrong) },
		"bo@gmail": func() Page { return waiting.Submit("/correct", "email", "bo@gmail") },
		"é; b,\\":  func() Page { return browser.SignUpFrom(fromApp, "é; b,\\") },
	} {
		refused := page()
		Equal(t, "the method after "+typed, refused.Method, "GET")
		Lacks(t, refused.URL.String(), typed)
		Contains(t, refused.Reload().Body, `value="`+typed+`"`, `aria-invalid="true"`)
	}
	s.DB.Expect("1", guessesByToken)
	_, form := browser.SignUpFrom(fromApp, "no at").Form("/signup")
	Equal(t, "the way back", form.Get("return_url")+" "+form.Get("state")+" "+form.Get("continue_url"), DoneURL+" mine "+statusPage)
}

func TestFormFillerThatFillsTheTrapGetsASecondTry(t *testing.T) {
	s := ParallelSite(t)
	again := s.Visitor().Open("/signup").Submit("/signup", "email", ana, "website", "https://mine.example").Says(400, "send the form again")
	s.DB.Expect("", Receipts)
	Lacks(t, again.Body, `name="website"`)
	again.Submit("/signup").Says(200, "Check your inbox", ana)
}

func TestCorrectingBackWithinTheCooldownTellsTheTruth(t *testing.T) {
	s := ParallelSite(t)
	first := s.Visitor().SignUp(ana)
	s.Relay.Await(ana, 1)
	back := first.Submit("/correct", "email", "bo@example.com").Submit("/correct", "email", ana)
	s.DB.Expect("cancelled -, cancelled -, pending -", Statuses)
	Lacks(t, back.Says(200, "No mail was sent", "stopped working", "Another mail can be sent in").Text(), "use its link")
	Equal(t, "where Back leads on to", first.Reload().Says(200, "corrected").LinkNamed("Go on with the corrected address"), back.URL.Path)

	s.DB.Advance(time.Minute)
	back.Submit(ResendPath).Submit("/code", "code", s.Relay.Await(ana, 2).Code).Says(200, "all set")
}

func TestNewMailFromAnExpiredLinkHasAFieldForItsCode(t *testing.T) {
	s := siteWithApp(t)
	receipt := s.Create("1", ana, "return_url", DoneURL).Want(201)
	s.Visitor().SignUpFrom(fromApp, "bo@example.com")
	s.Settle()
	s.DB.Advance(25 * time.Hour)
	for _, email := range []string{ana, "bo@example.com"} {
		page := s.Visitor().Open(s.Relay.Await(email, 1).Link).Submit("/resend").Says(200, "We sent you a new mail")
		code := s.Relay.Await(email, 2).Code
		page = page.Submit("/code", "code", OtherThan(code)).Says(400, "code is wrong")
		Lacks(t, page.Body+page.URL.String(), email, receipt.Get("verification_id"), "mine", "/correct")
		s.Visitor().Open(page.URL.Path+"/status").Want(200, "phase=pending")
		redeem(s, "", page.Submit("/code", "code", code)).Want(200, "email="+email)
	}
}

func TestLastWrongCodeSaysThatCodesAreLockedAndLaterMailsHaveNone(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_guesses=1")
	page := s.Visitor().Open(s.Create("1", ana).Get("page_url"))
	for n := 1; n <= 3; n++ {
		page = page.Submit("/code", "code", OtherThan(s.Relay.Await(ana, n).Code)).Says(400, "too many wrong codes")
		Lacks(t, page.Body, `name="code"`, "enter its code")
		s.DB.Advance(time.Minute)
		page = page.Submit(ResendPath)
	}
	s.DB.Expect("f, f, f, t", "SELECT without_code FROM outbox_events ORDER BY created_at")
	Lacks(t, page.Says(200, "We sent you a new mail", "too many wrong codes", "up to a day").Body, `name="code"`, "or ask for a new mail")
	mail := s.Relay.Await(ana, 4)
	Lacks(t, strings.ToLower(mail.Text+mail.HTML), "code")
	s.Visitor().Follow(mail).Says(200, "verified")
}

// A confirmation can commit between the page's reads of the verification and of its last press.
func TestWaitingPageHasWordsForAPressThatFoundTheAddressVerified(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor().SignUp(ana).Submit(ResendPath)
	s.DB.Exec("UPDATE verification_resend_receipts SET reason = 'already_verified' WHERE reason = 'cooldown'")
	page.Reload().Says(200, "already verified")
}

func TestRefusedPressIsNotShownOnceAMailCanBeSent(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor().SignUp(ana).Submit(ResendPath).Says(200, "a moment ago")
	s.Settle()
	s.DB.Advance(10 * time.Minute)
	Lacks(t, page.Reload().Says(200, "Check your inbox").Text(), "a moment ago")
}

func TestWaitingPageDoesNotSendThePersonToARevokedLink(t *testing.T) {
	s := ParallelSite(t)
	receipt, _ := s.Begin("1", ana)
	Find(s.Operator("support"), ana).Submit("/revoke", "reason", "leaked")
	s.DB.Expect("1 revoked", Tokens)
	Lacks(t, s.Visitor().Open(receipt.Get("page_url")).Says(410, requestEnded).Body, "Check your inbox", `name="code"`)
}
