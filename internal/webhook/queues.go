package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
)

const (
	queuePrefix = "webhooks-"
	// WorkersPerQueue is how many events a node posts to one endpoint at once.
	WorkersPerQueue = 10
	// pollPeriod is how often the endpoints are listed to find new queues. A new endpoint's first event may wait this long.
	pollPeriod = time.Second
)

// queueOf returns the name of an endpoint's River queue. Each endpoint has its own queue, so that a receiver that hangs
// delays only its own events.
func queueOf(endpoint uuid.UUID) string { return queuePrefix + endpoint.String() }

// WorkQueues keeps a running River client's queues in step with the webhook endpoints until ctx ends. It starts a queue for
// each new endpoint, and stops the queue of each removed endpoint.
func WorkQueues(ctx context.Context, db *postgres.DB, queues *river.QueueBundle) {
	working := map[string]bool{}
	for {
		if err := followEndpoints(ctx, db, queues, working); err != nil && ctx.Err() == nil {
			slog.Log(ctx, levelOf(err), "the webhooks' queues were not renewed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollPeriod):
		}
	}
}

// levelOf returns the log level for an error. Timeouts and database outages get the debug level, because they are temporary
// and other code already logs an outage.
func levelOf(err error) slog.Level {
	if postgres.Unavailable(err) || errors.Is(err, context.DeadlineExceeded) {
		return slog.LevelDebug
	}
	return slog.LevelWarn
}

func followEndpoints(ctx context.Context, db *postgres.DB, queues *river.QueueBundle, working map[string]bool) error {
	listing, cancel := context.WithTimeout(ctx, 5*pollPeriod)
	defer cancel()
	endpoints, err := db.OnJobs().EndpointsOfAllApps(listing)
	if err != nil {
		return fmt.Errorf("list the webhook endpoints: %w", err)
	}
	wanted := map[string]bool{}
	for _, endpoint := range endpoints {
		queue := queueOf(endpoint.ID)
		wanted[queue] = true
		if working[queue] {
			continue
		}
		if err := queues.Add(queue, river.QueueConfig{MaxWorkers: WorkersPerQueue}); err != nil {
			return fmt.Errorf("start an endpoint's queue: %w", err)
		}
		working[queue] = true
	}
	for queue := range working {
		if wanted[queue] {
			continue
		}
		if err := stopQueue(ctx, queues, queue); err != nil {
			return err
		}
		delete(working, queue)
	}
	return nil
}

// stopQueue stops the queue of a removed endpoint. It waits only briefly for running requests, so that a hanging receiver
// does not delay the start of a new endpoint's queue. If it times out, the next poll calls it again.
func stopQueue(ctx context.Context, queues *river.QueueBundle, queue string) error {
	ctx, cancel := context.WithTimeout(ctx, pollPeriod)
	defer cancel()
	if err := queues.Remove(ctx, queue); err != nil {
		return fmt.Errorf("stop a removed endpoint's queue: %w", err)
	}
	return nil
}

// SweepQueue is the River queue for SweepJob and ReplayJob. It is separate so that a receiver that hangs cannot delay them.
const SweepQueue = "webhook_upkeep"

// SweepJob is the periodic job that queues pending messages that have lost their job, and deletes expired signing secrets.
type SweepJob struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (SweepJob) Kind() string { return "sweep_webhooks" }

// InsertOpts puts the job in SweepQueue.
func (SweepJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: SweepQueue} }

// SweepWorker returns the River worker for SweepJob.
func SweepWorker(db *postgres.DB) river.Worker[SweepJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[SweepJob]) error {
		if err := db.OnJobs().WebhookSecretsDeleteExpired(ctx); err != nil {
			return fmt.Errorf("delete the signing secrets whose overlap has ended: %w", err)
		}
		return enqueueJobless(ctx, db)
	})
}

// joblessStep is the most messages that one transaction gives a job. It is large because each search reads all pending messages.
const joblessStep = 10_000

// enqueueJobless inserts a job for each pending message that has no job, oldest first. A message loses its job if its worker dies
// in the last attempt, or if the job is deleted by hand.
func enqueueJobless(ctx context.Context, db *postgres.DB) error {
	for {
		var jobs []postgres.Job
		err := db.TransactOnJobs(ctx, func(tx *postgres.Tx) error {
			if err := tx.LockNamed(ctx, "webhooks with no job"); err != nil {
				return fmt.Errorf("lock the search for messages with no job: %w", err)
			}
			messages, err := tx.JobsMissingForWebhooks(ctx, joblessStep)
			if err != nil {
				return fmt.Errorf("find the pending messages that have no job: %w", err)
			}
			for _, message := range messages {
				jobs = append(jobs, backlogJobFor(message.ID, message.EndpointID))
			}
			return tx.Enqueue(ctx, jobs...)
		})
		if err != nil || len(jobs) == 0 {
			return err
		}
		slog.WarnContext(ctx, "pending webhooks had no job, and get one", "messages", len(jobs))
	}
}
