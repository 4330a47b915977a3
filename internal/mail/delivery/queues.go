package delivery

// Which River queue a mail waits in, and how it moves to another.

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/priority"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

const (
	// trimSize is the most waiting jobs that one transaction moves to the backlog. It is River's limit for one bulk delete.
	trimSize = 10_000
	// overflowWarningPause is the least time between two warnings that a class has more new mail than the relay takes.
	overflowWarningPause = time.Minute
)

// Queues returns the settings of the River queues for mail, given the most connections that a relay allows.
// Polling finds the retries that become due, and behind PgBouncer, which passes on no notifications, it finds every job.
func Queues(connections int) map[string]river.QueueConfig {
	// It takes three workers to keep a connection busy: one sends, one records the previous mail, and one fetches the next.
	// A backlog has as many workers as a queue for new mail, since it would otherwise drain more slowly.
	workers := 3*connections + 2*dispatch.Room
	queues := map[string]river.QueueConfig{}
	for _, class := range priority.Classes {
		queues[class.Backlog] = river.QueueConfig{MaxWorkers: workers, FetchPollInterval: 500 * time.Millisecond}
		if class.Queue != class.Backlog {
			queues[class.Queue] = river.QueueConfig{MaxWorkers: workers, FetchPollInterval: 200 * time.Millisecond}
		}
	}
	return queues
}

// overflow is a node's state for one queue of new mail that has more jobs than the relay takes.
type overflow struct {
	// Many workers find the queue overflowing at the same time, and only the worker that gets this lock handles it.
	sync.Mutex
	warnedAt time.Time
}

// newOverflows returns an overflow for each queue of new mail, by the queue's name.
func newOverflows() map[string]*overflow {
	overflows := map[string]*overflow{}
	for _, class := range priority.Classes {
		if class.Queue != class.Backlog {
			overflows[class.Queue] = new(overflow)
		}
	}
	return overflows
}

// postpone handles a job that got no send slot, by moving it to its class's backlog queue.
// The new job keeps the old job's due time, so the mail keeps its position among the waiting mails.
func (w *Worker) postpone(ctx context.Context, job *mailJob) error {
	if o := w.overflows[job.Queue]; o != nil && !w.dispatcher.AllUnreachable() && o.TryLock() {
		w.handleOverflow(ctx, o, priority.OfQueue(job.Queue))
		o.Unlock()
	}
	if len(job.Errors) > 0 {
		return river.JobSnooze(0) // keep this job: its errors are the only evidence of an unrecorded attempt
	}
	return w.move(ctx, job, job.Args, job.ScheduledAt)
}

// handleOverflow moves the class's jobs that River has not fetched yet to the backlog, since they would get no slot
// either. It also warns the operator.
func (w *Worker) handleOverflow(ctx context.Context, o *overflow, class priority.Class) {
	if err := w.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error { return w.trimQueue(ctx, tx, class) }); err != nil {
		slog.WarnContext(ctx, "waiting mail was not moved to the backlog", "error", err)
	}
	if time.Since(o.warnedAt) >= overflowWarningPause && !w.dispatcher.IsStopped() {
		o.warnedAt = time.Now()
		slog.WarnContext(ctx, "more mail is waiting than the relay takes", "class", class.Name)
	}
}

// move completes a running job and, in the same transaction, inserts a job in its class's backlog queue that is due at
// dueAt. A new job is needed because River can change neither a job's queue nor its arguments.
func (w *Worker) move(ctx context.Context, job *mailJob, next verification.MailJob, dueAt time.Time) error {
	err := w.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error {
		old, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx.Pgx, job)
		if err != nil || old.State != rivertype.JobStateCompleted {
			return err // if err is nil, River has assumed that this worker died, and will run the old job again
		}
		return enqueueInBacklog(ctx, tx, priority.OfQueue(job.Queue), dueAt, next)
	})
	if err != nil {
		slog.WarnContext(ctx, "mail was not moved to the backlog", "error", err)
		return river.JobSnooze(firstRetry)
	}
	return nil
}

// trimQueue moves waiting jobs from a class's queue for new mail to its backlog. It leaves the newest jobs, as many as
// dispatch.Room, and any job that has errors, since those errors are the only evidence of an unrecorded attempt.
func (w *Worker) trimQueue(ctx context.Context, tx *postgres.Tx, class priority.Class) error {
	ids, err := tx.JobsAllButNewest(ctx, class.Queue, dispatch.Room)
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
		w.traceMove(ctx, tx, job, args.Traceparent)
		jobs = append(jobs, postgres.Job{Args: args, Queue: class.Backlog, DueAt: job.ScheduledAt})
	}
	return tx.Enqueue(ctx, jobs...)
}

// enqueueInBacklog inserts jobs in a class's backlog queue. They are due at dueAt, or now if it is zero.
// From that time on a bulk mail is only waiting for its turn, so its token's lifetimes are paused.
func enqueueInBacklog(ctx context.Context, tx *postgres.Tx, class priority.Class, dueAt time.Time, mails ...verification.MailJob) error {
	var jobs []postgres.Job
	var ids []uuid.UUID
	for _, mail := range mails {
		jobs = append(jobs, postgres.Job{Args: mail, Queue: class.Backlog, DueAt: dueAt})
		ids = append(ids, mail.EventID)
	}
	if class.Name == ledger.MailClassBulk && len(ids) > 0 {
		pause := queries.TokensPauseParams{MailIds: ids, FromTime: dueAt, LongestWait: priority.LongestBulkWait}
		if err := tx.Later.TokensPause(ctx, pause); err != nil {
			return fmt.Errorf("pause the lifetimes of bulk mails: %w", err)
		}
	}
	return tx.Enqueue(ctx, jobs...)
}

// enqueueByClass inserts jobs, due now, each in the backlog queue of its class.
func enqueueByClass(ctx context.Context, tx *postgres.Tx, jobs map[ledger.MailClass][]verification.MailJob) error {
	for _, class := range priority.Classes {
		if err := enqueueInBacklog(ctx, tx, class, time.Time{}, jobs[class.Name]...); err != nil {
			return err
		}
	}
	return nil
}

// ticketOf returns a job's request for a send slot.
func ticketOf(job *mailJob) dispatch.Ticket {
	class := priority.OfQueue(job.Queue)
	ticket := dispatch.Ticket{Class: class.Name, Number: job.ID, InBacklog: job.Queue == class.Backlog, FailedRelay: job.Args.FailedRelay}
	if ticket.InBacklog {
		ticket.Number = job.ScheduledAt.UnixMicro() // moving a mail to another queue changes its job id, but not its due time
	}
	return ticket
}
