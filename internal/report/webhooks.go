package report

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

// WebhookMessage is one event for one endpoint.
type WebhookMessage struct {
	ID        uuid.UUID
	CreatedAt time.Time
	URL       string
	Type      string
	// Body is nil once it is erased.
	Body     *string
	State    ledger.WebhookState
	Attempts []WebhookAttempt
}

// WebhookAttempt is one try at delivering a message. Answer is a status, or a network error.
type WebhookAttempt struct {
	At     time.Time
	Answer string
}

// WebhookMessages lists messages with their attempts.
func (r *AppReader) WebhookMessages(ctx context.Context, f Filter) (Page[WebhookMessage], error) {
	rows, err := r.db.WebhooksPage(ctx, reports.WebhooksPageParams{AppID: r.app, BeforeTime: f.Before.At, BeforeID: f.Before.ID, Most: f.rowsToFetch()})
	if err != nil {
		return Page[WebhookMessage]{}, fmt.Errorf("list webhook messages: %w", err)
	}
	ids := convert(rows, func(row reports.WebhooksPageRow) uuid.UUID { return row.WebhookMessage.ID })
	attemptRows, err := r.db.WebhookAttemptsOf(ctx, ids)
	if err != nil {
		return Page[WebhookMessage]{}, fmt.Errorf("list webhook attempts: %w", err)
	}
	attempts := map[uuid.UUID][]WebhookAttempt{}
	for _, row := range attemptRows {
		attempts[row.MessageID] = append(attempts[row.MessageID], WebhookAttempt{At: row.CreatedAt, Answer: row.Answer})
	}
	messages := convert(rows, func(row reports.WebhooksPageRow) WebhookMessage {
		m := row.WebhookMessage
		return WebhookMessage{ID: m.ID, CreatedAt: m.CreatedAt, URL: row.URL, Type: m.Type, Body: m.Body, State: m.State, Attempts: attempts[m.ID]}
	})
	return pageOf(messages, f, func(m WebhookMessage) Cursor { return Cursor{m.CreatedAt, m.ID} }), nil
}

// WebhookBacklog is what one endpoint has not taken.
type WebhookBacklog struct {
	// Pending events will be tried again by themselves. Missed ones wait for a replay.
	Pending, Missed int
	OldestPending   time.Duration
}

// WebhookBacklogs is by the endpoint's id, and leaves out those that have taken everything.
func (r *Reader) WebhookBacklogs(ctx context.Context) (map[uuid.UUID]WebhookBacklog, error) {
	rows, err := r.db.WebhookBacklogs(ctx)
	if err != nil {
		return nil, fmt.Errorf("count undelivered webhooks: %w", err)
	}
	backlogs := map[uuid.UUID]WebhookBacklog{}
	for _, row := range rows {
		backlogs[row.EndpointID] = WebhookBacklog{Pending: row.Pending, Missed: row.Missed, OldestPending: row.OldestPending}
	}
	return backlogs, nil
}
