package pages

import (
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const moved = "moved@example.com"

// signUpAndRedeem goes the whole way in a new browser, and returns the user_id that the app gets.
func signUpAndRedeem(s *Site, email string) string {
	s.DB.Advance(time.Hour)
	s.Settle()
	before := len(s.Relay.Mails(email))
	page := s.Visitor().SignUpFrom("return_url="+DoneURL, email)
	return redeem(s, "", page.Submit("/code", "code", s.Relay.Await(email, before+1).Code)).Want(200).Get("user_id")
}

func reverify(s *Site, key, user, email string) Response {
	return s.Call("POST", CreatePath, fmt.Sprintf(`{"user_id":%q,"email":%q,"reverify":true}`, user, email), "Idempotency-Key", key)
}

func TestReverifyMailsAVerifiedAddressWhichStaysVerified(t *testing.T) {
	s := ParallelSite(t)
	first, mail := s.Begin("1", ana)
	verifiedAt := s.Confirm(mail.Token()).Get("verified_at")

	early := reverify(s, "early", "1", ana).Want(202, "reason=cooldown")
	s.DB.Advance(time.Minute)
	reverify(s, "again", "1", ana).Want(201, "verification_id="+early.Get("verification_id"))
	s.DB.Expect("verified link, pending -", Statuses)
	s.Post(CreatePath, "again", Fields{"user_id": "1", "email": ana}).Want(409, "code=key_conflict")
	s.Create("1", ana).Want(202, "reason=already_verified", "verification_id="+first.Get("verification_id"))
	s.Resend(first).Want(202, "reason=already_verified")
	s.Read("/v1/users/1").Want(200, "verified_email="+ana, "verified_at="+verifiedAt, "pending_email=null")

	s.Confirm(s.Relay.Await(ana, 2).Token()).Want(200, "id="+early.Get("verification_id"))
	s.DB.Expect("verified link, verified link", Statuses)
	Contains(t, s.Create("1", ana, "reverify", "yes").Want(400, "code=invalid_body").Get("detail"), "reverify must be true or false")
}

func TestGeneratedUserIDContinuesTheSamePerson(t *testing.T) {
	s, app := siteWithApp(t), NewReceiver(t)
	id := signUpAndRedeem(s, ana)
	verifiedAt := s.Read("/v1/users/" + id).Get("verified_at")

	same := s.Create(id, ana).Want(202, "reason=already_verified")
	s.Read(same.Path()).Want(200, "origin=api", "status=verified", "method=code", "verified_at="+verifiedAt)
	s.Visitor().Open(same.Get("page_url")).Says(200, "verified")
	_, mail := s.Begin(id, moved)
	s.Read("/v1/users/"+id).Want(200, "verified_email="+ana, "pending_email="+moved)
	s.Confirm(mail.Token()).Want(200, "origin=api", "user_id="+id)
	s.Read("/v1/users/"+id).Want(200, "verified_email="+moved, "pending_email=null")

	owner := s.Operator("owner")
	owner.Open("/admin").Says(200, "People started 1")
	Find(owner, ana).Says(200, "Verified "+moved)
	s.Command("webhooks", "add", app.URL)
	Find(owner, id).Says(200, ana, moved).Submit("/erase", "reason", "asked").Says(200, "erased")
	s.DB.Expect("0", "SELECT count(*) FROM users")
	s.DB.Expect("user.erased", "SELECT type FROM webhook_messages")
}

func TestOldMailboxCannotSignUpAsThePersonWhoLeftIt(t *testing.T) {
	s := siteWithApp(t)
	id := signUpAndRedeem(s, ana)
	Equal(t, "the id while the address stands", signUpAndRedeem(s, ana), id)
	s.DB.Advance(time.Minute)
	signedIn := s.Visitor()
	account := signedIn.SignUp(ana).Submit("/code", "code", s.Relay.Await(ana, 3).Code).Says(200, ana)
	s.DB.Advance(time.Minute)
	open := s.Visitor().SignUpFrom("return_url="+DoneURL, ana)
	openMail := s.Relay.Await(ana, 4)

	_, mail := s.Begin(id, moved)
	s.Confirm(mail.Token()).Want(200)
	s.DB.Expect("cancelled address_change", "SELECT status, cancel_cause FROM verifications WHERE status <> 'verified'")
	open.Submit("/code", "code", openMail.Code).Says(410, "cancelled")
	refused := account.Submit("/account/erase", "email", ana).Says(403, "Nothing was erased", "another address")
	Lacks(t, refused.Text()+signedIn.Open(s.Relay.Await(ana, 3).Link).Text(), "on this device")

	another := signUpAndRedeem(s, ana)
	Equal(t, "the old mailbox has the person's id", another == id, false)
	Equal(t, "the id of a signup with the new address is the person's", signUpAndRedeem(s, moved) == id, false)
	s.Read("/v1/users/"+id).Want(200, "verified_email="+moved)
	s.Call("DELETE", "/v1/users/"+id, "").Want(204)
	Equal(t, "the old mailbox's own id, later", signUpAndRedeem(s, ana), another)
}

// Release 0.1.0 left such a signup open when its person proved another address, so a database may still hold one.
func TestSignupThatOutlivedAnAddressChangeProvesNothing(t *testing.T) {
	s := siteWithApp(t)
	owner := s.Operator("owner")
	for name, present := range map[string]func(Page, Mail){
		"link": func(_ Page, mail Mail) { s.Confirm(mail.Token()).Want(410, "code=token_revoked") },
		"code": func(page Page, mail Mail) { page.Submit("/code", "code", mail.Code).Says(410, "cancelled") },
		"hand": func(_ Page, mail Mail) { Find(owner, mail.To).Submit("/verify", "reason", "r").Says(410, "cancelled") },
	} {
		email := name + "@example.com"
		id := signUpAndRedeem(s, email)
		s.Begin(id, "new-"+email)
		s.DB.Advance(time.Minute)
		page := s.Visitor().SignUpFrom("return_url="+DoneURL, email)
		mail := s.Relay.Await(email, 2)
		s.DB.Exec("UPDATE users SET verified_email = $1, verified_at = now() WHERE external_id = $2 AND origin = 'api'", "new-"+email, id)

		present(page, mail)
		s.DB.Expect("verified, cancelled", "SELECT status FROM verifications WHERE address = $1 ORDER BY created_at", email)
	}
}

func TestErasureReachesACorrectedTypoButNotItsOwner(t *testing.T) {
	s, app := siteWithApp(t), NewReceiver(t)
	const somebodys, nobodys = "anna@example.com", "aan@example.com"
	somebody := signUpAndRedeem(s, somebodys)
	s.Command("webhooks", "add", app.URL)
	s.DB.Advance(time.Minute)

	page := s.Visitor().SignUp(somebodys)
	for _, email := range []string{nobodys, ana} {
		page = page.Submit("/correct", "email", email)
	}
	page.Submit("/code", "code", s.Relay.Await(ana, 1).Code).Submit("/account/erase", "email", ana).Says(200, "erased")

	s.DB.Expect(somebodys+" verified", "SELECT address, status FROM verifications")
	s.DB.Expect(somebody, "SELECT external_id FROM users")
	s.DB.Expect("user.erased", "SELECT type FROM webhook_messages")
	Lacks(t, s.DB.Dump(), nobodys, ana)
}
