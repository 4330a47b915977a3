package api

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/ledger"
	. "counterfoil/test/bed"
)

const appsOwnLink = "link_url=https://app.example.com/{purpose}/{token}"

// purposeSite is a site whose mails link to the app's own pages, so that no create needs a return URL.
func purposeSite(t *testing.T) *Site {
	t.Helper()
	s := ParallelSite(t)
	s.Set(appsOwnLink)
	return s
}

// ask creates a verification with a link and a code for the user 1, and waits for its mail.
func ask(s *Site, purpose, email string, more ...string) (Response, Mail) {
	earlier := len(s.Relay.Mails(email))
	receipt := s.Create("1", email, append([]string{"purpose", purpose, "methods", "link,code"}, more...)...).Want(201)
	return receipt, s.Relay.Await(email, earlier+1)
}

func TestProofIsAcceptedOnlyUnderItsOwnPurposeAndContext(t *testing.T) {
	s := purposeSite(t)
	receipt, mail := ask(s, "approve", ana, "context", "delete:17")
	for _, wrong := range [][]string{nil, {"purpose", "reset"}, {"purpose", "approve"}, {"purpose", "approve", "context", "delete:18"}} {
		s.Confirm(mail.Token(), wrong...).Want(400, "code=invalid_token")
		s.ConfirmCode(receipt, mail.Code, wrong...).Want(400, "code=invalid_token")
	}
	s.DB.Expect("0", "SELECT count(*) FROM token_uses")
	s.ConfirmCode(receipt, mail.Code[:6], "purpose", "approve", "context", "delete:17").Want(400, "code=wrong_code", "guesses_left=")

	s.ConfirmCode(receipt, mail.Code, "purpose", "approve", "context", "delete:17").Want(200, "purpose=approve", "context=delete:17")
	s.Confirm(mail.Token()).Want(400, "code=invalid_token")
	s.Read("/v1/users/1").Want(200, "verified_email=null", "pending_email=null")
}

func TestCreateWithBadTermsSaysWhatIsWrong(t *testing.T) {
	s := ParallelSite(t)
	s.Loose = true
	for _, c := range []struct {
		says   string
		fields []string
	}{
		{"purpose must be one of", []string{"purpose", "signin"}},
		{"takes no context", []string{"context", "x"}},
		{"needs a context", []string{"purpose", "approve"}},
		{"at most 255", []string{"purpose", "approve", "context", strings.Repeat("x", 256)}},
		{"needs a return_url", []string{"purpose", "reset"}},
		{"methods must be", []string{"methods", "manual"}},
		{"one line", []string{"description", "two\nlines"}},
		{"one line", []string{"description", "two\u2028lines"}},
		{"bidirectional", []string{"description", "gnp.\u202eexe"}},
		{"at most 300", []string{"description", strings.Repeat("é", 301)}},
		{"may not hold a link", []string{"description", "see HTTPS://evil.example"}},
		{"may not hold a link", []string{"description", "see ＷＷ\u200bw.evil.example"}},
	} {
		Contains(t, s.Create("1", ana, c.fields...).Want(422, "code=invalid_field").Get("detail"), c.says)
	}
	const change = `{"user_id": 1, "email": "ana@example.com", "purpose": "reset", "address_change": true}`
	Contains(t, s.Call("POST", CreatePath, change, "Idempotency-Key", "k").Want(422).Get("detail"), "only for the purpose verify")
	s.DB.Expect("0", "SELECT count(*) FROM verifications")
}

func TestKeyTellsTermsApartButNotTheirDefaults(t *testing.T) {
	s := purposeSite(t)
	s.Post(CreatePath, "key", Fields{"user_id": "1", "email": ana}).Want(201)
	s.Post(CreatePath, "key", Fields{"user_id": "1", "email": ana, "purpose": "verify", "methods": "code,link"}).Want(200)
	for name, value := range map[string]string{"purpose": "reset", "methods": "code", "description": "Our newsletter"} {
		s.Post(CreatePath, "key", Fields{"user_id": "1", "email": ana, name: value}).Want(409, "code=key_conflict")
	}
}

func TestMethodThatWasLeftOutCannotConfirm(t *testing.T) {
	s := purposeSite(t)
	receipt, first := ask(s, "verify", ana, "description", "Our newsletter")
	s.Create("1", ana, "methods", "link", "description", "Other words").Want(202, "reason=cooldown")
	s.Read(receipt.Path()).Want(200, "description=Our newsletter", "guesses_left=5")

	s.DB.Advance(time.Minute)
	s.Create("1", ana, "methods", "link").Want(201, "token_action=rotated")
	s.Read(receipt.Path()).Want(200, "description=Our newsletter", "code_expires_at=null", "guesses_left=null")
	s.ConfirmCode(receipt, first.Code).Want(400, "code=invalid_token")
	s.Confirm(first.Token()).Want(410, "code=token_revoked")
	s.Confirm(s.Relay.Await(ana, 2).Token()).Want(200)
}

func TestCodeOnlyMailIsNotSentWhileItsCodeCouldNotWork(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_guesses=1")
	for range 3 {
		receipt, mail := ask(s, "verify", ana)
		s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400, "code=wrong_code")
		s.DB.Advance(time.Minute)
	}
	s.Create("1", ana, "methods", "code").Want(202, "reason=mailbox_limit")

	signIn := s.Create("1", ana, "purpose", "sign_in", "methods", "code").Want(201)
	s.ConfirmCode(signIn, s.Relay.Await(ana, 4).Code, "purpose", "sign_in").Want(200)
	s.DB.Advance(Day)
	s.Create("1", ana, "methods", "code").Want(201)
}

func TestEachPurposeHasItsOwnLimitsAndAUsedMailCountsTowardNone(t *testing.T) {
	s := purposeSite(t)
	for _, purpose := range ledger.Purposes {
		var context []string
		if purpose.IsSingleUse() {
			context = []string{"context", "a"}
		}
		ask(s, string(purpose), ana, context...)
		s.Create("1", ana, append(context, "purpose", string(purpose))...).Want(202, "reason=cooldown")
	}
	ask(s, "invite", ana, "context", "b")
	s.Create("1", ana, "purpose", "approve", "context", "b").Want(202, "reason=cooldown")

	for range 7 {
		_, mail := ask(s, "approve", "bo@example.com", "context", "c")
		s.Confirm(mail.Token(), "purpose", "approve", "context", "c").Want(200)
	}
}

func TestStrangerWhoSpendsTheBudgetCannotLockAnyoneOut(t *testing.T) {
	s := purposeSite(t)
	for i := range 5 {
		s.Create("stranger", "ana+"+strconv.Itoa(i)+"@example.com", "purpose", "reset").Want(201)
	}
	s.Create("stranger", "ana+more@example.com", "purpose", "reset").Want(202, "reason=mailbox_limit")

	first, _ := ask(s, "reset", ana)
	expiry := s.Read(first.Path()).Get("link_expires_at")
	Equal(t, "the first receipt's retry_at", first.Get("retry_at"), expiry)
	s.DB.Advance(time.Minute)
	s.Create("1", ana, "purpose", "reset").Want(202, "reason=mailbox_limit", "retry_at="+expiry)

	s.DB.Advance(29 * time.Minute)
	_, mail := ask(s, "reset", ana)
	s.Confirm(mail.Token(), "purpose", "reset").Want(200)
}

func TestResetEndsWhatAnIntruderBegan(t *testing.T) {
	const intruders = "intruder@example.com"
	s := purposeSite(t)
	_, proof := ask(s, "verify", ana)
	s.Confirm(proof.Token()).Want(200)
	_, change := ask(s, "verify", intruders)
	ask(s, "sign_in", ana)
	ask(s, "approve", ana, "context", "payout")
	ask(s, "invite", ana)

	_, reset := ask(s, "reset", ana)
	s.Confirm(reset.Token(), "purpose", "reset").Want(200)
	s.DB.Expect("verify, sign_in, approve", "SELECT purpose FROM verifications WHERE cancel_cause = 'superseded' ORDER BY created_at")
	s.Confirm(change.Token()).Want(410, "code=token_revoked")
	s.Read("/v1/users/1").Want(200, "verified_email="+ana, "pending_email=null")
}

func TestNewAddressEndsTheOldOnesLinksOnlyOnceItIsProven(t *testing.T) {
	s := purposeSite(t)
	receipt, reset := ask(s, "reset", ana)
	_, change := ask(s, "verify", "new@example.com")
	s.Read(receipt.Path()).Want(200, "status=pending")
	s.Confirm(change.Token()).Want(200)
	s.Confirm(reset.Token(), "purpose", "reset").Want(410, "code=token_revoked")
}

func TestSingleUseProofSendsNoVerificationWebhook(t *testing.T) {
	s := purposeSite(t)
	s.Command("webhooks", "add", NewReceiver(t).URL)
	for _, purpose := range []string{"sign_in", "verify"} {
		_, mail := ask(s, purpose, ana)
		s.Confirm(mail.Token(), "purpose", purpose).Want(200)
	}
	s.DB.Expect("1", "SELECT count(*) FROM webhook_messages")
}

func TestComplaintDoesNotBlockAResetButABounceOrAnOperatorDoes(t *testing.T) {
	s := purposeSite(t)
	s.Set("cooldown=1s")
	_, mail := ask(s, "invite", ana)
	s.Report(mail.Feedback("abuse")).Want(202, "matched=1")
	s.DB.Advance(time.Second)
	s.Create("1", ana, "purpose", "invite").Want(202, "reason=blocked")

	_, mail = ask(s, "reset", ana, "priority", "bulk")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	s.Create("1", ana, "purpose", "sign_in").Want(202, "reason=blocked")

	s.DB.Advance(30 * Day)
	s.Create("1", ana).Want(202, "reason=blocked")
	ask(s, "sign_in", ana)
	s.Command("blocks", "add", ana)
	s.Create("1", ana, "purpose", "reset").Want(202, "reason=blocked")
}
