package main

// An address changes in two steps. The old address approves, so that a stolen session cannot take the account. Then the new
// address is verified. Both mails have only a code, so neither a scanner nor the owner of a mistyped address can finish a step.

func (a *app) startChange(v visit) {
	newEmail := v.field("email")
	if newEmail == "" || sameAddress(newEmail, v.account.Email) {
		v.tell("/", "Type the new address.")
		return
	}
	c := challenge{
		UserID:  v.account.ID,
		Email:   v.account.Email,
		Purpose: "approve",
		// The context ties the approval to this new address. The hash keeps it within 255 characters.
		Context:  "change-address:" + hash(newEmail),
		NewEmail: newEmail,
	}
	a.askForCode(v, "old-address", c, createRequest{Description: "Change your address to " + quotable(newEmail)}, "/")
}

func (a *app) approveChange(v visit) {
	approval := a.store.challengeOf(v.browser, "old-address")
	proven, ok := a.checkCode(v, approval)
	if !ok || !proven.isOf(v.account) {
		v.refuseCode()
		return
	}
	c := challenge{UserID: v.account.ID, Email: approval.NewEmail, Purpose: "verify", ApprovedBy: v.account.Email}
	request := createRequest{Methods: []string{"code"}, AddressChange: true, Reverify: true}
	a.askForCode(v, "new-address", c, request, "/code/old-address")
}

func (a *app) finishChange(v visit) {
	c := a.store.challengeOf(v.browser, "new-address")
	proven, ok := a.checkCode(v, c)
	if !ok || proven.UserID != v.account.ID {
		v.refuseCode()
		return
	}
	// Only now, to the reader of the new mailbox, may we say that the address has an account.
	if !a.store.changeAddress(proven, c.ApprovedBy, v.cookie(sessionCookie)) {
		v.tell("/", "The address was not changed. It belongs to another account, or yours has changed since the approval.")
		return
	}
	v.tell("/", "Your address was changed.")
}
