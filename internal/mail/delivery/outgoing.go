package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/queries"
)

// Outgoing is a mail with what it takes to send it, as it stood at one moment.
type Outgoing struct {
	ledger.Mail
	Token ledger.Token
	Email string
	compose.Occasion
	// ExternalID is the app's user_id.
	ExternalID string
	// Now is that moment, by the database's clock.
	Now time.Time
	// UnconfirmedAttempts counts the attempts after which it may have left.
	UnconfirmedAttempts int

	refusal refusalFate
	// hasNewer says that its verification has a later mail.
	hasNewer bool
}

func (m *Outgoing) age() time.Duration { return m.Now.Sub(m.CreatedAt) }

// readOutgoing leaves out a mail that is gone, as after an erasure.
func readOutgoing(ctx context.Context, q *queries.Queries, ids []uuid.UUID) (map[uuid.UUID]*Outgoing, error) {
	rows, err := q.OutboxRead(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read mails: %w", err)
	}
	mails := make(map[uuid.UUID]*Outgoing, len(rows))
	for _, row := range rows {
		mails[row.OutboxEvent.ID] = &Outgoing{
			Mail:                ledger.Mail(row.OutboxEvent),
			Token:               ledger.Token(row.Token),
			Email:               row.Email,
			Occasion:            compose.Occasion{Origin: row.Origin, IsChange: row.IsChange},
			ExternalID:          row.ExternalID,
			Now:                 row.Now,
			UnconfirmedAttempts: row.UnconfirmedAttempts,
			refusal:             refusalFate(row.RefusalFate),
			hasNewer:            row.HasNewer,
		}
	}
	return mails, nil
}
