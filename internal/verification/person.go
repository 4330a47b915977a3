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

// ErrNoSuchUser is the refusal of a user_id that names nobody.
var ErrNoSuchUser = problem.New(problem.NotFound, "There is no such user.")

// ErrAddressLeft says that a verification's person has since proven another address.
var ErrAddressLeft = problem.New(problem.Conflict, "This is no longer the person's address.")

// Person is whom one user_id names. A hosted signup makes a user with a generated user_id, and a
// create with that id makes a second one. Request keys hang on each row, so both stay, and are read as one.
type Person struct {
	api    *queries.User
	hosted *queries.User
}

// ReadPerson returns the person with a user_id. They may have no rows.
func ReadPerson(ctx context.Context, q *queries.Queries, userID string) (Person, error) {
	users, err := q.UsersByExternalID(ctx, userID)
	if err != nil {
		return Person{}, fmt.Errorf("read a person's users: %w", err)
	}
	var person Person
	for _, user := range users {
		if user.Origin == ledger.OriginAPI {
			person.api = &user
		} else {
			person.hosted = &user
		}
	}
	return person, nil
}

// RowIDs are the ids of the person's rows in users.
func (p Person) RowIDs() []uuid.UUID {
	var ids []uuid.UUID
	for _, user := range []*queries.User{p.api, p.hosted} {
		if user != nil {
			ids = append(ids, user.ID)
		}
	}
	return ids
}

// User is the person as one row. An address that the app had verified wins over the signup's, since
// whoever still reads the signup's mailbox must not be able to undo a change.
func (p Person) User() (queries.User, error) {
	switch {
	case p.api == nil && p.hosted == nil:
		return queries.User{}, ErrNoSuchUser
	case p.api == nil:
		return *p.hosted, nil
	}
	user := *p.api
	if user.VerifiedEmail == nil && p.hosted != nil {
		user.VerifiedEmail = p.hosted.VerifiedEmail
		user.VerifiedAt = p.hosted.VerifiedAt
	}
	return user, nil
}

func (p Person) apiEmail() *string {
	if p.api == nil {
		return nil
	}
	return p.api.VerifiedEmail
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
	queries.User
	PendingEmail *string
}

// UserStatus reads the person with a user_id. An address that is being proven again is not pending.
func (s *Service) UserStatus(ctx context.Context, userID string) (UserStatus, error) {
	person, err := ReadPerson(ctx, s.DB.Queries, userID)
	if err != nil {
		return UserStatus{}, err
	}
	user, err := person.User()
	if err != nil {
		return UserStatus{}, err
	}
	pending, err := s.DB.VerificationsPending(ctx, user.ID)
	if err != nil {
		return UserStatus{}, fmt.Errorf("read open verifications: %w", err)
	}
	status := UserStatus{User: user}
	if len(pending) > 0 && !isAddress(user.VerifiedEmail, pending[0].Address) {
		status.PendingEmail = &pending[0].Email
	}
	return status, nil
}

// Standing returns a verified verification for as long as its address is its person's. Then it gives ErrAddressLeft.
func (s *Service) Standing(ctx context.Context, id uuid.UUID) (Record, error) {
	record, err := s.Get(ctx, id)
	if err != nil {
		return Record{}, err
	}
	person, err := ReadPerson(ctx, s.DB.Queries, record.User.ExternalID)
	if err != nil {
		return Record{}, err
	}
	if hasLeft(person.apiEmail(), record.Address) {
		return Record{}, ErrAddressLeft
	}
	return record, nil
}

// hostedUserFor returns the row id of the user who signs up with an address. That stays one user
// until the app moves them to another address. Whoever signs up after that is a new user, their successor.
func (s *Service) hostedUserFor(ctx context.Context, a address.Address) (id uuid.UUID, isSuccessor bool, err error) {
	first := s.Keys.HostedUserID(a.Folded())
	newest, err := postgres.Optional(s.DB.UserHostedNewest(ctx, first, s.Keys.AddressHash(a.Folded())))
	switch {
	case err != nil:
		return uuid.Nil, false, fmt.Errorf("find the address's hosted user: %w", err)
	case newest == nil:
		return first, false, nil
	case hasLeft(newest.APIEmail, a.Folded()):
		return s.Keys.SuccessorUserID(a.Folded(), newest.ExternalID), true, nil
	}
	return newest.ID, newest.ID != first, nil
}

// cancelOutdatedSignups cancels a person's open signups for an address that they have left. It is a
// transaction of its own, as the one that proves the new address holds the lock of the API's user.
func (s *Service) cancelOutdatedSignups(ctx context.Context, userID string) error {
	return s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		person, err := ReadPerson(ctx, tx.Queries, userID)
		if err != nil {
			return err
		}
		if person.hosted == nil || person.apiEmail() == nil {
			return nil
		}
		if err := tx.LockUser(ctx, person.hosted.ID); err != nil {
			return fmt.Errorf("lock the hosted user: %w", err)
		}
		return cancelOtherAddresses(ctx, tx, person.hosted.ID, address.Stored(*person.apiEmail()).Folded())
	})
}
