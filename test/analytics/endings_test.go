package analytics

// However a person's attempt ends, the overview says so.

import (
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestAWithdrawnLinkIsCountedByWhoWithdrewIt(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("revoked", "revoked@example.com")
	cancelled, _ := s.Begin("cancelled", "cancelled@example.com")
	s.Begin("erased", "erased@example.com")
	s.Settle()

	Find(s.Operator("support"), "revoked@example.com").Submit("/revoke", "reason", "a typo").Says(200)
	s.Post(cancelled.Path()+"/cancel", "", nil).Want(200)
	s.Call("DELETE", "/v1/users/erased", "").Want(204)

	product := s.Operator("product")
	Equal(t, "the drop-off stages", CountsOf(t, product, "lost"), "cancelled 1, erased 1, revoked 1")
	Lacks(t, product.Open("/admin").Says(200, "The app cancelled", "They were erased").Text(), "still works", "Nothing was opened")
	s.DB.Advance(2 * Day)
	Equal(t, "the stages after the links would have expired", CountsOf(t, product, "lost"), "cancelled 1, erased 1, revoked 1")
	Equal(t, "the funnel", CountsOf(t, product, "funnel"), "accepted 3, started 3")
}

func TestTidyingUpAfterALinkHasExpiredChangesNoStage(t *testing.T) {
	s := ParallelSite(t)
	cancelled, _ := s.Begin("cancelled", "cancelled@example.com")
	s.Begin("erased", "erased@example.com")
	s.Settle()
	s.DB.Advance(2 * Day)

	s.Post(cancelled.Path()+"/cancel", "", nil).Want(200)
	s.Call("DELETE", "/v1/users/erased", "").Want(204)

	Equal(t, "the drop-off stages", CountsOf(t, s.Operator("product"), "lost"), "unopened 2")
}

func TestAChangeToAnAddressThatGetsNoMailIsCountedSo(t *testing.T) {
	s := ParallelSite(t)
	s.Command("blocks", "add", "blocked@example.com", "--reason", "a test")
	s.Begin("1", ana)

	s.Create("1", "blocked@example.com").Want(202, "reason=blocked")

	Equal(t, "the drop-off stages", CountsOf(t, s.Operator("product"), "lost"), "no_mail 1")
}

func TestAReminderThatNeverLeftWinsNobodyBack(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h")
	_, mail := s.Begin("1", ana)
	s.Settle()
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(450, smtp.EnhancedCode{4, 2, 0}, "Greylisted, try again later") }})
	s.DB.Advance(2 * time.Hour)
	s.DB.Await("queued deferred", "SELECT state, trouble FROM outbox_events WHERE is_reminder")

	s.Confirm(mail.Token()).Want(200)

	Equal(t, "the reminders", CountsOf(t, s.Operator("product"), "reminders"), "sent 1")
}

func TestAPersonCountsUnderTheProviderOfTheirFirstProof(t *testing.T) {
	s := ParallelSite(t)
	product := s.Operator("product")
	_, mail := s.Begin("1", "ana@gmail.com")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	Equal(t, "the starts after the bounce", CountsOf(t, product, "started_by_provider"), "gmail.com 1")

	for _, address := range []string{"ana@outlook.com", "ana@yahoo.com"} {
		_, mail = s.Begin("1", address)
		s.Confirm(mail.Token()).Want(200)
	}

	Equal(t, "the starts", CountsOf(t, product, "started_by_provider"), "outlook.com 1")
	Equal(t, "the proofs", CountsOf(t, product, "verified_by_provider"), "outlook.com 1")
	Equal(t, "the methods", CountsOf(t, product, "methods"), "link 2")
}

func TestAReminderThatLeavesAfterTheProofWinsNobodyBack(t *testing.T) {
	s := ParallelSite(t)
	s.Set("remind_after=2h")
	_, mail := s.Begin("1", ana)
	s.Settle()
	isOnItsWay, mayLeave := make(chan bool, 1), make(chan bool)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { isOnItsWay <- true; <-mayLeave; return nil }})
	s.DB.Advance(2 * time.Hour)
	Eventually(t, "the reminder to be on its way", func() bool { return len(isOnItsWay) > 0 })

	s.Confirm(mail.Token()).Want(200)
	close(mayLeave)
	s.Settle()

	Equal(t, "the reminders", CountsOf(t, s.Operator("product"), "reminders"), "sent 1")
}

func TestAProofByHandHasNoTimeToVerify(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	owner := s.Operator("owner")

	Find(owner, ana).Submit("/verify", "reason", "She called").Says(200)

	Equal(t, "the methods", CountsOf(t, owner, "methods"), "manual 1")
	Equal(t, "the times", CountsOf(t, owner, "time_to_verify"), "")
}
