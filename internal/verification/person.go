package verification

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// ErrAddressLeft says that a verification's person has since proven another address.
var ErrAddressLeft = problem.New(problem.Conflict, "This is no longer the person's address.")

// ErrSignedOut says that a person has signed out since they verified their hosted signup.
var ErrSignedOut = problem.New(problem.Unauthorized, "This person has signed out.")

// readPerson returns the person with a user_id. If nobody has that id, the returned person has no user rows, and there is no error.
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

// hasMovedFrom reports whether the person has verified an address through the API (apiEmail) that differs from foldedAddress.
func hasMovedFrom(apiEmail *string, foldedAddress string) bool {
	return apiEmail != nil && !isAddress(apiEmail, foldedAddress)
}

func isAddress(email *string, foldedAddress string) bool {
	return email != nil && address.Stored(*email).Folded() == foldedAddress
}

// UserStatus holds a person's verified address, and any other address that they have yet to prove.
type UserStatus struct {
	ledger.User
	// Method is how the verified address was proven.
	Method       *ledger.Method
	PendingEmail *string
}

// UserStatus returns the status of the person with a user_id. PendingEmail stays nil if the open verification is
// for the address that the person has already verified.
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

// Account returns the verified signup for which a browser is signed in. It returns ErrSignedOut if the person has
// signed out since verifying, and ErrAddressLeft if they have since verified another address.
func (s *Service) Account(ctx context.Context, id uuid.UUID) (Record, error) {
	record, err := s.GetIfCurrent(ctx, id)
	if err != nil {
		return Record{}, err
	}
	if orZero(record.User.SignedOutAt).After(orZero(record.VerifiedAt)) {
		return Record{}, ErrSignedOut
	}
	return record, nil
}

// GetIfCurrent returns a verification, or ErrAddressLeft if its person has left the address.
func (s *Service) GetIfCurrent(ctx context.Context, id uuid.UUID) (Record, error) {
	record, err := s.Get(ctx, id)
	if err == nil && record.IsAddressLeft() {
		return Record{}, ErrAddressLeft
	}
	return record, err
}

// IsAddressLeft reports whether the same person has verified a different address through the API. A single-use proof may be
// for any address, such as an invitation's, so only a later verification makes it outdated.
func (r Record) IsAddressLeft() bool {
	if !hasMovedFrom(r.apiEmail, r.Address) {
		return false
	}
	return !r.Purpose.IsSingleUse() || !r.apiVerifiedAt.Before(orZero(r.VerifiedAt))
}

// An app can move a person who began with a hosted signup to another address. Whoever still reads the old mailbox
// must then not be able to pass as that person. The functions below enforce this.

// hostedUserFor returns the row id of the user who signs up with an address. All signups with the address belong to one
// user, until the app moves that person to another address. Later signups belong to a new user, who is called the successor.
func (s *Service) hostedUserFor(ctx context.Context, a address.Address) (id uuid.UUID, isSuccessor bool, err error) {
	row := s.ahead.hostedUser
	if row == nil || row.foldedAddress != a.Folded() {
		row = &hostedUserRow{foldedAddress: a.Folded()}
		if err := s.selectHostedUser(ctx, row)(s.db.Queries); err != nil {
			return uuid.Nil, false, err
		}
	}
	first, newest := s.keyring.HostedUserID(s.app, a.Folded()), row.newest
	switch {
	case newest == nil:
		return first, false, nil
	case hasMovedFrom(newest.APIEmail, a.Folded()):
		return s.keyring.SuccessorUserID(s.app, a.Folded(), newest.ExternalID), true, nil
	}
	return newest.ID, newest.ID != first, nil
}

// hostedUserRow is an address with its newest hosted user, who is nil if nobody has signed up with the address.
type hostedUserRow struct {
	foldedAddress string
	newest        *queries.UserHostedNewestRow
}

func (s *Service) selectHostedUser(ctx context.Context, row *hostedUserRow) postgres.Statement {
	params := queries.UserHostedNewestParams{
		AppID:       s.app,
		FirstID:     s.keyring.HostedUserID(s.app, row.foldedAddress),
		AddressHash: s.keyring.AddressHash(row.foldedAddress),
	}
	return func(q *queries.Queries) (err error) {
		row.newest, err = postgres.Optional(q.UserHostedNewest(ctx, params))
		return failedTo("find the address's hosted user", err)
	}
}

// cancelOutdatedSignups cancels a person's open signups if the person has since verified another address through the API. It runs
// its own transactions, because the transaction that verifies the new address locks only the API user, and not the hosted user.
func (s *Service) cancelOutdatedSignups(ctx context.Context, userID string) error {
	person, err := s.readPerson(ctx, s.db.Queries, userID)
	if err != nil || person.Hosted == nil {
		return err
	}
	// All of a hosted user's signups have the same address, so it is enough to check the newest.
	open, err := newestOpen(ctx, s.db.Queries, person.Hosted.ID)
	if err != nil || open == nil || !hasMovedFrom(person.EmailFromAPI(), open.Address) {
		return err
	}
	return s.cancelAllSignups(ctx, ledger.CancelCauseAddressChange, person.Hosted.ID)
}

// tryCancelOutdatedSignups calls cancelOutdatedSignups and only logs an error, because the confirmation before it
// has already committed. A signup that stays open is cancelled when someone submits its link or code.
func (s *Service) tryCancelOutdatedSignups(ctx context.Context, userID string) {
	if err := s.cancelOutdatedSignups(ctx, userID); err != nil {
		slog.WarnContext(ctx, "signups of an earlier address stay open", "error", err)
	}
}

// outdatedSignupError rolls back the confirmation of a signup whose person has since moved to another address.
type outdatedSignupError struct{ userID string }

func (outdatedSignupError) Error() string { return "the signup's person has moved to another address" }

func (s *Service) checkSignupIsCurrent(ctx context.Context, tx *postgres.Tx, signup Record) error {
	person, err := s.readPerson(ctx, tx.Queries, signup.User.ExternalID)
	if err != nil {
		return err
	}
	if hasMovedFrom(person.EmailFromAPI(), signup.Address) {
		return outdatedSignupError{userID: signup.User.ExternalID}
	}
	return nil
}
