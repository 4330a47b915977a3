package webhook

// Sending events again: one message, or all that an endpoint has not taken.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

const (
	// replayStep is the most failed messages, and the most waiting messages, that one transaction queues again.
	replayStep = 2000
	// backlogPriority is the River priority of messages that are queued in bulk. An endpoint's new events go before them.
	backlogPriority = river.PriorityDefault + 1
)

var errOff = problem.New(problem.Conflict, "The endpoint is off, so nothing was queued. Turn it on first.")

// Replay sends a message again, under the same id.
func (e *Endpoints) Replay(ctx context.Context, app ledger.AppID, message uuid.UUID, act auditlog.Act) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, auditlog.WebhookReplay, func() error { return e.replay(ctx, tx, app, message, act) })
	})
}

func (e *Endpoints) replay(ctx context.Context, tx *postgres.Tx, app ledger.AppID, id uuid.UUID, act auditlog.Act) error {
	message, err := tx.WebhookReopen(ctx, id, app)
	switch {
	case postgres.NoRows(err):
		return problem.New(problem.NotFound, "That message was erased, so it can't be sent again.")
	case err != nil:
		return fmt.Errorf("reopen the message: %w", err)
	case message.EndpointIsOff:
		return errOff
	}
	subject := fmt.Sprintf("the %s message %s, to %s", message.Type, id, Endpoint{ID: message.EndpointID, URL: message.URL}.label())
	if err := act.RecordIn(ctx, tx, app, auditlog.WebhookReplay, subject); err != nil {
		return err
	}
	// If the message was still pending, it has a job whose next attempt may be hours away. Replace that job with a new job.
	earlier := river.NewJobListParams().Queues(queueOf(message.EndpointID)).
		Where("args ->> 'message_id' = @message", river.NamedArgs{"message": id.String()})
	if err := e.cancelJobs(ctx, tx, earlier); err != nil {
		return err
	}
	return tx.Enqueue(ctx, jobFor(id, message.EndpointID))
}

// ReplayMissed starts a replay of all of an endpoint's undelivered events: events that came while it was off, events that
// ran out of attempts, and events that are waiting for a retry. It only adds a ReplayJob, so it is quick for any number of events.
func (e *Endpoints) ReplayMissed(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) error {
	endpoint, err := e.db.EndpointByURL(ctx, app, text.Trim(url))
	switch {
	case postgres.NoRows(err):
		return errNoEndpoint
	case err != nil:
		return fmt.Errorf("find the endpoint: %w", err)
	case endpoint.DisabledAt != nil:
		return errOff
	}
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, auditlog.WebhookReplay, func() error {
			subject := fmt.Sprintf("all that %s missed", Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
			if err := act.RecordIn(ctx, tx, app, auditlog.WebhookReplay, subject); err != nil {
				return err
			}
			return tx.Enqueue(ctx, postgres.Job{Args: ReplayJob{EndpointID: endpoint.ID}})
		})
	})
}

// ReplayJob gives each undelivered event of an endpoint a new job that is due now, behind the endpoint's new events.
//
// It needs no cursor to go on after a crash. What is left to do is the messages that are still failed, and the jobs that are older
// than the ReplayJob itself.
type ReplayJob struct {
	EndpointID uuid.UUID `json:"endpoint_id"`
}

// Kind returns the name under which River, the job queue, stores this type of job.
func (ReplayJob) Kind() string { return "replay_webhooks" }

// InsertOpts puts the job in SweepQueue.
func (ReplayJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: SweepQueue, MaxAttempts: river.MaxAttemptsDefault}
}

// ReplayWorker returns the River worker for ReplayJob. It snoozes the job after each step, so that replays take turns.
func ReplayWorker(db *postgres.DB) river.Worker[ReplayJob] {
	return river.WorkFunc(func(ctx context.Context, job *river.Job[ReplayJob]) error {
		var more bool
		err := db.TransactOnJobs(ctx, func(tx *postgres.Tx) (err error) {
			more, err = replayNext(ctx, db, tx, job)
			return err
		})
		if err != nil {
			return err
		}
		if more {
			return river.JobSnooze(0)
		}
		return enqueueJobless(ctx, db)
	})
}

// replayNext queues one step's messages again, and reports whether more may be left.
func replayNext(ctx context.Context, db *postgres.DB, tx *postgres.Tx, job *river.Job[ReplayJob]) (more bool, err error) {
	endpoint := job.Args.EndpointID
	isOn, err := tx.EndpointHoldIfOn(ctx, endpoint)
	if err != nil {
		return false, fmt.Errorf("lock the endpoint: %w", err)
	}
	if !isOn {
		return false, nil
	}

	// These get new jobs whatever River's table says, because the job of a message that has just failed may still look unfinished.
	messages, err := tx.WebhooksReopenFailed(ctx, endpoint, replayStep)
	if err != nil {
		return false, fmt.Errorf("reopen the missed messages: %w", err)
	}
	// Leave out the jobs that the replay has added. If the receiver still fails, it would otherwise replace them for ever.
	waiting, err := db.Jobs.JobDeleteManyTx(ctx, tx.Pgx, river.NewJobDeleteManyParams().
		Queues(queueOf(endpoint)).
		States(rivertype.JobStateAvailable, rivertype.JobStateRetryable).
		Where("id < @replay", river.NamedArgs{"replay": job.ID}).
		First(replayStep))
	if err != nil {
		return false, fmt.Errorf("delete the jobs that wait for an attempt: %w", err)
	}
	more = len(messages) == replayStep || len(waiting.Jobs) == replayStep

	for _, deleted := range waiting.Jobs {
		var args Job
		if err := json.Unmarshal(deleted.EncodedArgs, &args); err != nil {
			return false, fmt.Errorf("decode the job %d: %w", deleted.ID, err)
		}
		messages = append(messages, args.MessageID)
	}
	var jobs []postgres.Job
	for _, message := range messages {
		jobs = append(jobs, backlogJobFor(message, endpoint))
	}
	return more, tx.Enqueue(ctx, jobs...)
}

func backlogJobFor(message, endpoint uuid.UUID) postgres.Job {
	job := jobFor(message, endpoint)
	job.Priority = backlogPriority
	return job
}
