package verification

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
)

// Erase deletes a person's records and keys. Blocks and the last day's send counts stay, as keyed
// hashes. Erasing again changes nothing.
func (s *Service) Erase(ctx context.Context, user uuid.UUID) error {
	return s.DB.Transact(ctx, func(tx *postgres.Tx) error { return erase(ctx, tx, user, nil) })
}

// EraseAsOperator also writes an audit row.
func (s *Service) EraseAsOperator(ctx context.Context, user uuid.UUID, act audit.Act) error {
	return s.once(ctx, act, audit.Erase, func(tx *postgres.Tx) error { return erase(ctx, tx, user, &act) })
}

func erase(ctx context.Context, tx *postgres.Tx, id uuid.UUID, act *audit.Act) error {
	if err := tx.LockUser(ctx, id); err != nil {
		return err
	}
	user, err := postgres.Optional(tx.UserGet(ctx, id))
	if user == nil {
		return err
	}
	if act != nil {
		verifications, err := tx.VerificationsOfUser(ctx, id)
		if err != nil {
			return err
		}
		names := []string{user.ExternalID}
		for _, v := range verifications {
			names = append(names, v.Email)
		}
		if err := act.Without(names).Record(ctx, tx, audit.Erase, "a person", nil); err != nil {
			return err
		}
	}
	if err := errors.Join(tx.CommandsDeleteOfUser(ctx, id), tx.AuditScrubUser(ctx, id), tx.UserDelete(ctx, id)); err != nil {
		return err
	}
	now, err := tx.Now(ctx)
	if err != nil {
		return err
	}
	return webhook.Publish(ctx, tx, nil, webhook.Event{Type: webhook.UserErased, Timestamp: now, Data: webhook.Data{UserID: user.ExternalID}})
}
