package mail

import (
	"fmt"
	"net"
	"testing"

	"github.com/google/uuid"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestEventIsMatchedByTheProvidersOwnID(t *testing.T) {
	t.Parallel()
	for event, p := range map[string]provider{
		`{"RecordType":"Delivery","MessageID":"%s"}`:                        postmark(),
		`{"event":"delivered","sg_message_id":"%s.filter0001.16648.0"}`:     sendgrid(t),
		`{"event":"delivered","message":{"headers":{"message-id":"<%s>"}}}`: mailgun(),
		`{"type":"email.delivered","data":{"email_id":"%s"}}`:               resendCom(t),
	} {
		t.Run(p.name, func(t *testing.T) {
			s := ParallelSite(t, p.variable)
			s.Begin("1", ana)
			s.DB.Await("theirs", "UPDATE delivery_attempts SET provider_message_id = 'theirs' RETURNING provider_message_id")
			p.post(s, p.sign(fmt.Sprintf(event, "another"))).Want(p.status, "matched=0")
			p.post(s, p.sign(fmt.Sprintf(event, "theirs"))).Want(p.status, "matched=1")
			s.DB.Expect("delivered", "SELECT state FROM outbox_events")
		})
	}
}

func TestMailgunsEventIsMatchedByOurMessageID(t *testing.T) {
	p := mailgun()
	s := ParallelSite(t, p.variable)
	_, mail := s.Begin("1", ana)
	event := fmt.Sprintf(`{"event":"delivered","message":{"headers":{"message-id":%q}}}`, mail.MessageID)
	p.post(s, p.sign(event)).Want(p.status, "matched=1")
}

const (
	messageID = "SELECT message_id FROM outbox_events"
	// quotaSpent and dropped report that a provider accepted a mail and did not send it. Each has %s for an id of the mail.
	quotaSpent = `{"type":"email.failed","data":{"failed":{"reason":"reached_daily_quota"},"email_id":"%s"}}`
	dropped    = `{"event":"dropped","reason":"Recipient List over Package Quota","counterfoil_id":"%s"}`
)

func TestMailThatTheProviderDidNotSendGoesThroughTheOtherRelay(t *testing.T) {
	p, s, second := sendgrid(t), ParallelPlan(t), NewRelay(t)
	s.Start(p.variable, "COUNTERFOIL_SMTP_FALLBACK_URL=smtp://"+second.Address)
	_, first := s.Begin("1", ana)
	s.Settle()

	event := p.sign(fmt.Sprintf(dropped, s.DB.Rows(messageID)))
	p.post(s, event).Want(202, "matched=1")
	s.DB.Expect("", reports)
	s.Settle()
	p.post(s, event).Want(202)
	s.DB.Expect("accepted -", Outbox)
	s.DB.Expect("end of data -, provider's event relay_refused, end of data -", Attempts)
	Equal(t, "the link of the retry", second.Await(ana, 1).Link, first.Link)
	s.Operator("support").Open("/admin/mails").Says(200, "The relay refuses us", "over Package Quota")
}

func TestEachFailureThatAProviderReportsGetsOneRetryWithANewIdempotencyKey(t *testing.T) {
	p := resendCom(t)
	s := ParallelSite(t, p.variable)
	s.Begin("1", ana)
	for try := 1; try <= 2; try++ {
		s.Settle()
		usedKey, emailID := s.DB.Rows(messageID), fmt.Sprint("email-", try)
		s.DB.Exec("UPDATE delivery_attempts SET provider_message_id = $1 WHERE trouble IS NULL AND provider_message_id = ''", emailID)
		p.post(s, p.sign(fmt.Sprintf(quotaSpent, emailID))).Want(202, "matched=1")
		s.DB.Expect("", reports)
		s.Settle()
		p.post(s, p.sign(fmt.Sprintf(quotaSpent, "email-1"))).Want(202)
		s.DB.Expect("accepted -", Outbox)
		retry := s.Relay.Await(ana, try+1)
		Contains(t, retry.Raw, "Resend-Idempotency-Key: ")
		Lacks(t, retry.Raw, usedKey)
	}
	s.DB.Expect("3 2", "SELECT count(*) - count(trouble), count(trouble) FROM delivery_attempts")
}

func TestFailureReportedBeforeTheAcceptanceIsRecordedIsNotLost(t *testing.T) {
	t.Parallel()
	for name, event := range map[string]func(ourID string) string{
		"by our id": func(ourID string) string {
			return fmt.Sprintf(`{"type":"email.failed","data":{"message_id":"<%s@example.com>"}}`, ourID)
		},
		"by the provider's id": func(string) string { return fmt.Sprintf(quotaSpent, "theirs") },
	} {
		t.Run(name, func(t *testing.T) {
			p := resendCom(t)
			s := ParallelSite(t, p.variable)
			reported := make(chan struct{})
			s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error {
				select {
				case <-reported:
				case <-t.Context().Done():
				}
				return nil
			}})
			s.Create("1", ana)
			s.Relay.Await(ana, 1)
			p.post(s, p.sign(event(s.DB.Rows(messageID)))).Want(202)
			s.DB.Expect("queued -", Outbox)
			close(reported)
			s.DB.Await("theirs", "UPDATE delivery_attempts SET provider_message_id = 'theirs' WHERE trouble IS NULL RETURNING provider_message_id")
			s.DB.Await("end of data -, provider's event relay_refused, end of data -", Attempts)
			s.Relay.Await(ana, 2)
		})
	}
}

func TestDeliveredMailIsNotSentAgain(t *testing.T) {
	p := sendgrid(t)
	s := ParallelSite(t, p.variable)
	s.Begin("1", ana)
	s.Settle()
	id := s.DB.Rows(messageID)
	p.post(s, p.sign(fmt.Sprintf(`{"event":"delivered","counterfoil_id":"%s"},`+dropped, id, id))).Want(202, "matched=2")
	s.DB.Expect("delivered -", Outbox)
}

func TestRetriesOfAnUnsentMailEndAfterTheLinksLifetime(t *testing.T) {
	p := sendgrid(t)
	s := ParallelSite(t, p.variable)
	s.Begin("1", ana)
	s.Settle()
	s.DB.Exec("UPDATE delivery_attempts SET created_at = created_at - interval '25 hours'")
	p.post(s, p.sign(fmt.Sprintf(dropped, s.DB.Rows(messageID)))).Want(202, "matched=1")
	s.DB.Expect("bounced our_relay", "SELECT state, cause FROM outbox_events")
}

func TestBounceMailNeverCausesAnotherSend(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("1", ana)
	s.Settle()
	s.Report(inbox.BounceReport(mail.Message, "5.4.5", "Daily sending quota exceeded")).Want(202, "matched=1")
	s.DB.Expect("bounced soft_bounce", Outbox)
}

func TestRecordWithAFieldOfAnotherTypeSpoilsNoEvent(t *testing.T) {
	t.Parallel()
	for event, p := range map[string]provider{
		`{"event":"bounce","Type":7},"text",{"event":"delivered","counterfoil_id":"%s"}`:                   sendgrid(t),
		`{"RecordType":"Delivery","Details":{},"Metadata":{"counterfoil_id":"%s"}}`:                        postmark(),
		`{"event":"delivered","delivery-status":{"message":250},"user-variables":{"counterfoil_id":"%s"}}`: mailgun(),
		`{"type":"email.delivered","data":{"headers":{},"bounce":{"diagnosticCode":5},"message_id":"%s"}}`: resendCom(t),
	} {
		t.Run(p.name, func(t *testing.T) {
			s := ParallelSite(t, p.variable)
			s.Begin("1", ana)
			p.post(s, p.sign(fmt.Sprintf(event, s.DB.Rows(messageID)))).Want(p.status, "matched=1")
			p.post(s, p.sign("{")).Want(400)
		})
	}
}

// A worker records an acceptance again if the answer to its commit was lost.
func TestAcceptanceThatIsRecordedTwiceDoesNotUndoARetry(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	id := uuid.MustParse(s.Create("1", ana).Get("outbox_event_id"))
	recorder := delivery.NewUnbatchedRecorder(s.DB.DB, settings.NewStore(s.DB.DB))
	mail := Must(recorder.Read(t.Context(), id))(t)

	Check(t, recorder.RecordAttempt(t.Context(), mail, mail.Now, mailer.Result{}))
	unsent := bounce.Event{Kind: "soft_bounce", Cause: "our_relay", IsUnsent: true, IDs: []uuid.UUID{mail.MessageID}}
	Must(recorder.RecordReports(t.Context(), "resend", unsent))(t)
	Check(t, recorder.RecordAttempt(t.Context(), mail, mail.Now, mailer.Result{}))
	s.DB.Expect("queued relay_refused", Outbox)
}

func TestIdempotencyKeyOfResendsAPIDoesNotSwallowARetry(t *testing.T) {
	p, s, api := resendCom(t), ParallelPlan(t), NewProviderAPI(t, "resend")
	s.Start(append(api.Variables(ProviderKey), p.variable)...)
	s.Create("1", ana)
	s.Settle()
	emailID := s.DB.Rows("SELECT provider_message_id FROM delivery_attempts")
	for range 2 {
		p.post(s, p.sign(fmt.Sprintf(quotaSpent, emailID))).Want(202)
		s.Settle()
	}
	s.DB.Expect("2 1", "SELECT count(DISTINCT nullif(provider_message_id, '')), count(trouble) FROM delivery_attempts")
	Equal(t, "mails that Resend took", len(api.Submissions()), 2)
}
