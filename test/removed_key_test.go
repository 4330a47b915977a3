package test

import (
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

// replaceServerKey rotates to a new server key, and starts a node that no longer has the old key.
func replaceServerKey(s *Site) {
	fresh := secret.NewServerKey()
	s.Stop(syscall.SIGTERM)
	s.Start("COUNTERFOIL_SECRET_KEYS="+fresh+","+s.SecretKey, "--role=web")
	s.Stop(syscall.SIGTERM)
	s.SecretKey = fresh
	s.Variables = append(s.Variables, "COUNTERFOIL_SECRET_KEYS="+fresh)
	s.Start()
}

func TestQueuedMailWhoseServerKeyIsGoneGetsANewToken(t *testing.T) {
	s := planSite(t)
	s.Start("--role=web")
	request := Fields{"user_id": "link", "email": ana}
	byLink := s.Post(createPath, "k", request).Want(201)
	byCode := s.Create("code", "bo@example.com").Want(201)
	s.DB.Advance(time.Minute)
	s.Resend(byCode).Want(202, "token_action=reused")

	replaceServerKey(s)

	s.DB.Await("accepted 2, accepted 2, accepted 2", "SELECT state, token_version FROM outbox_events")
	s.DB.Expect("1 revoked, 1 revoked, 2 open, 2 open", Tokens)
	Equal(t, "the mails", s.MailCount(), 2)
	s.Confirm(s.Relay.Await(ana, 1).Token()).Want(200)
	s.ConfirmCode(byCode, s.Relay.Await("bo@example.com", 1).Code).Want(200)
	Equal(t, "the replay", s.Post(createPath, "k", request).Want(200).Body, byLink.Body)
	find(s.Operator("support"), ana).Says(200, "Token version 2 issued", "server key of version 1 had been removed")
	s.Command("audit")
}
