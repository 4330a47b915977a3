package mail

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const (
	blocks  = "SELECT kind FROM blocks"
	reports = "SELECT kind FROM delivery_reports ORDER BY created_at"
)

func TestHardBounceBlocksOnceAndThePageOffersACorrection(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	page := s.Visitor().SignUp(ana)
	s.Settle()
	mail := s.Relay.Await(ana, 1).Message
	for range 2 {
		s.Report(inbox.BounceReport(mail, "5.1.1", "User unknown")).Want(202, "matched=1")
	}
	s.Report([]byte(strings.Replace(string(inbox.BounceReport(mail, "2.0.0", "Late")), "failed", "delivered", 1))).Want(202)
	s.DB.Expect("hard_bounce, delivered", reports)
	s.DB.Expect("bounced hard_bounce", Outbox)
	s.DB.Await("mail.bounced delivered", WebhookStates)

	s.DB.Advance(time.Hour)
	Contains(t, page.Submit(ResendPath).Says(200, "couldn’t be delivered", "blocked").Body, "<details open>")
	s.DB.Advance(29 * Day)
	s.Visitor().SignUp(ana).Says(200, "blocked")
	s.DB.Advance(Day)
	s.Visitor().SignUp(ana)
	s.DB.Expect("sent - 1 issued, suppressed blocked - -, suppressed blocked - -, sent - 1 issued", Receipts)
}

func TestFullMailboxAndForgedReportsBlockNobody(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	for _, id := range []string{uuid.NewString(), receipt.Get("outbox_event_id"), receipt.Get("verification_id")} {
		s.Report(inbox.BounceReport(inbox.Message{To: ana, MessageID: "<" + id + "@example.com>"}, "5.1.1", "Forged")).Want(202, "matched=0")
	}
	s.Report([]byte("Subject: Out of office\r\nAuto-Submitted: auto-replied\r\nIn-Reply-To: "+mail.MessageID+"\r\n\r\n550 5.1.1")).Want(202, "matched=0")
	s.Report([]byte("\x00\xff not a mail")).Want(400, "code=invalid_body")
	s.DB.Expect("accepted -", Outbox)

	s.Report(inbox.BounceReport(mail.Message, "5.2.2", "Mailbox full")).Want(202, "matched=1")
	s.DB.Expect("bounced soft_bounce", Outbox)
	s.DB.Expect("", blocks)
	s.DB.Advance(time.Minute)
	s.Resend(receipt).Want(202, "decision=sent")
}

func TestComplaintBlocksUntilAnOperatorLiftsIt(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	s.Report(mail.Feedback("auth-failure")).Want(202, "matched=0")
	s.Report(mail.Feedback("abuse")).Want(202, "matched=1")
	s.DB.Advance(60 * 24 * time.Hour)
	s.Resend(receipt).Want(202, "reason=blocked", "retry_at=null")

	list := s.Operator("support").Open("/admin/blocks?address=ANA@example.com").Says(200, ana, "complaint")
	list.Submit("/lift").Says(422, "Give a reason")
	s.DB.Expect("complaint", blocks)
	list.Submit("/lift", "reason", "she asked").Says(200, "no longer blocked")
	s.DB.Expect("support@example.com she asked", "SELECT actor, reason FROM audit_log WHERE action = 'unblock'")
	s.Resend(receipt).Want(202, "decision=sent")
}

func TestConfirmationDisprovesAHardBounce(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("1", ana)
	s.Settle()
	s.Confirm(mail.Token()).Want(200)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	s.DB.Expect("", blocks)
	s.DB.Expect("accepted -", Outbox)

	// The confirmation says nothing about a mail that was sent after it.
	s.DB.Advance(time.Hour)
	s.Create("2", ana)
	s.Report(inbox.BounceReport(s.Relay.Await(ana, 2).Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	s.DB.Expect("hard_bounce", blocks)
}

func TestConfirmationLiftsTheBlockOfAnEarlierBounce(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("1", ana)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	s.DB.Expect("hard_bounce", blocks)
	s.Confirm(mail.Token()).Want(200)
	s.DB.Expect("", blocks)
}

func TestDeadForwardingTargetBlocksNobody(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ finalRecipient, before, added, wantBlocks string }{
		"Original-Recipient": {"old@example.net", "Action:", "Original-Recipient: rfc822;" + ana, ""},
		"the returned To":    {"old@example.net", "Message-ID:", "To: Ana <" + ana + ">", ""},
		"no forwarding":      {"<ANA@Example.com>", "Message-ID:", "To: " + ana, "hard_bounce"},
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			_, mail := s.Begin("1", ana)
			report := inbox.BounceReport(inbox.Message{To: c.finalRecipient, MessageID: mail.MessageID}, "5.1.1", "User unknown")
			s.Report([]byte(strings.Replace(string(report), c.before, c.added+"\r\n"+c.before, 1))).Want(202, "matched=1")
			s.DB.Expect(c.wantBlocks, blocks)
			s.DB.Expect("bounced", "SELECT state FROM outbox_events")
		})
	}
}
