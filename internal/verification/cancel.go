package verification

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Cancel ends a verification for good. Cancelling again changes nothing.
func (s *Service) Cancel(ctx context.Context, id uuid.UUID, cause queries.CancelCause) (record Record, err error) {
	err = s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockByVerification(ctx, id); err != nil {
			return err
		}
		if record, _, err = get(ctx, tx.Queries, id); err != nil {
			return err
		}
		if record.Status == queries.StatusVerified {
			return errVerified
		}
		record.Status = queries.StatusCancelled
		return cancel(ctx, tx, id, cause)
	})
	return record, err
}

func cancel(ctx context.Context, tx *postgres.Tx, id uuid.UUID, cause queries.CancelCause) error {
	return errors.Join(tx.VerificationCancel(ctx, cause, id), revokeToken(ctx, tx, id))
}
