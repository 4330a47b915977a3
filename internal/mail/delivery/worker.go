// Package delivery sends queued mails, and records what becomes of each.
// transitions.go has all that can happen to a mail.
package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

type mailJob = river.Job[verification.MailJob]

// Worker works verification.MailJob.
type Worker struct {
	river.WorkerDefaults[verification.MailJob]
	db         *postgres.DB
	recorder   *Recorder
	keys       secret.ServerKeys
	composer   *compose.Composer
	dispatcher *dispatch.Dispatcher
	trimming   sync.Mutex
}

// NewWorker returns a worker.
func NewWorker(db *postgres.DB, recorder *Recorder, keys secret.ServerKeys, composer *compose.Composer, dispatcher *dispatch.Dispatcher) *Worker {
	return &Worker{
		db:         db,
		recorder:   recorder,
		keys:       keys,
		composer:   composer,
		dispatcher: dispatcher,
	}
}

// NextRetry applies after a crash or an unrecorded attempt. An ordinary retry is a new job.
func (w *Worker) NextRetry(*mailJob) time.Time { return time.Now().Add(firstRetry) }

// Timeout is also when River takes a job's worker for dead.
func (w *Worker) Timeout(job *mailJob) time.Duration {
	return w.db.JobTimeout(jobLimit(job.Args.Timeouts))
}

// Work tries one mail once. It returns an error only if the mail may have left with no record, and
// otherwise snoozes or replaces the job. So an error of the job, like the one that River adds when it rescues a dead
// worker's job, stands for an attempt that went unrecorded.
//
// It waits for its turn before it reads, so that the token is known to be live just before the mail leaves.
func (w *Worker) Work(ctx context.Context, job *mailJob) error {
	ticket := dispatch.Ticket{Number: job.ID, InBacklog: job.Queue == BacklogQueue, IsReminder: job.Args.IsReminder, FailedRelay: job.Args.FailedRelay}
	if job.Queue != verification.MailQueue {
		ticket.Number = job.ScheduledAt.UnixMicro() // a mail that has moved has a new job id, but keeps its time
	}
	slot := w.dispatcher.Wait(ctx, ticket)
	if slot == nil {
		return w.postpone(ctx, job)
	}
	tried, retryIn, err := w.useSlot(ctx, job, slot)
	switch {
	case err != nil:
		slog.WarnContext(ctx, "mail put off", "outbox_event_id", job.Args.EventID, "error", err)
		return river.JobSnooze(firstRetry)
	case retryIn > 0:
		return river.JobSnooze(retryIn)
	case tried == nil:
		return nil
	}
	return w.finish(ctx, job, *tried)
}

// useSlot makes no attempt if the mail is not to be sent now. An error means that nothing was handed to the relay.
func (w *Worker) useSlot(ctx context.Context, job *mailJob, slot *dispatch.Slot) (tried *attempt, retryIn time.Duration, err error) {
	var result *mailer.Result
	defer func() { slot.End(result) }()

	mail, retryIn, err := w.mailToSend(ctx, job)
	if mail != nil && !w.keys.Has(mail.Token.KeyID) {
		if err := w.replaceToken(ctx, mail.ID); err != nil {
			return nil, 0, err
		}
		mail, retryIn, err = w.mailToSend(ctx, job)
	}
	if mail == nil {
		return nil, retryIn, err
	}
	mailSettings, err := w.recorder.settings.Version(ctx, mail.SettingsVersion)
	if err != nil {
		return nil, 0, err
	}
	message, err := w.messageFor(mail, mailSettings, slot.Mailer.Relay)
	if err != nil {
		return nil, 0, err
	}
	plan := mailer.NewAttempt(job.Args.Timeouts, w.dispatcher.HasFallback())
	if mail.UnconfirmedAttempts > 0 {
		plan.BeforeText = func(ctx context.Context) error {
			return w.recorder.writeAheadAttempt(ctx, mail, slot.Mailer.Relay.Name)
		}
	}
	began := time.Now()
	result = new(slot.Mailer.Send(ctx, message, plan))
	return &attempt{mail: mail, at: mail.Now.Add(time.Since(began)), result: *result}, 0, nil
}

// mailToSend settles a mail that is no longer to be sent, and returns nil for it. With retryIn, it is too soon to tell.
func (w *Worker) mailToSend(ctx context.Context, job *mailJob) (mail *Outgoing, retryIn time.Duration, err error) {
	mail, err = w.recorder.Read(ctx, job.Args.EventID)
	if err != nil || mail == nil || mail.State != ledger.MailQueued || mail.refusal == refusalParked {
		return nil, 0, err
	}
	// Any later doubt was recorded ahead of its attempt.
	if len(job.Errors) > 0 && mail.UnconfirmedAttempts == 0 {
		if err := w.recorder.recordLostAttempt(ctx, mail, job.Errors[0].At.Add(-w.db.ClockSkew())); err != nil {
			return nil, 0, err
		}
		mail.UnconfirmedAttempts = 1
	}
	if mail.Token.StateAt(mail.Now) != ledger.TokenLive {
		return nil, 0, w.recorder.settleIfTokenDead(ctx, mail.ID)
	}
	if withdrawn, err := w.withdrawUnwantedReminder(ctx, mail); withdrawn || err != nil {
		return nil, 0, err
	}
	if mail.UnconfirmedAttempts >= maxUnconfirmedAttempts {
		return nil, 0, w.recorder.apply(ctx, mail.ID, changeOfLastUnconfirmedAttempt)
	}
	if !mail.hasNewer {
		return mail, 0, nil
	}

	// Two mails with one token have the same link and code, so the newer goes for both.
	superseder, err := postgres.Optional(w.recorder.db.OutboxSuperseder(ctx, mail.ID))
	switch {
	case err != nil:
		return nil, 0, fmt.Errorf("look for a newer mail with the same token: %w", err)
	case superseder == nil:
		return mail, 0, nil
	case superseder.State == ledger.MailQueued:
		return nil, min(RetryDelay(mail.age()), quickRetry), nil
	}
	return nil, 0, w.recorder.apply(ctx, mail.ID, change{event: superseded, superseder: &superseder.ID})
}

// withdrawUnwantedReminder cancels a reminder that is no longer wanted though its token is live, as after a block,
// or a proof in another browser.
func (w *Worker) withdrawUnwantedReminder(ctx context.Context, mail *Outgoing) (withdrawn bool, err error) {
	if !mail.IsReminder {
		return false, nil
	}
	isUnwanted, err := w.recorder.db.ReminderIsUnwanted(ctx, mail.VerificationID)
	if err != nil {
		return false, fmt.Errorf("see whether the reminder is still wanted: %w", err)
	}
	if !isUnwanted {
		return false, nil
	}
	return true, w.recorder.apply(ctx, mail.ID, changeOfWithdrawal)
}

// finish records an attempt, and arranges the next if one is due.
func (w *Worker) finish(ctx context.Context, job *mailJob, tried attempt) error {
	id, result := tried.mail.ID, tried.result
	willRetry := changeOfAttempt(tried).event == relayDeferred
	if !result.OK() {
		logFailure(ctx, id, result, willRetry)
	}
	if err := w.recorder.RecordAttempt(ctx, tried.mail, tried.at, result); err != nil {
		slog.ErrorContext(ctx, "an attempt went unrecorded, so the mail will be tried again",
			"outbox_event_id", id, "relay_took_it", result.OK(), "error", err)
		return fmt.Errorf("record the attempt: %w", err)
	}
	if !willRetry {
		return nil
	}

	next := verification.MailJob{EventID: id, IsReminder: job.Args.IsReminder, Timeouts: job.Args.Timeouts}
	if result.TimedOut {
		next.Timeouts++
	}
	took := tried.at.Sub(tried.mail.Now)
	delay := max(RetryDelay(tried.mail.age())-took, time.Second)
	if result.RelayAtFault() {
		next.FailedRelay = result.Relay
		// The other relay needs no time to recover, unless it has failed this mail too.
		if w.dispatcher.HasFallback() && job.Args.FailedRelay == "" {
			delay = 0
		}
	}
	return w.move(ctx, job, next, time.Now().Add(delay-w.db.ClockSkew()))
}

// logFailure leaves the relay's reply to the ledger, since it often quotes the address.
func logFailure(ctx context.Context, id uuid.UUID, result mailer.Result, willRetry bool) {
	message := "mail not taken"
	if result.FailureReason == ledger.FailureUncertain {
		message = "mail may or may not have been taken"
	}
	slog.WarnContext(ctx, message,
		"outbox_event_id", id, "relay", result.Relay, "stage", result.Stage, "trouble", result.FailureReason, "will_retry", willRetry)
}

func (w *Worker) messageFor(mail *Outgoing, mailSettings *settings.Settings, relay mailer.Relay) (mailer.Message, error) {
	credential, derivable := w.keys.Derive(mail.Token.KeyID, mail.Token.ID)
	if !derivable {
		return mailer.Message{}, secret.ErrNoKey // a node with other keys has just replaced the token, and the next try replaces it again
	}
	content := w.composer.ContentOf(mail.Mail, mail.Occasion, mailSettings, credential)
	return w.composer.Message(mail.MessageID, mail.Email, relay, mailSettings, content)
}

// replaceToken is for a queued mail whose link and code cannot be derived, because their server key has been removed.
// It revokes the token, and moves the token's queued mails to a new version under the current key.
//
// The receipts stay as they are, since they record what was decided and answered at the time.
func (w *Worker) replaceToken(ctx context.Context, mailID uuid.UUID) error {
	return w.recorder.withMail(ctx, mailID, func(tx *postgres.Tx, mail *Outgoing) error {
		old := mail.Token
		if mail.State != ledger.MailQueued || old.StateAt(mail.Now) != ledger.TokenLive || w.keys.Has(old.KeyID) {
			return nil // a request or another worker came first
		}
		mailSettings, err := w.recorder.settings.In(tx).Version(ctx, mail.SettingsVersion)
		if err != nil {
			return err
		}
		identity := ledger.Token{VerificationID: old.VerificationID, Version: old.Version + 1, AppID: old.AppID, UserID: old.UserID, ID: uuid.New()}
		token := verification.IssueToken(identity, w.keys, mailSettings, mail.Now)
		if err := tx.TokenRevoke(ctx, old.VerificationID); err != nil {
			return fmt.Errorf("revoke the token whose server key is gone: %w", err)
		}
		var tokens queries.TokensInsertParams
		tokens.Add(token)
		if err := tx.TokensInsert(ctx, tokens); err != nil {
			return fmt.Errorf("issue a token under the current server key: %w", err)
		}
		move := queries.OutboxMoveToTokenParams{VerificationID: old.VerificationID, OldVersion: old.Version, NewVersion: token.Version}
		if err := tx.OutboxMoveToToken(ctx, move); err != nil {
			return fmt.Errorf("give the queued mails their new token: %w", err)
		}
		tx.AfterCommit(func() {
			slog.InfoContext(ctx, "mail got a new token, since its server key is gone", "outbox_event_id", mailID)
		})
		return nil
	})
}

// BacklogQueue is River's queue for mail that couldn't leave at once, and for retries. River works a
// queue oldest first. So new mail can go first only if what is in its way moves here.
const BacklogQueue = "mail_backlog"

// trimSize is how many waiting jobs one transaction moves. River deletes no more at once.
const trimSize = 10_000

// postpone ends the work on a job that got no send slot. Its mail keeps its place among the old ones.
func (w *Worker) postpone(ctx context.Context, job *mailJob) error {
	// The jobs that River has yet to fetch would get no slot either. Many jobs make way at once, and one of them moves those.
	if job.Queue == verification.MailQueue && !w.dispatcher.AllUnreachable() && w.trimming.TryLock() {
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

const (
	firstRetry = 2 * time.Second
	// quickRetry is the longest delay while a person is waiting.
	quickRetry = 10 * time.Second
)

// RetryDelay is the time between the starts of two attempts on a mail of this age. For the first five
// minutes, while a person is waiting, it doubles from 2 s to 10 s.
// Then it is a fifth of the age, up to 15 minutes.
func RetryDelay(age time.Duration) time.Duration {
	if age < 5*time.Minute {
		return min(max(age, firstRetry), quickRetry)
	}
	return min(age/5, 15*time.Minute)
}

// jobLimit covers the wait for a turn, the attempt and its record.
func jobLimit(timeouts int) time.Duration {
	return dispatch.MaxWait + mailer.NewAttempt(timeouts, false).Limit + batch.TimeLimit
}
