package verification

import (
	"cmp"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// startPlan makes sure of the user and the verification. A nil part is not needed.
type startPlan struct {
	// cancel lists the user's open verifications of other addresses.
	cancel  []uuid.UUID
	newUser *ledger.User
	// One of these two is set.
	newVerification *ledger.Verification
	continued       *queries.VerificationContinueParams
	// copyProofFrom is the hosted user whose proof the new verification takes over.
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
		// The app gets an API verification, whose page opens in any browser. It is already verified.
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

// planContinued updates the verification that a start continues. If a create changes the way back, the mail needs a new
// token, so a create that gets no mail leaves the way back alone. The browser that began a hosted signup may change
// its own at any time: no other browser gets its state.
func planContinued(st *start, snap snapshot, about target) (update *queries.VerificationContinueParams, needsNewToken bool) {
	earlier := snap.existing.redirect
	updated := earlier.updatedBy(st)
	if st.origin == ledger.OriginAPI {
		if !sendrule.Decide(about.facts, snap.settings).Sends() {
			updated = earlier
		}
		needsNewToken = updated != earlier
	}
	return &queries.VerificationContinueParams{
		ID:          about.id,
		Locale:      about.locale,
		ReturnURL:   updated.returnURL,
		ContinueURL: updated.continueURL,
		State:       updated.state,
		IsChange:    isChange(st, snap),
	}, needsNewToken
}

// isProvenBySignup reports whether a create names the address that its person's hosted signup proved,
// before the app has had any address verified itself.
func isProvenBySignup(st *start, person ledger.Person) bool {
	if st.reverify || person.Hosted == nil || person.EmailFromAPI() != nil {
		return false
	}
	return isAddress(person.Hosted.VerifiedEmail, st.address.Folded())
}

// isChange reports whether the app says so, or the person has another address verified, by the app or else by their signup.
func isChange(st *start, snap snapshot) bool {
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
	// The API's user of someone who began with a hosted signup is the same person, and began at the same time.
	if hosted := snap.person.Hosted; hosted != nil {
		user.Experiment, user.IsTreatment, user.CreatedAt = hosted.Experiment, hosted.IsTreatment, hosted.CreatedAt
	}
	return user
}

// planReminders fixes the times now, so that turning reminders on reaches nobody who began before.
func planReminders(snap snapshot, verification uuid.UUID) *queries.NewReminders {
	times := snap.settings.RemindAfter
	if len(times) == 0 {
		return nil
	}
	reminder := &queries.NewReminders{VerificationID: verification, DueAt: snap.facts.Now.Add(times[0])}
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
		CreatedAt:   snap.facts.Now,
	}
}

// redirect is where a proof sends the browser, and with which state. It is stored on the verification.
//
// A token keeps the way back that it was issued with, so that a link does only what it was sent for. An API
// verification's way back therefore changes only together with its token: see planContinued.
type redirect struct {
	returnURL   string
	continueURL string
	state       string
}

// updatedBy returns the way back that a later start asks for. A value that the start omits stays, with two exceptions.
// A state belongs to its return URL. And a hosted signup's state and continue URL belong to one visit from the app.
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
