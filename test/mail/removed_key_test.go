package mail

import (
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestQueuedMailWhoseServerKeyIsGoneGetsANewToken(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	request := Fields{"user_id": "link", "email": ana}
	byLink := s.Post(CreatePath, "k", request).Want(201)
	byCode := s.Create("code", "bo@example.com").Want(201)
	s.DB.Advance(time.Minute)
	s.Resend(byCode).Want(202, "token_action=reused")

	ReplaceServerKey(s)

	s.DB.Await("accepted 2, accepted 2, accepted 2", "SELECT state, token_version FROM outbox_events")
	s.DB.Expect("1 revoked, 1 revoked, 2 open, 2 open", Tokens)
	Equal(t, "the mails", s.MailCount(), 2)
	s.Confirm(s.Relay.Await(ana, 1).Token()).Want(200)
	s.ConfirmCode(byCode, s.Relay.Await("bo@example.com", 1).Code).Want(200)
	Equal(t, "the replay", s.Post(CreatePath, "k", request).Want(200).Body, byLink.Body)
	Find(s.Operator("support"), ana).Says(200, "Token version 2 issued", "server key of version 1 had been removed")
	s.Command("audit")
}

func TestCodeOfAReplacedTokenWorksOnAnotherSignupsPage(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Visitor().SignUp(ana)
	secondBrowser := s.Visitor().SignUp(ana)

	ReplaceServerKey(s)

	secondBrowser.Submit("/code", "code", s.Relay.Await(ana, 1).Code)
	s.DB.Expect("verified code, verified code", Statuses)
}

func TestDoctorWantsARemovedServerKeyOnlyForACodeThatHasLeft(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("mailed", ana)
	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")
	s.DB.Advance(20 * time.Minute)
	s.Create("queued", "bo@example.com").Want(201)
	ReplaceServerKey(s, "--role=web")
	dns := Resolver(t, nil)

	Contains(t, s.Try("", "doctor", "--resolver", dns).Stdout, "needs a key that is missing")
	s.DB.Advance(20 * time.Minute)
	Contains(t, s.Try("", "doctor", "--resolver", dns).Stdout, "they open this database")
}
