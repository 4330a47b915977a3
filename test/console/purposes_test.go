package console

import (
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const returnURL = "https://app.example/done"

func purposesSite(t *testing.T) *Site {
	s := ParallelSite(t)
	s.Set("return_urls=" + returnURL)
	return s
}

// request starts a single-use verification for ana, and waits until any mail for it has left.
func request(s *Site, purpose string, more ...string) Response {
	receipt := s.Create("1", ana, append([]string{"purpose", purpose, "return_url", returnURL}, more...)...)
	s.Settle()
	return receipt
}

func verifyAna(s *Site) {
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token()).Want(200)
}

// diagnosePurpose is diagnose for ana and one purpose. It holds that the purpose is one click away on the person's page.
func diagnosePurpose(s *Site, purpose, label, cause string) Response {
	told := s.Read("/v1/diagnosis?q="+url.QueryEscape(ana)+"&purpose="+purpose).Want(200, "cause="+cause)
	agent := s.Operator("support")
	for _, link := range []string{Find(agent, ana).LinkNamed(label), told.Get("console_url")} {
		agent.Open(link).Says(200, told.Get("summary"), told.Get("next_step"), told.Get("reply"))
	}
	return told
}

func TestDiagnosisExplainsTheLatestRequestUnlessAPurposeIsGiven(t *testing.T) {
	s := purposesSite(t)
	verifyAna(s)
	Contains(t, diagnosePurpose(s, "reset", "Password reset", "not_requested").Get("reply"), "no password reset request for "+ana)

	signIn := request(s, "sign_in")
	request(s, "reset")
	Contains(t, diagnose(t, s, ana, "sent").Get("reply"), "the password reset mail")
	Contains(t, diagnose(t, s, signIn.Get("verification_id"), "sent").Get("reply"), "the sign-in mail")
	diagnosePurpose(s, "verify", "Verification", "verified")

	s.Confirm(s.Relay.Await(ana, 3).Token(), "purpose", "reset").Want(200)
	Lacks(t, diagnose(t, s, ana, "used").Body, "verified")
	Contains(t, diagnosePurpose(s, "sign_in", "Sign-in", "superseded").Get("summary"), "the password reset", "was completed")

	request(s, "reset")
	diagnose(t, s, "1", "sent")
	s.DB.Advance(time.Hour)
	Contains(t, diagnose(t, s, ana, "link_expired").Get("next_step"), "start again in the app")
	Contains(t, s.Read("/v1/diagnosis?q=1&purpose=login").Want(422, "code=invalid_field").Body, "sign_in")
}

func TestDiagnosisOfASuppressedRequestPointsToTheMailThatStillWorks(t *testing.T) {
	s := purposesSite(t)
	request(s, "sign_in")
	for range 25 {
		request(s, "sign_in").Want(202, "reason=cooldown")
	}
	Contains(t, diagnose(t, s, "1", "cooldown").Get("reply"), "The link in our mail of", "still works")
	s.Confirm(s.Relay.Await(ana, 1).Token(), "purpose", "sign_in").Want(200)
	diagnose(t, s, "1", "used")

	request(s, "approve", "context", "delete:1")
	request(s, "approve", "context", "delete:1").Want(202, "reason=cooldown")
	Contains(t, diagnose(t, s, ana, "cooldown").Get("reply"), "The code in our mail of")
	request(s, "approve", "context", "delete:2").Want(202, "reason=cooldown")
	Lacks(t, diagnose(t, s, ana, "cooldown").Body, "still works")
}

func TestDiagnosisOfACodeOnlyMailNamesNoLinkAndItsAdviceWorks(t *testing.T) {
	s := purposesSite(t)
	s.Set("code_guesses=3")
	approval := request(s, "approve", "context", "delete:1")
	for range 3 {
		s.ConfirmCode(approval, "00000000", "purpose", "approve", "context", "delete:1")
	}
	told := diagnose(t, s, ana, "code_locked")
	Lacks(t, told.Body, "link", "verif")
	Contains(t, told.Get("next_step"), "resend with the cooldown overridden")

	Find(s.Operator("support"), ana).Submit("/resend", "reason", "r", "override", "on").Says(200, "on its way")
	s.ConfirmCode(approval, s.Relay.Await(ana, 2).Code, "purpose", "approve", "context", "delete:1").Want(200)
}

func TestDiagnosisBlamesAComplaintOnlyWhereItBlocks(t *testing.T) {
	s := purposesSite(t)
	verifyAna(s)
	s.DB.Exec("INSERT INTO blocks (address_hash, kind, verification_id, created_at) SELECT address_hash, 'complaint', id, now() FROM verifications")
	request(s, "reset").Want(201)
	Contains(t, diagnose(t, s, ana, "sent").Get("summary"), "but not this mail")
	request(s, "invite").Want(202, "reason=blocked")
	diagnose(t, s, ana, "complaint")
}

func TestDiagnosisKnowsWhenTheLastResortMailIsDue(t *testing.T) {
	s := purposesSite(t)
	s.DB.Exec("UPDATE clock.shift SET by = timestamptz '2030-05-01 10:00:10Z' - now()")
	s.Set("mails_per_hour=1")
	request(s, "sign_in")
	s.DB.Advance(2 * time.Minute)
	request(s, "sign_in").Want(202, "reason=mailbox_limit")
	Contains(t, diagnose(t, s, ana, "mailbox_limit").Get("next_step"), "Wait until 10:21", "still works")
}

const manySignIns = `
INSERT INTO verifications (id, user_id, email, address, address_hash, mailbox_hash, locale, return_url, state, app_id,
	purpose, status, method, is_spent, created_at, verified_at)
SELECT gen_random_uuid(), user_id, email, address, address_hash, mailbox_hash, '', '', '', app_id,
	purpose, status, method, is_spent, created_at + n * interval '1 microsecond', verified_at + n * interval '1 microsecond'
FROM verifications, generate_series(1, 10000) n WHERE purpose = 'sign_in'`

func TestManySignInsHideNoOtherPurpose(t *testing.T) {
	s := purposesSite(t)
	verifyAna(s)
	request(s, "invite", "context", "team:7", "description", "Bo invites you")
	signIn := request(s, "sign_in")
	s.Confirm(s.Relay.Await(ana, 3).Token(), "purpose", "sign_in").Want(200)
	s.DB.Exec(manySignIns)
	defer s.DB.Exec("DELETE FROM verifications WHERE purpose = 'sign_in' AND id <> $1", signIn.Get("verification_id")) // they have no tokens

	page := Find(s.Operator("support"), ana).Says(200, "Confirmed by link Verification", "Link only", "team:7", "Bo invites you", "newest 10 requests")
	Lacks(t, page.Text(), "no address yet")
	diagnosePurpose(s, "verify", "Verification", "verified")
	diagnosePurpose(s, "invite", "Invitation", "sent")
	Equal(t, "the user's list", listedPurposes(t, s, "user_id=1"), "verify")
}

func listedPurposes(t *testing.T, s *Site, query string) string {
	t.Helper()
	var purposes []string
	for cursor := new(""); cursor != nil; {
		var page struct {
			Data []struct{ Purpose string }
			Next *string `json:"next_cursor"`
		}
		Check(t, json.Unmarshal([]byte(s.Read(CreatePath+"?limit=2&cursor="+*cursor+"&"+query).Want(200).Body), &page))
		for _, item := range page.Data {
			purposes = append(purposes, item.Purpose)
		}
		cursor = page.Next
	}
	return strings.Join(purposes, " ")
}

func TestListsAndExportsAreDividedByPurpose(t *testing.T) {
	s := purposesSite(t)
	request(s, "reset")
	s.Begin("2", "bo@example.com")
	request(s, "invite", "context", "=1+1", "description", "@SUM(A1)")

	Equal(t, "the default list", listedPurposes(t, s, "status=pending"), "verify")
	Equal(t, "the resets", listedPurposes(t, s, "purpose=reset"), "reset")
	Equal(t, "the whole list", listedPurposes(t, s, "purpose=any"), "invite verify reset")
	Contains(t, s.Read(CreatePath+"?purpose=login").Want(422, "code=invalid_field").Body, "sign_in", "any")

	agent := s.Operator("support")
	for _, list := range []string{"receipts", "commands", "tokens", "mails"} {
		agent.Open("/admin/"+list).Says(200, ana+" Invitation", "bo@example.com Verification")
		page := agent.Open("/admin/"+list+"?purpose=reset").Says(200, ana+" Password reset")
		Lacks(t, page.Text(), "bo@example.com", ana+" Invitation")
		agent.Open(page.Link("/people/")).Says(200, "the password reset mail")
		agent.Open("/admin/"+list+"?purpose=login").Says(422, "no purpose")
	}
	rows := Must(csv.NewReader(strings.NewReader(agent.Open("/admin/receipts.csv?purpose=invite").Body)).ReadAll())(t)
	Equal(t, "the rows", len(rows), 2)
	Equal(t, "the last cells", strings.Join(rows[1][len(rows[1])-4:], " "), "invite '=1+1 '@SUM(A1) link")
	Contains(t, s.Read("/v1/users/1/export").Body, `"purpose" : "invite", "context" : "=1+1", "description" : "@SUM(A1)", "methods" : ["link"]`)
}

func TestABulkActionTakesOnlyThePurposeThatItsConfirmationShowed(t *testing.T) {
	s := purposesSite(t)
	owner := s.Operator("owner")
	s.Begin("2", "bo@example.com")
	request(s, "reset")
	request(s, "invite")
	const statuses = "SELECT purpose, status FROM verifications ORDER BY 1"

	confirm := confirmation(owner, "", cancelAll).Says(200, "1 mail, of 1 verification", "Password reset: 1")
	finished(s, confirm.Submit("/mails/cancel", "reason", "r")).Says(200, "purpose verify")
	s.DB.Expect("invite pending, reset pending, verify cancelled", statuses)
	finished(s, owner.Open(confirm.LinkNamed("Invitation: 1")).Submit("/mails/cancel", "reason", "r"))
	s.DB.Expect("invite cancelled, reset pending, verify cancelled", statuses)
}

func TestBulkResendOfResetsSkipsThoseWhoAskedAgainButNotTheVerified(t *testing.T) {
	s := purposesSite(t)
	reset := []string{"purpose", "reset", "return_url", returnURL}
	withBouncedMail(s, "again", reset...)
	withBouncedMail(s, "verified", reset...)
	s.Create("verified", "verified@example.com")
	s.Confirm(s.Relay.Await("verified@example.com", 2).Token()).Want(200)
	s.DB.Advance(2 * time.Minute)
	s.Create("again", "again@example.com", reset...).Want(201)

	finished(s, confirmation(s.Operator("support"), "state=bounced", resendAll).Submit("/mails/resend", "reason", "r"))
	s.DB.Expect("again already_mailed, verified queued", taskOutcomes)
}

func TestOperatorsCannotProveASingleUseRequestButCanRevokeIt(t *testing.T) {
	s := purposesSite(t)
	owner := s.Operator("owner")
	verifyAna(s)
	reset := request(s, "reset")
	request(s, "invite")
	page := Find(owner, ana)
	Lacks(t, page.Text(), "Verify by hand")
	_, form := page.Form("/revoke")
	form.Set("reason", "r")
	form.Set("request_key", rand.Text())
	Contains(t, owner.Do("POST", "/admin/verifications/"+reset.Get("verification_id")+"/verify", form).Text(), "Only an address can be verified by hand")
	s.Read(reset.Path()).Want(200, "status=pending")

	owner.Open(page.LinkNamed("Verification")).Submit("/revoke", "reason", "r").Says(200, "Revoked")
	s.DB.Expect("2", "SELECT count(*) FROM email_verification_tokens WHERE revoked_at IS NOT NULL")
}

func TestRevokeIsOfferedForAnInvitationThatNewerRequestsHide(t *testing.T) {
	s := purposesSite(t)
	request(s, "invite", "context", "old")
	s.DB.Exec("DELETE FROM sends") // as the pruning does after a day
	for range 11 {
		s.Post(request(s, "invite", "context", "new").Path()+"/cancel", "", nil).Want(200)
	}
	Find(s.Operator("support"), ana).Submit("/revoke", "reason", "r").Says(200, "Revoked")
	s.DB.Expect("0", "SELECT count(*) FROM email_verification_tokens WHERE revoked_at IS NULL")
}

func TestVerifyingByHandCancelsRequestsAtOtherAddresses(t *testing.T) {
	s := purposesSite(t)
	request(s, "reset")
	s.Begin("1", "new@example.com")
	Find(s.Operator("owner"), "new@example.com").Submit("/verify", "reason", "r").Says(200, "Verified by hand")
	s.DB.Expect("cancelled superseded", "SELECT status, cancel_cause FROM verifications WHERE purpose = 'reset'")
	Lacks(t, diagnose(t, s, ana, "superseded").Get("reply"), "new@")
}

func TestAnOldMailDoesNotShowALaterDescription(t *testing.T) {
	s := purposesSite(t)
	agent := s.Operator("support")
	first := s.Create("1", ana, "description", "The first wording")
	agent.Open("/admin/mails/"+first.Get("outbox_event_id")).Says(200, "The first wording")
	s.DB.Advance(2 * time.Minute)
	second := s.Create("1", ana, "description", "The second wording")

	Lacks(t, agent.Open("/admin/mails/"+first.Get("outbox_event_id")).Says(200, "A later request replaced").Text(), "second wording")
	Lacks(t, agent.Open("/admin/mails/"+second.Get("outbox_event_id")).Says(200, "The second wording").Text(), "A later request")
}
