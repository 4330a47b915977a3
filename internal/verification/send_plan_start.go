package verification

import (
	"cmp"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// startPlan holds the user and verification rows that a create request or a signup writes. A part that is nil is not written.
type startPlan struct {
	// cancel lists the user's open verifications of other addresses.
	cancel  []uuid.UUID
	newUser *ledger.User
	// Either newVerification or continued is set.
	newVerification *ledger.Verification
	continued       *queries.VerificationContinueParams
	// copyProofFrom is the id of the hosted user whose proof of the address is copied to the new verification.
	copyProofFrom *uuid.UUID
	reminder      *queries.NewReminders
}

func planStart(in planInput) (startPlan, target) {
	st, snap := in.request.start, in.snapshot
	plan := startPlan{cancel: snap.otherAddresses}
	if !snap.userExists {
		plan.newUser = planUser(st, snap)
	}

	about := target{id: in.ids.verification, locale: st.language(snap), facts: snap.facts}
	switch {
	case isProvenBySignup(st, snap.person):
		// The app gets a new verification that is already verified. Its waiting page opens in any browser, unlike the signup's.
		plan.newVerification = planVerification(st, snap, about.id)
		plan.copyProofFrom = &snap.person.Hosted.ID
		about.facts.VerifiedAt = *snap.person.Hosted.VerifiedAt
	case snap.existing == nil:
		plan.newVerification = planVerification(st, snap, about.id)
		plan.reminder = planReminders(snap, about.id)
	default:
		about.id = snap.existing.id
		about.locale = cmp.Or(st.language(snap), snap.existing.locale)
		plan.continued, about.needsNewToken = planContinued(st, snap, about)
	}
	return plan, about
}

// planContinued returns the update for an open verification that a create request or a signup continues. What a token was issued with
// changes only along with a new token, so without a mail it stays as it was. The exception is a hosted signup's redirect (the return URL,
// the continue URL and the app's state value), because only the browser that began the signup is given the state value.
func planContinued(st *start, snap snapshot, about target) (update *queries.VerificationContinueParams, needsNewToken bool) {
	type issuedWith struct {
		redirect
		description string
		methods     ledger.MethodSet
	}
	earlier := issuedWith{snap.existing.redirect, snap.existing.description, snap.existing.methods}
	updated := issuedWith{earlier.updatedBy(st), cmp.Or(snap.terms.description, earlier.description), snap.terms.methods}
	tag := st.tag
	if st.origin == ledger.OriginHosted {
		earlier.redirect = updated.redirect
	}
	if !sendrule.Decide(about.facts, snap.settings).Sends() {
		updated = earlier
		if st.origin == ledger.OriginAPI {
			tag = ""
		}
	}
	return &queries.VerificationContinueParams{
		ID:          about.id,
		Locale:      about.locale,
		ReturnURL:   updated.returnURL,
		ContinueURL: updated.continueURL,
		State:       updated.state,
		Description: updated.description,
		Methods:     updated.methods,
		IsChange:    isChange(st, snap),
		Tag:         tag,
	}, updated != earlier
}

// isProvenBySignup reports whether a create request needs no mail, because the person's hosted signup has proven the
// same address. It is false if the request asks to reverify, or if the person has verified any address through the API.
func isProvenBySignup(st *start, person ledger.Person) bool {
	if st.purpose.IsSingleUse() || st.reverify || person.Hosted == nil || person.EmailFromAPI() != nil {
		return false
	}
	return isAddress(person.Hosted.VerifiedEmail, st.address.Folded())
}

// isChange reports whether the request is a change of address: either the app says so, or the person has already verified
// a different address. An address verified through the API takes precedence over one verified by a hosted signup.
func isChange(st *start, snap snapshot) bool {
	if st.purpose.IsSingleUse() {
		return false
	}
	verified := cmp.Or(snap.verifiedEmail, orZero(snap.person.Hosted).VerifiedEmail)
	return st.addressChange || verified != nil && !isAddress(verified, st.address.Folded())
}

func planUser(st *start, snap snapshot) *ledger.User {
	user := &ledger.User{
		ID:          snap.userID,
		AppID:       snap.app,
		Origin:      st.origin,
		ExternalID:  st.externalID,
		Experiment:  snap.variant.Experiment,
		IsTreatment: snap.variant.IsTreatment,
		CreatedAt:   snap.facts.Now,
	}
	if st.isSuccessor {
		user.SuccessorFor = snap.addressHash
	}
	// If the person began with a hosted signup, copy that signup's experiment variant and start time to the new API user.
	if hosted := snap.person.Hosted; hosted != nil {
		user.Experiment, user.IsTreatment, user.CreatedAt = hosted.Experiment, hosted.IsTreatment, hosted.CreatedAt
	}
	return user
}

// planReminders returns the times of a new verification's reminders, or nil if reminders are off. The times are
// stored at the start, so turning reminders on later does not affect verifications that have already begun.
func planReminders(snap snapshot, verification uuid.UUID) *queries.NewReminders {
	times := snap.settings.RemindAfter
	if len(times) == 0 || snap.terms.purpose.IsSingleUse() {
		return nil
	}
	reminder := &queries.NewReminders{VerificationID: verification, AppID: snap.app, DueAt: snap.facts.Now.Add(times[0])}
	if len(times) > 1 {
		reminder.ThenAt = snap.facts.Now.Add(times[1])
	}
	return reminder
}

func planVerification(st *start, snap snapshot, id uuid.UUID) *ledger.Verification {
	return &ledger.Verification{
		ID:          id,
		AppID:       snap.app,
		UserID:      snap.userID,
		Email:       st.address.String(),
		Address:     st.address.Folded(),
		AddressHash: snap.addressHash,
		MailboxHash: snap.mailboxHash,
		Locale:      st.language(snap),
		ReturnURL:   st.returnURL,
		ContinueURL: st.continueURL,
		State:       st.state,
		IsChange:    isChange(st, snap),
		Tag:         st.tag,
		Purpose:     snap.terms.purpose,
		Context:     snap.terms.context,
		Description: snap.terms.description,
		Methods:     snap.terms.methods,
		CreatedAt:   snap.facts.Now,
	}
}

// redirect is where the browser is sent after the address is proven, and with which state. It is stored on the verification.
//
// A link must keep leading where it led when it was sent. So an API verification's redirect changes only when the
// verification also gets a new token: see planContinued.
type redirect struct {
	returnURL   string
	continueURL string
	state       string
}

// updatedBy returns the redirect after a later create request or signup. A value that the request omits is kept,
// with these exceptions. The state is replaced, even by "", if the return URL changes or the request is a hosted
// signup. A hosted signup that gives a return URL is a new visit from the app, so its continue URL is replaced too.
func (earlier redirect) updatedBy(st *start) redirect {
	given := st.redirect
	updated := redirect{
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
