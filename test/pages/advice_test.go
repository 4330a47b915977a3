package pages

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// signUpOnTwoDevices starts two signups of one address, far enough apart that each gets a mail.
func signUpOnTwoDevices(s *Site) (laptop, phone Page) {
	laptop = s.Visitor().SignUp(ana)
	s.Relay.Await(ana, 1)
	s.DB.Advance(61 * time.Second)
	phone = s.Visitor().SignUp(ana)
	s.Relay.Await(ana, 2)
	return laptop, phone
}

func TestFirstMailsCodeWorksInTheSecondBrowserAndTheFirstIsToldToWait(t *testing.T) {
	s := ParallelSite(t)
	laptop, phone := signUpOnTwoDevices(s)

	arrived := phone.Submit("/code", "code", s.Relay.Await(ana, 1).Code)
	s.DB.Expect("verified code, verified code", Statuses)
	arrived.Says(200, "all set")

	waiting := laptop.Reload().Says(200, "Verify on this device").Submit("/signup")
	Lacks(t, waiting.Says(200, "Wait until").Body, "try its code", `name="code"`)
}

func TestVerifyOnThisDeviceWithinTheCooldownSaysToWaitAndThenWorks(t *testing.T) {
	s := ParallelSite(t)
	laptop := s.Visitor().SignUp(ana)
	s.Visitor().Follow(s.Relay.Await(ana, 1))

	waiting := laptop.Reload().Submit("/signup")
	s.DB.Expect("verified link, pending -", Statuses)
	Lacks(t, waiting.Says(200, "Wait until", "Another mail can be sent in").Body, "try its code", `name="code"`)

	s.DB.Advance(time.Minute)
	waiting.Submit(ResendPath).Submit("/code", "code", s.Relay.Await(ana, 2).Code).Says(200, "all set")
}

func TestRefusalOfASpentCodeDoesNotAskForThatCodeAgain(t *testing.T) {
	s := ParallelSite(t)
	laptop, phone := signUpOnTwoDevices(s)
	newest := s.Relay.Await(ana, 2).Code
	phone.Submit("/code", "code", newest)
	s.DB.Expect("pending -, verified code", Statuses)

	refused := laptop.Submit("/code", "code", newest).Says(400, "haven’t used yet")
	refused.Submit("/code", "code", s.Relay.Await(ana, 1).Code).Says(200, "all set")
}

func TestAddressThatTheUserLeftDoesNotReadVerified(t *testing.T) {
	s := ParallelSite(t)
	receipt, old := s.Begin("1", ana)
	s.Confirm(old.Token()).Want(200)
	_, current := s.Begin("1", moved)
	s.Visitor().Open(old.Link).Says(410, "is verified")
	s.Confirm(current.Token()).Want(200)

	for _, target := range []string{old.Link, receipt.Get("page_url"), receipt.Get("page_url") + "/continue", "/decline/" + old.Token()} {
		page := s.Visitor().Open(target)
		Contains(t, page.Text(), "moved to another address")
		Lacks(t, page.Text(), "verified", moved)
	}
	s.Visitor().Open(current.Link).Says(410, "is verified")
}

func TestRefusedCodeAdvisesTheLinkOnlyWhileItWorks(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_guesses=1")
	page := s.Visitor().SignUp(ana)
	code := s.Relay.Await(ana, 1).Code
	unsent := s.Visitor().SignUp(ana)
	s.Settle()

	s.DB.Advance(2 * time.Hour)
	page.Submit("/code", "code", code).Says(410, "code has expired", "Use the link")

	s.DB.Advance(23 * time.Hour)
	Lacks(t, page.Submit("/code", "code", code).Says(410, "link has expired", "code has expired").Text(), "Use the link")
	for _, waiting := range []Page{page, unsent} {
		Lacks(t, waiting.Submit("/code", "code", OtherThan(code)).Says(400, "too many wrong codes").Text(), "Use the link")
	}
}

func TestCorrectionReplacesResendAfterAHardBounce(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(550, [3]int{5, 1, 1}, "no such user") }})
	page := s.Visitor().SignUp(ana)
	s.Settle()

	body := page.Reload().Says(200, "There is no mailbox").Body
	Contains(t, body, `id="correct"`)
	Lacks(t, body, `id="resend"`)
}

func TestClosedSignupWithNoAppURLSaysHowToGoOn(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().SignUp(ana)
	mail := s.Relay.Await(ana, 1)
	s.Set("public_signup=false")

	closed := s.Visitor().Open("/signup").Says(404, "you can still use it", "website or app")
	Lacks(t, closed.Text(), "Write to us")
	s.Visitor().Follow(mail).Says(200, "all set")

	s.Set("support_address=help@shop.example")
	Equal(t, "the way on", closed.Reload().Says(404, "help@shop.example").LinkNamed("Write to us"), "mailto:help@shop.example")
}

func TestPageWithNoHelpAddressDoesNotSayToWriteToUs(t *testing.T) {
	s := ParallelSite(t)
	s.Command("blocks", "add", "bo@example.com")
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token()).Want(200)

	blocked := s.Visitor().SignUp("bo@example.com").Says(200, "Use another address")
	tooLate := s.Visitor().Open("/decline/"+mail.Token()).Says(410, "can’t be cancelled")
	Lacks(t, blocked.Text()+tooLate.Text(), "contact us", "write to us")
}
