package pages

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestStrangersCodeOnlySignupsLeaveTheOwnerAMail(t *testing.T) {
	s := siteWithApp(t)
	for range 10 {
		s.Visitor().SignUpFrom("methods=code", ana)
		s.Settle()
		s.DB.Advance(16 * time.Minute)
	}
	s.DB.Expect("9", "SELECT count(*) FROM outbox_events")

	owner := s.Visitor()
	owner.SignUp(ana)
	s.DB.Expect("10", "SELECT count(*) FROM outbox_events")
	mail := s.Relay.Await(ana, 10)
	owner.Open(mail.Link).Submit(mail.Token())
	s.DB.Expect(ana, "SELECT verified_email FROM users")
}

func TestResetEndsASignInThatWasProvenAndNotYetRedeemed(t *testing.T) {
	s := siteWithApp(t)
	signIn, intruder := ask(s, "sign_in"), s.Visitor()
	result := intruder.Open(signIn.mail.Link).Submit(signIn.mail.Token(), "email", ana).URL.Query().Get("result")
	oneMoreStep := intruder.Open(signIn.mail.Link)

	reset := ask(s, "reset")
	own := s.Visitor().Open(reset.mail.Link).Submit(reset.mail.Token(), "email", ana).URL.Query().Get("result")
	s.Post(RedeemPath, "", Fields{"result": result, "purpose": "sign_in"}).Want(410, "code=result_expired")
	Equal(t, "the fresh result", oneMoreStep.Submit("/continue").URL.Query().Get("result"), "")
	s.Post(RedeemPath, "", Fields{"result": own, "purpose": "reset"}).Want(200)
}

func TestPagesRaiseNoAlarmAboutThePersonsOwnSignIn(t *testing.T) {
	const alarm = "someone else may be reading"
	s := siteWithApp(t)
	old := ask(s, "sign_in")
	s.DB.Advance(3 * Day)
	signIn, person := ask(s, "sign_in"), s.Visitor()
	result := person.Open(signIn.mail.Link).Submit(signIn.mail.Token(), "email", ana).URL.Query().Get("result")
	s.Post(RedeemPath, "", Fields{"result": result, "purpose": "sign_in"}).Want(200)

	Lacks(t, person.Open(old.mail.Link).Says(410, "ask for a new mail").Text(), alarm)
	Lacks(t, person.Open(signIn.mail.Link).Says(410, "already used").Text(), alarm)
	s.Visitor().Open(signIn.mail.Link).Says(410, alarm)
}
