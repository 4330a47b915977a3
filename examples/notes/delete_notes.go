package main

// startDeletion mails a code that approves one action. The context names that action, so the code cannot approve any other.
func (a *app) startDeletion(v visit) {
	c := challenge{UserID: v.account.ID, Email: v.account.Email, Purpose: "approve", Context: "delete-notes"}
	a.askForCode(v, "delete-notes", c, createRequest{Description: "Delete all of your notes"}, "/")
}

func (a *app) finishDeletion(v visit) {
	proven, ok := a.checkCode(v, a.store.challengeOf(v.browser, "delete-notes"))
	if !ok || !proven.isOf(v.account) {
		v.refuseCode()
		return
	}
	a.store.deleteNotes(proven)
	v.tell("/", "The notes were deleted.")
}
