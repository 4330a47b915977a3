package api

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

func TestReceiptLeadsToItsEventAndToAMailWithThatToken(t *testing.T) {
	s := ParallelSite(t)
	s.Set("token_policy=rotate")
	first, _ := s.Begin("42", ana)
	s.DB.Advance(time.Minute)
	receipt := s.Resend(first).Want(202, "decision=sent", "reason=null", "token_version=2", "token_action=rotated", "settings_version=2")

	s.DB.Await("sent, sent", Commands)
	event := s.DB.Rows(`SELECT e.message_id, encode(t.link_hash, 'hex') FROM verification_resend_receipts r
		JOIN outbox_events e ON e.id = r.outbox_event_id
		JOIN email_verification_tokens t ON (t.verification_id, t.version) = (r.verification_id, r.token_version)
		WHERE r.command_id = $1 AND e.id = $2`, receipt.Get("command_id"), receipt.Get("outbox_event_id"))
	mail := s.Relay.Await(ana, 2)
	Equal(t, "the mail", strings.Trim(strings.TrimSuffix(mail.MessageID, "@example.com>"), "<")+" "+hex.EncodeToString(secret.Digest(mail.Token())), event)
	Contains(t, mail.Raw, "Auto-Submitted: auto-generated", "Date: ", "multipart/alternative")
	s.Read("/v1/commands/"+receipt.Get("command_id")).Want(200, "status=sent", "result="+receipt.Body, "request_id="+receipt.Header.Get("X-Request-Id"))
	s.Read(first.Path()).Want(200, "status=pending", "delivery=accepted", "receipts=["+first.Body+","+receipt.Body+"]")
}

func TestReplayGetsTheFirstAnswerAndCausesNothing(t *testing.T) {
	s := ParallelSite(t)
	first := s.Call("POST", CreatePath, `{"user_id":42,"email":"ana@example.com","client_ip":"192.0.2.1"}`, "Idempotency-Key", "k").Want(201)
	s.Settle()
	s.DB.Advance(time.Hour)
	s.Set("cooldown=5m")

	s.Loose = true // the description names only the usual header as required
	again := s.Call("POST", CreatePath, `{ "email": " Ana@EXAMPLE.com", "user_id": "42", "client_ip": "192.0.2.2" }`, "X-Request-Key", `"k"`).Want(200)
	Equal(t, "the body", again.Body, first.Body)
	Equal(t, "the marks", first.Header.Get("Idempotent-Replayed")+"/"+again.Header.Get("Idempotent-Replayed"), "/true")
	s.DB.Expect("sent - 1 issued", Receipts)
	s.DB.Expect("accepted -", Outbox)
	s.DB.Expect("1 open", Tokens)
	Equal(t, "mails", s.MailCount(), 1)
}

func TestKeyWithAnotherRequestIsRefusedAndIsScopedToTheUser(t *testing.T) {
	s := ParallelSite(t)
	first := s.Post(CreatePath, "k", Fields{"user_id": "1", "email": ana}).Want(201)
	s.Post(CreatePath, "k", Fields{"user_id": "1", "email": "other@example.com"}).Want(409, "code=key_conflict")
	s.Post(first.Path()+"/resend", "k", nil).Want(409, "code=key_conflict")
	s.DB.Expect("sent - 1 issued", Receipts)
	s.DB.Await("accepted -", Outbox)
	s.DB.Expect("1 open", Tokens)
	s.Post(CreatePath, "k", Fields{"user_id": "2", "email": "bo@example.com"}).Want(201)
}

func TestSendWithoutAKeyWritesNothing(t *testing.T) {
	s := ParallelSite(t)
	s.Post(CreatePath, "", Fields{"user_id": "1", "email": ana}).Want(400, "code=key_required")
	s.Post(CreatePath, strings.Repeat("k", 256), Fields{"user_id": "1", "email": ana}).Want(400, "code=invalid_key")
	s.Call("POST", CreatePath, Fields{"user_id": "1", "email": ana}.String(), "Idempotency-Key", "a", "X-Request-Key", "b").Want(400, "code=invalid_key")
	s.Visitor().Do("POST", "/signup", url.Values{"email": {ana}}).Says(400, "send the form again")
	for _, table := range []string{Receipts, Outbox, Tokens} {
		s.DB.Expect("", table)
	}
	browser := s.Visitor()
	browser.SignUp(ana)
	browser.Do("POST", ResendPath, nil, "Accept", "application/json").Want(400, "code=key_required")
	s.DB.Expect("sent - 1 issued", Receipts)
}

func TestEarlyPressGetsAReceiptAndThePageTellsTheTruth(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	page := browser.SignUp(ana).Says(200, "Check your inbox", ana)
	s.Settle()
	s.DB.Advance(10 * time.Second)
	page.Submit(ResendPath).Says(200, "No new mail was sent")
	s.DB.Expect("sent - 1 issued, suppressed cooldown - -", Receipts)
	s.DB.Expect("sent, completed", Commands)
	s.DB.Expect("1", "SELECT count(DISTINCT (cooldown_bucket, retry_at)) FROM verification_resend_receipts")

	s.DB.Exec("UPDATE clock.shift SET by = (SELECT created_at FROM sends) + interval '20 s' - now()")
	var left int
	_, countdown, _ := strings.Cut(page.Reload().Says(200, "No new mail was sent").Text(), "can be sent in ")
	Must(fmt.Sscanf(countdown, "%d seconds", &left))(t)
	// The clock goes on ticking while the page loads.
	Equal(t, fmt.Sprint("about 40 s left: ", left), left > 35 && left <= 40, true)

	press := browser.Do("POST", ResendPath, nil, "Accept", "application/json", "X-Request-Key", "press").Want(202, "reason=cooldown", "entry_point=page")
	s.DB.Advance(time.Minute)
	Equal(t, "the retry", browser.Do("POST", ResendPath, nil, "Accept", "application/json", "X-Request-Key", "press").Want(202).Body, press.Body)
	Equal(t, "mails", s.MailCount(), 1)
}

func TestEveryEntryPointSharesOneCooldown(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor().SignUp(ana)
	page.Submit(ResendPath)
	byAPI := s.Create("7", ana).Want(202, "reason=cooldown")
	s.Resend(byAPI).Want(202, "reason=cooldown")
	Lacks(t, s.Visitor().Open(byAPI.Get("page_url")).Says(200, "No mail was sent yet").Body, `name="code"`)
	second := s.Visitor().SignUp(ana).Says(200, "No mail was sent yet")

	s.DB.Expect("signup sent, page suppressed, api_create suppressed, api_resend suppressed, signup suppressed",
		"SELECT entry_point, decision FROM verification_resend_receipts ORDER BY created_at")
	s.DB.Await("accepted -", Outbox)
	s.DB.Advance(time.Minute)
	Contains(t, second.Submit(ResendPath).Says(200, "Check your inbox").Body, `name="code"`)
	s.DB.Expect("1 open, 1 open", Tokens)
}

func TestLetterCaseMakesNoSecondUser(t *testing.T) {
	s := ParallelSite(t)
	browser := s.Visitor()
	Equal(t, "the page", browser.SignUp("Ana@Example.COM").URL.Path, browser.SignUp(ana).URL.Path)
	s.DB.Expect("1", "SELECT count(*) FROM users")
	s.DB.Expect("sent - 1 issued, suppressed cooldown - -", Receipts)
	browser.Follow(s.Relay.Await("Ana@example.com", 1)).Says(200, "Ana@example.com")
}

func TestCooldownListGrowsAndItsLastRepeats(t *testing.T) {
	s := ParallelSite(t)
	s.Set("cooldown=30s,2m")
	receipt, _ := s.Begin("1", ana)
	for _, step := range []struct {
		wait     time.Duration
		decision string
	}{{30 * time.Second, "sent"}, {time.Minute, "suppressed"}, {time.Minute, "sent"}, {time.Minute, "suppressed"}, {time.Minute, "sent"}} {
		s.DB.Advance(step.wait)
		s.Resend(receipt).Want(202, "decision="+step.decision)
	}
}

func TestReuseKeepsTheTokenUntilTheWindowEnds(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_lifetime=2h")
	receipt, first := s.Begin("1", ana)
	s.DB.Advance(29 * time.Minute)
	s.Resend(receipt).Want(202, "token_action=reused", "token_version=1")
	s.DB.Expect("t", "SELECT expires_at - issued_at > interval '24 h 28 min' FROM email_verification_tokens")
	second := s.Relay.Await(ana, 2)
	Equal(t, "the credential", second.Link+second.Code, first.Link+first.Code)

	s.DB.Advance(2 * time.Minute)
	s.Resend(receipt).Want(202, "token_action=rotated", "token_version=2")
	s.DB.Expect("1 revoked, 2 open", Tokens)
	s.Confirm(first.Token()).Want(410, "code=token_revoked")
	s.Confirm(s.Relay.Await(ana, 3).Token()).Want(200)
	s.Resend(receipt).Want(202, "reason=already_verified", "retry_at=null")
	s.Create("1", ana).Want(202, "reason=already_verified")
}

func TestRotationRevokesTheTokenAndCancelsItsQueuedMail(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web", "COUNTERFOIL_SMTP_URL=")
	s.Set("token_policy=rotate")
	receipt := s.Create("1", ana).Want(201)
	s.DB.Advance(time.Minute)
	s.Resend(receipt)
	s.DB.Expect("sent - 1 issued, sent - 2 rotated", Receipts)
	s.DB.Expect("1 revoked, 2 open", Tokens)
	s.DB.Expect("failed, started", Commands)

	worker := s.Another("--role=worker")
	s.DB.Await("cancelled token_dead, accepted -", Outbox)
	s.Confirm(s.Relay.Await(ana, 1).Token()).Want(200)
	Equal(t, "mails", s.MailCount(), 1)
	worker.Read("/signup").Want(http.StatusNotFound)
}
