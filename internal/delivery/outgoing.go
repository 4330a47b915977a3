package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// Outgoing is a mail with what it takes to send it, as it stood at one moment.
type Outgoing struct {
	ledger.Mail
	Token  ledger.Token
	Email  string
	Origin ledger.Origin
	// ExternalID is the app's user_id.
	ExternalID string
	// Now is that moment, by the database's clock.
	Now time.Time
}

// readOutgoing leaves out a mail that is gone, as after an erasure.
func readOutgoing(ctx context.Context, q *queries.Queries, ids []uuid.UUID) (map[uuid.UUID]*Outgoing, error) {
	rows, err := q.OutboxRead(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read mails: %w", err)
	}
	mails := make(map[uuid.UUID]*Outgoing, len(rows))
	for _, row := range rows {
		mails[row.OutboxEvent.ID] = &Outgoing{
			Mail:       ledger.Mail(row.OutboxEvent),
			Token:      ledger.Token(row.Token),
			Email:      row.Email,
			Origin:     row.Origin,
			ExternalID: row.ExternalID,
			Now:        row.Now,
		}
	}
	return mails, nil
}

// applyChange reads a mail whose user is locked, and does to it what the table of transitions says.
func applyChange(ctx context.Context, tx *postgres.Tx, id uuid.UUID, c change) error {
	mails, err := readOutgoing(ctx, tx.Queries, []uuid.UUID{id})
	if err != nil {
		return err
	}
	mail, exists := mails[id]
	if !exists {
		return nil
	}
	t, applies := transitionFor(mail.State, c.event)
	if !applies {
		return nil
	}
	if t.to != "" {
		if err := move(ctx, tx, t, c.reason, id); err != nil {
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
	return webhook.Publish(ctx, tx, &mail.Token.UserID, webhook.Event{
		Type:      t.webhook,
		Timestamp: mail.Now,
		Data:      webhook.Data{VerificationID: mail.VerificationID, UserID: mail.ExternalID, Email: mail.Email, Reason: *c.reason},
	})
}

// move changes the state of those mails that are in one of the transition's from states, and their commands with them.
func move(ctx context.Context, tx *postgres.Tx, t transition, reason *ledger.FailureReason, ids ...uuid.UUID) error {
	params := queries.OutboxMoveParams{Ids: ids, State: t.to, FailureReason: reason, CommandStatus: commandStatusFor(t.to)}
	for _, state := range t.from {
		params.Expected = append(params.Expected, string(state))
	}
	if err := tx.OutboxMove(ctx, params); err != nil {
		return fmt.Errorf("move mails to %s: %w", t.to, err)
	}
	return nil
}
