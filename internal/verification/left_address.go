package verification

// A person who began with a hosted signup can be moved to another address by the app. Whoever still
// reads the old mailbox must then not be able to pass as them. This file has the rules for that.

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// hostedUserFor returns the row id of the user who signs up with an address. That stays one user
// until the app moves them to another address. Whoever signs up after that is a new user, their successor.
func (s *Service) hostedUserFor(ctx context.Context, a address.Address) (id uuid.UUID, isSuccessor bool, err error) {
	first := s.keyring.HostedUserID(s.app, a.Folded())
	newest, err := postgres.Optional(s.db.UserHostedNewest(ctx, queries.UserHostedNewestParams{
		AppID:       s.app,
		FirstID:     first,
		AddressHash: s.keyring.AddressHash(a.Folded()),
	}))
	switch {
	case err != nil:
		return uuid.Nil, false, fmt.Errorf("find the address's hosted user: %w", err)
	case newest == nil:
		return first, false, nil
	case hasLeft(newest.APIEmail, a.Folded()):
		return s.keyring.SuccessorUserID(s.app, a.Folded(), newest.ExternalID), true, nil
	}
	return newest.ID, newest.ID != first, nil
}

// cancelOutdatedSignups cancels a person's open signups for an address that they have left. It has
// transactions of its own, as the one that proves the new address holds the lock of the API's user.
func (s *Service) cancelOutdatedSignups(ctx context.Context, userID string) error {
	person, err := s.readPerson(ctx, s.db.Queries, userID)
	if err != nil || person.Hosted == nil {
		return err
	}
	// A hosted user's signups all have one address.
	open, err := newestOpen(ctx, s.db.Queries, person.Hosted.ID)
	if err != nil || open == nil || !hasLeft(person.EmailFromAPI(), open.Address) {
		return err
	}
	return s.cancelAllSignups(ctx, ledger.CancelCauseAddressChange, person.Hosted.ID)
}

// tidyOutdatedSignups follows a proof that has committed, so it must not fail the request. A signup
// that it misses is cancelled when it is presented.
func (s *Service) tidyOutdatedSignups(ctx context.Context, userID string) {
	if err := s.cancelOutdatedSignups(ctx, userID); err != nil {
		slog.WarnContext(ctx, "signups of an earlier address stay open", "error", err)
	}
}

// outdatedSignupError rolls back the proof of a signup whose person has since moved to another address.
type outdatedSignupError struct{ userID string }

func (outdatedSignupError) Error() string { return "the signup's person has moved to another address" }

func (s *Service) checkSignupIsCurrent(ctx context.Context, tx *postgres.Tx, signup Record) error {
	person, err := s.readPerson(ctx, tx.Queries, signup.User.ExternalID)
	if err != nil {
		return err
	}
	if hasLeft(person.EmailFromAPI(), signup.Address) {
		return outdatedSignupError{userID: signup.User.ExternalID}
	}
	return nil
}
