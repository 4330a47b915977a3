// Notes is a small app with users of its own, which has Counterfoil verify their addresses.
// README.md says how to run it.
package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"html/template"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type app struct {
	url         string
	users       users
	counterfoil counterfoil
	webhooks    *standardwebhooks.Webhook
}

func main() {
	webhooks, err := standardwebhooks.NewWebhook(os.Getenv("WEBHOOK_SECRET"))
	if err != nil || os.Getenv("WEBHOOK_SECRET") == "" {
		log.Fatal("Set WEBHOOK_SECRET to what counterfoil webhooks add printed.")
	}
	listen := cmp.Or(os.Getenv("LISTEN"), "127.0.0.1:3000")
	a := &app{url: "http://" + listen, counterfoil: counterfoil{os.Getenv("COUNTERFOIL_PUBLIC_URL"), os.Getenv("COUNTERFOIL_API_KEY")}, webhooks: webhooks}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", a.home)
	routes.HandleFunc("POST /join", a.join)
	routes.HandleFunc("GET /verified", a.verified)
	routes.HandleFunc("POST /webhook", a.webhook)
	log.Println("Notes is at", a.url)
	server := &http.Server{Addr: listen, Handler: http.NewCrossOriginProtection().Handler(routes), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

var page = template.Must(template.New("").Parse(`<!DOCTYPE html><html lang="en"><title>Notes</title><h1>Notes</h1>
{{with .Error}}<p role="alert">{{.}}</p>{{end}}
{{with .User}}<p>Signed in as {{.Email}}.</p><p>Latest news from Counterfoil: {{or .News "none yet"}}</p>
{{else}}<form method="post" action="/join"><input type="hidden" name="key" value="{{.Key}}">
<label>Email address <input name="email" value="{{.Email}}"></label> <button>Join</button></form>{{end}}`))

func (a *app) show(w http.ResponseWriter, r *http.Request, status int, message string) {
	var signedIn *user
	if cookie, err := r.Cookie("notes_session"); err == nil {
		signedIn = a.users.bySession(cookie.Value)
	}
	w.WriteHeader(status)
	_ = page.Execute(w, struct {
		User              *user
		Key, Email, Error string
	}{signedIn, rand.Text(), r.PostFormValue("email"), message})
}

func (a *app) home(w http.ResponseWriter, r *http.Request) { a.show(w, r, http.StatusOK, "") }

// join passes the form's key on, so a double click is one request to Counterfoil too.
func (a *app) join(w http.ResponseWriter, r *http.Request) {
	email := r.PostFormValue("email")
	answer, err := a.counterfoil.post(r.Context(), "/v1/email-verifications", r.PostFormValue("key"), map[string]string{
		"user_id": a.users.idFor(email), "email": email, "return_url": a.url + "/verified", "locale": r.Header.Get("Accept-Language"),
	})
	if err != nil {
		a.show(w, r, http.StatusUnprocessableEntity, err.Error())
		return
	}
	http.Redirect(w, r, answer.PageURL, http.StatusSeeOther)
}

// verified signs in only the browser that brings a result: it alone has shown that it reads the mailbox.
func (a *app) verified(w http.ResponseWriter, r *http.Request) {
	answer, err := a.counterfoil.post(r.Context(), "/v1/results/redeem", "", map[string]string{"result": r.FormValue("result")})
	if err != nil {
		a.show(w, r, http.StatusGone, err.Error())
		return
	}
	session := rand.Text()
	a.users.update(answer.UserID, func(u *user) { u.Email, u.session = answer.Email, session })
	http.SetCookie(w, &http.Cookie{Name: "notes_session", Value: session, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// webhook signs nobody in. An event may come twice, so handling one again must change nothing.
func (a *app) webhook(w http.ResponseWriter, r *http.Request) {
	var event struct {
		Type string `json:"type"`
		Data struct {
			UserID string `json:"user_id"`
		} `json:"data"`
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, 64<<10))
	if err != nil || a.webhooks.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	a.users.update(event.Data.UserID, func(u *user) { u.News = event.Type })
	w.WriteHeader(http.StatusNoContent)
}
