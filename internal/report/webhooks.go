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

// WebhookAttempt is one attempt to deliver a message. Answer is the HTTP status, or the network error.
type WebhookAttempt struct {
	At     time.Time
	Answer string
}

// WebhookMessages returns a page of the app's webhook messages, each with its delivery attempts.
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
	return PageOf(messages, f.Size, func(m WebhookMessage) Cursor { return Cursor{m.CreatedAt, m.ID} }), nil
}

// WebhookBacklog counts the events that have not been delivered to one endpoint.
type WebhookBacklog struct {
	// Pending events are retried automatically. Missed events are sent again only if an operator replays them.
	Pending, Missed int
	OldestPending   time.Duration
}

// WebhookBacklogs returns each endpoint's backlog, by the endpoint's id. It omits endpoints with no undelivered events.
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
