package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
)

// A proof reaches Notes in one of two ways: as a result that a browser brings to a return URL, or as a code typed into our own form.
// Both use the browser's id as the idempotency key. So one browser may present a proof twice, as in a double click, and no other can.

const linkIsDead = "That link no longer works."

// redeem exchanges the result in the URL for its proof, which must have this purpose. If it returns false, it has answered the request.
//
// If the state is not this browser's, the person may be on a second device. But the visitor may also be a mail scanner, or someone
// who was sent an attacker's result so that they would write notes in the attacker's account. Asking for the address tells them apart.
func (a *app) redeem(v visit, purpose string) (proof, bool) {
	query, typed := v.r.URL.Query(), v.field("email")
	askedHere := query.Get("state") == v.state()
	if !askedHere && typed == "" {
		v.show(http.StatusOK, "other-browser", page{Purpose: purpose})
		return proof{}, false
	}

	proven, err := a.counterfoil.redeem(v.r.Context(), v.browser, redeemRequest{Result: query.Get("result"), Purpose: purpose})
	_, isRefusal := errors.AsType[refusal](err)
	switch {
	case isRefusal:
		// The result has expired, has another purpose, or was redeemed by another browser.
		log.Println("redeem a result:", err)
		v.tell("/", linkIsDead)
	case err != nil:
		log.Println("redeem a result:", err)
		v.show(http.StatusServiceUnavailable, "outage", page{})
	case !askedHere && !sameAddress(typed, proven.Email):
		v.tell(v.r.URL.RequestURI(), "That is not the address that the mail was sent to.")
	default:
		return proven, true
	}
	return proof{}, false
}

// challenge is a mailed code that a browser is to type. It stays on the server, so the browser cannot change what the code is for.
type challenge struct {
	UserID         string
	Email          string
	Purpose        string
	Context        string
	VerificationID string
	// NewEmail is the address that an approval allows the account to move to.
	NewEmail string
	// ApprovedBy is the address that approved a move to Email.
	ApprovedBy string
}

var (
	errSuppressed  = errors.New("the request was suppressed")
	errAlreadySent = errors.New("this browser has already had a mail for the same thing")
)

// askForCode sends a signed-in person the code of a step, and leads to its form. If there is no code to type, it leads to backURL.
func (a *app) askForCode(v visit, step string, c challenge, request createRequest, backURL string) {
	switch err := a.sendCode(v, step, c, request); {
	case errors.Is(err, errAlreadySent):
		v.tell("/code/"+step, "We can’t send a new code yet. Wait a minute, then go back and ask again. "+
			"The earlier code works only if it is unused and has had fewer than five wrong tries.")
	case err != nil:
		v.tellNoMail(backURL, err)
	default:
		v.redirect("/code/" + step)
	}
}

// sendCode asks for a mail, and saves the challenge of a step such as "sign-in". The challenge says who gets the mail and why.
func (a *app) sendCode(v visit, step string, c challenge, request createRequest) error {
	request.UserID, request.Email, request.Purpose, request.Context = c.UserID, c.Email, c.Purpose, c.Context
	request.Locale, request.ClientIP = v.language(), v.clientIP()
	answer, err := a.counterfoil.create(v.r.Context(), v.key(), request)
	if err != nil {
		return err
	}
	if answer.Decision == "sent" {
		c.VerificationID = answer.VerificationID
		a.store.saveChallenge(v.browser, step, c)
		return nil
	}

	// A suppressed request has no code. If this browser has already asked for the same thing, the earlier mail's code may still do.
	earlier := a.store.challengeOf(v.browser, step)
	c.VerificationID = earlier.VerificationID
	if c == earlier {
		return errAlreadySent
	}
	return fmt.Errorf("%w: %s", errSuppressed, answer.Reason)
}

func (a *app) codeForm(v visit) {
	step := v.r.PathValue("step")
	v.showCodeForm(step, a.store.challengeOf(v.browser, step).Email)
}

func (v visit) showCodeForm(step, sentTo string) {
	if sentTo == "" {
		v.redirect("/")
		return
	}
	v.show(http.StatusOK, "code", page{Step: step, SentTo: sentTo})
}

// checkCode confirms the typed code, and checks that it proves exactly what the challenge asked for.
func (a *app) checkCode(v visit, c challenge) (proof, bool) {
	if c.VerificationID == "" {
		return proof{}, false
	}
	// Counterfoil refuses a code of another purpose or context.
	request := confirmRequest{VerificationID: c.VerificationID, Code: v.field("code"), Purpose: c.Purpose, Context: c.Context}
	proven, err := a.counterfoil.confirm(v.r.Context(), v.browser, request)
	if err != nil {
		log.Println("confirm a code:", err)
		return proof{}, false
	}
	return proven, proven.UserID == c.UserID
}

// refuseCode gives one answer for a code that is wrong, locked or expired, or was never sent. To tell those apart would show
// a stranger which addresses have accounts.
func (v visit) refuseCode() {
	v.tell(v.r.URL.Path, "That code didn’t work. Check it and try again, or go back and ask for a new mail.")
}

// isOf reports whether the proof is of this account, at the address that the account has now. A mail to an earlier address proves nothing.
func (p proof) isOf(owner account) bool {
	return p.UserID == owner.ID && sameAddress(p.Email, owner.Email)
}
