package pages

import (
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// scan does what a mail scanner does: it opens the mail's link, if there is one, and presses its button without typing.
func scan(s *Site, mail Mail) {
	if mail.Link != "" {
		s.Visitor().Follow(mail)
	}
}

// speaksOnlyOfACode fails the test if the page mentions a link.
func speaksOnlyOfACode(t *testing.T, page Page) Page {
	t.Helper()
	Lacks(t, strings.ToLower(page.Text()), "link")
	return page
}

// lockMailbox guesses wrong codes for ana's signups until her mailbox takes no more codes.
func lockMailbox(s *Site) {
	for range 10 {
		stranger := s.Visitor().SignUp(ana)
		for try := 0; try < 5 && strings.Contains(stranger.Body, `name="code"`); try++ {
			stranger = stranger.Submit("/code", "code", OtherThan(s.Relay.Await(ana, 1).Code))
		}
	}
}

func TestScannerCannotKeepAPersonFromVerifyingOnThisDevice(t *testing.T) {
	ways := map[string]func(*testing.T, *Site, Page, Mail) Page{
		"by the button": func(_ *testing.T, _ *Site, waiting Page, _ Mail) Page { return waiting.Reload().Submit("/signup") },
		"by the link to the form": func(t *testing.T, s *Site, _ Page, mail Mail) Page {
			phone := s.Visitor()
			form := phone.Open(phone.Open(mail.Link).LinkNamed("Verify on this device"))
			Lacks(t, strings.ToLower(form.Text()), "link")
			return form.Submit("/signup", "email", "ana@example").Says(422, "no dot").Submit("/signup", "email", ana)
		},
	}
	for name, verifyHere := range ways {
		t.Run(name, func(t *testing.T) {
			s := siteWithApp(t)
			waiting := s.Visitor().SignUpFrom(fromApp, ana)
			first := s.Relay.Await(ana, 1)
			scan(s, first)
			s.DB.Advance(time.Minute)

			waiting = verifyHere(t, s, waiting, first)
			second := s.Relay.Await(ana, 2)
			scan(s, second)
			s.DB.Expect("verified link, pending -", Statuses)

			arrived := speaksOnlyOfACode(t, waiting.Reload()).Submit("/code", "code", second.Code)
			redeem(s, "", arrived).Want(200, "email="+ana)
		})
	}
}

func TestPagesOfACodeOnlySignupNeverSpeakOfALink(t *testing.T) {
	s := siteWithApp(t)
	s.Set("code_guesses=1")
	waiting := s.Visitor().SignUpFrom(fromApp+"&methods=code", ana)
	code := s.Relay.Await(ana, 1).Code
	speaksOnlyOfACode(t, waiting.Says(200, "Enter the code"))
	speaksOnlyOfACode(t, s.Visitor().Open(waiting.URL.String()).Says(404, "Enter the code there"))
	locked := speaksOnlyOfACode(t, waiting.Submit("/code", "code", OtherThan(code)).Says(400, "this code is locked"))
	Lacks(t, locked.Text(), "Enter the code")

	s.DB.Advance(time.Minute)
	waiting = speaksOnlyOfACode(t, locked.Submit(ResendPath))
	resent := s.Relay.Await(ana, 2)
	Equal(t, "the resent mail's link", resent.Link, "")
	s.Settle()
	s.DB.Advance(2 * time.Hour)
	speaksOnlyOfACode(t, waiting.Submit("/code", "code", resent.Code).Says(410, "code has expired"))
	s.DB.Advance(Day)
	speaksOnlyOfACode(t, waiting.Reload().Says(200, "This code has expired"))

	speaksOnlyOfACode(t, waiting.Submit("/correct", "email", "bo@example.com"))
	Equal(t, "the corrected mail's link", s.Relay.Await("bo@example.com", 1).Link, "")
	speaksOnlyOfACode(t, waiting.Reload().Says(200, "cancelled"))
}

func TestCodeOnlySignupOfALockedMailboxLeadsToAMailWithALink(t *testing.T) {
	s := siteWithApp(t)
	browser := s.Visitor()
	waiting := browser.SignUpFrom(fromApp+"&methods=code", ana)
	lockMailbox(s)
	s.DB.Advance(time.Minute)
	locked := speaksOnlyOfACode(t, waiting.Reload().Says(200, "locked for up to a day"))
	browser.Open(locked.LinkNamed("Start again")).Submit("/signup", "email", ana)
	redeem(s, "", browser.Follow(s.Relay.Await(ana, 2))).Want(200, "email="+ana)
}

func TestPagesOfALinkOnlyVerificationNeverSpeakOfACode(t *testing.T) {
	s := siteWithApp(t)
	receipt := s.Create("1", ana, "methods", "link", "description", "Send me the weekly letter").Want(201)
	mail, browser := s.Relay.Await(ana, 1), s.Visitor()
	for _, page := range []Page{
		browser.Open(receipt.Get("page_url")).Says(200, "Open the link", ana, "Send me the weekly letter"),
		browser.Open(mail.Link).Says(200, "Confirm your address", ana, "Send me the weekly letter"),
		browser.Open("/decline/"+mail.Token()).Says(200, "its link stops working"),
		Decline(s, mail).Says(200, "cancelled"),
	} {
		Lacks(t, strings.ToLower(page.Text()), "code")
	}
}
