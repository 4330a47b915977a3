package webhook

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
)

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
