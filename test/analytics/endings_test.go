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

func TestCountsOutliveAnErasureThatComesBeforeThem(t *testing.T) {
	s := Plan(t, NewDatabase(t))
	t.Parallel()
	s.Start("--role=web") // with no worker, nothing is counted until the erasure
	s.Create("1", ana, "tag", "spring").Want(201)
	s.Create("1", ana).Want(202, "reason=cooldown")

	s.Call("DELETE", "/v1/users/1", "").Want(204)

	s.DB.Expect("0 0", "SELECT (SELECT count(*) FROM counted_people), (SELECT count(*) FROM ledger_changes)")
	product := s.Operator("product")
	Equal(t, "the requests", CountsOf(t, product, "decisions"), "cooldown 1, sent 1")
	Equal(t, "the tags", CountsOf(t, product, "started_by_tag"), "spring 1")
	Equal(t, "the drop-off stages", CountsOf(t, product, "lost"), "erased 1")
}

func TestPruningOldRecordsChangesNoCount(t *testing.T) {
	s := ParallelSite(t)
	s.Set("retention=7d")
	product := s.Operator("product")
	s.Visitor().SignUp(ana)
	s.Settle()
	s.DB.Advance(6 * Day)
	s.Begin(s.DB.Rows("SELECT external_id FROM users"), "ana@gmail.com")
	s.Settle()
	s.DB.Advance(2*Day + 12*time.Hour)
	late, _ := s.Begin(s.DB.Rows("SELECT DISTINCT external_id FROM users"), "ana@outlook.com")
	s.Settle()

	s.Command("prune")

	s.DB.Expect("api", "SELECT origin FROM users")
	Equal(t, "the drop-off stages", CountsOf(t, product, "lost"), "")
	s.ConfirmCode(late, s.Relay.Await("ana@outlook.com", 1).Code).Want(200)
	Equal(t, "the funnel", CountsOf(t, product, "funnel"), "accepted 1, started 1, verified 1")
}
