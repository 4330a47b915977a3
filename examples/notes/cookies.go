package main

import (
	"crypto/rand"
	"net/http"
)

const (
	// browserCookie tells one browser from another, signed in or not.
	browserCookie = "notes_browser"
	sessionCookie = "notes_session"
)

// browserID returns the browser's id, and whether it had one. If not, it gets one with this answer.
func browserID(w http.ResponseWriter, r *http.Request) (id string, wasKnown bool) {
	if id = cookieValue(r, browserCookie); id != "" {
		return id, true
	}
	id = rand.Text()
	setCookie(w, browserCookie, id)
	return id, false
}

func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie uses Lax, since people arrive from another site. On https, add Secure.
func setCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}
