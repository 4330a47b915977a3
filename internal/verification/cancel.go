package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Cancel ends a verification for good, at the app's wish. Cancelling again changes nothing.
func (s *Service) Cancel(ctx context.Context, id uuid.UUID) (Record, error) {
	return postgres.InTx(ctx, s.db, func(tx *postgres.Tx) (Record, error) {
		record, err := lockRecord(ctx, tx, id)
		if err != nil {
			return Record{}, err
		}
		if record.Status == ledger.StatusVerified {
			return Record{}, errVerified
		}
		if err := cancel(ctx, tx, ledger.CancelCauseAPI, id); err != nil {
			return Record{}, err
		}
		return readRecord(ctx, tx.Queries, id)
	})
}

// cancel ends verifications of a user who is locked. It changes nothing of one that is no longer open.
func cancel(ctx context.Context, tx *postgres.Tx, cause ledger.CancelCause, ids ...uuid.UUID) error {
	for _, id := range ids {
		if err := tx.VerificationCancel(ctx, cause, id); err != nil {
			return fmt.Errorf("cancel the verification: %w", err)
		}
		if err := revokeToken(ctx, tx, id); err != nil {
			return err
		}
	}
	return nil
}

// revokeToken kills a verification's open token, and the mails that wait to carry it.
func revokeToken(ctx context.Context, tx *postgres.Tx, verification uuid.UUID) error {
	if err := tx.TokenRevoke(ctx, verification); err != nil {
		return fmt.Errorf("revoke the token: %w", err)
	}
	if err := tx.OutboxCancelQueued(ctx, verification); err != nil {
		return fmt.Errorf("cancel the token's queued mails: %w", err)
	}
	return nil
}

// openVerifications are a user's, the newest first.
func openVerifications(ctx context.Context, q *queries.Queries, user uuid.UUID) ([]queries.Verification, error) {
	open, err := q.VerificationsPending(ctx, user)
	if err != nil {
		return nil, fmt.Errorf("read the user's open verifications: %w", err)
	}
	return open, nil
}

// openOtherThan lists a user's open verifications of any address but one.
func openOtherThan(ctx context.Context, tx *postgres.Tx, user uuid.UUID, foldedAddress string) ([]uuid.UUID, error) {
	open, err := openVerifications(ctx, tx.Queries, user)
	if err != nil {
		return nil, err
	}
	var others []uuid.UUID
	for _, v := range open {
		if v.Address != foldedAddress {
			others = append(others, v.ID)
		}
	}
	return others, nil
}
