package webhooks

import (
	"fmt"
	"testing"
	"time"

	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	. "counterfoil/test/bed"
)

const eventsInOrder = "SELECT type, body::jsonb #>> '{data,email}', body::jsonb #>> '{data,token_version}' FROM webhook_messages ORDER BY created_at"

func TestAnEndpointGetsOnlyTheTypesThatItAskedFor(t *testing.T) {
	s, usual, chosen := ParallelSite(t), NewReceiver(t), NewReceiver(t)
	s.Command("webhooks", "add", usual.URL)
	s.Command("webhooks", "add", chosen.URL, "--events", "Verification.Declined, user.erased")
	Contains(t, s.Try("", "webhooks", "add", usual.URL+"/x", "--events", "declined").Stderr, `no event "declined"`)
	Contains(t, s.Try("", "webhooks", "add", usual.URL+"/x", "--events", "").Stderr, "at least one")

	receipt, mail := s.Begin("1", ana)
	decline := s.Visitor().Open("/decline/" + mail.Token())
	AtOnce(4, func(int) Page { return decline.Submit(mail.Token()) })
	s.DB.Await("verification.declined delivered", WebhookStates)
	data := chosen.Await(1).Event.Data
	Equal(t, "the data", data.VerificationID.String()+data.UserID+data.Email, receipt.Get("verification_id")+"1"+ana)

	_, mail = s.Begin("2", "bo@example.com")
	s.Confirm(mail.Token())
	s.DB.Await("verification.declined delivered, verification.verified delivered", WebhookStates)
	Equal(t, "the usual endpoint's first", usual.Await(1).Event.Type, webhook.Verified)

	s.Operator("owner").Open("/admin/webhooks").Submit("/events", "verification.expired", "true", "mail.bounced", "").Says(200, "from now on")
	s.Command("webhooks", "events", chosen.URL, "mail.failed")
	Equal(t, "the list", s.Command("webhooks", "list"), usual.URL+"\ton\tverification.verified,mail.failed,user.erased,verification.expired\n"+chosen.URL+"\ton\tmail.failed")
}

func TestEachTokenThatExpiresUnusedIsToldOnce(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	sweep := func() {
		for _, err := range AtOnce(3, func(int) error { return verification.AnnounceExpiries(t.Context(), s.DB.DB) }) {
			Check(t, err)
		}
	}
	s.Begin("before the endpoint", "early@example.com")
	s.DB.Advance(25 * time.Hour)
	s.Command("webhooks", "add", app.URL, "--events", "verification.expired")
	s.BeginIn(s.AddApp("shop"), "of another app", ana)
	unused, _ := s.Begin("1", ana)
	_, mail := s.Begin("used", "bo@example.com")
	s.Confirm(mail.Token())
	cancelled, _ := s.Begin("cancelled", "cy@example.com")
	s.Post(cancelled.Path()+"/cancel", "", nil)
	s.DB.Advance(23 * time.Hour)
	sweep()
	s.DB.Expect("", eventsInOrder)

	s.DB.Advance(2 * time.Hour)
	s.Resend(unused).Want(202, "token_action=rotated")
	s.Settle()
	sweep()
	s.DB.Expect("verification.expired "+ana+" 1", eventsInOrder)

	// This one is found by the node's own sweep.
	s.DB.Advance(25 * time.Hour)
	s.DB.Await("verification.expired "+ana+" 1, verification.expired "+ana+" 2", eventsInOrder)
	Equal(t, "the verification", app.Await(1).Event.Data.VerificationID.String(), unused.Get("verification_id"))
}

func TestManyTokensThatExpireAtOneMomentAreAllTold(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Command("webhooks", "add", "https://app.example/never-called", "--events", "verification.expired")
	for i := range 250 {
		s.Create(fmt.Sprint(i), fmt.Sprintf("u%d@example.com", i)).Want(201)
	}
	s.DB.Exec(`UPDATE email_verification_tokens SET expires_at = (SELECT min(expires_at) FROM email_verification_tokens)
		WHERE user_id IN (SELECT id FROM users ORDER BY id LIMIT 120)`)
	s.DB.Advance(25 * time.Hour)
	Check(t, verification.AnnounceExpiries(t.Context(), s.DB.DB))
	s.DB.Expect("250 250", "SELECT count(*), count(DISTINCT user_id) FROM webhook_messages")
}

func TestAnAddressChangeHasItsOwnMailAndNamesThePreviousAddress(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	const usual, change = "Verify your email address", "Confirm your new email address"
	s.Visitor().SignUp(ana)
	s.Visitor().Follow(s.Relay.Await(ana, 1))
	user := app.Await(1).Event.Data.UserID
	Lacks(t, string(app.Await(1).Body), "previous_email")

	receipt, mail := s.Begin(user, "second@example.com")
	Contains(t, mail.Subject+mail.Text, change, "Nothing changes until you confirm")
	s.Confirm(mail.Token())
	Equal(t, "after a signup", app.Await(2).Event.Data.PreviousEmail, ana)
	s.Operator("support").Open("/admin/mails/"+receipt.Get("outbox_event_id")).Says(200, change)

	receipt, mail = s.BeginIn(s.API, user, "third@example.com", "locale", "de")
	Contains(t, mail.Subject, "Ihre neue E-Mail-Adresse")
	s.ConfirmCode(receipt, mail.Code)
	Equal(t, "by code", app.Await(3).Event.Data.PreviousEmail, "second@example.com")

	s.DB.Advance(time.Minute)
	s.Call("POST", CreatePath, `{"user_id": "`+user+`", "email": "Third@example.com", "reverify": true}`, "Idempotency-Key", "again").Want(201)
	mail = s.Relay.Await("Third@example.com", 1)
	Contains(t, mail.Subject, usual)
	s.Confirm(mail.Token())
	Equal(t, "for the same address", app.Await(4).Event.Data.PreviousEmail, "")

	s.Begin(user, "fourth@example.com")
	s.Operator("owner").Open("/admin/search?q=fourth@example.com").Submit("/verify", "reason", "seen")
	Equal(t, "by hand", app.Await(5).Event.Data.PreviousEmail, "Third@example.com")

	s.Begin("unproven", "typo@example.com")
	_, mail = s.Begin("unproven", "meant@example.com")
	Contains(t, mail.Subject, usual)
}
