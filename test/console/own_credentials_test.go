package console

import (
	"net/url"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	ownerEmail    = "owner@example.com"
	passwordPath  = "/admin/password"
	operatorsPath = "/admin/operators"
	newPassword   = "a new password"

	// storedCredentials changes whenever an operator's password, second factor or recovery codes do.
	storedCredentials = `SELECT o.id, o.password_hash, o.session_epoch, f.recovery_hashes::text
		FROM operators o LEFT JOIN second_factors f ON f.operator_id = o.id ORDER BY o.email`
)

// changesWithASecondFactor are the forms with which an operator who has a second factor changes their own credentials.
var changesWithASecondFactor = []string{passwordPath, secondFactorPath + "/recovery-codes", secondFactorPath + "/remove"}

func postWithProof(browser *Visitor, path, password, code string) Page {
	return browser.Do("POST", path, url.Values{"current": {password}, "code": {code}, "password": {newPassword}})
}

func TestSettingUpASecondFactorNeedsThePasswordEvenWhenItIsRequired(t *testing.T) {
	t.Parallel()
	for _, required := range []string{"false", "true"} {
		t.Run("required="+required, func(t *testing.T) {
			s := ParallelSite(t, "COUNTERFOIL_REQUIRE_SECOND_FACTOR="+required)
			browser := s.Visitor()
			browser.SignIn(ownerEmail, Password)
			page := browser.Open(secondFactorPath)
			app := s.DB.Authenticator(page.Link("otpauth://"))
			for _, password := range []string{"", "not the password"} {
				page = page.Submit(secondFactorPath, "current", password, "code", app.Code(0))
				s.DB.Expect("0", "SELECT count(*) FROM second_factors")
				page.Says(422, "current password is wrong")
			}

			page.Submit(secondFactorPath, "current", Password, "code", app.Code(0)).Says(200, "is on")
			s.DB.Expect("1", "SELECT count(*) FROM second_factors")
		})
	}
}

func TestChangingOwnCredentialsNeedsBothThePasswordAndACode(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	app, recoveryCodes := enrol(t, s, owner)
	before := s.DB.Rows(storedCredentials)
	for _, path := range changesWithASecondFactor {
		postWithProof(owner, path, "not the password", recoveryCodes[0]).Says(422, "current password is wrong")
		postWithProof(owner, path, Password, "").Says(422, "needs a code")
		postWithProof(owner, path, Password, app.Code(100)).Says(422, "code is wrong")
		s.DB.Expect(before, storedCredentials)
	}

	form := owner.Open(passwordPath)
	form.Submit(passwordPath, "current", Password, "code", recoveryCodes[0], "password", "short").Says(422, "10 to 256")
	s.DB.Expect(before, storedCredentials)
	form.Submit(passwordPath, "current", Password, "code", recoveryCodes[0], "password", newPassword).Says(200, "was changed")
	postWithProof(owner, passwordPath, newPassword, recoveryCodes[0]).Says(422, "code is wrong")
}

func TestWrongGuessesInAnOpenBrowserAreThrottledAcrossItsForms(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	app, _ := enrol(t, s, owner)
	for i := range 10 {
		postWithProof(owner, changesWithASecondFactor[i%3], "not the password", app.Code(1)).Says(422, "current password is wrong")
	}
	postWithProof(owner, passwordPath, Password, app.Code(1)).Says(429, "15 minutes")

	s.DB.Advance(16 * time.Minute)
	for i := range 10 {
		postWithProof(owner, changesWithASecondFactor[i%3], Password, app.Code(100)).Says(422, "code is wrong")
	}
	postWithProof(owner, passwordPath, Password, app.Code(0)).Says(429, "wrong codes")
	s.DB.Expect("22", "SELECT sum(times) FROM audit_log WHERE action = 'sign_in_failed' AND actor = $1", ownerEmail)
}

func TestTheOperatorsPageCannotChangeTheOwnersOwnCredentials(t *testing.T) {
	s := ParallelSite(t)
	s.Command("operators", "role", "support@example.com", "owner")
	owner := s.Operator("owner")
	enrol(t, s, owner)
	before := s.DB.Rows(storedCredentials)
	for _, path := range []string{"/password", "/reset-second-factor", "/reset-sso", "/remove"} {
		for _, spelling := range []string{ownerEmail, " Owner@Example.com"} {
			page := owner.Do("POST", operatorsPath+path, url.Values{"operator": {spelling}, "password": {newPassword}, "reason": {"mine"}})
			s.DB.Expect(before, storedCredentials)
			page.Says(403, "your own account")
		}
	}
}

func TestAnOwnerWithNoPasswordCannotGiveThemselvesOne(t *testing.T) {
	provider := newIdentityProvider(t)
	s := ParallelSite(t, provider.variables()...)
	s.DB.Exec("UPDATE operators SET password_hash = '' WHERE email = $1", ownerEmail)
	owner := s.Visitor()
	provider.signIn(owner, operatorsPath, claims{"email": ownerEmail, "email_verified": true}, nil).Says(200, "Add an operator")
	before := s.DB.Rows(storedCredentials)

	page := owner.Do("POST", operatorsPath+"/password", url.Values{"operator": {ownerEmail}, "password": {newPassword}})
	s.DB.Expect(before, storedCredentials)
	page.Says(403, "another owner")
	postWithProof(owner, passwordPath, "", "").Says(409, "identity provider")
	s.DB.Expect(before, storedCredentials)
}

func TestTheLastRecoveryCodeIsEnoughToSetUpANewPhone(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_REQUIRE_SECOND_FACTOR=true")
	first := s.Visitor()
	first.SignIn(ownerEmail, Password)
	_, recoveryCodes := enrol(t, s, first)
	for _, code := range recoveryCodes[:7] {
		signInWithCode(s.Node, code).Says(200, "Overview")
	}
	signInWithCode(s.Node, recoveryCodes[7]).Says(200, "2 recovery codes left")
	signInWithCode(s.Node, recoveryCodes[8]).Says(200, "one recovery code left")

	owner := s.Visitor()
	owner.SignIn(ownerEmail, Password).Submit("/code", "code", recoveryCodes[9]).Says(200, "no recovery codes left")
	s.DB.Advance(9 * time.Minute)
	owner.Open(passwordPath).Submit(passwordPath, "current", Password, "password", newPassword).Says(200, "was changed")
	page := owner.Open(secondFactorPath)
	page.Submit("/remove", "current", "not the password").Says(422, "current password is wrong")
	page = page.Submit("/remove", "current", newPassword).Says(200, "is off")

	phone := s.DB.Authenticator(page.Link("otpauth://"))
	page = page.Submit(secondFactorPath, "current", newPassword, "code", phone.Code(0)).Says(200, "10 recovery codes left")
	page.Submit("/remove", "current", newPassword).Says(422, "needs a code")
}

func TestASignInByRecoveryCodeCountsForTenMinutesInThatBrowserOnly(t *testing.T) {
	s := ParallelSite(t)
	elsewhere, recovered := s.Operator("owner"), s.Visitor()
	_, recoveryCodes := enrol(t, s, elsewhere)
	recovered.SignIn(ownerEmail, Password).Submit("/code", "code", recoveryCodes[0])
	postWithProof(elsewhere, passwordPath, Password, "").Says(422, "needs a code")

	// A new password renews the session, which must not restart the ten minutes.
	s.DB.Advance(6 * time.Minute)
	postWithProof(recovered, passwordPath, Password, "").Says(200, "was changed")
	s.DB.Advance(5 * time.Minute)
	postWithProof(recovered, secondFactorPath+"/remove", newPassword, "").Says(422, "needs a code")
	s.DB.Expect("1", "SELECT count(*) FROM second_factors")
}

func TestANewSecondFactorDoesNotInheritTheLockoutOfOneThatWasReset(t *testing.T) {
	s := ParallelSite(t)
	lost, _ := enrol(t, s, s.Operator("owner"))
	for range 10 {
		signInWithCode(s.Node, lost.Code(100)).Says(401)
	}
	signInWithCode(s.Node, lost.Code(1)).Says(429)

	s.Command("operators", "reset-second-factor", ownerEmail)
	phone, _ := enrol(t, s, s.Operator("owner"))
	signInWithCode(s.Node, phone.Code(1)).Says(200, "Overview")
}
