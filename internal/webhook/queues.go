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
	// pollPeriod is how long a new endpoint's first event may wait for a worker.
	pollPeriod = time.Second
)

// queueOf is an endpoint's own River queue, so that a receiver that hangs holds up only its own events.
func queueOf(endpoint uuid.UUID) string { return queuePrefix + endpoint.String() }

// WorkQueues has a running River client work each endpoint's queue, as endpoints come and go, until ctx ends.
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

// levelOf keeps quiet about what passes by itself. Others already log that the database is away.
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

// stopQueue doesn't wait long for posts that hang, since a new endpoint may be waiting. The next look tries again.
func stopQueue(ctx context.Context, queues *river.QueueBundle, queue string) error {
	ctx, cancel := context.WithTimeout(ctx, pollPeriod)
	defer cancel()
	if err := queues.Remove(ctx, queue); err != nil {
		return fmt.Errorf("stop a removed endpoint's queue: %w", err)
	}
	return nil
}

// SweepQueue is apart from the endpoints' queues, where a receiver that hangs would hold the sweep up.
const SweepQueue = "webhook_upkeep"

// SweepJob looks for pending messages that nothing would send, and deletes the signing secrets that are no longer used.
type SweepJob struct{}

// Kind names the job to River.
func (SweepJob) Kind() string { return "sweep_webhooks" }

// InsertOpts names its queue.
func (SweepJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: SweepQueue} }

// SweepWorker works SweepJob.
func SweepWorker(db *postgres.DB) river.Worker[SweepJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[SweepJob]) error {
		if err := db.OnJobs().WebhookSecretsDeleteExpired(ctx); err != nil {
			return fmt.Errorf("delete the signing secrets whose overlap has ended: %w", err)
		}
		// A message loses its job if its worker dies in the last attempt, or if the job is deleted by hand.
		return db.TransactOnJobs(ctx, func(tx *postgres.Tx) error {
			queued, err := enqueueJobless(ctx, tx)
			if queued > 0 {
				slog.WarnContext(ctx, "pending webhooks had no job, and get one", "messages", queued)
			}
			return err
		})
	})
}

// enqueueJobless gives a job to each pending message that has none, the oldest first.
func enqueueJobless(ctx context.Context, tx *postgres.Tx) (queued int, err error) {
	messages, err := tx.JobsMissingForWebhooks(ctx)
	if err != nil {
		return 0, fmt.Errorf("find the pending messages that have no job: %w", err)
	}
	var jobs []postgres.Job
	for _, message := range messages {
		jobs = append(jobs, jobFor(message.ID, message.EndpointID))
	}
	return len(jobs), tx.Enqueue(ctx, jobs...)
}
