package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// ErrAddressLeft says that a verification's person has since proven another address.
var ErrAddressLeft = problem.New(problem.Conflict, "This is no longer the person's address.")

// ErrSignedOut says that a signup's person has signed out since they proved it.
var ErrSignedOut = problem.New(problem.Unauthorized, "This person has signed out.")

// readPerson returns the person with a user_id. They may have no users.
func (s *Service) readPerson(ctx context.Context, q *queries.Queries, userID string) (ledger.Person, error) {
	rows, err := q.UsersByExternalID(ctx, userID, s.app)
	if err != nil {
		return ledger.Person{}, fmt.Errorf("read a person's users: %w", err)
	}
	var person ledger.Person
	for _, row := range rows {
		person.Add(ledger.User(row))
	}
	return person, nil
}

// hasLeft reports whether the app has had another address verified than this one.
func hasLeft(apiEmail *string, foldedAddress string) bool {
	return apiEmail != nil && !isAddress(apiEmail, foldedAddress)
}

func isAddress(email *string, foldedAddress string) bool {
	return email != nil && address.Stored(*email).Folded() == foldedAddress
}

// UserStatus is a person's verified address, and the one that they have yet to prove.
type UserStatus struct {
	ledger.User
	// Method is how the verified address was proven.
	Method       *ledger.Method
	PendingEmail *string
}

// UserStatus reads the person with a user_id. An address that is being proven again is not pending.
func (s *Service) UserStatus(ctx context.Context, userID string) (UserStatus, error) {
	person, err := s.readPerson(ctx, s.db.Queries, userID)
	if err != nil {
		return UserStatus{}, err
	}
	user, found := person.Merged()
	if !found {
		return UserStatus{}, problem.New(problem.NotFound, "There is no such user.")
	}
	pending, err := newestOpen(ctx, s.db.Queries, user.ID)
	if err != nil {
		return UserStatus{}, err
	}
	status := UserStatus{User: user}
	if user.VerifiedAt != nil {
		status.Method, err = s.db.UserProofMethod(ctx, person.UserIDs(), *user.VerifiedAt)
		if err != nil && !postgres.NoRows(err) { // no row if they are being erased
			return UserStatus{}, fmt.Errorf("find how the address was proven: %w", err)
		}
	}
	if pending != nil && !isAddress(user.VerifiedEmail, pending.Address) {
		status.PendingEmail = &pending.Email
	}
	return status, nil
}

// Account is Standing for a signup that a browser has proved, until its person signs out. Then it gives ErrSignedOut.
func (s *Service) Account(ctx context.Context, id uuid.UUID) (Record, error) {
	record, err := s.Standing(ctx, id)
	if err != nil {
		return Record{}, err
	}
	if orZero(record.User.SignedOutAt).After(orZero(record.VerifiedAt)) {
		return Record{}, ErrSignedOut
	}
	return record, nil
}

// Standing returns a verified verification for as long as its address is its person's. Then it gives ErrAddressLeft.
func (s *Service) Standing(ctx context.Context, id uuid.UUID) (Record, error) {
	record, err := s.Get(ctx, id)
	if err != nil {
		return Record{}, err
	}
	person, err := s.readPerson(ctx, s.db.Queries, record.User.ExternalID)
	if err != nil {
		return Record{}, err
	}
	if hasLeft(person.EmailFromAPI(), record.Address) {
		return Record{}, ErrAddressLeft
	}
	return record, nil
}
