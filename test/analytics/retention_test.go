package analytics

// Deleting records changes no count, and neither does a later change to a person who has lost records.

import (
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestABounceOutlastsItsPrunedMail(t *testing.T) {
	s := ParallelSite(t)
	s.Set("retention=7d", "link_lifetime=14d")
	_, mail := s.Begin("1", ana)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	s.DB.Advance(8 * Day)
	s.Command("prune")

	s.DB.Advance(6*Day + time.Hour)

	s.DB.Await("bounced -", "SELECT drop_off, recount_at FROM counted_people")
	s.DB.Expect("bounced 1", "SELECT label, total FROM daily_counts WHERE metric = 'lost' AND total <> 0")
}

func TestAThirdRequestIsNoFirstResendOnceTheFirstIsPruned(t *testing.T) {
	s := ParallelSite(t)
	s.Set("retention=7d")
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(5 * Day)
	s.Resend(receipt).Want(202, "decision=sent")
	s.Settle()
	s.DB.Advance(3 * Day)
	s.Command("prune")

	s.Resend(receipt).Want(202, "decision=sent")

	Equal(t, "the first resends", CountsOf(t, s.Operator("product"), "time_to_resend"), "3600 1")
}

func TestAStrangersTypoTakesNobodyOutOfTheFunnel(t *testing.T) {
	s := ParallelSite(t)
	s.Set("retention=7d")
	s.Visitor().SignUp(ana)
	s.Settle()
	s.DB.Advance(6 * Day)
	stranger := s.Visitor().SignUp(ana)
	typo := s.Relay.Await(ana, 2)
	stranger.Submit("/correct", "email", "bob@example.com")
	s.Settle()
	s.DB.Advance(2*Day + 12*time.Hour)
	s.Command("prune")

	s.Visitor().Open(typo.Link)

	Equal(t, "the funnel", CountsOf(t, s.Operator("product"), "funnel"), "accepted 2, started 2")
}

func TestErasingALongHistoryCountsAllOfItFirst(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.DB.AddHistory(s.Create("1", ana).Want(201).Get("verification_id"), 1500)
	// AddHistory bypasses the triggers.
	s.DB.Exec("INSERT INTO ledger_changes SELECT user_id, 'receipt', command_id FROM verification_resend_receipts WHERE decision = 'suppressed'")

	s.Call("DELETE", "/v1/users/1", "").Want(204)

	Equal(t, "the requests", CountsOf(t, s.Operator("product"), "decisions"), "cooldown 3000, sent 1")
}

func TestCountsOutliveAnErasureThatComesBeforeThem(t *testing.T) {
	s := ParallelPlan(t)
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
