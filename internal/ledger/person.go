package ledger

import (
	"time"

	"github.com/google/uuid"
)

// User is an app's user, or the address of a hosted signup.
type User struct {
	// ID is Counterfoil's own row id. ExternalID is the user_id that the app sees.
	ID            uuid.UUID
	Origin        Origin
	ExternalID    string
	VerifiedEmail *string
	VerifiedAt    *time.Time
	CreatedAt     time.Time
	// SuccessorFor is the hash of a hosted user's address. It is set only if an earlier user had that address and then changed to another.
	SuccessorFor []byte
	AppID        AppID
	// Experiment is the experiment that was running when the user started, or nil. IsTreatment is true in its treatment group.
	Experiment  *int
	IsTreatment bool

	// RevokedAt is when an operator last revoked the user's links, if ever.
	RevokedAt *time.Time
	// SignedOutAt is when a hosted user last signed out of the public pages, if ever.
	SignedOutAt *time.Time
}

// Variant says which experiment a person is in, and whether in its treatment group. The zero value means no experiment.
type Variant struct {
	Experiment  *int
	IsTreatment bool
}

// Variant returns the experiment and the group (control or treatment) that are stored in the user's row.
func (u User) Variant() Variant { return Variant{Experiment: u.Experiment, IsTreatment: u.IsTreatment} }

// Person is the one or two user rows that share a user_id. A hosted signup adds a row with a generated user_id, and an API
// create request with that user_id adds a second row. Each row has its own idempotency keys, so both rows are kept and
// read together.
type Person struct {
	API    *User
	Hosted *User
}

// Add stores user in p.API if it was created through the API, or in p.Hosted if it came from the hosted signup form.
func (p *Person) Add(user User) {
	if user.Origin == OriginAPI {
		p.API = &user
	} else {
		p.Hosted = &user
	}
}

// UserIDs returns the ids of the person's user rows. It returns none for an empty Person.
func (p Person) UserIDs() []uuid.UUID {
	var ids []uuid.UUID
	for _, user := range []*User{p.API, p.Hosted} {
		if user != nil {
			ids = append(ids, user.ID)
		}
	}
	return ids
}

// Merged combines the person's user rows into one User, or returns false if there are none. An address verified through the API takes
// priority over one verified through the hosted signup form. Otherwise someone who can still read the mailbox used at signup could undo a
// change of address.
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

// EmailFromAPI returns the address that was last verified for the person in a verification started through the API, or nil.
func (p Person) EmailFromAPI() *string {
	if p.API == nil {
		return nil
	}
	return p.API.VerifiedEmail
}
