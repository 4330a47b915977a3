// Package delivery sends queued mails, and records what becomes of each.
// transitions.go has all that can happen to a mail.
package delivery

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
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
	turn := w.dispatcher.Wait(ctx, ticket)
	if turn == nil {
		return w.makeWay(ctx, job)
	}
	tried, retryIn, err := w.useTurn(ctx, job, turn)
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

// useTurn makes no attempt if the mail is not to be sent now. An error means that nothing was handed to the relay.
func (w *Worker) useTurn(ctx context.Context, job *mailJob, turn *dispatch.Slot) (tried *attempt, retryIn time.Duration, err error) {
	var result *mailer.Result
	defer func() { turn.End(result) }()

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
	promised, err := w.recorder.settings.Version(ctx, mail.SettingsVersion)
	if err != nil {
		return nil, 0, err
	}
	message, err := w.messageFor(mail, promised, turn.Mailer.Relay)
	if err != nil {
		return nil, 0, err
	}
	plan := mailer.NewAttempt(job.Args.Timeouts, w.dispatcher.HasFallback())
	if mail.UnconfirmedAttempts > 0 {
		plan.BeforeText = func(ctx context.Context) error {
			return w.recorder.recordUnconfirmedAttemptAhead(ctx, mail, turn.Mailer.Relay.Name)
		}
	}
	began := time.Now()
	result = new(turn.Mailer.Send(ctx, message, plan))
	return &attempt{mail: mail, at: mail.Now.Add(time.Since(began)), result: *result}, 0, nil
}

// mailToSend settles a mail that is no longer to be sent, and returns nil for it. With retryIn, it is too soon to tell.
func (w *Worker) mailToSend(ctx context.Context, job *mailJob) (mail *Outgoing, retryIn time.Duration, err error) {
	mail, err = w.recorder.Read(ctx, job.Args.EventID)
	if err != nil || mail == nil || mail.State != ledger.MailQueued || mail.refusal == refusalHeld {
		return nil, 0, err
	}
	// Any later doubt was recorded ahead of its attempt.
	if len(job.Errors) > 0 && mail.UnconfirmedAttempts == 0 {
		if err := w.recorder.recordUnrecorded(ctx, mail, job.Errors[0].At.Add(-w.db.ClockSkew())); err != nil {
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
	carrier, err := postgres.Optional(w.recorder.db.OutboxSuperseder(ctx, mail.ID))
	switch {
	case err != nil:
		return nil, 0, fmt.Errorf("look for a newer mail with the same token: %w", err)
	case carrier == nil:
		return mail, 0, nil
	case carrier.State == ledger.MailQueued:
		return nil, min(RetryDelay(mail.age()), quickRetry), nil
	}
	return nil, 0, w.recorder.apply(ctx, mail.ID, change{event: carried, carrier: &carrier.ID})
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
	willRetry := changeOfAttempt(tried).event == relayPutOff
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

func (w *Worker) messageFor(mail *Outgoing, promised *settings.Settings, relay mailer.Relay) (mailer.Message, error) {
	credential, derivable := w.keys.Derive(mail.Token.KeyID, mail.Token.ID)
	if !derivable {
		return mailer.Message{}, secret.ErrNoKey // a node with other keys has just replaced the token, and the next try replaces it again
	}
	content := w.composer.ContentOf(mail.Mail, mail.Occasion, promised, credential)
	return w.composer.Message(mail.MessageID, mail.Email, relay, promised, content)
}
