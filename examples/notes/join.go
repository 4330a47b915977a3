package main

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
)

// join starts a verification, and sends the person to Counterfoil's waiting page.
// It also redirects after an error, so that reload and Back never send the form again.
func (a *app) join(w http.ResponseWriter, r *http.Request) {
	browser, _ := browserID(w, r)
	email, key := r.PostFormValue("email"), r.PostFormValue("key")
	// Behind a proxy, take the client's IP address from the header that the proxy sets.
	clientIP, _, _ := net.SplitHostPort(r.RemoteAddr)

	answer, err := a.askForProof(r.Context(), key, createRequest{
		UserID:    a.store.userIDFor(email),
		Email:     email,
		Locale:    r.Header.Get("Accept-Language"),
		ReturnURL: a.url + "/verified",
		ClientIP:  clientIP,
	})
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case err == nil:
		a.store.saveAttempt(browser, attempt{Email: email, PageURL: answer.PageURL})
		http.Redirect(w, r, answer.PageURL, http.StatusSeeOther)
		return
	case isRefusal && refused.Code == "invalid_email":
		a.store.saveAttempt(browser, attempt{Email: email, Error: refused.Detail})
	default:
		log.Println("start a verification:", err)
		failed := attempt{Email: email, Error: "We couldn’t send the mail just now. Try again in a moment."}
		if !isRefusal {
			// The request may have reached Counterfoil. With the same idempotency key, a second try sends no second mail.
			failed.RetryKey = key
		}
		a.store.saveAttempt(browser, failed)
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// askForProof starts a verification with the form's idempotency key, so that a double click counts as one request.
//
// If the answer is already_verified, it asks again with Reverify. That answer says that someone once proved the address, not
// that this browser did, so it must not sign anyone in. A person on a second device, or who has signed out, proves it again.
func (a *app) askForProof(ctx context.Context, key string, request createRequest) (receipt, error) {
	answer, err := a.counterfoil.create(ctx, key, request)
	if err != nil || answer.Reason != "already_verified" {
		return answer, err
	}
	request.Reverify = true
	return a.counterfoil.create(ctx, key+"-reverify", request)
}
