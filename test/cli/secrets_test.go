package cli

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"
	"syscall"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

func TestNoUsableSecretIsAtRest(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_LOG_LEVEL=debug")
	signing := s.Command("webhooks", "add", NewReceiver(t).URL)
	s.Set("return_urls=" + DoneURL)
	browser, owner := s.Visitor(), s.Operator("owner")
	page := browser.Open("/signup?return_url="+DoneURL).Submit("/signup", "email", ana)
	mail := s.Relay.Await(ana, 1)
	page.Submit("/code", "code", OtherThan(mail.Code))
	s.Visitor().Open("/nowhere/" + mail.Token())
	result := browser.Follow(mail).URL.Query().Get("result")
	s.Post(RedeemPath, "k", Fields{"result": result}).Want(200)
	receipt, pending := s.Begin("1", "bo@example.com")

	person := Find(owner, "bo@example.com")
	mailPage := owner.Open(person.Link("/mails/")).Says(200, "••••••")
	stored := s.DB.Dump() + s.Output() + Find(owner, ana).Body + person.Body + mailPage.Body + s.Read(receipt.Path()).Body
	Contains(t, s.Output(), receipt.Header.Get("X-Request-Id"))
	Contains(t, s.DB.Dump(), receipt.Header.Get("X-Request-Id"))
	rawSigning := string(Must(base64.StdEncoding.DecodeString(strings.TrimPrefix(signing, "whsec_")))(t))
	for _, value := range []string{
		mail.Token(), pending.Token(), result, s.Key, s.SecretKey, signing, rawSigning, Password,
		browser.Cookie("counterfoil_session"), owner.Cookie("counterfoil_admin"),
	} {
		Lacks(t, stored, value, hex.EncodeToString([]byte(value)))
	}
	// Six digits alone: the microseconds of a time, or a part of an id, may be the same by chance.
	Equal(t, "a code", regexp.MustCompile(`[^\w.-](`+mail.Code+"|"+pending.Code+`)[^\w-]`).FindString(stored), "")
	Lacks(t, s.Output(), ana, "bo@example.com")
}

func TestKeyRotationKeepsLinksCodesKeysAndWebhooks(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	signing := s.Command("webhooks", "add", app.URL)
	restart := func(keys string, flags ...string) {
		Equal(t, "the exit status", s.Stop(syscall.SIGTERM), 0)
		s.Variables = append(s.Variables, "COUNTERFOIL_SECRET_KEYS="+keys)
		s.Start(flags...)
	}
	request := Fields{"user_id": "link", "email": ana}
	first := s.Post(CreatePath, "k", request)
	byCode, codeMail := s.Begin("code", "code@example.com")
	s.Settle()

	old, fresh := s.SecretKey, secret.NewServerKey()
	restart(old+","+fresh, "--role=web")
	s.Create("queued", "queued@example.com").Want(201)
	restart(fresh + "," + old)
	s.ConfirmCode(byCode, codeMail.Code).Want(200)
	s.Confirm(s.Relay.Await("queued@example.com", 1).Token()).Want(200)

	restart(fresh)
	Equal(t, "the replay", s.Post(CreatePath, "k", request).Want(200).Body, first.Body)
	s.Create("other", ana).Want(202, "reason=cooldown")
	s.Confirm(s.Relay.Await(ana, 1).Token()).Want(200)
	s.DB.Await("3", "SELECT count(*) FROM webhook_messages WHERE state = 'delivered'")
	Check(t, Must(standardwebhooks.NewWebhook(signing))(t).Verify(app.Await(3).Body, app.Await(3).Header))

	Contains(t, Run(t, Binary(t), append(s.Variables, "COUNTERFOIL_SECRET_KEYS="+old), "", "serve").Stderr, "COUNTERFOIL_SECRET_KEYS lacks a key")
}
