package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Cancel permanently cancels a verification at the app's request. Cancelling again changes nothing, and a verified one is refused.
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

// CancelAll cancels a set of verifications in tx on an operator's word, with their tokens and queued mails, and writes an audit entry
// for each. It returns the stored status that each verification had, so those that were pending are the ones that it cancelled.
func CancelAll(ctx context.Context, tx *postgres.Tx, ids []uuid.UUID, act auditlog.Act) (map[uuid.UUID]ledger.Status, error) {
	found, err := tx.VerificationStatuses(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("find the verifications' users: %w", err)
	}
	var users []uuid.UUID
	for _, v := range found {
		users = append(users, v.UserID)
	}
	if err := lockUsersBriefly(ctx, tx, users); err != nil {
		return nil, err
	}
	// Read the verifications again, because some may have been verified or erased while we waited for the locks.
	if found, err = tx.VerificationStatuses(ctx, ids); err != nil {
		return nil, fmt.Errorf("read the verifications: %w", err)
	}
	statuses := map[uuid.UUID]ledger.Status{}
	var targets []auditlog.Target
	for _, v := range found {
		statuses[v.ID] = v.Status
		if v.Status == ledger.StatusPending {
			targets = append(targets, auditlog.Target{Subject: auditSubject(v.ID), User: &v.UserID})
		}
	}
	if err := cancel(ctx, tx.Queries, ledger.CancelCauseOperator, ids...); err != nil {
		return nil, err
	}
	return statuses, act.RecordEach(ctx, tx, auditlog.Cancel, targets)
}

// cancel cancels those of the verifications that are still open, with their tokens and queued mails. The caller must have
// locked their users.
func cancel(ctx context.Context, q *queries.Queries, cause ledger.CancelCause, ids ...uuid.UUID) error {
	if len(ids) == 0 {
		return nil
	}
	return failedTo("cancel the verifications", q.VerificationsCancel(ctx, cause, ids))
}

// cancelSomeSignups cancels up to stepRows of a user's open signups, and reports whether more may be left. The
// caller must have locked the user.
func cancelSomeSignups(ctx context.Context, tx *postgres.Tx, cause ledger.CancelCause, user uuid.UUID) (more bool, err error) {
	open, err := tx.VerificationsSomeOpenOfUser(ctx, user, stepRows)
	if err != nil {
		return false, fmt.Errorf("find the open signups: %w", err)
	}
	return len(open) == stepRows, cancel(ctx, tx.Later, cause, open...)
}

// cancelAllSignups cancels all of a user's open signups. It uses several transactions, because a stranger may have begun any number.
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

// revokeToken revokes a verification's open token, and cancels the verification's queued mails, whose links would no longer work.
func revokeToken(ctx context.Context, q *queries.Queries, verification uuid.UUID) error {
	if err := q.TokenRevoke(ctx, verification); err != nil {
		return fmt.Errorf("revoke the token: %w", err)
	}
	if err := q.OutboxCancelQueued(ctx, verification); err != nil {
		return fmt.Errorf("cancel the token's queued mails: %w", err)
	}
	return nil
}

// newestOpen returns a user's newest open verification, or nil if none is open.
func newestOpen(ctx context.Context, q *queries.Queries, user uuid.UUID) (*queries.Verification, error) {
	open, err := postgres.Optional(q.VerificationNewestOpen(ctx, user))
	if err != nil {
		return nil, fmt.Errorf("find the user's open verification: %w", err)
	}
	return open, nil
}
