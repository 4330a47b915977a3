package delivery

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
)

const (
	// UpkeepQueue is the River queue for SweepJob and ReviewJob. They cannot share a queue with mail, because the mail
	// queues' workers are all blocked while no relay works.
	UpkeepQueue = "mail_upkeep"
	// sweepSize limits how many mails each step of a sweep handles, so that the sweep ends well within the job's timeout.
	sweepSize = 2000
)

// SweepJob is the periodic job for queued mails that no worker is going to pick up: mails whose token has died, mails that
// have lost their job, and refused mails that are due for a retry.
type SweepJob struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (SweepJob) Kind() string { return "sweep_mail" }

// InsertOpts puts the job in UpkeepQueue.
func (SweepJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: UpkeepQueue} }

// SweepWorker returns the River worker for SweepJob.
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

// settleDeadTokens fails or cancels the queued mails whose token has expired, been used or been revoked. No worker notices
// this while a mail waits for a retry, or while no relay works.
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

// enqueueOrphans inserts a job for each queued mail that has lost its job, for example in a restore or a manual cleanup.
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

// ReviewJob retries the refused mails as soon as a relay's streak of refusals ends, without waiting for the next SweepJob.
type ReviewJob struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (ReviewJob) Kind() string { return "review_refusals" }

// InsertOpts allows only one attempt, because the next SweepJob does the same work soon.
func (ReviewJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: UpkeepQueue, MaxAttempts: 1}
}

// ReviewWorker returns the River worker for ReviewJob.
func (r *Recorder) ReviewWorker() river.Worker[ReviewJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[ReviewJob]) error { return r.reviewStreaks(ctx) })
}
