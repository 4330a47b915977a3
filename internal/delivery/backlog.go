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
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/batch"
	"counterfoil/internal/dispatch"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// BacklogQueue is River's queue for mail that couldn't leave at once, and for retries. River works a
// queue oldest first. So new mail can go first only if what is in its way moves here.
const BacklogQueue = "mail_backlog"

// backlog moves jobs to that queue. A move only changes the order of the mails, so one that fails is only logged.
type backlog struct {
	db    *postgres.DB
	moves *batch.Batcher[int64, struct{}]
}

func newBacklog(db *postgres.DB, dispatcher *dispatch.Dispatcher) *backlog {
	move := func(ctx context.Context, jobs []int64) (struct{}, error) {
		if err := db.OnJobs().JobsMove(ctx, BacklogQueue, jobs); err != nil {
			return struct{}{}, err
		}
		if dispatcher.AllAway() {
			return struct{}{}, nil
		}
		// These jobs got no turn, so those that River has yet to fetch would get none either.
		return struct{}{}, db.OnJobs().JobsMoveAllButNewest(ctx, queries.JobsMoveAllButNewestParams{
			FromQueue: verification.MailQueue,
			ToQueue:   BacklogQueue,
			Newest:    dispatch.Room,
		})
	}
	return &backlog{db: db, moves: batch.New(recordWait, move)}
}

// makeWay ends the work on a job that got no turn. The job keeps its place among the old ones.
func (b *backlog) makeWay(ctx context.Context, job *mailJob) error {
	if job.Queue == verification.MailQueue {
		if _, err := b.moves.Do(ctx, job.ID); err != nil {
			slog.WarnContext(ctx, "mail was not moved to the backlog", "error", err)
		}
	}
	// Snoozing until its old scheduled time keeps its place. That takes a negative duration, which river.JobSnooze refuses.
	return &rivertype.JobSnoozeError{Duration: job.ScheduledAt.Sub(b.db.Clock().Now())}
}

// retry ends the work on a job that is due again after a delay, with new arguments.
func (b *backlog) retry(ctx context.Context, job *mailJob, next verification.MailJob, delay time.Duration) error {
	if job.Queue == verification.MailQueue || job.Args != next {
		if err := b.moveWithArgs(ctx, job.ID, next); err != nil {
			slog.WarnContext(ctx, "mail was not moved to the backlog", "error", err)
		}
	}
	return river.JobSnooze(delay)
}

func (b *backlog) moveWithArgs(ctx context.Context, job int64, next verification.MailJob) error {
	args, err := json.Marshal(next)
	if err != nil {
		return fmt.Errorf("encode the job: %w", err)
	}
	return b.db.OnJobs().JobMoveWithArgs(ctx, queries.JobMoveWithArgsParams{ID: job, Queue: laterQueueOf(next), Args: args})
}

// laterQueueOf is where a mail waits that is no longer new.
func laterQueueOf(job verification.MailJob) string {
	if job.IsReminder {
		return verification.ReminderQueue
	}
	return BacklogQueue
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
	for _, id := range mails {
		job := verification.MailJob{EventID: id, IsReminder: slices.Contains(reminders, id)}
		if err := tx.EnqueueIn(ctx, laterQueueOf(job), job); err != nil {
			return err
		}
	}
	return nil
}
