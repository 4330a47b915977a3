package pages

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	. "counterfoil/test/bed"
)

const (
	maskedAna      = "a•••@e•••.com"
	secretContext  = "delete-project:17"
	description    = `<b>Bo</b> & "friends"`
	asksForAddress = "type the email address"
)

// request is a single-use verification whose mail has arrived.
type request struct {
	receipt Response
	mail    Mail
	purpose string
}

// ask creates a verification for ana with a link, a code, a return URL, a context and a description. more overrides these fields.
func ask(s *Site, purpose string, more ...string) request {
	earlier := len(s.Relay.Mails(ana))
	fields := []string{"purpose", purpose, "methods", "link,code", "return_url", DoneURL, "context", secretContext, "description", description}
	receipt := s.Create("1", ana, append(fields, more...)...).Want(201)
	mail := s.Relay.Await(ana, earlier+1)
	s.Settle()
	return request{receipt: receipt, mail: mail, purpose: purpose}
}

func (r request) waitingPage() string { return r.receipt.Get("page_url") }

// says returns one of the purpose's own messages in English.
func (r request) says(prefix, suffix string) string {
	return strings.ReplaceAll(locale.English(prefix+"_"+r.purpose+"_"+suffix), "{product}", "Counterfoil")
}

func (r request) redeem(s *Site, arrived Page) {
	s.Post(RedeemPath, "", Fields{"result": arrived.URL.Query().Get("result"), "purpose": r.purpose, "context": secretContext}).Want(200)
}

// hidesFromLinkHolder fails the test if a page has anything that the holder of a link must not learn before the proof.
func (r request) hidesFromLinkHolder(t *testing.T, page Page) Page {
	t.Helper()
	Lacks(t, page.URL.String()+page.Body, ana, "ana%40", secretContext, r.receipt.Get("verification_id"))
	return page
}

func forEachSingleUsePurpose(t *testing.T, test func(*testing.T, *Site, request)) {
	for _, purpose := range ledger.Purposes {
		if purpose.IsSingleUse() {
			t.Run(string(purpose), func(t *testing.T) {
				s := siteWithApp(t)
				test(t, s, ask(s, string(purpose)))
			})
		}
	}
}

func TestSingleUseLinkConfirmsOnlyWithTheTypedAddress(t *testing.T) {
	forEachSingleUsePurpose(t, func(t *testing.T, s *Site, r request) {
		phone := s.Visitor()
		link := r.hidesFromLinkHolder(t, phone.Open(r.mail.Link))
		link.Says(200, r.says("mail", "subject"), maskedAna, description, asksForAddress, r.says("page", "button"), r.says("mail", "not_you"))
		Lacks(t, link.Body, "<b>", "/decline", "data-press")

		link.Submit(r.mail.Token()).Says(422, "isn’t the address")
		wrong := r.hidesFromLinkHolder(t, link.Submit(r.mail.Token(), "email", "anna@example.com")).Says(422, "isn’t the address", description)
		Contains(t, wrong.Body, `value="anna@example.com"`)
		lie := Keyed()
		lie.Set("purpose", "verify")
		phone.Do(http.MethodPost, r.mail.Link+"?purpose=verify", lie).Says(422, asksForAddress)
		phone.Do(http.MethodPost, r.mail.Link+"/and-more", Keyed())
		s.DB.Expect("pending -", Statuses)
		s.DB.Expect("visit live", Uses)

		arrived := wrong.Submit(r.mail.Token(), "email", ana)
		s.DB.Expect("verified link", Statuses)
		Equal(t, "where a second press ends", wrong.Submit(r.mail.Token(), "email", ana).URL.String(), arrived.URL.String())
		r.redeem(s, phone.Open(r.mail.Link).Says(410, "One more step").Submit("/continue"))

		used := r.hidesFromLinkHolder(t, s.Visitor().Open(r.mail.Link)).Says(410, r.says("mail", "subject"), "already used", "Wasn’t that you?")
		Lacks(t, used.Text(), description, "verified")
	})
}

func TestSingleUseCodeWorksOnTheWaitingPage(t *testing.T) {
	forEachSingleUsePurpose(t, func(t *testing.T, s *Site, r request) {
		waiting := s.Visitor().Open(r.waitingPage())
		waiting.Says(200, r.says("mail", "subject"), maskedAna, description, r.says("page", "button"), r.says("mail", "not_you"))
		Lacks(t, waiting.Body, ana, secretContext, "Six-digit", "Wrong address?")
		Lacks(t, waiting.Submit("/code", "code", "123").Says(400, "all its digits").Text(), "six")
		waiting.Submit("/code", "code", OtherThan(r.mail.Code)).Says(400, "code is wrong")
		r.redeem(s, waiting.Submit("/code", "code", r.mail.Code))
		s.DB.Expect("verified code", Statuses)
	})
}

func TestExpiredSingleUsePagesLeadBackToTheApp(t *testing.T) {
	forEachSingleUsePurpose(t, func(t *testing.T, s *Site, r request) {
		browser := s.Visitor()
		waiting := browser.Open(r.waitingPage())
		s.DB.Advance(ledger.Purpose(r.purpose).Rules().DefaultLifetime)
		link := r.hidesFromLinkHolder(t, browser.Open(r.mail.Link))
		Lacks(t, link.Text(), description)
		for _, page := range []Page{link, waiting.Reload(), waiting.Submit(ResendPath), waiting.Submit("/code", "code", r.mail.Code)} {
			page.Says(410, r.says("mail", "subject"), "has expired", r.says("page", "again"), r.says("mail", "not_you"))
			Equal(t, "the way back", page.LinkNamed(continueToApp), appOrigin+"/")
			Lacks(t, page.WithoutSwitch(), "<form")
		}
		Equal(t, "the mails", s.MailCount(), 1)
	})
}

func TestAddressIsTakenAsPeopleTypeIt(t *testing.T) {
	s := siteWithApp(t)
	for _, typed := range []string{" ANA@Example.COM ", "ana @example. com", "ａｎａ＠ｅｘａｍｐｌｅ．ｃｏｍ", "ａｎａ@example.com", "Ana Doe <ana@example.com>"} {
		r := ask(s, "sign_in")
		r.redeem(s, s.Visitor().Open(r.mail.Link).Submit(r.mail.Token(), "email", typed))
	}
}

func TestBrowserThatOpenedTheWaitingPageNeedNotTypeButMustPress(t *testing.T) {
	s := siteWithApp(t)
	r, laptop := ask(s, "sign_in"), s.Visitor()
	other := ask(s, "reset")
	laptop.Open(r.waitingPage())
	laptop.Open(other.mail.Link).Says(200, asksForAddress)

	link := laptop.Open(r.mail.Link)
	Lacks(t, link.Body, asksForAddress, "data-press")
	r.redeem(s, link.Submit(r.mail.Token()))
}

func TestNothingThatALinkLeadsToHelpsAScanner(t *testing.T) {
	s := siteWithApp(t)
	s.Set("token_policy=rotate")
	r, scanner := ask(s, "sign_in"), s.Visitor()
	token := r.mail.Token()
	for _, path := range []string{"", "/outcome", "/waiting", "/waiting/status"} {
		r.hidesFromLinkHolder(t, scanner.Open(r.mail.Link+path))
	}
	r.hidesFromLinkHolder(t, scanner.Open("/decline/"+token)).Says(200, "Didn’t ask to sign in?")
	for _, path := range []string{"/decline/" + token, "/decline/" + token + "/erase", r.mail.Link + "/waiting/code", r.mail.Link + "/resend", r.mail.Link} {
		r.hidesFromLinkHolder(t, scanner.Do(http.MethodPost, path, Keyed()))
	}
	s.DB.Expect("pending -", Statuses)
	s.DB.Expect("1 open", Tokens)

	s.DB.Advance(2 * time.Minute)
	s.Resend(r.receipt)
	newer := s.Relay.Await(ana, 2)
	replaced := r.hidesFromLinkHolder(t, scanner.Open(r.mail.Link)).Says(410, "replaced", r.says("mail", "subject"))
	byLink := r.hidesFromLinkHolder(t, replaced.Submit("/resend"))
	Lacks(t, replaced.Text()+byLink.Text(), description, maskedAna)
	right, wrong := Keyed(), Keyed()
	right.Set("email", ana)
	wrong.Set("email", "bo@example.com")
	Equal(t, "where a guess at the address ends", scanner.Do(http.MethodPost, r.mail.Link, wrong).URL.String(), scanner.Do(http.MethodPost, r.mail.Link, right).URL.String())
	scanner.Follow(newer).Says(422, asksForAddress)
	s.DB.Expect("pending -", Statuses)
}

func TestPagesSpendNoProofThatCannotReachTheApp(t *testing.T) {
	s := siteWithApp(t)
	s.Set("link_url=" + appOrigin + "/confirm/{purpose}/{token}")
	browser := s.Visitor()
	for _, methods := range []string{"code", "link,code"} {
		r := ask(s, "approve", "methods", methods, "return_url", "", "continue_url", statusPage)
		waiting := browser.Open(r.waitingPage()).Says(200)
		Lacks(t, waiting.Body, `name="code"`)
		form := Keyed()
		form.Set("code", r.mail.Code)
		form.Set("email", ana)
		browser.Do(http.MethodPost, r.waitingPage()+"/code", form).Says(200, "Check your inbox")
		if methods == "code" {
			Equal(t, "the way on", waiting.Says(200, "enter the code from the mail there").LinkNamed(continueToApp), statusPage)
		} else {
			ours := browser.Do(http.MethodPost, "/verify/"+r.mail.Token(), form).Says(200, "can’t be finished on this page")
			Equal(t, "the way on", ours.LinkNamed(continueToApp), r.mail.Link)
		}
		s.ConfirmCode(r.receipt, r.mail.Code, "purpose", "approve", "context", secretContext).Want(200)
	}

	delisted := ask(s, "sign_in")
	s.Set("link_url=", "return_urls="+statusPage)
	Lacks(t, browser.Open("/verify/"+delisted.mail.Token()).Says(200, "can’t be finished on this page").WithoutSwitch(), "<form")
}

func TestSignInOnAnotherDeviceDoesNotClaimThisOne(t *testing.T) {
	s := siteWithApp(t)
	earlier, laptop := ask(s, "sign_in", "continue_url", statusPage), s.Visitor()
	s.DB.Advance(2 * time.Minute)
	r := ask(s, "sign_in", "continue_url", statusPage)
	waiting := laptop.Open(r.waitingPage())
	s.Visitor().Open(r.mail.Link).Submit(r.mail.Token(), "email", ana)

	elsewhere := waiting.Reload().Says(200, "already used", "If you still need to sign in on this device", description)
	Lacks(t, elsewhere.Body, "verified", "signed in", "/continue", ana)
	Equal(t, "the way on", elsewhere.LinkNamed(continueToApp), statusPage)
	Lacks(t, laptop.Do(http.MethodPost, r.waitingPage()+"/continue", Keyed()).URL.String(), "result=")

	superseded := earlier.hidesFromLinkHolder(t, laptop.Open(earlier.mail.Link)).Says(410, "Another request was completed", "Wasn’t that you?")
	Equal(t, "the way on", superseded.LinkNamed(continueToApp), statusPage)
}

func TestCancelledInvitationSaysWhomToAsk(t *testing.T) {
	s := siteWithApp(t)
	r := ask(s, "invite", "methods", "link")
	Lacks(t, s.Visitor().Open(r.waitingPage()).Says(200, "Open the link").Text(), "code")
	s.Post(r.receipt.Path()+"/cancel", "", nil).Want(200)
	Lacks(t, s.Visitor().Open(r.mail.Link).Says(410, "cancelled", "whoever invited you").Text(), "code", description)
}

func TestLockedApprovalCodeIsReplacedByAResend(t *testing.T) {
	s := siteWithApp(t)
	s.Set("code_guesses=1")
	r := ask(s, "approve", "methods", "code")
	waiting := speaksOnlyOfACode(t, s.Visitor().Open(r.waitingPage()))
	locked := speaksOnlyOfACode(t, waiting.Submit("/code", "code", OtherThan(r.mail.Code)).Says(400, "this code is locked"))
	s.DB.Advance(2 * time.Minute)
	r.redeem(s, locked.Submit(ResendPath).Submit("/code", "code", s.Relay.Await(ana, 2).Code))
}

func TestLockOnAMailboxsShortCodesLeavesASignInsCodeField(t *testing.T) {
	s := siteWithApp(t)
	lockMailbox(s)
	r := ask(s, "sign_in")
	r.redeem(s, s.Visitor().Open(r.waitingPage()).Submit("/code", "code", r.mail.Code))
}

func TestMaskedAddressGetsNoSuggestion(t *testing.T) {
	s := siteWithApp(t)
	receipt := s.Create("1", "ana@gmial.com", "purpose", "sign_in", "return_url", DoneURL).Want(201)
	Lacks(t, s.Visitor().Open(receipt.Get("page_url")).Says(200, "a•••@g•••.com").Body, "ana@")
}

func TestSingleUsePagesTakeNoExperimentsSettings(t *testing.T) {
	s := siteWithApp(t)
	s.Command("experiments", "start", "product_name=Treatment")
	browser, users := s.Visitor(), 0
	Eventually(t, "a user in the treatment group", func() bool {
		users++
		verifying := s.Create(fmt.Sprint(users), fmt.Sprint(users, "@example.com"))
		return strings.Contains(browser.Open(verifying.Get("page_url")).Body, "Treatment")
	})
	r := ask(s, "sign_in", "user_id", fmt.Sprint(users))
	Lacks(t, browser.Open(r.waitingPage()).Says(200).Body+browser.Open(r.mail.Link).Says(200).Body, "Treatment")
}
