package verification

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

// Correct replaces a mistyped signup with one for another address, and returns the new one's id.
// It signs up before it cancels, so that a refused address loses nothing.
func (s *Service) Correct(ctx context.Context, caller Caller, browserOwns []uuid.UUID, mistyped uuid.UUID, form Form) (uuid.UUID, error) {
	answer, err := s.Signup(ctx, caller, browserOwns, form)
	if err != nil {
		return uuid.Nil, err
	}
	corrected := answer.Receipt.VerificationID
	if corrected == mistyped {
		return corrected, nil
	}
	return corrected, s.transactInTurn(ctx, verificationTurn(mistyped), func(tx *postgres.Tx) error {
		_, err := s.lockRecord(ctx, tx, mistyped)
		if errors.Is(err, ErrNotFound) {
			return nil // it was erased meanwhile
		}
		if err != nil {
			return err
		}
		if err := cancel(ctx, tx.Queries, ledger.CancelCauseCorrection, mistyped); err != nil {
			return err
		}
		if err := tx.VerificationsLinkCorrection(ctx, corrected, mistyped); err != nil {
			return fmt.Errorf("link the mistyped signup to its correction: %w", err)
		}
		return nil
	})
}
