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

	// A new value, so that a cookie that someone planted beforehand is not signed in.
	session := rand.Text()
	a.store.signIn(session, proven)
	setCookie(w, sessionCookie, session)
	// With the old id, the URL in the history could be redeemed again, long after this session has ended.
	setCookie(w, browserCookie, rand.Text())
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (a *app) signOut(w http.ResponseWriter, r *http.Request) {
	a.store.signOut(cookieValue(r, sessionCookie))
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
