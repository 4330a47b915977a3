package verification

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// EraseUnverified is for the reader of a cancelled signup's mail. It deletes every hosted attempt at
// that address that was never verified. For any other link it changes nothing.
func (s *Service) EraseUnverified(ctx context.Context, pasted string) error {
	link, err := s.Peek(ctx, pasted)
	if err != nil {
		return err
	}
	if !link.Hosted() || link.Status != ledger.StatusCancelled {
		return nil
	}
	unlock, err := s.turns.Lock(ctx, userTurn(link.UserID))
	if err != nil {
		return err
	}
	defer unlock()
	users, err := s.db.UsersHostedOfAddress(ctx, queries.UsersHostedOfAddressParams{
		AppID:       s.app,
		FirstID:     s.keyring.HostedUserID(s.app, link.Address),
		AddressHash: link.AddressHash,
	})
	if err != nil {
		return fmt.Errorf("find the address's hosted users: %w", err)
	}
	if err := s.shortenIfLong(ctx, users, unverifiedOnly); err != nil {
		return err
	}
	ctx, cancel := withStepTime(ctx)
	defer cancel()
	return s.db.Transact(ctx, func(tx *postgres.Tx) error { return s.eraseUnverifiedOfAll(ctx, tx, users) })
}

func (s *Service) eraseUnverifiedOfAll(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	if err := lockForErasure(ctx, tx, users); err != nil {
		return err
	}
	for _, user := range users {
		if err := s.eraseUnverifiedOf(ctx, tx, user); err != nil {
			return err
		}
	}
	return nil
}

// eraseUnverifiedOf tells the app only if nothing is left of the person.
func (s *Service) eraseUnverifiedOf(ctx context.Context, tx *postgres.Tx, row uuid.UUID) error {
	user, err := tx.UserGet(ctx, row)
	if postgres.NoRows(err) {
		return nil // already erased
	}
	if err != nil {
		return fmt.Errorf("read the user: %w", err)
	}
	attempts, err := tx.VerificationsOfUsers(ctx, []uuid.UUID{row})
	if err != nil {
		return fmt.Errorf("read the user's verifications: %w", err)
	}
	attempts = slices.DeleteFunc(attempts, func(v queries.Verification) bool { return v.Status == ledger.StatusVerified })
	if err := s.eraseAttempts(ctx, tx, attempts); err != nil {
		return err
	}
	left, err := s.readPerson(ctx, tx.Queries, user.ExternalID)
	if err != nil {
		return err
	}
	if len(left.UserIDs()) > 0 {
		return nil
	}
	return s.publishErased(ctx, tx, user.ExternalID)
}
