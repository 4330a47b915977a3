package main

import (
	"errors"
	"fmt"
)

// signUp is a browser's latest request to sign up.
type signUp struct {
	Email          string
	VerificationID string
	PageURL        string
}

// startSignUp starts a verification, and sends the person to Counterfoil's waiting page. It never looks for an account with the
// address, so a stranger learns nothing from it.
func (a *app) startSignUp(v visit) {
	email := v.field("email")
	request := createRequest{
		// Each address gets a user id of its own. If a corrected address kept the id, whoever began a signup could
		// "correct" it after the address's owner had confirmed, and so take the account.
		UserID:    a.store.reserveID(v.browser, email),
		Email:     email,
		ReturnURL: a.url + "/signed-up",
		State:     v.state(),
		// A mail scanner may have confirmed the last mail. Without this, the answer would be already_verified.
		Reverify: true,
		Locale:   v.language(),
		ClientIP: v.clientIP(),
	}
	if v.field("only") == "code" {
		request.Methods = []string{"code"} // This mail has no link for a scanner to follow.
	}
	answer, err := a.counterfoil.create(v.r.Context(), v.key(), request)
	if err == nil && request.Methods != nil && answer.Decision != "sent" {
		err = errSuppressed // The waiting page would have no code to take.
	}
	if err == nil {
		err = a.cancelEarlierSignUp(v, answer.VerificationID)
	}
	if err != nil {
		v.tellNoMail("/", err)
		return
	}
	a.store.saveSignUp(v.browser, signUp{Email: email, VerificationID: answer.VerificationID, PageURL: answer.PageURL})
	v.redirect(answer.PageURL)
}

// cancelEarlierSignUp ends the link and the reminders of an address that the person has corrected. It may be a stranger's.
func (a *app) cancelEarlierSignUp(v visit, currentID string) error {
	earlierID := a.store.signUpOf(v.browser).VerificationID
	if earlierID == "" || earlierID == currentID {
		return nil
	}
	err := a.counterfoil.cancel(v.r.Context(), earlierID)
	// A refusal means that nothing is left to cancel: the verification was confirmed or erased.
	if _, isRefusal := errors.AsType[refusal](err); err != nil && !isRefusal {
		return fmt.Errorf("cancel the earlier signup: %w", err)
	}
	return nil
}

// finishSignUp makes the account. It never signs in to an older account, because a signup's mail lasts longer and has a shorter
// code than a sign-in's.
func (a *app) finishSignUp(v visit) {
	proven, ok := a.redeem(v, "verify")
	if !ok {
		return
	}
	owner := a.store.findOrCreateAccount(proven)
	if owner.CreatedBy != proven.ID {
		v.tell("/", "That address already has an account. Sign in to use it.")
		return
	}
	a.startSession(v, owner.ID)
}
