package verification

// This file builds the webhook events for apps. Each event is stored in the same transaction as the change that it reports.

import (
	"context"
	"fmt"

	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
)

// publishVerified queues the webhook for a verified address. earlierEmail is the address that the person had verified before, or "".
func publishVerified(ctx context.Context, tx *postgres.Tx, record Record, earlierEmail string) error {
	return webhook.PublishAll(ctx, tx, []webhook.Publication{verifiedEvent(record, earlierEmail)})
}

func verifiedEvent(record Record, earlierEmail string) webhook.Publication {
	data := dataOf(record)
	data.Method = *record.Method
	if earlierEmail != "" && !isAddress(&earlierEmail, record.Address) {
		data.PreviousEmail = earlierEmail
	}
	event := webhook.Event{Type: webhook.Verified, Timestamp: *record.VerifiedAt, Data: data}
	return webhook.Publication{App: record.AppID, User: &record.UserID, Event: event}
}

func publishDeclined(ctx context.Context, tx *postgres.Tx, record Record) error {
	return webhook.Publish(ctx, tx, record.AppID, &record.UserID, webhook.Event{Type: webhook.Declined, Timestamp: record.Now, Data: dataOf(record)})
}

func (s *Service) publishErased(ctx context.Context, tx *postgres.Tx, userID string) error {
	now, err := tx.Now(ctx)
	if err != nil {
		return fmt.Errorf("read the time: %w", err)
	}
	return webhook.Publish(ctx, tx, s.app, nil, webhook.Event{Type: webhook.UserErased, Timestamp: now, Data: webhook.Data{UserID: userID}})
}

func dataOf(record Record) webhook.Data {
	return webhook.Data{VerificationID: record.ID, UserID: record.User.ExternalID, Email: record.Email}
}
