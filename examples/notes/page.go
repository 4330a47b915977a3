package main

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"html/template"
	"log"
	"net/http"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// page shows the first of these that is set: a link to try again, a signed-in user, or the form.
type page struct {
	Notice   string
	TryAgain string
	User     *user
	Attempt  attempt
	Key      string
}

// home is also where Counterfoil's "Continue to" and "Correct it in" lead, since it is the origin of the return URL.
func (a *app) home(w http.ResponseWriter, r *http.Request) {
	browser, _ := browserID(w, r)
	if signedIn := a.store.userOf(cookieValue(r, sessionCookie)); signedIn != nil {
		show(w, http.StatusOK, page{User: signedIn})
		return
	}
	last := a.store.attemptOf(browser)
	show(w, http.StatusOK, page{Notice: last.Error, Attempt: last, Key: cmp.Or(last.RetryKey, rand.Text())})
}

func show(w http.ResponseWriter, status int, p page) {
	// So that Back shows how things stand now, with a new key in the form.
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	if err := pageTemplate.Execute(w, p); err != nil {
		log.Println("show a page:", err)
	}
}
