package main

import (
	"log"
	"time"
)

// answerTime is the least time that the sign-in forms take. Only a known address needs a call to Counterfoil, so a quick
// answer would show that an address has no account.
const answerTime = 500 * time.Millisecond

// startSignIn mails a link and a code if the address has an account. Whatever happens, it leads to the same page. That is why it
// uses a code form of our own: Counterfoil's waiting page exists only for an address that we asked about.
func (a *app) startSignIn(v visit) {
	email := v.field("email")
	if email == "" {
		v.tell("/", "Type your email address.")
		return
	}
	answerAt := time.After(answerTime)

	// The page shows the address as it was typed, since the account's spelling would give the account away.
	a.store.saveTypedAddress(v.browser, email)
	if owner := a.store.accountOfAddress(email); owner.ID != "" {
		c := challenge{UserID: owner.ID, Email: owner.Email, Purpose: "sign_in"}
		if err := a.sendCode(v, "sign-in", c, createRequest{ReturnURL: a.url + "/signed-in", State: v.state()}); err != nil {
			log.Println("send a sign-in mail:", err)
		}
	}

	<-answerAt
	v.redirect("/code/sign-in")
}

func (a *app) signInForm(v visit) {
	v.showCodeForm("sign-in", a.store.typedAddressOf(v.browser))
}

func (a *app) signInByCode(v visit) {
	answerAt := time.After(answerTime)
	proven, ok := a.checkCode(v, a.store.challengeOf(v.browser, "sign-in"))
	if !ok || !proven.isOf(a.store.accountOfAddress(a.store.typedAddressOf(v.browser))) {
		<-answerAt
		v.refuseCode()
		return
	}
	a.startSession(v, proven.UserID)
}

func (a *app) signInByLink(v visit) {
	proven, ok := a.redeem(v, "sign_in")
	if !ok {
		return
	}
	if !proven.isOf(a.store.accountOfAddress(proven.Email)) {
		v.tell("/", linkIsDead)
		return
	}
	a.startSession(v, proven.UserID)
}
