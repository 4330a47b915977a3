package console

import (
	"fmt"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const (
	resendAll = "Resend all that match…"
	cancelAll = "Cancel all that match…"

	resentTo = `SELECT v.email FROM verification_resend_receipts r JOIN verifications v ON v.id = r.verification_id
		WHERE r.entry_point = 'console' AND r.decision = 'sent' ORDER BY 1`
	taskOutcomes = "SELECT split_part(v.email, '@', 1), i.outcome FROM task_items i JOIN verifications v ON v.id = i.verification_id ORDER BY 1, 2"
	openTasks    = "SELECT count(*) FROM tasks WHERE finished_at IS NULL"
)

// bounceSoftly makes an address's nth mail bounce, in a way that blocks nobody.
func bounceSoftly(s *Site, email string, n int) {
	s.Report(inbox.BounceReport(s.Relay.Await(email, n).Message, "5.2.2", "Mailbox full")).Want(202, "matched=1")
}

func withBouncedMail(s *Site, user string, more ...string) Response {
	receipt := s.Create(user, user+"@example.com", more...)
	bounceSoftly(s, user+"@example.com", 1)
	return receipt
}

// confirmation opens the list of mails under a filter, and follows one of its links to a bulk action.
func confirmation(operator *Visitor, filter, link string) Page {
	return operator.Open(operator.Open("/admin/mails?" + filter).LinkNamed(link))
}

// finished waits until no task is running, and then loads a task's page again.
func finished(s *Site, taskPage Page) Page {
	s.DB.Await("0", openTasks)
	return taskPage.Reload()
}

func TestBulkResendMailsEachPersonOnceAndSaysWhoWasSkipped(t *testing.T) {
	s := ParallelSite(t)
	agent := s.Operator("support")
	withBouncedMail(s, "open")
	twice, remailed := withBouncedMail(s, "twice"), withBouncedMail(s, "remailed")
	withBouncedMail(s, "verified")
	s.Confirm(s.Relay.Await("verified@example.com", 1).Token()).Want(200)
	s.Post(withBouncedMail(s, "cancelled").Path()+"/cancel", "", nil).Want(200)
	withBouncedMail(s, "revoked")
	Find(agent, "revoked").Submit("/revoke", "reason", "r").Says(200, "Revoked")
	withBouncedMail(s, "blocked")
	s.Command("blocks", "add", "blocked@example.com")
	s.Begin("arrived", "arrived@example.com")
	s.Visitor().SignUp("hosted@example.com")
	bounceSoftly(s, "hosted@example.com", 1)
	s.DB.Advance(2 * time.Minute)
	s.Resend(twice)
	bounceSoftly(s, "twice@example.com", 2)
	s.Visitor().SignUp("hosted@example.com")
	bounceSoftly(s, "hosted@example.com", 2)
	s.Resend(remailed)
	s.Begin("bounces-later", "bounces-later@example.com")

	list := agent.Open("/admin/mails?state=bounced")
	withBouncedMail(s, "comes-later")
	bounceSoftly(s, "bounces-later@example.com", 1)
	confirm := agent.Open(list.LinkNamed(resendAll)).Says(200, "10 mails, of 9 verifications")
	confirm.Submit("/mails/resend", "reason", "").Says(422, "Give a reason")
	pages := AtOnce(2, func(int) Page { return confirm.Submit("/mails/resend", "reason", "A bad night") })

	page := finished(s, pages[0]).Says(200, "Mails queued: 3. Skipped: 6.", "A bad night", "state bounced")
	s.DB.Expect("hosted@example.com, open@example.com, twice@example.com", resentTo)
	s.DB.Expect("blocked blocked, cancelled already_cancelled, hosted already_mailed, hosted queued, open queued, "+
		"remailed already_mailed, revoked stopped, twice queued, verified already_verified", taskOutcomes)
	s.DB.Expect("support@example.com A bad night", "SELECT actor, reason FROM audit_log WHERE action = 'bulk_resend'")
	agent.Open(page.LinkNamed("Revoked or stopped: 1")).Says(200, "revoked@example.com")
	Contains(t, page.LinkNamed("Lift recent blocks"), "/admin/blocks", "#lift-recent")
	Lacks(t, page.Text(), "no longer matched")
	agent.Open("/admin/tasks").Says(200, "Resend in bulk", "Mails queued: 3.")
	s.Confirm(s.Relay.Await("open@example.com", 2).Token()).Want(200)
}

func TestOperatorsWhoResendTheSameListSendOneMailBetweenThem(t *testing.T) {
	s := ParallelSite(t)
	for i := range 20 {
		withBouncedMail(s, fmt.Sprint("user", i))
	}
	confirms := []Page{confirmation(s.Operator("support"), "state=bounced", resendAll), confirmation(s.Operator("owner"), "state=bounced", resendAll)}

	AtOnce(2, func(i int) Page { return confirms[i].Submit("/mails/resend", "reason", "r").Says(200) })

	s.DB.Await("2 0", "SELECT count(*), ("+openTasks+") FROM tasks")
	s.DB.Expect("20 20", "SELECT count(*), count(DISTINCT email) FROM ("+resentTo+") resent")
}

func TestOwnerStopsAQueuedFloodOfSignupsAndAPIUsersStillGetTheirMail(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(451, smtp.EnhancedCode{4, 7, 1}, "Later") }})
	for i := range 5 {
		s.Visitor().SignUp(fmt.Sprintf("junk%d@example.com", i))
	}
	s.Create("1", ana)
	Lacks(t, s.Operator("support").Open("/admin/mails").Text(), cancelAll)
	owner := s.Operator("owner")

	confirm := confirmation(owner, "state=queued&origin=hosted", cancelAll).Says(200, "Cancel 5 verifications")
	finished(s, confirm.Submit("/mails/cancel", "reason", "A flood")).Says(200, "Verifications cancelled: 5. Skipped: 0.")

	s.DB.Expect("api pending - queued 1, hosted cancelled operator cancelled 5", `SELECT u.origin, v.status, coalesce(v.cancel_cause::text, '-'), e.state, count(*)
		FROM verifications v JOIN users u ON u.id = v.user_id JOIN outbox_events e ON e.verification_id = v.id GROUP BY 1, 2, 3, 4 ORDER BY 1`)
	Find(owner, "junk0@example.com").Says(200, "an operator cancelled the request", "A flood")
	s.Relay.Behave(Behaviour{})
	s.DB.Exec("UPDATE river_job SET scheduled_at = now(), state = 'available' WHERE kind = 'send_mail' AND state IN ('scheduled', 'available')")
	s.Relay.Await(ana, 1)
	Equal(t, "the junk that left", len(s.Relay.Mails("junk0@example.com")), 0)
}

func TestABulkActionExplainsWhyItTookFewerThanWereConfirmed(t *testing.T) {
	s := ParallelSite(t)
	for _, user := range []string{"ana", "bo", "cy"} {
		s.Begin(user, user+"@example.com")
	}
	s.Settle()
	owner := s.Operator("owner")
	resend := confirmation(owner, "state=accepted", resendAll).Says(200, "Resend up to 3 mails")
	cancel := confirmation(owner, "state=accepted", cancelAll).Says(200, "Cancel 3 verifications")
	bounceSoftly(s, "bo@example.com", 1)

	const why = "The confirmation counted 3 verifications, but 1 no longer matched the filter"
	finished(s, resend.Submit("/mails/resend", "reason", "r")).Says(200, "Mails queued: 2. Skipped: 0.", why)
	finished(s, cancel.Submit("/mails/cancel", "reason", "r")).Says(200, "Verifications cancelled: 2. Skipped: 0.", why)
}

func TestBulkCancelTakesOneTagInOneAppAndLeavesTheVerified(t *testing.T) {
	s := ParallelSite(t)
	for _, user := range []string{"open", "verified"} {
		s.Create(user, user+"@example.com", "tag", "spring")
	}
	s.Create("other", "other@example.com", "tag", "summer")
	s.BeginIn(s.AddApp("shop"), "shopper", "shopper@example.com", "tag", "spring")
	s.Confirm(s.Relay.Await("verified@example.com", 1).Token()).Want(200)
	link := s.Relay.Await("open@example.com", 1).Token()
	owner := s.Operator("owner")

	finished(s, confirmation(owner, "tag=spring", cancelAll).Submit("/mails/cancel", "reason", "r")).Says(200, "Already verified or used: 1")

	s.DB.Expect("open cancelled, verified already_verified", taskOutcomes)
	s.Confirm(link).Want(410)
	finished(s, confirmation(owner, "tag=spring&app=shop", cancelAll).Submit("/mails/cancel", "reason", "r")).Says(200, "cancelled: 1", "in the app shop")
	s.DB.Expect("other@example.com", "SELECT email FROM verifications WHERE status = 'pending'")
}

func TestTheConfirmationCountsWhatTheListShows(t *testing.T) {
	s := ParallelSite(t)
	tagged := withBouncedMail(s, "tagged", "tag", "spring")
	s.Begin("plain", "plain@example.org")
	s.Visitor().SignUp("hosted@example.org")
	s.Settle()
	agent := s.Operator("support")
	for filter, want := range map[string]int{
		"": 3, "state=accepted": 2, "state=bounced": 1, "state=queued": 0, "cause=mailbox_full": 1, "origin=api": 2, "origin=hosted": 1,
		"tag=spring": 1, "tag=spr": 0, "domain=example.org": 2, "address=plain@example.org": 1, "relay=" + s.Relay.Address: 3, "relay=none": 0,
		"to=2001-01-01": 0, "from=2001-01-01": 3, "from=9000-01-01": 0, "verification=" + tagged.Get("verification_id"): 1,
	} {
		Equal(t, "the rows under "+filter, strings.Count(agent.Open("/admin/mails?"+filter).Body, `data-label="Attempts"`), want)
		agent.Open("/admin/mails/resend?"+filter).Says(200, fmt.Sprintf(", of %d verification", want))
	}
}

func TestADamagedBulkFormStartsNothing(t *testing.T) {
	s := ParallelSite(t)
	withBouncedMail(s, "1")
	agent := s.Operator("support")
	confirm := confirmation(agent, "state=bounced", resendAll)
	for name, values := range map[string][]string{"shown_at": {"", "soon", "-1", "0"}, "state": {"lost", "queued"}, "request_key": {""}} {
		for _, value := range values {
			path, fields := confirm.Form("/mails/resend")
			fields.Set("reason", "r")
			fields.Set(name, value)
			Equal(t, "whether "+name+"="+value+" is refused", agent.Do("POST", path, fields).Status/100, 4)
		}
	}
	s.DB.Expect("0", "SELECT count(*) FROM tasks")
	agent.Open("/admin/tasks/17").Says(404)
}

func TestAResendThatANodeDiedInLosesNobodyAndMailsNobodyTwice(t *testing.T) {
	s := ParallelSite(t)
	const people = 230 // more than one step takes
	for i := range people {
		s.Create(fmt.Sprint(i), fmt.Sprintf("user%d@example.com", i))
	}
	s.Settle()
	confirm := confirmation(s.Operator("support"), "", resendAll)
	// The lock lets the first step send its mails, and keeps it from storing their outcomes.
	s.DB.Exec(`CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(99); RETURN NULL; END';
		CREATE TRIGGER pause BEFORE UPDATE ON task_items EXECUTE FUNCTION pause()`)
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(99)")
	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")
	confirm.Submit("/mails/resend", "reason", "r").Says(200, "running")
	s.Stop(syscall.SIGKILL)
	s.DB.Expect("0", "SELECT done FROM tasks")
	release()

	s.Start()

	s.DB.Await(fmt.Sprintf(`{"queued": %d}`, people), "SELECT counts::text FROM tasks WHERE finished_at IS NOT NULL")
	s.DB.Expect(fmt.Sprint(people, people), "SELECT count(*), count(DISTINCT email) FROM ("+resentTo+") resent")
}

func TestATaskIsExportedErasedAndPruned(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.Begin("2", "bo@example.com")
	owner := s.Operator("owner")
	ofAna := finished(s, confirmation(owner, "address="+url.QueryEscape(ana), resendAll).Submit("/mails/resend", "reason", "For "+ana))
	finished(s, confirmation(owner, "", cancelAll).Submit("/mails/cancel", "reason", "Because of "+ana))
	s.Settle()
	Contains(t, s.Read("/v1/users/1/export").Want(200).Body, "bulk_resend", "bulk_cancel")
	Lacks(t, s.Read("/v1/users/2/export").Want(200).Body, ana)

	s.Call("DELETE", "/v1/users/1", "").Want(204)

	Lacks(t, s.DB.Dump(), ana, url.QueryEscape(ana))
	ofAna.Reload().Says(200, "For (erased)", "Mails queued: 1.")
	s.Command("prune")
	s.DB.Expect("2", "SELECT count(*) FROM tasks")
	s.DB.Advance(91 * Day)
	s.Command("prune")
	s.DB.Expect("0 0", "SELECT count(*), (SELECT count(*) FROM task_items) FROM tasks")
}
