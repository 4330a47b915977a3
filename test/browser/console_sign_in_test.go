package browser

import (
	"regexp"
	"testing"

	. "counterfoil/test/bed"
)

var recoveryCode = regexp.MustCompile(`\b[a-z2-7]{5}-[a-z2-7]{5}\b`)

func TestSignInTakesARefusalADoubleClickAReloadAndBack(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSite(t)
		b.open(s.URL + "/admin/receipts?state=sent")
		b.fill("#email", "support@example.com")
		b.fill("#password", "wrong")
		b.press("button.primary", "password is wrong")
		b.reload("password is wrong")
		Equal(t, "the address", b.valueOf("form", "email"), "support@example.com")
		s.DB.Expect("1", "SELECT sum(times) FROM "+audited("sign_in_failed"))

		b.fill("#password", Password)
		b.pressTwice("button.primary", "One for each send decision")
		b.reload("One for each send decision")
		second := b.device.newTab()
		second.open(s.URL+"/admin", "Overview")
		b.chooseTwice("Sign out", "Sign in")
		second.choose("Sign out", "Sign in")
		Lacks(t, second.text(), "not done")
		b.backAllTheWay()
	})
}

// enrolByDoubleClick ends on the page with the recovery codes.
func enrolByDoubleClick(s site, b tab) (Authenticator, []string) {
	b.t.Helper()
	scan := func() Authenticator {
		return s.DB.Authenticator(b.eval("document.querySelector('[href^=otpauth]').href"))
	}
	b.signIn(s, "owner")
	b.open(s.URL+"/admin/second-factor", "Scan this")
	Equal(b.t, "the QR code's width", b.eval("String(document.querySelector('.qr').naturalWidth)"), "456")
	b.fill("#code", scan().Code(0))
	b.fill("#enrol-current", Password)
	endSessions(s)
	b.choose("Turn it on", "was not done")
	b.enterPassword("owner", "was not done")

	app := scan()
	b.reload()
	b.fill("#code", app.Code(0))
	b.fill("#enrol-current", Password)
	b.chooseTwice("Turn it on", "Your recovery codes")
	s.DB.Expect("1", "SELECT count(*) FROM "+audited("second_factor_enrol"))
	codes := recoveryCode.FindAllString(b.text(), -1)
	b.reload(codes...)
	return app, codes
}

func TestASecondFactorTakesAnEndedSessionADoubleClickAReloadAndBack(t *testing.T) {
	t.Parallel()
	withAndWithoutScript(t, func(t *testing.T, b tab) {
		s := newSite(t)
		app, codes := enrolByDoubleClick(s, b)
		signInWith := func(code string, says ...string) {
			b.enterPassword("owner", "Enter your code")
			b.fill("#code", code)
			b.pressTwice("button.primary", says...)
		}

		b.fillIn("#renew form", "current", Password, "code", codes[0])
		endSessions(s)
		b.press("#renew button", "was not done")
		signInWith(app.Code(100), "code is wrong")
		b.reload("code is wrong")
		b.fill("#code", app.Code(1))
		b.pressTwice("button.primary", "was not done", "10 recovery codes left")
		b.fillIn("#renew form", "current", Password, "code", codes[0])
		b.pressTwice("#renew button", "no longer work")
		renewed := recoveryCode.FindAllString(b.text(), -1)
		b.reload(renewed...)

		b.fillIn("#remove form", "current", Password, "code", renewed[0])
		endSessions(s)
		b.press("#remove button", "was not done")
		signInWith(renewed[1], "was not done", "9 recovery codes left")
		b.fillIn("#remove form", "current", Password) // the recovery code of that sign-in counts as the code
		b.pressTwice("#remove button", "is off")
		b.reload("is off")

		b.backAllTheWay()
		s.DB.Expect("second_factor_enrol, recovery_codes_renew, second_factor_remove",
			"SELECT action FROM audit_log WHERE action ~ 'second|recovery' ORDER BY created_at")
	})
}

func TestSecondFactorPagesMeetWCAG(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	_, codes := enrolByDoubleClick(s, b)
	b.inspect("admin-recovery-codes")
	b.open(s.URL+"/admin/password", "recovery code")
	b.inspect("admin-password-with-code")
	withAgentsSSOBinding(s)
	b.open(s.URL+"/admin/operators", "Reset single sign-on")
	b.inspect("admin-operators-with-sso")
	b.open(s.URL + "/admin/blocks")
	b.fillIn("#add-block form", "email", ana, "reason", "She asked for no more mail")
	endSessions(s)
	b.choose("Block", "was not done")
	b.inspect("admin-login-after-a-form")
	b.enterPassword("owner", "Enter your code")
	b.inspect("admin-login-code")
	b.fill("#code", codes[0])
	b.press("button.primary", "9 recovery codes left")
	b.inspect("admin-after-a-recovery-code")
	b.choose("Set up a new phone, or make new codes", "Your second factor is on")
	b.inspect("admin-second-factor-after-a-recovery-code")
	b.fillIn("#remove form", "current", Password)
	b.press("#remove button", "Scan this")
	b.inspect("admin-second-factor-new-phone")
}
