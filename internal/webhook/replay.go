package webhook

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// replayStep is how many messages one transaction queues again.
const replayStep = 5000

var errOff = problem.New(problem.Conflict, "The endpoint is off, so nothing was queued. Turn it on first.")

// Replay sends a message again, under the same id.
func (e *Endpoints) Replay(ctx context.Context, app ledger.AppID, message uuid.UUID, act auditlog.Act) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, auditlog.WebhookReplay, func() error { return e.replay(ctx, tx, app, message, act) })
	})
}

func (e *Endpoints) replay(ctx context.Context, tx *postgres.Tx, app ledger.AppID, id uuid.UUID, act auditlog.Act) error {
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
	if err := act.RecordIn(ctx, tx, app, auditlog.WebhookReplay, subject); err != nil {
		return err
	}
	// A message that was still pending has a job, whose next try may be hours away.
	earlier := river.NewJobListParams().Queues(queueOf(message.EndpointID)).
		Where("args ->> 'message_id' = @message", river.NamedArgs{"message": id.String()})
	if err := e.cancelJobs(ctx, tx, earlier); err != nil {
		return err
	}
	return tx.Enqueue(ctx, jobFor(id, message.EndpointID))
}

// ReplayMissed sends again all that an endpoint has not taken: what came while it was off, what ran out of
// attempts, and what waits for its next one. A call that is cut short has queued some, and the next queues the rest.
func (e *Endpoints) ReplayMissed(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) error {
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
		return act.Once(ctx, tx, auditlog.WebhookReplay, func() error {
			subject := fmt.Sprintf("all that %s missed", Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
			return act.RecordIn(ctx, tx, app, auditlog.WebhookReplay, subject)
		})
	})
	if err != nil {
		return err
	}
	return e.queueUndelivered(ctx, endpoint.ID)
}

// queueUndelivered makes every undelivered event of an endpoint due now.
func (e *Endpoints) queueUndelivered(ctx context.Context, endpoint uuid.UUID) error {
	waiting := river.NewJobDeleteManyParams().Queues(queueOf(endpoint)).States(rivertype.JobStateRetryable).First(replayStep)
	for {
		var queued int
		err := e.db.TransactOnJobs(ctx, func(tx *postgres.Tx) (err error) {
			if _, err := e.db.Jobs.JobDeleteManyTx(ctx, tx.Pgx, waiting); err != nil {
				return fmt.Errorf("delete the jobs that wait for their next attempt: %w", err)
			}
			if err := tx.WebhooksReopenFailed(ctx, endpoint, replayStep); err != nil {
				return fmt.Errorf("reopen the missed messages: %w", err)
			}
			queued, err = enqueueJobless(ctx, tx)
			return err
		})
		if err != nil || queued < replayStep {
			return err
		}
	}
}

// cancelJobs cancels a few unfinished jobs, with one statement each. River interrupts a running job, and never retries it.
func (e *Endpoints) cancelJobs(ctx context.Context, tx *postgres.Tx, which *river.JobListParams) error {
	listed, err := e.db.Jobs.JobListTx(ctx, tx.Pgx, which.States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable))
	if err != nil {
		return fmt.Errorf("list the jobs to cancel: %w", err)
	}
	for _, job := range listed.Jobs {
		if _, err := e.db.Jobs.JobCancelTx(ctx, tx.Pgx, job.ID); err != nil {
			return fmt.Errorf("cancel the job %d: %w", job.ID, err)
		}
	}
	return nil
}
