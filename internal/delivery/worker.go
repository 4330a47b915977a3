package delivery

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mailer"
	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
)

const firstRetry = 2 * time.Second

// RetryDelay is the time between the starts of two attempts on a mail of this age. While a person
// is waiting it doubles from 2 s to 10 s, which River's scheduler may stretch by 5 s at most.
func RetryDelay(age time.Duration) time.Duration {
	if age < 5*time.Minute {
		return min(max(age, firstRetry), 10*time.Second)
	}
	return min(age/5, 15*time.Minute)
}

// Worker works verification.MailJob.
type Worker struct {
	river.WorkerDefaults[verification.MailJob]
	Ledger   *Ledger
	Keys     secret.ServerKeys
	Composer Composer
	Mailer   *mailer.Mailer
}

// NextRetry applies after a crash or an unrecorded attempt. An ordinary retry is a snooze.
func (w *Worker) NextRetry(*river.Job[verification.MailJob]) time.Time {
	return time.Now().Add(firstRetry)
}

// Work returns an error only if a mail may have left unrecorded. So each of a job's errors, like
// the one that River adds when it rescues a dead worker's job, is a doubt for the timeline.
func (w *Worker) Work(ctx context.Context, job *river.Job[verification.MailJob]) error {
	var doubts []time.Time
	for _, lost := range job.Errors {
		doubts = append(doubts, lost.At)
	}
	retryIn, err := w.Attempt(ctx, job.Args.EventID, doubts)
	if err == nil && retryIn > 0 {
		return river.JobSnooze(retryIn)
	}
	return err
}

// Attempt tries one mail once. It returns when to try again, or 0 if the mail is settled.
func (w *Worker) Attempt(ctx context.Context, id uuid.UUID, doubts []time.Time) (time.Duration, error) {
	mail, result, took, err := w.send(ctx, id, doubts)
	if err != nil {
		slog.WarnContext(ctx, "mail put off", "outbox_event_id", id, "error", err)
		return firstRetry, nil
	}
	if mail == nil {
		return 0, nil
	}
	if !result.OK() {
		// The reply goes to the ledger only: it often quotes the address.
		slog.WarnContext(ctx, "mail not taken", "outbox_event_id", id, "stage", result.Stage, "trouble", result.FailureReason)
	}
	if err := w.Ledger.RecordAttempt(ctx, mail, mail.Now.Add(took), result); err != nil || result.OK() || result.Permanent() {
		return 0, err
	}
	return max(RetryDelay(mail.Now.Sub(mail.OutboxEvent.CreatedAt))-took, time.Second), nil
}

// send waits for its turn before it reads, so that the token is known to be live just before the mail leaves.
func (w *Worker) send(ctx context.Context, id uuid.UUID, doubts []time.Time) (mail *Mail, result mailer.Result, took time.Duration, err error) {
	endTurn, err := w.Mailer.WaitTurn(ctx)
	if err != nil {
		return nil, result, 0, err
	}
	defer endTurn()
	mail, message, err := w.prepare(ctx, id, doubts)
	if mail == nil || err != nil {
		return nil, result, 0, err
	}
	began := time.Now()
	result = w.Mailer.Send(ctx, message)
	return mail, result, time.Since(began), nil
}

// prepare returns the mail if it is still to be sent, and settles one whose token has died.
func (w *Worker) prepare(ctx context.Context, id uuid.UUID, doubts []time.Time) (mail *Mail, message mailer.Message, err error) {
	if mail, err = w.Ledger.Mail(ctx, id); mail == nil || mail.OutboxEvent.State != ledger.MailQueued {
		return nil, message, err
	}
	if err := w.Ledger.recordDoubts(ctx, mail, doubts); err != nil {
		return nil, message, err
	}
	if mail.TokenSpent || !mail.ExpiresAt.After(mail.Now) {
		return nil, message, w.Ledger.abandon(ctx, mail)
	}
	credential, derivable := w.Keys.Derive(mail.KeyID, mail.TokenID)
	if !derivable {
		return nil, message, secret.ErrNoKey // in a rotation, another node may have it
	}
	event := mail.OutboxEvent
	promised, err := w.Ledger.Settings.Version(ctx, w.Ledger.DB.Queries, event.SettingsVersion)
	if err != nil {
		return nil, message, err
	}
	message, err = w.Composer.message(event.MessageID, mail.Email, promised, w.Composer.ContentOf(mail, promised, credential))
	return mail, message, err
}
