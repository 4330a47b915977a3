// Package webhook tells the app what happened, after the Standard Webhooks specification.
package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Type names an event.
type Type string

// The events.
const (
	Verified    Type = "verification.verified"
	MailBounced Type = "mail.bounced"
	MailFailed  Type = "mail.failed"
	UserErased  Type = "user.erased"
)

// Event is a webhook's body.
type Event struct {
	Type      Type      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Data says whom an event is about.
type Data struct {
	VerificationID uuid.UUID            `json:"verification_id,omitzero"`
	UserID         string               `json:"user_id"`
	Email          string               `json:"email,omitzero"`
	Method         ledger.Method        `json:"method,omitzero"`
	Reason         ledger.FailureReason `json:"reason,omitzero"`
	Cause          ledger.Cause         `json:"cause,omitzero"`
}

// Publish queues the event for every endpoint, and keeps it for those that are off. The messages are erased with the user, if one is given.
func Publish(ctx context.Context, tx *postgres.Tx, user *uuid.UUID, event Event) error {
	event.Timestamp = event.Timestamp.UTC()
	body, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("encode the event %s: %w", event.Type, err)
	}
	messages, err := tx.WebhookFanOut(ctx, queries.WebhookFanOutParams{UserID: user, Type: string(event.Type), Body: string(body)})
	if err != nil {
		return fmt.Errorf("store the event %s: %w", event.Type, err)
	}
	for _, message := range messages {
		if message.State != ledger.WebhookStatePending {
			continue
		}
		if err := tx.EnqueueIn(ctx, queueOf(message.EndpointID), Job{MessageID: message.ID}); err != nil {
			return err
		}
	}
	return nil
}

// Job delivers one message to its endpoint.
type Job struct {
	MessageID uuid.UUID `json:"message_id"`
}

// Kind names the job to River.
func (Job) Kind() string { return "deliver_webhook" }

// InsertOpts allows one attempt, and one more after each of retryDelays.
func (Job) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: len(retryDelays) + 1}
}
