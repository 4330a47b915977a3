package webhook

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// replayStep is how many messages one transaction queues again.
const replayStep = 1000

var errOff = problem.New(problem.Conflict, "The endpoint is off, so nothing was queued. Turn it on first.")

// Replay sends a message again, under the same id.
func (e *Endpoints) Replay(ctx context.Context, app ledger.AppID, message uuid.UUID, act audit.Act) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, audit.WebhookReplay, func() error { return replay(ctx, tx, app, message, act) })
	})
}

func replay(ctx context.Context, tx *postgres.Tx, app ledger.AppID, id uuid.UUID, act audit.Act) error {
	message, err := tx.WebhookReopen(ctx, id, app)
	switch {
	case postgres.NoRows(err):
		return problem.New(problem.NotFound, "That message was erased, so it can't be sent again.")
	case err != nil:
		return fmt.Errorf("reopen the message: %w", err)
	case message.EndpointIsOff:
		return errOff
	}
	subject := fmt.Sprintf("the %s message %s, to %s", message.Type, id, Endpoint{ID: message.EndpointID, URL: message.URL}.label())
	if err := act.RecordIn(ctx, tx, app, audit.WebhookReplay, subject); err != nil {
		return err
	}
	// A message that was still pending has a job, whose next try may be hours away.
	if err := tx.JobsDeleteOfWebhook(ctx, queueOf(message.EndpointID), id); err != nil {
		return fmt.Errorf("delete the message's earlier job: %w", err)
	}
	return tx.EnqueueIn(ctx, queueOf(message.EndpointID), Job{MessageID: id})
}

// ReplayMissed sends again all that an endpoint has not taken: what came while it was off, what ran out of
// attempts, and what waits for its next one. A call that is cut short has queued some, and the next queues the rest.
func (e *Endpoints) ReplayMissed(ctx context.Context, app ledger.AppID, url string, act audit.Act) error {
	endpoint, err := e.db.EndpointByURL(ctx, app, text.Trim(url))
	switch {
	case postgres.NoRows(err):
		return errNoEndpoint
	case err != nil:
		return fmt.Errorf("find the endpoint: %w", err)
	case endpoint.DisabledAt != nil:
		return errOff
	}
	err = e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, audit.WebhookReplay, func() error {
			subject := fmt.Sprintf("all that %s missed", Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
			return act.RecordIn(ctx, tx, app, audit.WebhookReplay, subject)
		})
	})
	if err != nil {
		return err
	}
	return e.queueUndelivered(ctx, endpoint.ID)
}

// queueUndelivered makes every undelivered event of an endpoint due now.
func (e *Endpoints) queueUndelivered(ctx context.Context, endpoint uuid.UUID) error {
	if err := e.db.JobsRetryNow(ctx, queueOf(endpoint)); err != nil {
		return fmt.Errorf("bring the next attempts forward: %w", err)
	}
	if err := replaceLostJobs(ctx, e.db); err != nil {
		return err
	}
	for {
		queued, err := e.db.WebhooksRequeueFailed(ctx, queries.WebhooksRequeueFailedParams{
			EndpointID:  endpoint,
			Most:        replayStep,
			Kind:        Job{}.Kind(),
			Queue:       queueOf(endpoint),
			MaxAttempts: Job{}.InsertOpts().MaxAttempts,
		})
		if err != nil {
			return fmt.Errorf("queue the missed messages: %w", err)
		}
		if queued < replayStep {
			return nil
		}
	}
}
