package verification

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Cancel ends a verification for good, at the app's wish. Cancelling again changes nothing.
func (s *Service) Cancel(ctx context.Context, id uuid.UUID) (record Record, err error) {
	err = s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockByVerification(ctx, id); err != nil {
			return err
		}
		if record, _, err = get(ctx, tx.Queries, id); err != nil {
			return err
		}
		if record.Status == ledger.StatusVerified {
			return errVerified
		}
		record.Status = ledger.StatusCancelled
		return cancel(ctx, tx, id, ledger.CancelCauseAPI)
	})
	return record, err
}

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
	return corrected, s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockByVerification(ctx, mistyped); err != nil {
			return fmt.Errorf("lock the mistyped signup: %w", err)
		}
		if err := cancel(ctx, tx, mistyped, ledger.CancelCauseCorrection); err != nil {
			return err
		}
		return tx.VerificationsLinkCorrection(ctx, corrected, mistyped)
	})
}

// cancelOtherAddresses cancels a user's open verifications of any address but one.
func cancelOtherAddresses(ctx context.Context, tx *postgres.Tx, user uuid.UUID, foldedAddress string) error {
	return cancelOpen(ctx, tx, user, ledger.CancelCauseAddressChange, func(v queries.Verification) bool {
		return v.Address != foldedAddress
	})
}

// cancelOpen cancels those of a user's open verifications that match.
func cancelOpen(ctx context.Context, tx *postgres.Tx, user uuid.UUID, cause ledger.CancelCause, matches func(queries.Verification) bool) error {
	open, err := tx.VerificationsPending(ctx, user)
	if err != nil {
		return fmt.Errorf("read open verifications: %w", err)
	}
	for _, v := range open {
		if !matches(v) {
			continue
		}
		if err := cancel(ctx, tx, v.ID, cause); err != nil {
			return err
		}
	}
	return nil
}

// cancel changes nothing of a verification that is no longer open.
func cancel(ctx context.Context, tx *postgres.Tx, id uuid.UUID, cause ledger.CancelCause) error {
	return errors.Join(tx.VerificationCancel(ctx, cause, id), revokeToken(ctx, tx, id))
}
