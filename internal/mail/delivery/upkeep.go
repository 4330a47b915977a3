package delivery

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
)

const (
	// UpkeepQueue is the River queue for SweepJob and ReviewJob. They cannot share a queue with mail, because the mail
	// queues' workers are all blocked while no relay works.
	UpkeepQueue = "mail_upkeep"
	// sweepSize limits how many mails each step of a sweep handles, so that the sweep ends well within the job's timeout.
	sweepSize = 5000
	// setSize is how many mails a sweep changes in one transaction, which holds the locks of their users.
	setSize = 100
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
		if err := r.sweepDeadTokens(ctx); err != nil {
			return err
		}
		if err := r.db.InPipeline(ctx, func(tx *postgres.Tx) error { return enqueueOrphans(ctx, tx) }); err != nil {
			return err
		}
		return r.reviewStreaks(ctx)
	})
}

// sweepDeadTokens fails or cancels the queued mails whose token has expired, been used or been revoked. No worker notices
// this while a mail waits for a retry, or while no relay works.
func (r *Recorder) sweepDeadTokens(ctx context.Context) error {
	mails, err := r.db.OnJobs().OutboxQueuedWithDeadToken(ctx, sweepSize)
	if err != nil {
		return fmt.Errorf("find queued mails whose link is dead: %w", err)
	}
	return r.inSets(ctx, mails, settleDeadTokens)
}

// setWork changes a set of mails, which were read under their users' locks.
type setWork func(context.Context, *postgres.Tx, map[uuid.UUID]*Outgoing) error

// inSets calls work for each set of the mails, in a transaction of its own. It leaves a mail whose user is busy to the next sweep,
// because it would hold the locks of the set's other users while it waited.
func (r *Recorder) inSets(ctx context.Context, ids []uuid.UUID, work setWork) error {
	for set := range slices.Chunk(ids, setSize) {
		err := r.db.InPipeline(ctx, func(tx *postgres.Tx) error {
			locked, err := tx.OutboxTryLocks(ctx, set)
			if err != nil {
				return fmt.Errorf("lock the mails' users: %w", err)
			}
			mails, err := readOutgoing(ctx, tx.Queries, locked)
			if err != nil {
				return err
			}
			return work(ctx, tx, mails)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// enqueueOrphans inserts a job for each queued mail that has none. A job may be lost in a restore or a manual cleanup, and
// release 0.2.0 held the mails of a long streak of refusals without a job.
func enqueueOrphans(ctx context.Context, tx *postgres.Tx) error {
	if err := tx.Later.LockNamed(ctx, "orphaned mails"); err != nil {
		return fmt.Errorf("lock the search for mails with no job: %w", err)
	}
	orphans, err := tx.JobsMissing(ctx, sweepSize)
	if err != nil {
		return fmt.Errorf("find queued mails with no job: %w", err)
	}
	if len(orphans) == 0 {
		return nil
	}
	slog.WarnContext(ctx, "queued mails had no job, and get one", "mails", len(orphans))
	if err := tx.Later.RefusalsDeleteHeld(ctx, orphans); err != nil {
		return fmt.Errorf("release the mails that an earlier release held: %w", err)
	}
	mails, err := tx.JobsClassesOfMails(ctx, orphans)
	if err != nil {
		return fmt.Errorf("read the mails' classes: %w", err)
	}
	jobs := map[ledger.MailClass][]verification.MailJob{}
	for _, mail := range mails {
		jobs[mail.Class] = append(jobs[mail.Class], verification.MailJob{EventID: mail.ID})
	}
	return enqueueByClass(ctx, tx, jobs)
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
