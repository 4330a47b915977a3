package pages

import (
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const (
	mistyped     = "anna@example.com"
	requestEnded = "This request has ended"
	mailsInAll   = "SELECT count(*) FROM outbox_events"
)

// beginChange verifies user 1 at ana's address, and then asks to change it to a mistyped one.
func beginChange(s *Site) (Response, Mail) {
	_, first := s.Begin("1", ana)
	s.Confirm(first.Token()).Want(200)
	return s.BeginIn(s.API, "1", mistyped, "return_url", DoneURL)
}

func revoke(s *Site, query string) {
	Find(s.Operator("support"), query).Submit("/revoke", "reason", "a typo").Says(200)
}

// expectStopped asks for a mail in every way that the public pages have, and holds that none was queued.
func expectStopped(t *testing.T, s *Site, receipt Response, mail Mail) {
	t.Helper()
	mailsBefore := s.DB.Rows(mailsInAll)
	byID := Keyed()
	byID.Set("verification_id", receipt.Get("verification_id"))
	pages := []Page{
		s.Visitor().Do("POST", "/verify/"+mail.Token()+"/resend", Keyed()),
		s.Visitor().Do("POST", ResendPath, byID),
		s.Visitor().Open(mail.Link),
		s.Visitor().Open("/verify/" + mail.Token() + "/waiting"),
		s.Visitor().Open(receipt.Get("page_url")),
	}
	s.Visitor("Accept", "application/json").Do("POST", ResendPath, byID).Want(410, "code=verification_stopped")
	s.DB.Expect(mailsBefore, mailsInAll)
	for _, page := range pages {
		page.Says(410, requestEnded)
		Equal(t, "the way back from "+page.URL.Path, page.LinkNamed(continueToApp), appOrigin+"/")
		Lacks(t, page.WithoutSwitch(), "<form", "/signup")
	}
}

func TestPagesSendNoMailAfterARevoke(t *testing.T) {
	s := siteWithApp(t)
	receipt, mail := beginChange(s)
	revoke(s, mistyped)
	s.DB.Advance(time.Hour)
	expectStopped(t, s, receipt, mail)
	s.Read("/v1/users/1").Want(200, "verified_email="+ana)
}

func TestPagesSendNoMailAfterTheLinkOfAChangeHasExpired(t *testing.T) {
	s := siteWithApp(t)
	receipt, mail := beginChange(s)
	s.DB.Advance(25 * time.Hour)
	expectStopped(t, s, receipt, mail)
}

func TestAnAppCanSayThatACreateIsAChange(t *testing.T) {
	s := siteWithApp(t)
	const change = `{"user_id": 1, "email": "anna@example.com", "address_change": true}`
	receipt := s.Call("POST", CreatePath, change, "Idempotency-Key", "k").Want(201)
	mail := s.Relay.Await(mistyped, 1)
	Contains(t, mail.Text, "to change an account")
	s.Post(CreatePath, "k", Fields{"user_id": "1", "email": mistyped}).Want(409, "code=key_conflict")

	s.DB.Advance(25 * time.Hour)
	expectStopped(t, s, receipt, mail)
}

func TestALaterCreateCanSayThatItIsAChange(t *testing.T) {
	s := siteWithApp(t)
	receipt, mail := s.Begin("1", mistyped)
	s.Call("POST", CreatePath, `{"user_id": 1, "email": "anna@example.com", "address_change": true}`, "Idempotency-Key", "k").Want(202)
	s.DB.Advance(25 * time.Hour)
	expectStopped(t, s, receipt, mail)
}

func TestAnExpiredLinkCanAskForANewMailForSevenDays(t *testing.T) {
	s := siteWithApp(t)
	_, early := s.Begin("early", ana)
	receipt, late := s.Begin("late", "bo@example.com")

	s.DB.Advance(8*Day - time.Hour)
	s.Visitor().Open(early.Link).Says(410, "expired").Submit("/resend").Says(200, "We sent you a new mail")
	s.DB.Advance(2 * time.Hour)
	expectStopped(t, s, receipt, late)
}

func TestRevokeStopsAVerificationThatHasHadNoMail(t *testing.T) {
	s := siteWithApp(t)
	s.Begin("other", mistyped)
	receipt := s.Create("1", mistyped).Want(202, "reason=cooldown")
	waiting := s.Visitor().Open(receipt.Get("page_url"))
	revoke(s, receipt.Get("verification_id"))
	s.DB.Advance(time.Hour)

	ended := waiting.Submit(ResendPath)
	s.DB.Expect("1", mailsInAll)
	ended.Says(410, requestEnded)
}

func TestTheAPIAndTheConsoleReopenAStoppedVerification(t *testing.T) {
	t.Parallel()
	reopen := map[string]func(*Site, Response){
		"a create": func(s *Site, _ Response) { s.Create("1", mistyped).Want(201) },
		"a resend": func(s *Site, receipt Response) { s.Resend(receipt).Want(202, "decision=sent") },
		"the console": func(s *Site, _ Response) {
			Find(s.Operator("support"), mistyped).Submit("/resend", "reason", "it was right").Says(200)
		},
	}
	for name, ask := range reopen {
		t.Run(name, func(t *testing.T) {
			s := siteWithApp(t)
			receipt, _ := beginChange(s)
			revoke(s, mistyped)
			s.DB.Advance(time.Minute)
			ask(s, receipt)
			s.Relay.Await(mistyped, 2)
			s.DB.Advance(time.Minute)
			s.Visitor().Open(receipt.Get("page_url")).Submit(ResendPath).Says(200, "We sent you a new mail")
		})
	}
}

func TestARevokedSignupStaysStoppedAndItsBrowserCanStartAgain(t *testing.T) {
	s := siteWithApp(t)
	browser := s.Visitor()
	waiting := browser.SignUpFrom(fromApp, ana)
	s.Relay.Await(ana, 1)
	revoke(s, ana)
	s.DB.Advance(time.Minute)

	ended := waiting.Submit(ResendPath)
	s.DB.Expect("1", mailsInAll)
	again := browser.Open(ended.Says(410, requestEnded).LinkNamed("Start again")).Submit("/signup", "email", ana)
	code := s.Relay.Await(ana, 2).Code
	waiting.Submit("/code", "code", code).Says(410, requestEnded)
	s.DB.Expect("pending -, pending -", Statuses)
	redeem(s, "", again.Submit("/code", "code", code)).Want(200, "email="+ana)
}

func TestAReminderDoesNotReviveTheExpiredLinkOfAChange(t *testing.T) {
	s := siteWithApp(t)
	s.Set("remind_after=10d")
	beginChange(s)
	s.Begin("2", "bo@example.com")

	s.DB.Advance(10*Day + time.Minute)
	s.DB.Await("0", "SELECT count(*) FROM reminders")
	s.DB.Expect("bo@example.com", "SELECT v.email FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE e.is_reminder")
}

func TestTheDiagnosisOfAStoppedChangeSendsNobodyToADeadPage(t *testing.T) {
	s := siteWithApp(t)
	beginChange(s)
	revoke(s, mistyped)
	s.DB.Advance(time.Minute)

	told := s.Read("/v1/diagnosis?q="+mistyped).Want(200, "cause=link_revoked")
	Contains(t, told.Get("next_step"), "that the new address is right")
	Contains(t, told.Get("reply"), "start again")
}

func TestLiftingBlocksInBulkReopensNoStoppedVerification(t *testing.T) {
	s := siteWithApp(t)
	_, mail := beginChange(s)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	revoke(s, mistyped)

	s.Command("blocks", "lift", "--since", "1h", "--resend", "--reason", "our relay was at fault")
	s.DB.Expect("0", "SELECT count(*) FROM blocks")
	s.DB.Expect("2", mailsInAll)
}

func TestAStoppedPageSaysHowLongANewStartMustWait(t *testing.T) {
	s := siteWithApp(t)
	beginChange(s)
	revoke(s, mistyped)

	again := s.Create("1", mistyped).Want(202, "reason=cooldown")
	s.Visitor().Open(again.Get("page_url")).Says(410, requestEnded, "Another mail can be sent in")
}
