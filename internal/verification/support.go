package verification

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
)

// Revoke kills the link and the code that are out. The verification stays open for a resend.
func (s *Service) Revoke(ctx context.Context, id uuid.UUID, act audit.Act) error {
	return s.intervene(ctx, id, act, audit.Revoke, func(tx *postgres.Tx) error {
		return revokeToken(ctx, tx, id)
	})
}

// VerifyManually takes an owner's word for the address. The method stays manual.
func (s *Service) VerifyManually(ctx context.Context, id uuid.UUID, act audit.Act) error {
	record, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	// Before, since this may be such a signup. After, since this may be the new address.
	if err := s.cancelOutdatedSignups(ctx, record.User.ExternalID); err != nil {
		return err
	}
	defer s.tidyOutdatedSignups(ctx, record.User.ExternalID)
	return s.intervene(ctx, id, act, audit.VerifyManually, func(tx *postgres.Tx) error {
		if err := errors.Join(tx.VerificationMarkManual(ctx, id), revokeToken(ctx, tx, id)); err != nil {
			return err
		}
		proven, _, err := get(ctx, tx.Queries, id)
		if err != nil {
			return err
		}
		return errors.Join(tallyProof(ctx, tx, proven), publishVerified(ctx, tx, proven))
	})
}

// intervene does an operator's work on an open verification.
func (s *Service) intervene(ctx context.Context, id uuid.UUID, act audit.Act, action audit.Action, work func(*postgres.Tx) error) error {
	return s.once(ctx, act, action, func(tx *postgres.Tx) error {
		if err := tx.LockByVerification(ctx, id); err != nil {
			return err
		}
		record, _, err := get(ctx, tx.Queries, id)
		switch {
		case err != nil:
			return err
		case record.Status == ledger.StatusVerified:
			return errVerified
		case record.Status == ledger.StatusCancelled:
			return errCancelled
		}
		return errors.Join(act.Record(ctx, tx, action, auditSubject(id), &record.UserID), work(tx))
	})
}

// auditSubject names a verification in the audit log.
func auditSubject(id uuid.UUID) string { return "verification " + ledger.Reference(id) }

// Unblock lets mail go to an address again.
func (s *Service) Unblock(ctx context.Context, addressHash []byte, act audit.Act) error {
	return s.once(ctx, act, audit.Unblock, func(tx *postgres.Tx) error {
		block, err := tx.BlockGet(ctx, addressHash)
		if postgres.NoRows(err) {
			return problem.New(problem.NotFound, "That address is not blocked.")
		}
		if err != nil {
			return err
		}
		var user *uuid.UUID
		if id := block.VerificationID; id != nil {
			if err := tx.LockByVerification(ctx, *id); err != nil {
				return err
			}
			row, err := postgres.Optional(tx.VerificationGet(ctx, *id))
			if err != nil {
				return err
			}
			if row != nil {
				user = &row.User.ID
			}
		}
		return errors.Join(tx.BlockDelete(ctx, addressHash), act.Record(ctx, tx, audit.Unblock, "block after a "+string(block.Kind), user))
	})
}

// once runs an operator's action in a transaction, with a reason, and once per key.
func (s *Service) once(ctx context.Context, act audit.Act, action audit.Action, work func(*postgres.Tx) error) error {
	if err := act.RequireReason(); err != nil {
		return err
	}
	if err := RequireKey(act.Key); err != nil {
		return err
	}
	return s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if done, err := act.Done(ctx, tx, action); done || err != nil {
			return err
		}
		return work(tx)
	})
}
