package main

import (
	"crypto/rand"
	"net/mail"
	"strings"
	"sync"
)

type user struct {
	// Email is the verified address, as Counterfoil spells it. It is empty until the address is verified.
	Email string
	// News is the type of the latest webhook.
	News string
}

// attempt is the outcome of a browser's last submission of the Join form.
type attempt struct {
	Email    string
	PageURL  string
	Error    string
	RetryKey string
}

// store stands in for the app's database. It is kept in memory so that the example needs no set-up.
type store struct {
	mu       sync.Mutex
	userIDs  map[string]string  // by address, in lower case
	users    map[string]user    // by user id
	sessions map[string]string  // user ids, by session
	attempts map[string]attempt // by browser id
}

func newStore() *store {
	return &store{
		userIDs:  map[string]string{},
		users:    map[string]user{},
		sessions: map[string]string{},
		attempts: map[string]attempt{},
	}
}

// userIDFor returns the id of the user with this address, making one if need be.
func (s *store) userIDFor(email string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if parsed, err := mail.ParseAddress(email); err == nil {
		email = parsed.Address // This drops a display name that was pasted with the address.
	}
	email = strings.ToLower(strings.TrimSpace(email))
	if s.userIDs[email] == "" {
		s.userIDs[email] = rand.Text()
	}
	return s.userIDs[email]
}

// signIn starts a session for a verified user. It stores the address that Counterfoil verified, and not the address that was typed.
func (s *store) signIn(session string, proven proof) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.users[proven.UserID]
	u.Email = proven.Email
	s.users[proven.UserID] = u
	s.sessions[session] = proven.UserID
}

func (s *store) signOut(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session)
}

// userOf returns a session's user, or nil if the session is not signed in.
func (s *store) userOf(session string) *user {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, signedIn := s.sessions[session]
	if !signedIn {
		return nil
	}
	return new(s.users[id])
}

func (s *store) saveNews(userID, news string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.users[userID]
	u.News = news
	s.users[userID] = u
}

func (s *store) saveAttempt(browser string, last attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts[browser] = last
}

func (s *store) attemptOf(browser string) attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.attempts[browser]
}
