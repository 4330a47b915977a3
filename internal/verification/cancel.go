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
func (s *Service) Cancel(ctx context.Context, id uuid.UUID) (record Record, err error) {
	err = s.transactWithMutex(ctx, verificationMutexKey(id), func(tx *postgres.Tx) error {
		if record, err = s.lockRecord(ctx, tx, id); err != nil {
			return err
		}
		if record.Status == ledger.StatusVerified {
			return errVerified
		}
		if err := cancel(ctx, tx.Queries, ledger.CancelCauseAPI, id); err != nil {
			return err
		}
		record, err = s.readRecord(ctx, tx.Queries, id)
		return err
	})
	return record, err
}

// cancel ends a verification whose user is locked. It changes nothing of one that is no longer open.
func cancel(ctx context.Context, q *queries.Queries, cause ledger.CancelCause, id uuid.UUID) error {
	if err := q.VerificationCancel(ctx, cause, id); err != nil {
		return fmt.Errorf("cancel the verification: %w", err)
	}
	return revokeToken(ctx, q, id)
}

// cancelSomeSignups ends one step's worth of the open signups of a user who is locked. That is nearly always all.
func cancelSomeSignups(ctx context.Context, tx *postgres.Tx, cause ledger.CancelCause, user uuid.UUID) (more bool, err error) {
	cancelled, err := tx.VerificationsCancelOpen(ctx, queries.VerificationsCancelOpenParams{Cause: cause, UserID: user, Most: stepRows})
	if err != nil {
		return false, fmt.Errorf("cancel the open signups: %w", err)
	}
	for _, signup := range cancelled {
		if !signup.HasToken {
			continue
		}
		if err := revokeToken(ctx, tx.Queries, signup.ID); err != nil {
			return false, err
		}
	}
	return len(cancelled) == stepRows, nil
}

// cancelAllSignups ends a user's open signups, however many a stranger has begun.
func (s *Service) cancelAllSignups(ctx context.Context, cause ledger.CancelCause, user uuid.UUID) error {
	return inSteps(ctx, func(ctx context.Context) (more bool, err error) {
		err = s.transactWithMutex(ctx, userMutexKey(user), func(tx *postgres.Tx) error {
			if err := tx.LockUser(ctx, user); err != nil {
				return fmt.Errorf("lock the hosted user: %w", err)
			}
			more, err = cancelSomeSignups(ctx, tx, cause, user)
			return err
		})
		return more, err
	})
}

// revokeToken kills a verification's open token, and the mails that wait to carry it.
func revokeToken(ctx context.Context, q *queries.Queries, verification uuid.UUID) error {
	if err := q.TokenRevoke(ctx, verification); err != nil {
		return fmt.Errorf("revoke the token: %w", err)
	}
	if err := q.OutboxCancelQueued(ctx, verification); err != nil {
		return fmt.Errorf("cancel the token's queued mails: %w", err)
	}
	return nil
}

// newestOpen is nil if none of a user's verifications is open.
func newestOpen(ctx context.Context, q *queries.Queries, user uuid.UUID) (*queries.Verification, error) {
	open, err := postgres.Optional(q.VerificationNewestOpen(ctx, user))
	if err != nil {
		return nil, fmt.Errorf("find the user's open verification: %w", err)
	}
	return open, nil
}
