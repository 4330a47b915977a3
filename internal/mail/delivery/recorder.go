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
	// A mail states how long its link and its code work. If it leaves later than this, they start anew.
	lateAfter = time.Minute
	// How long a read and a record wait for others to share their statement. Only the read delays a mail.
	readWait   = time.Millisecond
	recordWait = 30 * time.Millisecond
	// recordAgainAfter is the pause between tries while the database is away.
	recordAgainAfter = time.Second
)

// Recorder writes what becomes of mails. It takes the user's lock, and never holds it across SMTP.
type Recorder struct {
	db          *postgres.DB
	settings    *settings.Store
	reads       *batch.Batcher[uuid.UUID, map[uuid.UUID]*Outgoing]
	acceptances *batch.Batcher[attempt, struct{}]
}

// NewRecorder returns a recorder whose callers share their statements.
func NewRecorder(db *postgres.DB, store *settings.Store) *Recorder {
	return newRecorder(db, store, readWait, recordWait)
}

// NewUnbatchedRecorder writes each record at once. The demo uses it, as it has no other mails to batch with.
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
			return struct{}{}, db.Transact(ctx, func(tx *postgres.Tx) error { return recordAccepted(ctx, tx, store, attempts) })
		}),
	}
}

// Read returns a mail as it is now, or nil if it is gone.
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

// RecordAttempt writes an attempt and what follows from it. It keeps trying while the database is
// away, since a mail with no record is sent again.
//
// Its commit waits for the disk, and must: River would complete the job even if a crash had lost the record.
func (r *Recorder) RecordAttempt(ctx context.Context, mail *Outgoing, at time.Time, result mailer.Result) error {
	countAttempt(result)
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

func countAttempt(result mailer.Result) {
	label := "accepted"
	if !result.OK() {
		label = string(result.FailureReason)
	}
	metrics.Deliveries.WithLabelValues(label).Inc()
}

func (r *Recorder) recordOnce(ctx context.Context, a attempt) error {
	if a.result.OK() {
		_, err := r.acceptances.Do(ctx, a)
		return err
	}
	// An attempt that a stopping node cut short needs its record most.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batch.TimeLimit)
	defer cancel()
	return r.withMail(ctx, a.mail.ID, func(tx *postgres.Tx, mail *Outgoing) error {
		if err := insertAttempts(ctx, tx, []attempt{a}); err != nil {
			return err
		}
		if a.result.Refused() {
			return applyRefusal(ctx, tx, mail, a)
		}
		return applyChange(ctx, tx, mail, changeOfAttempt(a))
	})
}

// recordAccepted moves many mails in one statement. It can skip applyChange, as this event blocks nobody and tells no app.
func recordAccepted(ctx context.Context, tx *postgres.Tx, store *settings.Store, attempts []attempt) error {
	mails, users := idsOf(attempts)
	if err := tx.LockUsers(ctx, users); err != nil {
		return fmt.Errorf("lock the mails' users: %w", err)
	}
	if err := insertAttempts(ctx, tx, attempts); err != nil {
		return err
	}
	if err := endStreaks(ctx, tx, attempts); err != nil {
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

// insertAttempts is for attempts that all ended alike, under their users' locks. It skips those that were recorded before.
func insertAttempts(ctx context.Context, tx *postgres.Tx, attempts []attempt) error {
	if err := deleteWriteAheadAttempts(ctx, tx, attempts); err != nil {
		return err
	}
	c := changeOfAttempt(attempts[0])
	rows := queries.AttemptsInsertParams{Stage: string(attempts[0].result.Stage), FailureReason: c.reason, Cause: c.cause}
	for _, a := range attempts {
		rows.EventIds = append(rows.EventIds, a.mail.ID)
		rows.Times = append(rows.Times, a.at)
		rows.Relays = append(rows.Relays, a.result.Relay)
		rows.Replies = append(rows.Replies, a.result.Reply)
	}
	if err := tx.AttemptsInsert(ctx, rows); err != nil {
		return fmt.Errorf("insert delivery attempts: %w", err)
	}
	return nil
}

func idsOf(attempts []attempt) (mails, users []uuid.UUID) {
	for _, a := range attempts {
		mails = append(mails, a.mail.ID)
		users = append(users, a.mail.Token.UserID)
	}
	return mails, users
}

func restartIfLate(ctx context.Context, tx *postgres.Tx, store *settings.Store, a attempt) error {
	if a.at.Sub(a.mail.CreatedAt) <= lateAfter {
		return nil
	}
	mailSettings, err := store.In(tx).Version(ctx, a.mail.SettingsVersion)
	if err != nil {
		return err
	}
	err = tx.TokenRestart(ctx, queries.TokenRestartParams{
		VerificationID: a.mail.VerificationID,
		Version:        a.mail.TokenVersion,
		FromTime:       a.at,
		LinkLifetime:   mailSettings.LinkLifetime,
		CodeLifetime:   mailSettings.CodeLife(),
	})
	if err != nil {
		return fmt.Errorf("restart a late mail's token: %w", err)
	}
	return nil
}

// Outgoing is a mail with what it takes to send it, as it stood at one moment.
type Outgoing struct {
	ledger.Mail
	Token ledger.Token
	Email string
	compose.Occasion
	// ExternalID is the app's user_id.
	ExternalID string
	// Now is that moment, by the database's clock.
	Now time.Time
	// UnconfirmedAttempts counts the attempts after which it may have left.
	UnconfirmedAttempts int

	refusal refusalOutcome
	// hasNewer says that its verification has a later mail.
	hasNewer bool
}

func (m *Outgoing) age() time.Duration { return m.Now.Sub(m.CreatedAt) }

// readOutgoing leaves out a mail that is gone, as after an erasure.
func readOutgoing(ctx context.Context, q *queries.Queries, ids []uuid.UUID) (map[uuid.UUID]*Outgoing, error) {
	rows, err := q.OutboxRead(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read mails: %w", err)
	}
	mails := make(map[uuid.UUID]*Outgoing, len(rows))
	for _, row := range rows {
		mails[row.OutboxEvent.ID] = &Outgoing{
			Mail:                ledger.Mail(row.OutboxEvent),
			Token:               ledger.Token(row.Token),
			Email:               row.Email,
			Occasion:            compose.Occasion{Origin: row.Origin, IsChange: row.IsChange},
			ExternalID:          row.ExternalID,
			Now:                 row.Now,
			UnconfirmedAttempts: row.UnconfirmedAttempts,
			refusal:             refusalOutcome(row.RefusalFate),
			hasNewer:            row.HasNewer,
		}
	}
	return mails, nil
}

// A doubt is an attempt after which we don't know whether the relay has the mail: its last reply never
// came, or the worker died. Each may have put a copy in the inbox, so they are counted.

// maxUnconfirmedAttempts is the number of doubts at which a mail is given up.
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

// recordLostAttempt notes that a worker had the mail, and stopped or failed before it recorded anything.
func (r *Recorder) recordLostAttempt(ctx context.Context, mail *Outgoing, at time.Time) error {
	return r.recordOnce(ctx, unrecordedAttempt(mail, at, ""))
}

// writeAheadAttempt is for a mail that is already in doubt, just before it goes again. The attempt's
// real record replaces this one. So a copy is counted even if nothing can be written afterwards, and
// a worker that dies while the mail only waits adds no doubt.
func (r *Recorder) writeAheadAttempt(ctx context.Context, mail *Outgoing, relay string) error {
	return r.withMail(ctx, mail.ID, func(tx *postgres.Tx, _ *Outgoing) error {
		return insertAttempts(ctx, tx, []attempt{unrecordedAttempt(mail, mail.Now, relay)})
	})
}

// deleteWriteAheadAttempts removes what writeAheadAttempt wrote for these attempts.
func deleteWriteAheadAttempts(ctx context.Context, tx *postgres.Tx, attempts []attempt) error {
	for _, a := range attempts {
		if a.mail.UnconfirmedAttempts == 0 {
			continue
		}
		if err := tx.AttemptDelete(ctx, a.mail.ID, a.mail.Now); err != nil {
			return fmt.Errorf("replace the record of an attempt under way: %w", err)
		}
	}
	return nil
}
