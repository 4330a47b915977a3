package console

import (
	"net"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

// storedWord matches a value of an enumeration, such as hard_bounce, which no agent should have to read.
var storedWord = regexp.MustCompile(`\b[a-z]+_[a-z]+\b`)

// diagnose asks the API, and holds that the console says the same, from the search box and at console_url.
func diagnose(t *testing.T, s *Site, query, cause string) Response {
	t.Helper()
	told := s.Read("/v1/diagnosis?q="+url.QueryEscape(query)).Want(200, "cause="+cause)
	agent := s.Operator("support")
	for _, page := range []Page{Find(agent, query), agent.Open(told.Get("console_url"))} {
		page.Says(200, told.Get("summary"), told.Get("next_step"), told.Get("reply"))
		Equal(t, "a stored word on the page", storedWord.FindString(page.Text()), "")
	}
	return told
}

func TestDiagnosisOfATypoConfirmsNoSignup(t *testing.T) {
	s := ParallelSite(t)
	nobody := diagnose(t, s, "maria@gmail.com", "not_found")
	s.Visitor().SignUp("maria@gmial.com")
	s.Settle()

	typo := diagnose(t, s, "maria@gmail.com", "typo")
	Contains(t, typo.Get("summary"), "maria@gmial.com")
	Contains(t, typo.Get("next_step"), "Wrong address? Correct it")
	Equal(t, "the reply", typo.Get("reply"), nobody.Get("reply"))
	agent := s.Operator("support")
	agent.Open(Find(agent, "maria@gmail.com").Link("/people/")).Says(200, "Timeline", typo.Get("summary"))

	Contains(t, diagnose(t, s, "maria@gmial.com", "typo").Get("reply"), "gmail.com")
	s.Begin("2", "marie@gmail.com")
	diagnose(t, s, "maria@gmail.com", "several")
}

func TestDiagnosisAnswersAboutTheAddressThatWasAskedFor(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", "old@example.com")
	_, mail := s.Begin("1", "brand-new@example.org")

	old := diagnose(t, s, "old@example.com", "address_changed")
	Contains(t, old.Get("reply"), "old@example.com", "no longer works")
	Lacks(t, old.Get("reply"), "brand-new", "spam")
	diagnose(t, s, "brand-new@example.org", "sent")
	diagnose(t, s, "1", "sent")

	s.Confirm(mail.Token()).Want(200)
	diagnose(t, s, "old@example.com", "address_changed")
	diagnose(t, s, "brand-new@example.org", "verified")
	s.DB.Advance(time.Minute)
	s.Call("POST", CreatePath, `{"user_id": "1", "email": "brand-new@example.org", "reverify": true}`, "Idempotency-Key", "again").Want(201)
	s.Settle()
	diagnose(t, s, "brand-new@example.org", "sent")
}

func TestDiagnosisSeesAProofInAnotherBrowser(t *testing.T) {
	s := ParallelSite(t)
	first, second := s.Visitor(), s.Visitor()
	first.SignUp(ana)
	waiting := second.SignUp(ana)
	first.Follow(s.Relay.Await(ana, 1))
	s.DB.Advance(time.Minute)
	waiting.Submit(ResendPath)
	s.Settle()

	told := diagnose(t, s, ana, "verified")
	Contains(t, told.Get("summary"), "another browser")
	Lacks(t, told.Body, "spam")
}

func TestDiagnosisNamesOnlyAStepThatWorksNow(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("UPDATE clock.shift SET by = timestamptz '2030-05-01 22:53:10Z' - now()")
	s.Set("mails_per_hour=1")
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(2 * time.Minute)
	s.Resend(receipt).Want(202, "reason=mailbox_limit")

	told := diagnose(t, s, ana, "mailbox_limit")
	Contains(t, told.Get("next_step"), "Wait until 23:54")
	Contains(t, told.Get("reply"), "wait until 23:54 UTC on 1 May")
	Lacks(t, told.Body, "is due", "press resend")
	Contains(t, s.Read("/v1/diagnosis?q=1&zone=America/Sao_Paulo").Get("reply"), "wait until 20:54 Sao Paulo time (UTC-3) on 1 May")
	s.Read("/v1/diagnosis?q=1&zone=Mars").Want(422, "code=invalid_field")
	s.Read("/v1/diagnosis").Want(422, "code=invalid_field")

	s.DB.Advance(time.Hour)
	Lacks(t, diagnose(t, s, ana, "sent").Body, "ait until")
}

func TestDiagnosisSaysWhoseFaultARefusalIs(t *testing.T) {
	s := ParallelSite(t)
	_, full := s.Begin("1", "full@example.com")
	s.Report(inbox.BounceReport(full.Message, "5.2.2", "Mailbox full"))
	_, gone := s.Begin("2", "gone@example.com")
	s.Report(inbox.BounceReport(gone.Message, "5.1.1", "User unknown"))
	_, unsigned := s.Begin("3", "strict@example.com")
	s.Report(inbox.BounceReport(unsigned.Message, "5.7.26", "Unauthenticated mail is not accepted due to the domain's DMARC policy"))

	Contains(t, diagnose(t, s, "full@example.com", "mailbox_full").Get("next_step"), "theirs to mend")
	Contains(t, diagnose(t, s, "gone@example.com", "no_such_mailbox").Get("next_step"), "unblock")
	strict := diagnose(t, s, "strict@example.com", "refused_by_their_server")
	Contains(t, strict.Get("summary"), "DMARC")
	Contains(t, strict.Get("next_step"), "ours to mend")
	Lacks(t, strict.Body, "spelling")
}

func TestDiagnosisOfALockedCodeOutlastsAVisit(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	for range 5 {
		s.ConfirmCode(receipt, OtherThan(mail.Code))
	}
	s.Visitor().Open(mail.Link)

	told := diagnose(t, s, ana, "code_locked")
	Contains(t, told.Get("reply"), "use the link")
	Lacks(t, told.Body, "scanner")
}

func TestAnAgentsResendIsNoPress(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	page := Find(s.Operator("support"), ana)
	page.Submit("/resend", "reason", "first try").Says(200, "No mail was sent")
	page.Reload().Submit("/resend", "reason", "second try", "override", "true")
	s.Settle()

	Lacks(t, diagnose(t, s, ana, "sent").Get("summary"), "press")
}

func TestDiagnosisOfAQueuedMailKnowsWhatThePersonAlreadyHas(t *testing.T) {
	s := ParallelSite(t)
	first, _ := s.Begin("1", ana)
	s.Settle()
	s.DB.Advance(2 * time.Minute)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(452, smtp.EnhancedCode{4, 2, 2}, "Try later") }})
	s.Resend(first).Want(202, "decision=sent")
	s.DB.Await("1", "SELECT count(*) FROM outbox_events WHERE trouble = 'deferred'")

	putOff := diagnose(t, s, ana, "deferred")
	Contains(t, putOff.Get("summary"), "mailbox is full")
	Contains(t, putOff.Get("reply"), "full", "still works")
}

func TestDiagnosisTakesAVisitAsProofThatAMailArrived(t *testing.T) {
	s := ParallelSite(t)
	answer := make(chan struct{})
	defer close(answer)
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error {
		<-answer
		return nil
	}})
	s.Create("1", ana)
	mail := s.Relay.Await(ana, 1)

	Lacks(t, diagnose(t, s, ana, "our_relay").Get("summary"), "has not left")
	s.Visitor().Open(mail.Link).Says(200)
	diagnose(t, s, ana, "opened_not_confirmed")
}

func TestAUserIDThatLooksLikeTheirAddressIsNoTypo(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("Old@example.com", "old1@example.com")
	s.Confirm(mail.Token()).Want(200)
	Lacks(t, diagnose(t, s, "Old@example.com", "verified").Get("reply"), "old1")
}

func TestEachOfTwoPastedAddressesMayBeTheMistypedOne(t *testing.T) {
	s := ParallelSite(t)
	const header = "From: help@shop.example To: maria@gmail.com"
	Lacks(t, diagnose(t, s, header, "not_found").Get("reply"), "@")
	s.Begin("1", "maria@gmial.com")
	Contains(t, diagnose(t, s, header, "typo").Get("reply"), "maria@gmail.com")
}

func TestDiagnosisNamesTheBlockOfAnAddressThatNobodyHas(t *testing.T) {
	s := ParallelSite(t)
	s.Command("blocks", "add", ana)

	told := diagnose(t, s, ana, "not_found")
	Contains(t, told.Get("summary"), "blocked")
	Contains(t, told.Get("next_step"), "unblock", "ask an owner")
	Lacks(t, told.Get("reply"), "typing mistake")
	agent := s.Operator("support")
	agent.Open(Find(agent, ana).LinkNamed("See the block")).Submit("/lift", "reason", "asked").Says(200, "no longer blocked")
	Lacks(t, diagnose(t, s, ana, "not_found").Get("summary"), "blocked")
}

func TestAnotherSpellingOfAMailboxIsNoTypo(t *testing.T) {
	s := ParallelSite(t)
	for entered, asked := range map[string]string{
		"jane.doe@gmail.com":       "janedoe@gmail.com",
		"a.b.carter@gmail.com":     "a.b.carter@googlemail.com",
		"kimlee@gmail.com":         "k.i.m.lee+tickets@gmail.com",
		"tom+shopping@example.com": "tom@example.com",
	} {
		s.Begin(entered+" id", entered)
		s.Settle()
		told := diagnose(t, s, asked, "sent")
		Contains(t, told.Get("summary"), entered, "same mailbox")
		Lacks(t, told.Get("reply"), entered)
	}
}

func TestAnActionOnANewAddressLeavesThePageAboutTheOldOne(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.Begin("1", "private@example.org")
	owner := s.Operator("owner")

	for _, action := range []string{"/resend", "/revoke", "/verify"} {
		after := Find(owner, ana).Submit(action, "reason", "asked", "override", "on").Says(200, "The address was changed")
		if action == "/verify" {
			after.Says(200, "Verified by hand: private@example.org")
		}
	}
}

func TestNobodyIsSentToTheBrowserOfAProofByHand(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().SignUp(ana)
	s.Visitor().SignUp(ana)
	Find(s.Operator("owner"), ana).Submit("/verify", "reason", "saw the passport")

	Lacks(t, diagnose(t, s, ana, "verified").Body, "where they confirmed", "go on in that one")
}

func TestSearchFindsAnAddressInWhateverWasPastedRoundIt(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", "jane.o'neil@example.com")
	s.Begin("2", "bo@example.com")
	for _, pasted := range []string{
		"Jane Doe jane.o'neil@example.com",
		"[jane.o'neil@example.com]",
		"(Jane.O’Neil@example.com)",
		"'jane.o'neil@example.com'",
		"Jane Doe [mailto:jane.o'neil@example.com]",
		"jane.o'neil@example.com<mailto:jane.o'neil@example.com>",
		"Doe, Jane\tjane.o'neil@example.com\t17734\r\n",
		"17734;jane.o'neil@example.com;open",
		"From: \"Doe, Jane\" <jane.o'neil@example.com> To: help@shop.example",
		"It is jane.o'neil@example.com. Can you help?",
		"email=jane.o'neil@example.com",
		"メール：jane.o'neil＠example.com。",
	} {
		Contains(t, s.Read("/v1/diagnosis?q="+url.QueryEscape(pasted)).Want(200, "cause=sent").Get("reply"), "jane.o'neil@example.com")
	}
	diagnose(t, s, "jane.o'neil@example.com, bo@example.com", "several")
}

func TestAnUnverifiedAddressThatWasChangedExplainsWhyTheNewOneGetsNoMail(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	_, mail := s.Begin("1", "private@example.org")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	s.Begin("2", "bo@example.com")
	s.Create("2", "private@example.org") // the address is blocked by now

	for _, old := range []string{ana, "bo@example.com"} {
		told := diagnose(t, s, old, "no_such_mailbox")
		Contains(t, told.Get("summary"), "private@example.org")
		Contains(t, told.Get("reply"), "was changed", "your new address")
		Lacks(t, told.Get("reply"), "private", "is verified")
	}
}

func TestAChangeOfAddressIsExplainedUnlessTheOldAddressHasANewerRequest(t *testing.T) {
	s := purposesSite(t)
	verifyAna(s)
	request(s, "sign_in")
	_, mail := s.Begin("1", "private@example.org")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))

	Contains(t, diagnose(t, s, ana, "no_such_mailbox").Get("summary"), "change of address")
	diagnosePurpose(s, "sign_in", "Sign-in", "sent")
	request(s, "reset")
	Contains(t, diagnose(t, s, ana, "sent").Get("reply"), "password reset")
}

func TestTheReplyAboutALimitAlsoSaysWhatBecameOfTheEarlierMail(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	s.Resend(receipt).Want(202, "reason=cooldown")
	for range 6 {
		s.ConfirmCode(receipt, OtherThan(mail.Code))
	}
	Contains(t, diagnose(t, s, ana, "cooldown").Get("reply"), "the code is locked", "The link in our mail")
}
