// Notes is a small app with users of its own, which has Counterfoil verify their addresses.
// README.md says how to run it.
package main

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"html/template"
	"log"
	"net/http"
	"os"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type app struct {
	url         string
	store       *store
	counterfoil counterfoil
	webhooks    *standardwebhooks.Webhook
}

func main() {
	secret := os.Getenv("WEBHOOK_SECRET")
	webhooks, err := standardwebhooks.NewWebhook(secret)
	if err != nil || secret == "" {
		log.Fatal("Set WEBHOOK_SECRET to what counterfoil webhooks add printed.")
	}
	listen := cmp.Or(os.Getenv("LISTEN"), "127.0.0.1:3000")
	a := &app{
		url:         cmp.Or(os.Getenv("NOTES_URL"), "http://"+listen),
		store:       newStore(),
		counterfoil: counterfoil{url: os.Getenv("COUNTERFOIL_PUBLIC_URL"), apiKey: os.Getenv("COUNTERFOIL_API_KEY")},
		webhooks:    webhooks,
	}

	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", a.home)
	routes.HandleFunc("POST /join", a.join)
	routes.HandleFunc("GET /verified", a.verified)
	routes.HandleFunc("POST /signout", a.signOut)
	routes.HandleFunc("POST /webhook", a.webhook)

	log.Println("Notes is at", a.url)
	server := &http.Server{Addr: listen, Handler: http.NewCrossOriginProtection().Handler(routes), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// page is the template's data. The template shows the TryAgain link if it is set, else the signed-in User, else the form.
type page struct {
	Notice   string
	TryAgain string
	User     *user
	Attempt  attempt
	Key      string
}

// home shows the signed-in user, or the form to join. Counterfoil's links "Continue to" and "Correct it in" also lead here,
// because they point to the origin of the return URL.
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
	// Forbid caching, so that the Back button shows the current state, with a new idempotency key in the form.
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	if err := pageTemplate.Execute(w, p); err != nil {
		log.Println("show a page:", err)
	}
}

const (
	// browserCookie tells one browser from another, signed in or not.
	browserCookie = "notes_browser"
	sessionCookie = "notes_session"
)

// browserID returns the id in the browser's cookie, and whether there was one. If not, it sets a cookie with a new id.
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

// setCookie sets a cookie with SameSite=Lax, since people arrive from Counterfoil's site. On https, add Secure.
func setCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}
