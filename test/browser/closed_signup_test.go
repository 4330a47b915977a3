package browser

import "testing"

func TestTheEmptyOverviewLeadsAnOwnerToTheSettingThatOpensTheSignupForm(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Set("public_signup=false")
	b.signIn(s, "owner")
	b.inspect("overview-closed-signup")

	b.press("#closed-signup a", "Public signup")
	b.eval("document.querySelector(':target').value = 'true'")
	b.fill("#note", "We link to the form")
	b.press("#save", "Saved")

	s.DB.Expect("true", "SELECT content->>'public_signup' FROM settings_versions ORDER BY version DESC LIMIT 1")
	b.open(s.URL+"/signup", "Verify your email address")
	b.inspect("signup-opened")
}
