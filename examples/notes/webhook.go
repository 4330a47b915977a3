package main

import (
	"encoding/json"
	"io"
	"net/http"
)

const maxEvent = 64 << 10

type event struct {
	Type string `json:"type"`
	Data struct {
		UserID string `json:"user_id"`
	} `json:"data"`
}

// webhook checks an event's signature, and stores the event's type. It signs nobody in. An event may arrive twice, so handling
// it again must change nothing.
func (a *app) webhook(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxEvent))
	if err != nil {
		http.Error(w, "The body can't be read.", http.StatusBadRequest)
		return
	}
	if err := a.webhooks.Verify(body, r.Header); err != nil {
		http.Error(w, "The signature is wrong.", http.StatusUnauthorized)
		return
	}
	var e event
	if err := json.Unmarshal(body, &e); err != nil {
		http.Error(w, "The body is not an event.", http.StatusBadRequest)
		return
	}
	a.store.saveNews(e.Data.UserID, e.Type)
	w.WriteHeader(http.StatusNoContent)
}
