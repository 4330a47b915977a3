package main

import (
	"crypto/rand"
	"errors"
	"log"
	"net/http"
	"net/url"
)

// verified handles the URL to which Counterfoil sends a person back. It signs in only the browser that brings a "result", a
// one-time token, because only that browser has shown that its user can read the mailbox.
func (a *app) verified(w http.ResponseWriter, r *http.Request) {
	result := r.FormValue("result")
	again := "/verified?" + url.Values{"result": {result}, "cookie": {"set"}}.Encode()

	// The browser's id is the idempotency key for redeeming the result. So this browser may bring the result twice, after a
	// double click or a reload, and no other browser can. A new device must store its id in a cookie before it redeems.
	browser, wasKnown := browserID(w, r)
	if !wasKnown && r.FormValue("cookie") == "" {
		http.Redirect(w, r, again, http.StatusSeeOther)
		return
	}
	if !wasKnown {
		show(w, http.StatusBadRequest, page{Notice: "Your address is verified. Turn on cookies to sign in.", TryAgain: again})
		return
	}

	proven, err := a.counterfoil.redeem(r.Context(), browser, result)
	if _, isRefusal := errors.AsType[refusal](err); isRefusal {
		// The result has expired, was replaced, or was redeemed by another browser.
		log.Println("redeem a result:", err)
		last := a.store.attemptOf(browser)
		last.Error = "That sign-in no longer works."
		if a.store.userOf(cookieValue(r, sessionCookie)) == nil {
			a.store.saveAttempt(browser, last)
		}
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	if err != nil {
		log.Println("redeem a result:", err)
		show(w, http.StatusServiceUnavailable, page{Notice: "We couldn’t sign you in just now.", TryAgain: again})
		return
	}

	// Use a new session id, so that a cookie that an attacker planted earlier does not become signed in.
	session := rand.Text()
	a.store.signIn(session, proven)
	setCookie(w, sessionCookie, session)
	// Replace the browser's id too, or the URL in the history could be redeemed again after this session has ended.
	setCookie(w, browserCookie, rand.Text())
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (a *app) signOut(w http.ResponseWriter, r *http.Request) {
	a.store.signOut(cookieValue(r, sessionCookie))
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
