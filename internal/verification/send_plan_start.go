package verification

import (
	"cmp"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/queries"
)

// startPlan makes sure of the user and the verification. A nil part is not needed.
type startPlan struct {
	// cancel lists the user's open verifications of other addresses.
	cancel []uuid.UUID
	user   *queries.UserInsertParams
	// recount is for whoever comes with an address that somebody had only mistyped.
	recount *queries.UserRecountParams
	// isNewPerson is false for a new user who continues a hosted signup.
	isNewPerson bool
	// One of these two is set.
	newVerification *queries.VerificationInsertParams
	continued       *queries.VerificationContinueParams
	// copyProofFrom is the hosted user whose proof the new verification takes over.
	copyProofFrom *uuid.UUID
}

func planStart(in planInput) (startPlan, target) {
	st, snap := in.request.start, in.snapshot
	plan := startPlan{cancel: snap.otherAddresses}
	if !snap.userExists {
		plan.user = planUser(st, snap)
		plan.isNewPerson = snap.person.Hosted == nil
	}
	if snap.userUncounted {
		plan.recount = &queries.UserRecountParams{ID: snap.userID, SettingsVersion: snap.settings.Version, CreatedAt: snap.facts.Now}
		plan.isNewPerson = true
	}

	about := target{id: in.ids.verification, locale: st.locale, facts: snap.facts}
	switch {
	case isProvenBySignup(st, snap.person):
		// The app gets an API verification, whose page opens in any browser. It is already verified.
		plan.newVerification = planVerification(st, snap, about.id)
		plan.copyProofFrom = &snap.person.Hosted.ID
		about.facts.VerifiedAt = *snap.person.Hosted.VerifiedAt
	case snap.existing == nil:
		plan.newVerification = planVerification(st, snap, about.id)
	default:
		about.id = snap.existing.id
		about.locale = cmp.Or(st.locale, snap.existing.locale)
		plan.continued = &queries.VerificationContinueParams{
			ID:          about.id,
			IsSignup:    st.origin == ledger.OriginHosted,
			Locale:      st.locale,
			ReturnURL:   st.returnURL,
			ContinueURL: st.continueURL,
			State:       st.state,
		}
	}
	return plan, about
}

// isProvenBySignup reports whether a create names the address that its person's hosted signup proved,
// before the app has had any address verified itself.
func isProvenBySignup(st *start, person ledger.Person) bool {
	if st.reverify || person.Hosted == nil || person.EmailFromAPI() != nil {
		return false
	}
	return isAddress(person.Hosted.VerifiedEmail, st.address.Folded())
}

// isChange reports whether the person has another address verified, by the app or else by their signup.
func isChange(st *start, snap snapshot) bool {
	verified := cmp.Or(snap.verifiedEmail, orZero(snap.person.Hosted).VerifiedEmail)
	return verified != nil && !isAddress(verified, st.address.Folded())
}

func planUser(st *start, snap snapshot) *queries.UserInsertParams {
	user := &queries.UserInsertParams{
		ID:              snap.userID,
		AppID:           snap.app,
		Origin:          st.origin,
		ExternalID:      st.externalID,
		SettingsVersion: snap.settings.Version,
		Provider:        st.address.Provider(),
		CreatedAt:       snap.facts.Now,
	}
	if st.isSuccessor {
		user.SuccessorFor = snap.addressHash
	}
	// The overview has counted this person as a signup, and must not count them again.
	if hosted := snap.person.Hosted; hosted != nil {
		user.SettingsVersion = hosted.SettingsVersion
		user.Provider = hosted.Provider
		user.Mailed = hosted.Mailed
		user.Proofs = hosted.Proofs
		user.CreatedAt = hosted.CreatedAt
	}
	return user
}

func planVerification(st *start, snap snapshot, id uuid.UUID) *queries.VerificationInsertParams {
	return &queries.VerificationInsertParams{
		ID:          id,
		AppID:       snap.app,
		UserID:      snap.userID,
		Email:       st.address.String(),
		Address:     st.address.Folded(),
		AddressHash: snap.addressHash,
		MailboxHash: snap.mailboxHash,
		Locale:      st.locale,
		ReturnURL:   st.returnURL,
		ContinueURL: st.continueURL,
		State:       st.state,
		IsChange:    isChange(st, snap),
		CreatedAt:   snap.facts.Now,
	}
}
