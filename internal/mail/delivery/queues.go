package delivery

// Which River queue a mail waits in, and how it moves to another.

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

// BacklogQueue is the River queue for retries, and for mail that could not be sent at once. River runs the oldest job in a
// queue first, so waiting mail is moved here to keep it from delaying new mail.
const BacklogQueue = "mail_backlog"

// trimSize is the most waiting jobs that one transaction moves to the backlog. It is River's limit for one bulk delete.
const trimSize = 10_000

// postpone handles a job that got no send slot, by moving it to the backlog queue, or for a reminder to the reminder queue.
// The new job keeps the old job's due time, so the mail keeps its position among the waiting mails.
func (w *Worker) postpone(ctx context.Context, job *mailJob) error {
	// Jobs that River has not fetched yet would get no slot either, so move them in bulk. Many workers reach this point at
	// the same time, and TryLock lets just one of them do the bulk move.
	if job.Queue == verification.MailQueue && !w.dispatcher.AllUnreachable() && w.trimming.TryLock() {
		defer w.trimming.Unlock()
		if err := w.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error { return w.trimMailQueue(ctx, tx) }); err != nil {
			slog.WarnContext(ctx, "waiting mail was not moved to the backlog", "error", err)
		}
	}
	if len(job.Errors) > 0 {
		return river.JobSnooze(0) // keep this job: its errors are the only evidence of an unrecorded attempt
	}
	return w.move(ctx, job, job.Args, job.ScheduledAt)
}

// move completes a running job and, in the same transaction, inserts a job in the backlog or reminder queue that is due at
// dueAt. A new job is needed because River can change neither a job's queue nor its arguments.
func (w *Worker) move(ctx context.Context, job *mailJob, next verification.MailJob, dueAt time.Time) error {
	err := w.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error {
		old, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx.Pgx, job)
		if err != nil || old.State != rivertype.JobStateCompleted {
			return err // if err is nil, River has assumed that this worker died, and will run the old job again
		}
		return tx.Enqueue(ctx, laterJob(next, dueAt))
	})
	if err != nil {
		slog.WarnContext(ctx, "mail was not moved to the backlog", "error", err)
		return river.JobSnooze(firstRetry)
	}
	return nil
}

// trimMailQueue moves waiting jobs from the queue for new mail to the backlog. It leaves the newest jobs, as many as
// dispatch.Room, and any job that has errors, since those errors are the only evidence of an unrecorded attempt.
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

// laterJob returns the job for a mail that is retried or postponed. A reminder goes to the reminder queue, and any other
// mail to the backlog queue.
func laterJob(args verification.MailJob, dueAt time.Time) postgres.Job {
	if args.IsReminder {
		return postgres.Job{Args: args, Queue: verification.ReminderQueue, DueAt: dueAt}
	}
	return postgres.Job{Args: args, Queue: BacklogQueue, DueAt: dueAt}
}

// enqueueAgain inserts a River job, due now, for each of the mails. The mails must be queued and have no job.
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

// ticketOf returns a job's request for a send slot.
func ticketOf(job *mailJob) dispatch.Ticket {
	ticket := dispatch.Ticket{Number: job.ID, InBacklog: job.Queue == BacklogQueue, IsReminder: job.Args.IsReminder, FailedRelay: job.Args.FailedRelay}
	if job.Queue != verification.MailQueue {
		ticket.Number = job.ScheduledAt.UnixMicro() // moving a mail to another queue changes its job id, but not its due time
	}
	return ticket
}
