package main

import (
	"crypto/rand"
	"strings"
	"sync"
)

type user struct {
	// Email is set once it is proven, as Counterfoil spells it.
	Email string
	News  string

	id, typed, session string
}

// users is the app's own table. It is kept in memory so that the example needs no set-up.
type users struct {
	mu   sync.Mutex
	rows []*user
}

// idFor returns the user who typed this address, adding one if need be.
func (t *users) idFor(typed string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, u := range t.rows {
		if strings.EqualFold(u.typed, typed) {
			return u.id
		}
	}
	t.rows = append(t.rows, &user{id: rand.Text(), typed: typed})
	return t.rows[len(t.rows)-1].id
}

func (t *users) update(id string, change func(*user)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, u := range t.rows {
		if u.id == id {
			change(u)
		}
	}
}

// bySession returns a copy, or nil.
func (t *users) bySession(session string) *user {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, u := range t.rows {
		if session != "" && u.session == session {
			return new(*u)
		}
	}
	return nil
}
