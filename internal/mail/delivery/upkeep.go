package delivery

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
)

const (
	// UpkeepQueue has the two jobs below. The mail queues are no place for them: those stand still while no relay works.
	UpkeepQueue = "mail_upkeep"
	// sweepSize bounds one sweep, so that it ends well within a job's time.
	sweepSize = 2000
)

// SweepJob looks after the queued mails that no worker will come to.
type SweepJob struct{}

// Kind names the job to River.
func (SweepJob) Kind() string { return "sweep_mail" }

// InsertOpts names its queue.
func (SweepJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: UpkeepQueue} }

// SweepWorker works SweepJob.
func (r *Recorder) SweepWorker() river.Worker[SweepJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[SweepJob]) error {
		if err := r.settleDeadTokens(ctx); err != nil {
			return err
		}
		if err := r.db.Transact(ctx, func(tx *postgres.Tx) error { return enqueueOrphans(ctx, tx) }); err != nil {
			return err
		}
		return r.reviewStreaks(ctx)
	})
}

// settleDeadTokens ends the mails whose link died while they were held, or while no relay worked.
func (r *Recorder) settleDeadTokens(ctx context.Context) error {
	mails, err := r.db.OnJobs().OutboxQueuedWithDeadToken(ctx, sweepSize)
	if err != nil {
		return fmt.Errorf("find queued mails whose link is dead: %w", err)
	}
	for _, id := range mails {
		if err := r.settleIfTokenDead(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// enqueueOrphans gives a job to each queued mail that has lost its own, as to a restore or a cleaning by hand.
func enqueueOrphans(ctx context.Context, tx *postgres.Tx) error {
	if err := tx.LockNamed(ctx, "orphaned mails"); err != nil {
		return fmt.Errorf("lock the search for mails with no job: %w", err)
	}
	orphans, err := tx.JobsMissing(ctx, sweepSize)
	if err != nil {
		return fmt.Errorf("find queued mails with no job: %w", err)
	}
	if len(orphans) > 0 {
		slog.WarnContext(ctx, "queued mails had no job, and get one", "mails", len(orphans))
	}
	return enqueueAgain(ctx, tx, orphans...)
}

// ReviewJob acts at once on a run of refusals that has ended. The sweep does the same, later.
type ReviewJob struct{}

// Kind names the job to River.
func (ReviewJob) Kind() string { return "review_refusals" }

// InsertOpts allows no retry, as the next sweep comes soon.
func (ReviewJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: UpkeepQueue, MaxAttempts: 1}
}

// ReviewWorker works ReviewJob.
func (r *Recorder) ReviewWorker() river.Worker[ReviewJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[ReviewJob]) error { return r.reviewStreaks(ctx) })
}
