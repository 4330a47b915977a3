// Package delivery sends queued mails, and records the outcome of each attempt and each bounce report. The table in
// transitions.go lists every state change that a mail can go through.
package delivery

import (
	"context"
	"fmt"
	"log/slog"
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
	"counterfoil/queries"
)

type mailJob = river.Job[verification.MailJob]

// Worker is the River worker that sends mail. Each verification.MailJob is one attempt at one mail.
type Worker struct {
	river.WorkerDefaults[verification.MailJob]
	db         *postgres.DB
	recorder   *Recorder
	keys       secret.ServerKeys
	composer   *compose.Composer
	dispatcher *dispatch.Dispatcher
	overflows  map[string]*overflow
}

// NewWorker returns a worker.
func NewWorker(db *postgres.DB, recorder *Recorder, keys secret.ServerKeys, composer *compose.Composer, dispatcher *dispatch.Dispatcher) *Worker {
	return &Worker{
		db:         db,
		recorder:   recorder,
		keys:       keys,
		composer:   composer,
		dispatcher: dispatcher,
		overflows:  newOverflows(),
	}
}

// NextRetry tells River when to run a job again after its worker crashed or could not record an attempt. It is not used when
// the relay defers a mail, because the worker then inserts a new job with its own delay.
func (w *Worker) NextRetry(*mailJob) time.Time { return time.Now().Add(firstRetry) }

// Work makes one attempt to send a mail. It returns an error only if the mail may have been sent and the attempt could not
// be recorded. For any other problem it snoozes or replaces the job. So an error stored on a job always means an unrecorded
// attempt. That includes the error that River adds when it rescues the job of a crashed worker.
//
// Work waits for a send slot before it reads the mail, so that the token is checked just before the mail is sent.
func (w *Worker) Work(ctx context.Context, job *mailJob) error {
	ctx, span := w.startJobSpan(ctx, job)
	defer span.End()
	return w.withLease(ctx, job, func(ctx context.Context, held *lease) error { return w.work(ctx, job, held) })
}

func (w *Worker) work(ctx context.Context, job *mailJob, held *lease) error {
	// A provider's report may arrive at a node that runs no workers, so the retry's job carries the news to a breaker.
	if job.Args.WasUnsent {
		w.dispatcher.RecordUnsent(job.Args.FailedRelay)
		job.Args.WasUnsent = false // the mail's later jobs copy these arguments
	}
	slot := w.waitForSlot(ctx, job)
	if slot == nil {
		return w.postpone(ctx, job)
	}
	tried, retryIn, err := w.useSlot(ctx, job, slot, held)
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

// useSlot sends the job's mail through the slot's relay, and releases the slot. tried is nil if the mail should not be sent
// now, and retryIn may then say when to look again. An error means that nothing was handed to the relay.
func (w *Worker) useSlot(ctx context.Context, job *mailJob, slot *dispatch.Slot, held *lease) (tried *attempt, retryIn time.Duration, err error) {
	defer func() {
		if tried == nil {
			slot.End(nil)
		}
	}()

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
	plan := w.attemptFor(job)
	if mail.UnconfirmedAttempts > 0 {
		plan.BeforeText = func(ctx context.Context) error {
			return w.recorder.writeAheadAttempt(ctx, mail, slot.Mailer.Relay.Name)
		}
	}
	stopRenewing := held.startRenewing(ctx)
	defer stopRenewing()
	began := time.Now()
	result := sendToRelay(ctx, slot, message, plan)
	return &attempt{mail: mail, at: mail.Now.Add(time.Since(began)), result: result}, 0, nil
}

// mailToSend reads the job's mail, and returns it if it should be sent now. If the mail should never be sent, it records the
// mail's final state and returns nil. If the decision depends on a newer mail that is still queued, it returns nil and the
// time to wait in retryIn.
func (w *Worker) mailToSend(ctx context.Context, job *mailJob) (mail *Outgoing, retryIn time.Duration, err error) {
	mail, err = w.recorder.Read(ctx, job.Args.EventID)
	if err != nil || mail == nil || mail.State != ledger.MailQueued {
		return nil, 0, err
	}
	// An error on the job means that an earlier attempt went unrecorded, so record it now as unconfirmed. Only a mail's
	// first unconfirmed attempt needs this, because writeAheadAttempt records the later ones before they send.
	if len(job.Errors) > 0 && mail.UnconfirmedAttempts == 0 {
		if err := w.recorder.recordLostAttempt(ctx, mail, job.Errors[0].At.Add(-w.db.ClockSkew())); err != nil {
			return nil, 0, err
		}
		mail.UnconfirmedAttempts = 1
	}
	if mail.Token.StateAt(mail.Now) != ledger.TokenLive {
		return nil, 0, w.recorder.settleIfTokenDead(ctx, mail.ID)
	}
	if withdrawn, err := w.withdrawIfUnwanted(ctx, mail); withdrawn || err != nil {
		return nil, 0, err
	}
	if mail.UnconfirmedAttempts >= maxUnconfirmedAttempts {
		return nil, 0, w.recorder.apply(ctx, mail.ID, changeOfLastUnconfirmedAttempt)
	}
	// With no limits, every request gets its own mail, since an app's test may be counting them.
	if !mail.hasNewer || w.recorder.settings.NoLimits() {
		return mail, 0, nil
	}

	// Two mails with the same token have the same link and code, so only the newer mail needs to be sent.
	newer, err := w.recorder.db.OutboxSuperseders(ctx, []uuid.UUID{mail.ID})
	switch {
	case err != nil:
		return nil, 0, fmt.Errorf("look for a newer mail with the same token: %w", err)
	case len(newer) == 0:
		return mail, 0, nil
	case newer[0].State == ledger.MailQueued:
		return nil, min(RetryDelay(mail.age()), quickRetry), nil
	}
	return nil, 0, w.recorder.apply(ctx, mail.ID, change{event: superseded, superseder: &newer[0].ID})
}

// withdrawIfUnwanted cancels a mail that nobody is waiting for, if its token is live but it should no longer be sent. That is a
// bulk mail whose address has been blocked, or a reminder that is no longer needed, as after a proof in another browser.
func (w *Worker) withdrawIfUnwanted(ctx context.Context, mail *Outgoing) (withdrawn bool, err error) {
	isUnwanted := mail.isBlockedBulkMail
	if mail.IsReminder {
		unwanted, err := w.recorder.db.RemindersUnwanted(ctx, []uuid.UUID{mail.VerificationID})
		if err != nil {
			return false, fmt.Errorf("see whether the reminder is still wanted: %w", err)
		}
		isUnwanted = len(unwanted) > 0
	}
	if !isUnwanted {
		return false, nil
	}
	return true, w.recorder.apply(ctx, mail.ID, changeOfWithdrawal)
}

// finish records an attempt. If the mail should be retried, it replaces the job with a new job for the next attempt.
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

	next := job.Args
	next.FailedRelay = ""
	if result.TimedOut {
		next.Timeouts++
	}
	took := tried.at.Sub(tried.mail.Now)
	delay := max(delayAfter(result, tried.mail.age())-took, result.RetryAfter, time.Second)
	// A mail that may have left is first repeated on the same relay, if that cannot cause a second copy.
	isSafeToRepeat := result.DropsRepeats && result.FailureReason == ledger.FailureUncertain && tried.mail.UnconfirmedAttempts == 0
	if result.RelayAtFault() && !isSafeToRepeat {
		next.FailedRelay = result.Relay
		// Retry at once on the other relay, unless this mail's previous attempt also failed through a relay's fault.
		if w.dispatcher.HasFallback() && job.Args.FailedRelay == "" {
			delay = 0
		}
	}
	return w.move(ctx, job, next, time.Now().Add(delay-w.db.ClockSkew()))
}

// logFailure logs a failed attempt. It omits the relay's reply, which often quotes the recipient's address. The reply is
// stored in the database instead.
func logFailure(ctx context.Context, id uuid.UUID, result mailer.Result, willRetry bool) {
	message := "mail not taken"
	if result.FailureReason == ledger.FailureUncertain {
		message = "mail may or may not have been taken"
	}
	slog.WarnContext(ctx, message,
		"outbox_event_id", id, "relay", result.Relay, "stage", result.Stage, "trouble", result.FailureReason, "will_retry", willRetry)
}

func (w *Worker) messageFor(mail *Outgoing, mailSettings *settings.Settings, relay mailer.Relay) (mailer.Message, error) {
	credential, derivable := w.keys.Derive(mail.Token.KeyID, mail.Token.ID, mail.Purpose.Rules().CodeDigits)
	if !derivable {
		return mailer.Message{}, secret.ErrNoKey // a node with different server keys just replaced the token; the retry replaces it again
	}
	content := w.composer.ContentOf(mail.Mail, mail.Occasion, mailSettings, credential)
	return w.composer.Message(mail.MessageID, mail.Email, relay, mailSettings, content)
}

// replaceToken gives a queued mail a new token, when the server key needed to derive its link and code has been removed. It
// revokes the old token, and moves all of that token's queued mails to a new token under the current key.
//
// The receipts are not updated, since they record what was decided and answered at the time.
func (w *Worker) replaceToken(ctx context.Context, mailID uuid.UUID) error {
	return w.recorder.withMail(ctx, mailID, func(tx *postgres.Tx, mail *Outgoing) error {
		old := mail.Token
		if mail.State != ledger.MailQueued || old.StateAt(mail.Now) != ledger.TokenLive || w.keys.Has(old.KeyID) {
			return nil // a request or another worker has already changed the mail or its token
		}
		mailSettings, err := w.recorder.settings.In(tx).Version(ctx, mail.SettingsVersion)
		if err != nil {
			return err
		}
		identity := ledger.Token{VerificationID: old.VerificationID, Version: old.Version + 1, AppID: old.AppID, UserID: old.UserID, ID: uuid.New()}
		token := verification.IssueToken(identity, mail.Purpose, w.keys, mailSettings, mail.Now)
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

const (
	firstRetry = 2 * time.Second
	// quickRetry is the longest retry delay in a mail's first five minutes, when the recipient is probably waiting for it.
	quickRetry = 10 * time.Second
	// slowestRetry is the longest retry delay of all.
	slowestRetry = 15 * time.Minute
)

// RetryDelay returns the time from the start of one attempt to the start of the next, for a mail of the given age. In the
// first five minutes, while the recipient is probably waiting, the delay doubles from 2 s up to 10 s. After that it is a
// fifth of the age, up to 15 minutes.
func RetryDelay(age time.Duration) time.Duration {
	if age < 5*time.Minute {
		return min(max(age, firstRetry), quickRetry)
	}
	return min(age/5, slowestRetry)
}

// delayAfter returns the retry delay after a failed attempt. After an unexplained refusal the delay keeps doubling from the
// start. The relay may never accept that mail, and no circuit breaker limits how often it is asked.
func delayAfter(result mailer.Result, age time.Duration) time.Duration {
	if result.Unexplained {
		return min(max(age, firstRetry), slowestRetry)
	}
	return RetryDelay(age)
}
