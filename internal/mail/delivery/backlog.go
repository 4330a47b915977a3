package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
)

// BacklogQueue is River's queue for mail that couldn't leave at once, and for retries. River works a
// queue oldest first. So new mail can go first only if what is in its way moves here.
const BacklogQueue = "mail_backlog"

// trimSize is how many waiting jobs one transaction moves. River deletes no more at once.
const trimSize = 10_000

// makeWay ends the work on a job that got no send slot. Its mail keeps its place among the old ones.
func (w *Worker) makeWay(ctx context.Context, job *mailJob) error {
	// The jobs that River has yet to fetch would get no slot either. Many jobs make way at once, and one of them moves those.
	if job.Queue == verification.MailQueue && !w.dispatcher.AllAway() && w.trimming.TryLock() {
		defer w.trimming.Unlock()
		if err := w.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error { return w.trimMailQueue(ctx, tx) }); err != nil {
			slog.WarnContext(ctx, "waiting mail was not moved to the backlog", "error", err)
		}
	}
	if len(job.Errors) > 0 {
		return river.JobSnooze(0) // its errors stand for an unrecorded attempt, which a new job would forget
	}
	return w.move(ctx, job, job.Args, job.ScheduledAt)
}

// move replaces a running job with one in its later queue, since River can change neither a job's queue nor its arguments.
func (w *Worker) move(ctx context.Context, job *mailJob, next verification.MailJob, dueAt time.Time) error {
	err := w.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error {
		old, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx.Pgx, job)
		if err != nil || old.State != rivertype.JobStateCompleted {
			return err // with no error, River has taken this worker for dead and will run the old job again
		}
		return tx.Enqueue(ctx, laterJob(next, dueAt))
	})
	if err != nil {
		slog.WarnContext(ctx, "mail was not moved to the backlog", "error", err)
		return river.JobSnooze(firstRetry)
	}
	return nil
}

// trimMailQueue moves all but the newest of the jobs that wait in the queue for new mail.
func (w *Worker) trimMailQueue(ctx context.Context, tx *postgres.Tx) error {
	ids, err := tx.JobsAllButNewest(ctx, verification.MailQueue, dispatch.Room)
	if err != nil || len(ids) == 0 {
		return err
	}
	deleted, err := w.db.Jobs.JobDeleteManyTx(ctx, tx.Pgx, river.NewJobDeleteManyParams().
		IDs(ids...).States(rivertype.JobStateAvailable).First(trimSize))
	if err != nil {
		return fmt.Errorf("delete the waiting jobs: %w", err)
	}
	var jobs []postgres.Job
	for _, job := range deleted.Jobs {
		var args verification.MailJob
		if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
			return fmt.Errorf("decode the job %d: %w", job.ID, err)
		}
		jobs = append(jobs, laterJob(args, job.ScheduledAt))
	}
	return tx.Enqueue(ctx, jobs...)
}

// laterJob is the job of a mail that is no longer new.
func laterJob(args verification.MailJob, dueAt time.Time) postgres.Job {
	if args.IsReminder {
		return postgres.Job{Args: args, Queue: verification.ReminderQueue, DueAt: dueAt}
	}
	return postgres.Job{Args: args, Queue: BacklogQueue, DueAt: dueAt}
}

// enqueueAgain is for queued mails that have no job.
func enqueueAgain(ctx context.Context, tx *postgres.Tx, mails ...uuid.UUID) error {
	if len(mails) == 0 {
		return nil
	}
	reminders, err := tx.OutboxRemindersAmong(ctx, mails)
	if err != nil {
		return fmt.Errorf("see which mails are reminders: %w", err)
	}
	var jobs []postgres.Job
	for _, id := range mails {
		args := verification.MailJob{EventID: id, IsReminder: slices.Contains(reminders, id)}
		jobs = append(jobs, laterJob(args, time.Time{}))
	}
	return tx.Enqueue(ctx, jobs...)
}
