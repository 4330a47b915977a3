package main

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
)

// account exists only once its address is proven, so nobody can occupy another person's address.
type account struct {
	ID string
	// Email is the address as Counterfoil spells it, and not as it was typed.
	Email string
	// CreatedBy is the id of the proof that made the account.
	CreatedBy string
}

type notebook struct {
	Owner account
	Notes []string
}

type invitation struct{ OwnerID, GuestID string }

type pair [2]string

// store stands in for the app's database, and each method for one transaction. It is kept in memory so that the example needs
// no set-up. A lookup that finds nothing returns the zero value.
type store struct {
	mu          sync.Mutex
	accounts    map[string]account  // by id
	accountIDs  map[string]string   // by addressKey
	reservedIDs map[pair]string     // by who asked, and addressKey
	sessions    map[string]string   // account ids, by session id
	notes       map[string][]string // by account id
	sharedWith  map[string][]string // owners' ids, by guest id
	news        map[string]string   // by account id
	invitations map[invitation]bool
	done        map[pair]bool // by account id, and the id of a proof or the key of a form

	// These are by browser id.
	signUps        map[string]signUp
	typedAddresses map[string]string
	flashes        map[string]flash
	challenges     map[pair]challenge // and by step
}

func newStore() *store {
	return &store{
		accounts:       map[string]account{},
		accountIDs:     map[string]string{},
		reservedIDs:    map[pair]string{},
		sessions:       map[string]string{},
		notes:          map[string][]string{},
		sharedWith:     map[string][]string{},
		news:           map[string]string{},
		invitations:    map[invitation]bool{},
		done:           map[pair]bool{},
		signUps:        map[string]signUp{},
		typedAddresses: map[string]string{},
		flashes:        map[string]flash{},
		challenges:     map[pair]challenge{},
	}
}

// addressKey lowers only ASCII letters, as Counterfoil does. Unicode's rules would make one address of two different mailboxes.
func addressKey(email string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, email)
}

func sameAddress(a, b string) bool { return addressKey(a) == addressKey(b) }

func get[K comparable, V any](s *store, table map[K]V, key K) V {
	s.mu.Lock()
	defer s.mu.Unlock()
	return table[key]
}

func put[K comparable, V any](s *store, table map[K]V, key K, value V) {
	s.mu.Lock()
	defer s.mu.Unlock()
	table[key] = value
}

func (s *store) signUpOf(browser string) signUp         { return get(s, s.signUps, browser) }
func (s *store) saveSignUp(browser string, last signUp) { put(s, s.signUps, browser, last) }
func (s *store) typedAddressOf(browser string) string   { return get(s, s.typedAddresses, browser) }
func (s *store) saveTypedAddress(browser, email string) { put(s, s.typedAddresses, browser, email) }
func (s *store) hasInvitation(i invitation) bool        { return get(s, s.invitations, i) }
func (s *store) saveInvitation(i invitation)            { put(s, s.invitations, i, true) }
func (s *store) newsOf(accountID string) string         { return get(s, s.news, accountID) }
func (s *store) saveNews(accountID, news string)        { put(s, s.news, accountID, news) }
func (s *store) saveFlash(browser string, next flash)   { put(s, s.flashes, browser, next) }

func (s *store) takeFlash(browser string) flash {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.flashes[browser]
	delete(s.flashes, browser)
	return next
}

func (s *store) challengeOf(browser, step string) challenge {
	return get(s, s.challenges, pair{browser, step})
}

func (s *store) saveChallenge(browser, step string, c challenge) {
	put(s, s.challenges, pair{browser, step}, c)
}

func (s *store) accountOfAddress(email string) account {
	return get(s, s.accounts, get(s, s.accountIDs, addressKey(email)))
}

func (s *store) accountOfSession(session string) account {
	return get(s, s.accounts, get(s, s.sessions, session))
}

func (s *store) newSession(accountID string) string {
	session := rand.Text()
	put(s, s.sessions, session, accountID)
	return session
}

func (s *store) endSession(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session)
}

// reserveID returns the id that an address's account would get. The same asker gets the same id again, until an account has it.
func (s *store) reserveID(asker, email string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := pair{asker, addressKey(email)}
	if _, isTaken := s.accounts[s.reservedIDs[key]]; isTaken || s.reservedIDs[key] == "" {
		s.reservedIDs[key] = rand.Text()
	}
	return s.reservedIDs[key]
}

// findOrCreateAccount returns the account of a proven address. It returns none if the proof's user now has another address.
func (s *store) findOrCreateAccount(proven proof) account {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := addressKey(proven.Email)
	if known, exists := s.accounts[proven.UserID]; exists && addressKey(known.Email) != key {
		return account{}
	}
	if s.accountIDs[key] == "" {
		s.accountIDs[key] = proven.UserID
		s.accounts[proven.UserID] = account{ID: proven.UserID, Email: proven.Email, CreatedBy: proven.ID}
	}
	return s.accounts[s.accountIDs[key]]
}

// changeAddress moves an account to a proven address, if that is free and the account still has the address that approved.
// It ends the account's other sessions, and reports whether the account has the new address.
func (s *store) changeAddress(proven proof, approvedBy, keptSession string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	owner, key := s.accounts[proven.UserID], addressKey(proven.Email)
	if s.accountIDs[key] == "" && owner.Email == approvedBy && s.isFirstTime(owner.ID, proven.ID) {
		delete(s.accountIDs, addressKey(owner.Email))
		owner.Email = proven.Email
		s.accounts[owner.ID], s.accountIDs[key] = owner, owner.ID
		maps.DeleteFunc(s.sessions, func(session, id string) bool { return id == owner.ID && session != keptSession })
	}
	return s.accountIDs[key] == owner.ID
}

// isFirstTime records that an action is being done, and reports whether it is new. Counterfoil answers a retry as it answered
// the first request, so the app must see to it that a proof acts once. The caller holds the lock.
func (s *store) isFirstTime(accountID, actionID string) bool {
	key := pair{accountID, actionID}
	wasDone := s.done[key]
	s.done[key] = true
	return !wasDone
}

func (s *store) addNote(accountID, formKey, note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if note != "" && s.isFirstTime(accountID, formKey) {
		s.notes[accountID] = append(s.notes[accountID], note)
	}
}

func (s *store) deleteNotes(approval proof) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isFirstTime(approval.UserID, approval.ID) {
		delete(s.notes, approval.UserID)
	}
}

func (s *store) share(ownerID, guestID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ownerID != guestID && !slices.Contains(s.sharedWith[guestID], ownerID) {
		s.sharedWith[guestID] = append(s.sharedWith[guestID], ownerID)
	}
}

// notebooksOf returns the account's own notebook, and then the ones that are shared with it.
func (s *store) notebooksOf(accountID string) (all []notebook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range append([]string{accountID}, s.sharedWith[accountID]...) {
		all = append(all, notebook{Owner: s.accounts[id], Notes: slices.Clone(s.notes[id])})
	}
	return all
}
