package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

const (
	// A mail says how long its link and code are valid. If the mail is sent more than lateAfter after it was queued, both
	// lifetimes are restarted from the time of sending.
	lateAfter = time.Minute
	// readWait and recordWait are how long a read or a write waits to be batched with those of other workers. Only readWait
	// delays a mail, because the write comes after sending.
	readWait   = time.Millisecond
	recordWait = 30 * time.Millisecond
	// recordAgainAfter is the pause between tries to record an attempt while the database is unavailable.
	recordAgainAfter = time.Second
)

// Recorder stores attempts, reports and state changes of mails. It locks the mail's user while it writes, and never holds
// that lock during an SMTP conversation.
type Recorder struct {
	db          *postgres.DB
	settings    *settings.Store
	reads       *batch.Batcher[uuid.UUID, map[uuid.UUID]*Outgoing]
	acceptances *batch.Batcher[attempt, struct{}]
	// relays are the node's own. A node that only serves requests may have none.
	relays []mailer.Relay
}

// NewRecorder returns a recorder that combines concurrent reads of mails into batches, and does the same when it records accepted mails.
// Each commit waits for the disk, so sharing commits is the largest saving per mail. A job is completed only after its
// record, so a crash in between means a retry.
func NewRecorder(db *postgres.DB, store *settings.Store, relays ...mailer.Relay) *Recorder {
	r := newRecorder(db, store, readWait, recordWait)
	r.relays = relays
	return r
}

// NewUnbatchedRecorder returns a recorder that does not wait to form batches. It is for callers that handle one mail at a
// time, such as the demo.
func NewUnbatchedRecorder(db *postgres.DB, store *settings.Store) *Recorder {
	return newRecorder(db, store, 0, 0)
}

func newRecorder(db *postgres.DB, store *settings.Store, readWait, recordWait time.Duration) *Recorder {
	return &Recorder{
		db:       db,
		settings: store,
		reads: batch.New(readWait, func(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]*Outgoing, error) {
			return readOutgoing(ctx, db.Queries, ids)
		}),
		acceptances: batch.New(recordWait, func(ctx context.Context, attempts []attempt) (struct{}, error) {
			return struct{}{}, db.InPipeline(ctx, func(tx *postgres.Tx) error { return recordAccepted(ctx, tx, store, attempts) })
		}),
	}
}

// Read returns a mail's current data, or nil if the mail has been deleted.
func (r *Recorder) Read(ctx context.Context, id uuid.UUID) (*Outgoing, error) {
	mails, err := r.reads.Do(ctx, id)
	return mails[id], err
}

// attempt is one try at handing a mail to the relay.
type attempt struct {
	mail   *Outgoing
	at     time.Time
	result mailer.Result
}

// RecordAttempt stores an attempt and the resulting change of the mail's state. It keeps trying while the database is
// unavailable, because a mail whose attempt is not recorded will be sent again.
//
// The commit must wait for the disk. Otherwise a database crash could lose the record after the job queue has completed the job.
func (r *Recorder) RecordAttempt(ctx context.Context, mail *Outgoing, at time.Time, result mailer.Result) error {
	countAttempt(mail, at, result)
	for try := 1; ; try++ {
		err := r.recordOnce(ctx, attempt{mail: mail, at: at, result: result})
		if !postgres.Unavailable(err) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		if try == 1 {
			slog.WarnContext(ctx, "an attempt's record waits for the database", "outbox_event_id", mail.ID, "error", err)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(recordAgainAfter):
		}
	}
}

func countAttempt(mail *Outgoing, at time.Time, result mailer.Result) {
	series := metrics.Of(mail.App)
	if !result.OK() {
		series.CountDelivery(string(result.FailureReason), mail.Purpose)
		return
	}
	series.CountDelivery(metrics.Accepted, mail.Purpose)
	series.ObserveTimeToRelay(mail.Mail, at)
}

func (r *Recorder) recordOnce(ctx context.Context, a attempt) error {
	if a.result.OK() {
		_, err := r.acceptances.Do(ctx, a)
		return err
	}
	// Ignore the cancellation of ctx, so that an attempt that was interrupted by a shutdown is still recorded.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batch.TimeLimit)
	defer cancel()
	return r.withMail(ctx, a.mail.ID, func(tx *postgres.Tx, mail *Outgoing) error {
		if _, err := insertAttempts(ctx, tx, []attempt{a}); err != nil {
			return err
		}
		if a.result.Refused() {
			return applyRefusal(ctx, tx, mail, a)
		}
		return applyChange(ctx, tx, mail, changeOfAttempt(a))
	})
}

// recordAccepted records a batch of successful attempts, and marks their mails as accepted in one statement. It does not
// need applyChange, because an acceptance never blocks an address or publishes a webhook. In a pipeline it takes three round
// trips, however many of the mails are late.
func recordAccepted(ctx context.Context, tx *postgres.Tx, store *settings.Store, attempts []attempt) error {
	if err := tx.Later.LockUsers(ctx, usersOf(attempts)); err != nil {
		return fmt.Errorf("lock the mails' users: %w", err)
	}
	// An acceptance that is already stored must not move its mail, which a provider's event may have queued again since.
	mails, err := insertAttempts(ctx, tx, attempts)
	if err != nil {
		return err
	}
	if err := endStreaks(ctx, tx, attempts[0].result.Relay); err != nil {
		return err
	}
	for _, a := range attempts {
		if err := restartIfLate(ctx, tx, store, a); err != nil {
			return err
		}
	}
	accepted, _ := transitionFor(ledger.MailQueued, relayAccepted)
	return move(ctx, tx, accepted, change{}, mails...)
}

// insertAttempts stores attempts, skipping any that are already stored. All of them must have the same stage, failure reason
// and cause. The caller must hold the locks of the mails' users. It returns the mails whose attempt it stored.
func insertAttempts(ctx context.Context, tx *postgres.Tx, attempts []attempt) ([]uuid.UUID, error) {
	if err := deleteWriteAheadAttempts(ctx, tx, attempts); err != nil {
		return nil, err
	}
	c := changeOfAttempt(attempts[0])
	rows := queries.AttemptsInsertParams{Stage: string(attempts[0].result.Stage), FailureReason: c.reason, Cause: c.cause}
	for _, a := range attempts {
		rows.EventIds = append(rows.EventIds, a.mail.ID)
		rows.Times = append(rows.Times, a.at)
		rows.Relays = append(rows.Relays, a.result.Relay)
		rows.Replies = append(rows.Replies, a.result.Reply)
		rows.ProviderMessageIds = append(rows.ProviderMessageIds, a.result.ProviderMessageID)
	}
	mails, err := tx.AttemptsInsert(ctx, rows)
	if err != nil {
		return nil, fmt.Errorf("insert delivery attempts: %w", err)
	}
	return mails, nil
}

func usersOf(attempts []attempt) (users []uuid.UUID) {
	for _, a := range attempts {
		users = append(users, a.mail.Token.UserID)
	}
	return users
}

func restartIfLate(ctx context.Context, tx *postgres.Tx, store *settings.Store, a attempt) error {
	if a.at.Sub(a.mail.CreatedAt) <= lateAfter {
		return nil
	}
	mailSettings, err := store.In(tx).Version(ctx, a.mail.SettingsVersion)
	if err != nil {
		return err
	}
	err = tx.Later.TokenRestart(ctx, queries.TokenRestartParams{
		VerificationID: a.mail.VerificationID,
		Version:        a.mail.TokenVersion,
		FromTime:       a.at,
		LinkLifetime:   mailSettings.LinkLife(a.mail.Purpose),
		CodeLifetime:   mailSettings.CodeLife(a.mail.Purpose),
	})
	if err != nil {
		return fmt.Errorf("restart a late mail's token: %w", err)
	}
	return nil
}

// Outgoing is a snapshot of a mail, with the token and the recipient that are needed to send it.
type Outgoing struct {
	ledger.Mail
	App   ledger.AppID
	Token ledger.Token
	Email string
	compose.Occasion
	// ExternalID is the app's user_id.
	ExternalID string
	// Now is when the snapshot was read, by the database's clock.
	Now time.Time
	// UnconfirmedAttempts counts the attempts after which we don't know whether the relay accepted the mail.
	UnconfirmedAttempts int

	// hasFailedBefore is true if the mail failed in a streak of refusals, and has been queued again for one more try.
	hasFailedBefore bool
	// isBlockedBulkMail is true for a bulk mail whose address has been blocked while it waited, which may have been for days.
	isBlockedBulkMail bool
	// hasNewer is true if the same verification has a newer mail.
	hasNewer bool
}

func (m *Outgoing) age() time.Duration { return m.Now.Sub(m.CreatedAt) }

var purposesIgnoringComplaints = ledger.PurposeNames(func(p ledger.Purpose) bool { return p.Rules().IgnoresComplaints })

// readOutgoing returns snapshots of mails by id. A mail that has been deleted, for example by an erasure, is left out.
func readOutgoing(ctx context.Context, q *queries.Queries, ids []uuid.UUID) (map[uuid.UUID]*Outgoing, error) {
	rows, err := q.OutboxRead(ctx, purposesIgnoringComplaints, ids)
	if err != nil {
		return nil, fmt.Errorf("read mails: %w", err)
	}
	mails := make(map[uuid.UUID]*Outgoing, len(rows))
	for _, row := range rows {
		mails[row.OutboxEvent.ID] = &Outgoing{
			Mail:  ledger.Mail(row.OutboxEvent),
			App:   row.AppID,
			Token: ledger.Token(row.Token),
			Email: row.Email,
			Occasion: compose.Occasion{
				Origin:      row.Origin,
				IsChange:    row.IsChange,
				Purpose:     row.Purpose,
				Description: row.Description,
				Methods:     row.Methods,
			},
			ExternalID:          row.ExternalID,
			Now:                 row.Now,
			UnconfirmedAttempts: row.UnconfirmedAttempts,
			hasFailedBefore:     row.RefusalFate == refusalRetried,
			isBlockedBulkMail:   row.IsBlockedBulkMail,
			hasNewer:            row.HasNewer,
		}
	}
	return mails, nil
}

// An attempt is unconfirmed if we don't know whether the relay accepted the mail: the relay's final reply never came, or the
// worker died. Each such attempt may have put a copy in the inbox, so their number is limited.

// maxUnconfirmedAttempts is the number of unconfirmed attempts after which a mail is marked as failed.
const maxUnconfirmedAttempts = 3

var changeOfLastUnconfirmedAttempt = change{event: unconfirmedTooOften, reason: new(ledger.FailureUncertain)}

func unrecordedAttempt(mail *Outgoing, at time.Time, relay string) attempt {
	return attempt{mail: mail, at: at, result: mailer.Result{
		Relay:         relay,
		Stage:         "worker",
		FailureReason: ledger.FailureUncertain,
		Reply:         "the worker has recorded no reply",
	}}
}

// recordLostAttempt stores an attempt as unconfirmed, which means that the mail may or may not have been sent. It does so
// for an earlier worker, which had the mail's job and crashed or failed before it recorded a result.
func (r *Recorder) recordLostAttempt(ctx context.Context, mail *Outgoing, at time.Time) error {
	return r.recordOnce(ctx, unrecordedAttempt(mail, at, ""))
}

// writeAheadAttempt stores an attempt as unconfirmed just before the mail's text is sent. The real result replaces this row
// afterwards. It is used only for a mail that already has an unconfirmed attempt.
//
// Writing ahead counts a possible duplicate even if nothing can be written after sending. It also means that nothing is
// counted if the worker dies before it starts to send the text.
func (r *Recorder) writeAheadAttempt(ctx context.Context, mail *Outgoing, relay string) error {
	return r.withMail(ctx, mail.ID, func(tx *postgres.Tx, _ *Outgoing) error {
		_, err := insertAttempts(ctx, tx, []attempt{unrecordedAttempt(mail, mail.Now, relay)})
		return err
	})
}

// deleteWriteAheadAttempts deletes the provisional rows that writeAheadAttempt stored, so that the attempts' real results
// can replace them.
func deleteWriteAheadAttempts(ctx context.Context, tx *postgres.Tx, attempts []attempt) error {
	for _, a := range attempts {
		if a.mail.UnconfirmedAttempts == 0 {
			continue
		}
		if err := tx.Later.AttemptDelete(ctx, a.mail.ID, a.mail.Now); err != nil {
			return fmt.Errorf("replace the record of an attempt under way: %w", err)
		}
	}
	return nil
}
