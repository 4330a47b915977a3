// Notes is a small app with accounts of its own, which has Counterfoil send and check every link and code.
// README.md says how to run it.
package main

import (
	"cmp"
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

	log.Println("Notes is at", a.url)
	server := &http.Server{Addr: listen, Handler: http.NewCrossOriginProtection().Handler(a.routes()), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func (a *app) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", a.anyone(a.home))
	routes.Handle("POST /notes", a.signedIn(a.addNote))
	routes.Handle("POST /sign-out", a.anyone(a.signOut))
	routes.Handle("GET /code/{step}", a.signedIn(a.codeForm))
	routes.HandleFunc("POST /webhook", a.webhook)

	routes.Handle("POST /sign-up", a.anyone(a.startSignUp))
	routes.Handle("/signed-up", a.anyone(a.finishSignUp))

	routes.Handle("POST /sign-in", a.anyone(a.startSignIn))
	routes.Handle("GET /code/sign-in", a.anyone(a.signInForm))
	routes.Handle("POST /code/sign-in", a.anyone(a.signInByCode))
	routes.Handle("/signed-in", a.anyone(a.signInByLink))

	routes.Handle("POST /delete-notes", a.signedIn(a.startDeletion))
	routes.Handle("POST /code/delete-notes", a.signedIn(a.finishDeletion))

	routes.Handle("POST /invite", a.signedIn(a.invite))
	routes.Handle("/invited", a.anyone(a.acceptInvitation))

	routes.Handle("POST /change-address", a.signedIn(a.startChange))
	routes.Handle("POST /code/old-address", a.signedIn(a.approveChange))
	routes.Handle("POST /code/new-address", a.signedIn(a.finishChange))
	return routes
}

// home shows the notes, or the form to sign in or up. Counterfoil's links "Continue to" and "Correct it in" also lead here,
// because they point to the origin of the return URL.
func (a *app) home(v visit) {
	if v.account.ID == "" {
		// Ask only whether this browser's own signup made the account. An older account must stay hidden from a stranger.
		last := a.store.signUpOf(v.browser)
		isSignedUp := last.VerificationID != "" && a.store.accountOfAddress(last.Email).CreatedBy == last.VerificationID
		v.show(http.StatusOK, "welcome", page{SignUp: last, IsSignedUp: isSignedUp})
		return
	}
	v.show(http.StatusOK, "notes", page{Account: v.account, Notebooks: a.store.notebooksOf(v.account.ID), News: a.store.newsOf(v.account.ID)})
}

func (a *app) addNote(v visit) {
	a.store.addNote(v.account.ID, v.key(), v.field("note"))
	v.redirect("/")
}
