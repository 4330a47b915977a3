// Notes is a small app with users of its own, which has Counterfoil verify their addresses.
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
