package verification

import (
	"cmp"

	"counterfoil/internal/ledger"
)

// wayBack is where a proof sends the browser, and with which state. It is stored on the verification.
//
// A token keeps the way back that it was issued with, so that a link does only what it was sent for. An API
// verification's way back therefore changes only together with its token: see planContinued.
type wayBack struct {
	returnURL   string
	continueURL string
	state       string
}

// updatedBy returns the way back that a later start asks for. A value that the start omits stays, with two exceptions.
// A state belongs to its return URL. And a hosted signup's state and continue URL belong to one visit from the app.
func (earlier wayBack) updatedBy(st *start) wayBack {
	given := st.wayBack
	updated := wayBack{
		returnURL:   cmp.Or(given.returnURL, earlier.returnURL),
		continueURL: cmp.Or(given.continueURL, earlier.continueURL),
		state:       cmp.Or(given.state, earlier.state),
	}
	isSignup := st.origin == ledger.OriginHosted
	if isSignup || updated.returnURL != earlier.returnURL {
		updated.state = given.state
	}
	if isSignup && given.returnURL != "" {
		updated.continueURL = given.continueURL
	}
	return updated
}
