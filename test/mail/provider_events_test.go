package mail

import (
	"fmt"
	"testing"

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
