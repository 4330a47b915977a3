package ledger

import (
	"time"

	"github.com/google/uuid"
)

// User is an app's user, or the address of a hosted signup.
type User struct {
	// ID is ours. ExternalID is the user_id that the app sees.
	ID            uuid.UUID
	Origin        Origin
	ExternalID    string
	VerifiedEmail *string
	VerifiedAt    *time.Time
	CreatedAt     time.Time
	// SuccessorFor is the hash of a hosted user's address, if an earlier user has left that address.
	SuccessorFor []byte
	AppID        AppID
	// Experiment is the one that ran when they began, if any. IsTreatment says that they got its proposed values.
	Experiment  *int
	IsTreatment bool

	// RevokedAt is when an operator last revoked the user's links, if ever.
	RevokedAt *time.Time
	// SignedOutAt is when a hosted user last signed out of the public pages, if ever.
	SignedOutAt *time.Time
}

// Variant is where a person stands in an experiment. Its zero value is in none.
type Variant struct {
	Experiment  *int
	IsTreatment bool
}

// Variant is the user's.
func (u User) Variant() Variant { return Variant{Experiment: u.Experiment, IsTreatment: u.IsTreatment} }

// Person is whom one user_id names. A hosted signup makes a user with a generated user_id, and a
// create with that id makes a second one. Idempotency keys hang on each row, so both stay, and are read as one.
type Person struct {
	API    *User
	Hosted *User
}

// Add puts one of the person's users in its place.
func (p *Person) Add(user User) {
	if user.Origin == OriginAPI {
		p.API = &user
	} else {
		p.Hosted = &user
	}
}

// UserIDs are the ids of the person's rows. There are none if the user_id names nobody.
func (p Person) UserIDs() []uuid.UUID {
	var ids []uuid.UUID
	for _, user := range []*User{p.API, p.Hosted} {
		if user != nil {
			ids = append(ids, user.ID)
		}
	}
	return ids
}

// Merged is the person as one user, or false if there is nobody. An address that the app had verified wins
// over the signup's, since whoever still reads the signup's mailbox must not be able to undo a change.
func (p Person) Merged() (User, bool) {
	switch {
	case p.API == nil && p.Hosted == nil:
		return User{}, false
	case p.API == nil:
		return *p.Hosted, true
	}
	user := *p.API
	if user.VerifiedEmail == nil && p.Hosted != nil {
		user.VerifiedEmail = p.Hosted.VerifiedEmail
		user.VerifiedAt = p.Hosted.VerifiedAt
	}
	return user, true
}

// EmailFromAPI is the address that the app last had verified for the person, or nil.
func (p Person) EmailFromAPI() *string {
	if p.API == nil {
		return nil
	}
	return p.API.VerifiedEmail
}
