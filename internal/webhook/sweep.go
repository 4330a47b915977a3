package webhook

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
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
		return replaceLostJobs(ctx, db)
	})
}

// replaceLostJobs is for a message whose worker died in the last attempt, or whose job was deleted by hand.
func replaceLostJobs(ctx context.Context, db *postgres.DB) error {
	replaced, err := db.OnJobs().WebhooksRequeueJobless(ctx, queries.WebhooksRequeueJoblessParams{
		Kind:        Job{}.Kind(),
		QueuePrefix: queuePrefix,
		MaxAttempts: Job{}.InsertOpts().MaxAttempts,
	})
	if err != nil {
		return fmt.Errorf("queue the pending messages that have no job: %w", err)
	}
	if replaced > 0 {
		slog.WarnContext(ctx, "pending webhooks had no job, and get one", "messages", replaced)
	}
	return nil
}
