package main

import (
	"cmp"
	"strings"
)

const notebookPrefix = "notebook:"

// invite mails a link that lets someone read the account's notes. The context says whose notes they are.
func (a *app) invite(v visit) {
	email, context := v.field("email"), notebookPrefix+v.account.ID
	guestID := cmp.Or(a.store.accountOfAddress(email).ID, a.store.reserveID(context, email))
	answer, err := a.counterfoil.create(v.r.Context(), v.key(), createRequest{
		UserID:      guestID,
		Email:       email,
		Purpose:     "invite",
		Context:     context,
		Description: quotable(v.account.Email) + " invites you to read their notes",
		ReturnURL:   a.url + "/invited",
		Locale:      v.language(),
		ClientIP:    v.clientIP(),
	})
	if err == nil && answer.Decision != "sent" {
		err = errSuppressed
	}
	if err != nil {
		v.tellNoMail("/", err)
		return
	}
	a.store.saveInvitation(invitation{OwnerID: v.account.ID, GuestID: guestID})
	v.tell("/", "We sent an invitation to "+email+".")
}

// acceptInvitation shares the notes with the invited address, whoever is signed in to this browser. It signs in only to an account
// that it has just made, because an invitation lies in a mailbox for days.
func (a *app) acceptInvitation(v visit) {
	proven, ok := a.redeem(v, "invite")
	if !ok {
		return
	}
	ownerID, isNotebook := strings.CutPrefix(proven.Context, notebookPrefix)
	if !isNotebook || !a.store.hasInvitation(invitation{OwnerID: ownerID, GuestID: proven.UserID}) {
		v.tell("/", linkIsDead)
		return
	}
	guest := a.store.findOrCreateAccount(proven)
	if guest.ID == "" {
		v.tell("/", linkIsDead)
		return
	}
	a.store.share(ownerID, guest.ID)
	if guest.CreatedBy == proven.ID {
		a.startSession(v, guest.ID)
		return
	}
	v.tell("/", "The notes are now shared with "+guest.Email+".")
}
