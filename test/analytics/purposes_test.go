package analytics

// Single-use purposes have counts of their own, and change none of those of verify.

import (
	"regexp"
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/ledger"
	. "counterfoil/test/bed"
)

func siteWithReturnURL(t *testing.T) *Site {
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL)
	return s
}

// ask requests a mail with a purpose, and returns the receipt and the mail.
func ask(s *Site, purpose, user, email string, more ...string) (Response, Mail) {
	before := len(s.Relay.Mails(email))
	receipt := s.Create(user, email, append([]string{"purpose", purpose, "return_url", DoneURL}, more...)...).Want(201, "decision=sent")
	mail := s.Relay.Await(email, before+1)
	s.Settle()
	return receipt, mail
}

func signIn(s *Site, user, email string) Response {
	receipt, mail := ask(s, "sign_in", user, email)
	s.Confirm(mail.Token(), "purpose", "sign_in").Want(200)
	return receipt
}

func TestEachPurposeHasItsOwnCounts(t *testing.T) {
	s := siteWithReturnURL(t)
	product := s.Operator("product")
	s.Begin("1", ana)
	s.Settle()
	Lacks(t, product.Open("/admin").Text(), "By purpose")
	ofVerify := product.Open("/admin/counts.csv").Body

	signIn(s, "1", ana)
	ask(s, "sign_in", "1", ana)
	s.Create("1", ana, "purpose", "sign_in", "return_url", DoneURL).Want(202, "reason=cooldown")
	s.DB.Exec(`UPDATE outbox_events e SET state = 'delivered' FROM verifications v WHERE v.id = e.verification_id AND v.is_spent`)
	_, invitation := ask(s, "invite", "2", "bo@example.com")
	s.Report(inbox.BounceReport(invitation.Message, "5.1.1", "User unknown"))

	Equal(t, "the counts of verify", product.Open("/admin/counts.csv").Body, ofVerify)
	Contains(t, product.Open("/admin/counts.csv?purpose=any").Body,
		"day,metric,label,total,purpose\n", ",funnel,started,1,verify\n", ",decisions,sent,2,sign_in\n", ",deliveries,bounced,1,invite\n")
	Lacks(t, product.Open("/admin/counts.csv?purpose=sign_in").Body, ",verify", ",invite", "funnel")
	overview := product.Open("/admin").Says(200, "People started 1", "Verification 1 0 1 0 0 0 Sign-in 3 1 2 1 0 1 Invitation 1 0 1 0 1 0")
	signIns := product.Open(overview.LinkNamed("Sign-in")).Says(200, "Requests 3 Requests suppressed 33% Mails sent 2 Completed 1")
	Lacks(t, signIns.Text(), "Funnel")
	product.Open("/admin?purpose=reset").Says(200, "No request had this purpose")
	product.Open("/admin?purpose=nonsense").Says(404)
	product.Open("/admin/counts.csv?purpose=nonsense").Says(404)
}

func TestAPersonEntersTheFunnelWithTheirFirstVerify(t *testing.T) {
	s := siteWithReturnURL(t)
	signIn(s, "1", ana)
	ask(s, "invite", "1", ana, "tag", "invited")
	Equal(t, "the funnel before", CountsOf(t, s.Operator("product"), "funnel"), "")
	s.DB.Advance(3 * Day)

	s.Create("1", ana, "tag", "spring").Want(201)
	s.Settle()
	signIn(s, "1", ana)

	product := s.Operator("owner")
	Equal(t, "the funnel", CountsOf(t, product, "funnel"), "accepted 1, started 1")
	Equal(t, "the tags", CountsOf(t, product, "started_by_tag"), "spring 1")
	s.DB.Expect("t", "SELECT p.started_at = v.created_at FROM counted_people p, verifications v WHERE v.purpose = 'verify'")
}

func TestASignInDoesNotCountItsUserAgain(t *testing.T) {
	s := siteWithReturnURL(t)
	product := s.Operator("product")
	s.Begin("1", ana)
	s.Settle()
	CountsOf(t, product, "funnel")
	rowVersion := s.DB.Rows("SELECT xmin::text FROM counted_people")

	receipt, mail := ask(s, "sign_in", "1", ana)
	s.ConfirmCode(receipt, OtherThan(mail.Code), "purpose", "sign_in")
	s.DB.Advance(2 * time.Minute)
	signIn(s, "1", ana)

	CountsOf(t, product, "funnel")
	s.DB.Await("0", "SELECT count(*) FROM ledger_changes")
	s.DB.Expect(rowVersion, "SELECT xmin::text FROM counted_people")
}

func TestAnExperimentLeavesOutSingleUsePurposes(t *testing.T) {
	s := siteWithReturnURL(t)
	for _, purpose := range ledger.Purposes {
		if setting := purpose.Rules().LifetimeSetting; purpose.IsSingleUse() {
			Contains(t, s.Try("", "experiments", "start", setting+"=5m").Stderr, setting, "reaches only mails that verify")
		}
	}
	s.Command("experiments", "start", "cooldown=10m", "--time-to-verify", "1h")
	s.Begin("1", ana)
	signIn(s, "1", ana)
	signIn(s, "2", "bo@example.com")

	s.DB.Advance(2 * time.Hour)

	s.DB.Await("1 0 1", "SELECT sum(people), sum(verified), sum(mails) FROM experiment_sides")
}

func TestThePreviewReplaysNoSignIn(t *testing.T) {
	s := siteWithReturnURL(t)
	s.Begin("1", ana)
	signIn(s, "1", ana)
	signIn(s, "1", ana)

	preview := s.Operator("product").Open(SettingsPath).Submit(SettingsPath, "do", "preview", "cooldown", "10m")

	preview.Says(200, "On the same 1 requests, yours give the same number of mails")
}

func TestASignInStopsNoReminderAndAnnouncesNoExpiry(t *testing.T) {
	s := siteWithReturnURL(t)
	s.Set("remind_after=2h")
	s.Command("webhooks", "add", NewReceiver(t).URL, "--events", "verification.expired")
	verification, _ := s.Begin("1", ana)
	signIn(s, "1", ana)
	ask(s, "reset", "1", ana)

	s.DB.Advance(2*time.Hour + time.Minute)
	s.DB.Await("verify sent", `SELECT v.purpose, r.decision FROM verification_resend_receipts r
		JOIN verifications v ON v.id = r.verification_id WHERE r.entry_point = 'reminder'`)
	s.Settle()

	s.DB.Advance(2 * Day)
	s.DB.Await(verification.Get("verification_id"), "SELECT body::jsonb #>> '{data,verification_id}' FROM webhook_messages")
}

func TestRetentionKeepsOnlyTheProofOfAnAddress(t *testing.T) {
	s := siteWithReturnURL(t)
	s.Set("retention=7d")
	_, mail := s.Begin("verified", ana)
	s.Confirm(mail.Token()).Want(200)
	signIn(s, "verified", ana)
	signIn(s, "guest", "bo@example.com")
	ask(s, "reset", "guest", "bo@example.com")
	s.DB.Advance(9 * Day)

	s.Command("prune")

	s.DB.Expect("verified verify", "SELECT u.external_id, v.purpose FROM users u LEFT JOIN verifications v ON v.user_id = u.id")
	s.DB.Expect("sign_in 2, verify 1", "SELECT purpose, sum(total) FROM daily_counts WHERE metric = 'methods' GROUP BY 1 ORDER BY 1")
}

func TestManySignInsAreErasedInStepsWithTheirDescriptions(t *testing.T) {
	s := siteWithReturnURL(t)
	receipt, mail := ask(s, "sign_in", "1", ana, "context", "device:4711", "description", "From the blue laptop")
	s.Confirm(mail.Token(), "purpose", "sign_in").Want(200)
	s.DB.AddEarlierProofs(receipt.Get("verification_id"), 1200)
	s.DB.Exec(`CREATE TABLE deletions (transaction_id xid8);
		CREATE FUNCTION note_deletion() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO deletions VALUES (pg_current_xact_id()); RETURN NULL; END';
		CREATE TRIGGER note_deletion AFTER DELETE ON verifications FOR EACH ROW EXECUTE FUNCTION note_deletion()`)

	s.Call("DELETE", "/v1/users/1", "").Want(204)

	s.DB.Expect("1201 t", "SELECT sum(n), max(n) <= 500 FROM (SELECT count(*) AS n FROM deletions GROUP BY transaction_id) steps")
	Lacks(t, s.DB.Dump(), "device:4711", "blue laptop", ana)
}

func TestTheAuditNamesDamageToAPurposesPromises(t *testing.T) {
	s := siteWithReturnURL(t)
	s.Command("webhooks", "add", NewReceiver(t).URL)
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token()).Want(200)
	spent := signIn(s, "1", ana).Get("verification_id")
	open, _ := ask(s, "sign_in", "1", ana)
	ask(s, "invite", "1", ana, "context", "team:1")
	invitation, _ := ask(s, "invite", "1", ana, "context", "team:2")
	s.Stop(syscall.SIGTERM)
	Lacks(t, s.Command("audit"), "BROKEN")

	pending := open.Get("verification_id")
	ofSpent, ofPending := " WHERE id = '"+spent+"'", " WHERE id = '"+pending+"'"
	for _, c := range []struct{ table, change, promise, row string }{
		{"verifications", "is_spent = false" + ofSpent, "spent exactly when", spent},
		{"verifications", "is_spent = true" + ofPending, "spent exactly when", pending},
		{"verifications", "methods = 'code'" + ofSpent, "method that it left out", spent},
		{"verifications", "method = 'manual'" + ofSpent, "no single-use", spent},
		{"outbox_events", "is_reminder = true WHERE verification_id = '" + pending + "'", "no single-use", pending},
		{"users", "verified_at = (SELECT verified_at FROM verifications" + ofSpent + ")", "no single-use", spent},
		{"webhook_messages", `body = '{"data": {"verification_id": "` + spent + `"}}'`, "no single-use", spent},
		{"verifications", "created_at = created_at - interval '1 hour'" + ofPending, "cancels the open", pending},
		{"verifications", "context = 'team:1' WHERE purpose = 'invite'", "no cooldown has two mails", invitation.Get("command_id")},
		{"verifications", "verified_at = verified_at + interval '1 hour'" + ofSpent, "no cooldown has two mails", open.Get("command_id")},
	} {
		s.DB.Exec("CREATE TABLE saved AS SELECT * FROM " + c.table)
		s.DB.Exec("UPDATE " + c.table + " SET " + c.change)
		output := s.Try("", "audit").Stdout
		Equal(t, "found: "+c.change+"\n"+output, regexp.MustCompile(`BROKEN .*`+c.promise+`.*\n.* `+c.row).MatchString(output), true)
		// With foreign keys off, the rows can be put back one table at a time.
		s.DB.Exec("SET LOCAL session_replication_role = replica; DELETE FROM " + c.table + "; INSERT INTO " + c.table + " SELECT * FROM saved; DROP TABLE saved")
	}
}
