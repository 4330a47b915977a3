package delivery

// How a change from transitions.go is written to a mail.

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// withMail runs work in a transaction, on a mail whose user it has locked. It does nothing if the mail is gone.
func (r *Recorder) withMail(ctx context.Context, id uuid.UUID, work func(*postgres.Tx, *Outgoing) error) error {
	return r.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockByMail(ctx, id); err != nil {
			return fmt.Errorf("lock the mail's user: %w", err)
		}
		mails, err := readOutgoing(ctx, tx.Queries, []uuid.UUID{id})
		if err != nil || mails[id] == nil {
			return err
		}
		return work(tx, mails[id])
	})
}

// apply makes one change to a mail, in a transaction of its own.
func (r *Recorder) apply(ctx context.Context, id uuid.UUID, c change) error {
	return r.withMail(ctx, id, func(tx *postgres.Tx, mail *Outgoing) error { return applyChange(ctx, tx, mail, c) })
}

// settleIfTokenDead ends a mail whose token died before it left.
func (r *Recorder) settleIfTokenDead(ctx context.Context, id uuid.UUID) error {
	return r.withMail(ctx, id, func(tx *postgres.Tx, mail *Outgoing) error {
		if mail.State != ledger.MailQueued || mail.Token.StateAt(mail.Now) == ledger.TokenLive {
			return nil
		}
		slog.InfoContext(ctx, "mail given up, since its link no longer works", "outbox_event_id", id)
		return applyChange(ctx, tx, mail, changeOfDeadToken(mail))
	})
}

// applyChange does to a mail what the table of transitions says. The mail must have been read under its user's lock.
func applyChange(ctx context.Context, tx *postgres.Tx, mail *Outgoing, c change) error {
	t, applies := transitionFor(mail.State, c.event)
	if !applies {
		return nil
	}
	if t.to != "" {
		if err := move(ctx, tx, t, c, mail.ID); err != nil {
			return err
		}
	}
	if t.blocks != "" {
		if err := tx.BlockUpsert(ctx, t.blocks, mail.VerificationID); err != nil {
			return fmt.Errorf("block the address: %w", err)
		}
	}
	if t.webhook == "" {
		return nil
	}
	return webhook.Publish(ctx, tx, mail.Token.AppID, &mail.Token.UserID, webhook.Event{
		Type:      t.webhook,
		Timestamp: mail.Now,
		Data: webhook.Data{
			VerificationID: mail.VerificationID,
			UserID:         mail.ExternalID,
			Email:          mail.Email,
			Reason:         *c.reason,
			Cause:          ledger.CauseOf(*c.reason, c.cause),
		},
	})
}

// move changes the state of those mails that are in one of the transition's from states, and their commands with them.
func move(ctx context.Context, tx *postgres.Tx, t transition, c change, ids ...uuid.UUID) error {
	params := queries.OutboxMoveParams{
		Ids:           ids,
		State:         t.to,
		FailureReason: c.reason,
		Cause:         c.cause,
		SupersededBy:  c.carrier,
		CommandStatus: commandStatusFor(t.to),
	}
	for _, state := range t.from {
		params.Expected = append(params.Expected, string(state))
	}
	if err := tx.OutboxMove(ctx, params); err != nil {
		return fmt.Errorf("move mails to %s: %w", t.to, err)
	}
	return nil
}
