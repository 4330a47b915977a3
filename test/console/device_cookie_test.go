package console

import (
	"fmt"
	"testing"

	. "counterfoil/test/bed"
)

// signedOutOperator returns a browser in which an operator has signed in, and then out.
func signedOutOperator(s *Site, role string) *Visitor {
	browser := s.Operator(role)
	browser.Open("/admin").Submit("/admin/logout").Says(200, "Sign in")
	return browser
}

func guessTenPasswords(browser *Visitor, email string) {
	for range 10 {
		browser.SignIn(email, "not the password").Says(401)
	}
	browser.SignIn(email, Password).Says(429)
}

func TestAStrangerCannotLockOutABrowserThatHasSignedInBefore(t *testing.T) {
	s := ParallelSite(t)
	known, colleagues := signedOutOperator(s, "owner"), signedOutOperator(s, "support")
	known.SignIn("product@example.com", Password).Says(200, "Overview")

	// Fifty wrong passwords also use up the count of the network, which all these browsers share.
	guessTenPasswords(s.Visitor(), ownerEmail)
	colleagues.SignIn(ownerEmail, Password).Says(429)
	for i := range 4 {
		guessTenPasswords(s.Visitor(), fmt.Sprintf("nobody%d@example.com", i))
	}

	known.SignIn(ownerEmail, Password).Says(200, "Overview")
	known.Open(passwordPath).Submit(passwordPath, "current", Password, "password", newPassword).Says(200, "was changed")
}

func TestAKnownBrowserHasACountOfItsOwn(t *testing.T) {
	s := ParallelSite(t)
	careless, careful := signedOutOperator(s, "owner"), signedOutOperator(s, "owner")
	guessTenPasswords(careless, ownerEmail)
	s.Operator("owner")

	guessTenPasswords(s.Visitor(), ownerEmail)
	careful.SignIn(ownerEmail, Password).Says(200, "Overview")
	s.Visitor().SignIn(ownerEmail, Password).Says(429)
}

func TestANewPasswordLeavesOnlyTheBrowserThatSetItKnown(t *testing.T) {
	s := ParallelSite(t)
	other, owner := signedOutOperator(s, "owner"), s.Operator("owner")
	owner.Open(passwordPath).Submit(passwordPath, "current", Password, "password", newPassword).Says(200, "was changed")
	guessTenPasswords(s.Visitor(), ownerEmail)
	other.SignIn(ownerEmail, newPassword).Says(429)
	owner.SignIn(ownerEmail, newPassword).Says(200, "Overview")

	Equal(t, "a reset to the same password", s.Try(newPassword+"\n", "operators", "password", ownerEmail).Status, 0)
	guessTenPasswords(s.Visitor(), ownerEmail)
	owner.SignIn(ownerEmail, newPassword).Says(429)
}

func TestAPasswordWithoutItsCodeDoesNotMakeABrowserKnown(t *testing.T) {
	s := ParallelSite(t)
	enrol(t, s, s.Operator("owner"))
	halfway := s.Visitor()
	halfway.SignIn(ownerEmail, Password).Says(200, "Enter your code")
	guessTenPasswords(s.Visitor(), ownerEmail)
	halfway.SignIn(ownerEmail, Password).Says(429)
}
