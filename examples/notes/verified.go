package main

import (
	"crypto/rand"
	"errors"
	"log"
	"net/http"
	"net/url"
)

// verified is the return URL. It signs in only the browser that brings a result, as that one alone
// has shown that it reads the mailbox.
func (a *app) verified(w http.ResponseWriter, r *http.Request) {
	result := r.FormValue("result")
	again := "/verified?" + url.Values{"result": {result}, "cookie": {"set"}}.Encode()

	// The browser's id is the key of the redemption. So this browser may bring the result twice,
	// after a double click or a reload, and no other can. A second device has no id yet, and must
	// have stored one before the result is spent.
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
		// It is too old, was replaced, or belongs to another browser.
		log.Println("redeem a result:", err)
		last := a.store.attemptOf(browser)
		last.Error = "That sign-in no longer works."
		a.store.saveAttempt(browser, last)
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	if err != nil {
		log.Println("redeem a result:", err)
		show(w, http.StatusServiceUnavailable, page{Notice: "We couldn’t sign you in just now.", TryAgain: again})
		return
	}

	// A new value, so that a cookie that someone planted beforehand is not signed in.
	session := rand.Text()
	a.store.signIn(session, proven)
	a.store.saveAttempt(browser, attempt{})
	setCookie(w, sessionCookie, session)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// signOut also gives the browser a new id. With the old one, Back could redeem the result again.
func (a *app) signOut(w http.ResponseWriter, r *http.Request) {
	a.store.signOut(cookieValue(r, sessionCookie))
	setCookie(w, browserCookie, rand.Text())
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
