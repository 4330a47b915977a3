package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestBulkPagesTakeADoubleClickBackAndReloadAndMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	for _, user := range []string{"ana", "bo", "cy"} {
		_, mail := s.Begin(user, user+"@example.com")
		s.Report(inbox.BounceReport(mail.Message, "5.2.2", "Mailbox full"))
	}
	s.Command("blocks", "add", "bo@example.com")
	s.Confirm(s.Relay.Await("cy@example.com", 1).Token())
	b.signIn(s, "owner")

	b.open(s.URL+"/admin/mails?state=bounced&origin=api", "Mailbox full")
	b.inspect("bulk-mails")
	b.choose("Resend all that match…", "3 mails, of 3 verifications")
	b.inspect("bulk-resend")
	b.fill("#bulk-reason", "Their server was full")
	b.chooseTwice("Resend up to 3 mails")
	b.await("Mails queued: 1. Skipped: 2.")
	b.reload("Mails queued: 1. Skipped: 2.")
	b.choose("The address is blocked: 1", "bo@example.com")
	b.inspect("bulk-task")
	b.back()
	b.back("3 mails, of 3 verifications")
	s.DB.Expect("1 4", "SELECT count(*), (SELECT count(*) FROM outbox_events) FROM tasks")

	// The form that Back leads to is a new one, and sending it mails nobody again.
	b.fill("#bulk-reason", "Once more")
	b.choose("Resend up to 3 mails")
	b.await("Mails queued: 0. Skipped: 3.")
	b.choose("All bulk actions", "Mails queued: 1.")
	b.inspect("bulk-tasks")
	b.backAllTheWay()
}

func TestBulkPagesFitAPhone(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	_, mail := s.Begin("1", ana)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "No such user"))
	s.Command("blocks", "lift", "--since", "1h")
	b.signIn(s, "support")
	b.do(chromedp.EmulateViewport(390, 800))

	b.open(s.URL+"/admin/tasks", "Blocks lifted: 1.")
	b.picture("bulk-tasks-phone")
	const fits = `String([...document.querySelectorAll('td')].every(cell => cell.getBoundingClientRect().right <= innerWidth))`
	Equal(t, "whether every cell is on the screen", b.eval(fits), "true")

	b.open(s.URL+"/admin/blocks", "Lift recent blocks")
	b.picture("blocks-phone")
	const isBeside = `{
		const box = document.querySelector('[name=resend]'), words = new Range();
		words.selectNode(box.nextSibling);
		String(words.getBoundingClientRect().left >= box.getBoundingClientRect().right);
	}`
	Equal(t, "whether the label is beside its checkbox", b.eval(isBeside), "true")
}

func TestARunningTasksPageFollowsItsProgress(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Begin("1", ana)
	b.signIn(s, "owner")
	b.open(s.URL + "/admin/mails")
	b.choose("Cancel all that match…", "No filter is set")
	b.inspect("bulk-cancel")
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM users")
	b.fill("#bulk-reason", "A flood")
	b.chooseTwice("Cancel 1 verification", "running", "Verifications cancelled: 0.")
	b.inspect("bulk-running")

	release()

	s.DB.Await("cancelled", "SELECT status FROM verifications")
	b.await("finished", "Verifications cancelled: 1.")
}
