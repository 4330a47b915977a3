// Package delivery sends queued mails, and records what becomes of each.
// transitions.go has all that can happen to a mail.
package delivery

import (
	"context"
	"fmt"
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

// RetryDelay is the time between the starts of two attempts on a mail of this age. For the first five
// minutes, while a person is waiting, it doubles from 2 s to 10 s, and River's scheduler may add 5 s.
// Then it is a fifth of the age, up to 15 minutes.
func RetryDelay(age time.Duration) time.Duration {
	if age < 5*time.Minute {
		return min(max(age, firstRetry), 10*time.Second)
	}
	return min(age/5, 15*time.Minute)
}

// Worker works verification.MailJob.
type Worker struct {
	river.WorkerDefaults[verification.MailJob]
	recorder *Recorder
	keys     secret.ServerKeys
	composer *Composer
	mailer   *mailer.Mailer
}

// NewWorker returns a worker.
func NewWorker(recorder *Recorder, keys secret.ServerKeys, composer *Composer, relay *mailer.Mailer) *Worker {
	return &Worker{recorder: recorder, keys: keys, composer: composer, mailer: relay}
}

// NextRetry applies after a crash or an unrecorded attempt. An ordinary retry is a snooze.
func (w *Worker) NextRetry(*river.Job[verification.MailJob]) time.Time {
	return time.Now().Add(firstRetry)
}

// Work tries one mail once. It returns an error only if the mail may have left with no record, and
// otherwise snoozes. So each of a job's errors, like the one that River adds when it rescues a dead
// worker's job, stands for an attempt that went unrecorded.
func (w *Worker) Work(ctx context.Context, job *river.Job[verification.MailJob]) error {
	var unrecordedAttempts []time.Time
	for _, failure := range job.Errors {
		unrecordedAttempts = append(unrecordedAttempts, failure.At)
	}
	id := job.Args.EventID
	tried, err := w.send(ctx, id, unrecordedAttempts)
	if err != nil {
		slog.WarnContext(ctx, "mail put off", "outbox_event_id", id, "error", err)
		return river.JobSnooze(firstRetry)
	}
	if tried == nil {
		return nil
	}
	result := tried.result
	if !result.OK() {
		logFailure(ctx, id, result)
	}
	if err := w.recorder.RecordAttempt(ctx, tried.mail, tried.at, result); err != nil {
		slog.ErrorContext(ctx, "an attempt went unrecorded, so the mail will be tried again",
			"outbox_event_id", id, "relay_took_it", result.OK(), "error", err)
		return fmt.Errorf("record the attempt: %w", err)
	}
	if result.OK() || result.Permanent() {
		return nil
	}
	age := tried.mail.Now.Sub(tried.mail.CreatedAt)
	took := tried.at.Sub(tried.mail.Now)
	return river.JobSnooze(max(RetryDelay(age)-took, time.Second))
}

// logFailure leaves the relay's reply to the ledger, since it often quotes the address.
func logFailure(ctx context.Context, id uuid.UUID, result mailer.Result) {
	message := "mail not taken"
	if result.FailureReason == ledger.FailureUncertain {
		message = "mail may or may not have been taken"
	}
	slog.WarnContext(ctx, message,
		"outbox_event_id", id, "stage", result.Stage, "trouble", result.FailureReason, "will_retry", !result.Permanent())
}

// send returns nil if the mail is no longer to be sent. An error means that nothing was handed to the relay.
// It waits for its turn before it reads, so that the token is known to be live just before the mail leaves.
func (w *Worker) send(ctx context.Context, id uuid.UUID, unrecordedAttempts []time.Time) (*attempt, error) {
	endTurn, err := w.mailer.WaitTurn(ctx)
	if err != nil {
		return nil, fmt.Errorf("wait for a turn at the relay: %w", err)
	}
	defer endTurn()

	mail, err := w.recorder.Read(ctx, id)
	if err != nil {
		return nil, err
	}
	if mail == nil || mail.State != ledger.MailQueued {
		return nil, nil
	}
	if err := w.recorder.recordUnrecorded(ctx, mail, unrecordedAttempts); err != nil {
		return nil, err
	}
	if mail.Token.StateAt(mail.Now) != ledger.TokenLive {
		if err := w.recorder.recordDeadToken(ctx, mail); err != nil {
			return nil, err
		}
		slog.InfoContext(ctx, "mail given up, since its link no longer works", "outbox_event_id", id)
		return nil, nil
	}
	message, err := w.compose(ctx, mail)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	result := w.mailer.Send(ctx, message)
	return &attempt{mail: mail, at: mail.Now.Add(time.Since(began)), result: result}, nil
}

func (w *Worker) compose(ctx context.Context, mail *Outgoing) (mailer.Message, error) {
	credential, derivable := w.keys.Derive(mail.Token.KeyID, mail.Token.ID)
	if !derivable {
		return mailer.Message{}, secret.ErrNoKey // during a rotation, another node may have it
	}
	promised, err := w.recorder.settings.Version(ctx, mail.SettingsVersion)
	if err != nil {
		return mailer.Message{}, err
	}
	content := w.composer.ContentOf(mail.Mail, mail.Origin, promised, credential)
	return w.composer.message(mail.MessageID, mail.Email, promised, content)
}
