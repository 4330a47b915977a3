package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mailer"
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
	reads       *batcher[uuid.UUID, map[uuid.UUID]*Outgoing]
	acceptances *batcher[attempt, struct{}]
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
		reads: newBatcher(readWait, func(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]*Outgoing, error) {
			return readOutgoing(ctx, db.Queries, ids)
		}),
		acceptances: newBatcher(recordWait, func(ctx context.Context, attempts []attempt) (struct{}, error) {
			return struct{}{}, db.Transact(ctx, func(tx *postgres.Tx) error { return recordAccepted(ctx, tx, store, attempts) })
		}),
	}
}

// Read returns a mail as it is now, or nil if it is gone.
func (r *Recorder) Read(ctx context.Context, id uuid.UUID) (*Outgoing, error) {
	mails, err := r.reads.do(ctx, id)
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
		_, err := r.acceptances.do(ctx, a)
		return err
	}
	return r.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := lockAndInsertAttempts(ctx, tx, []attempt{a}); err != nil {
			return err
		}
		return applyChange(ctx, tx, a.mail.ID, changeOfResult(a.result))
	})
}

// recordAccepted moves many mails in one statement. It can skip applyChange, as this event blocks nobody and tells no app.
func recordAccepted(ctx context.Context, tx *postgres.Tx, store *settings.Store, attempts []attempt) error {
	if err := lockAndInsertAttempts(ctx, tx, attempts); err != nil {
		return err
	}
	for _, a := range attempts {
		if err := restartIfLate(ctx, tx, store, a); err != nil {
			return err
		}
	}
	mails, users := idsOf(attempts)
	if err := tx.UsersMarkMailed(ctx, users); err != nil {
		return fmt.Errorf("count people as mailed: %w", err)
	}
	accepted, _ := transitionFor(ledger.MailQueued, relayAccepted)
	return move(ctx, tx, accepted, nil, mails...)
}

// lockAndInsertAttempts is for attempts that all ended alike.
func lockAndInsertAttempts(ctx context.Context, tx *postgres.Tx, attempts []attempt) error {
	mails, users := idsOf(attempts)
	if err := tx.LockUsers(ctx, users); err != nil {
		return fmt.Errorf("lock the mails' users: %w", err)
	}
	result := attempts[0].result
	rows := queries.AttemptsInsertParams{EventIds: mails, Stage: string(result.Stage), FailureReason: changeOfResult(result).reason}
	for _, a := range attempts {
		rows.Times = append(rows.Times, a.at)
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
	promised, err := store.In(tx).Version(ctx, a.mail.SettingsVersion)
	if err != nil {
		return err
	}
	err = tx.TokenRestart(ctx, queries.TokenRestartParams{
		VerificationID: a.mail.VerificationID,
		Version:        a.mail.TokenVersion,
		FromTime:       a.at,
		LinkLifetime:   promised.LinkLifetime,
		CodeLifetime:   promised.CodeLife(),
	})
	if err != nil {
		return fmt.Errorf("restart a late mail's token: %w", err)
	}
	return nil
}

// recordDeadToken settles a mail whose token died before it left.
func (r *Recorder) recordDeadToken(ctx context.Context, mail *Outgoing) error {
	return r.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockUser(ctx, mail.Token.UserID); err != nil {
			return fmt.Errorf("lock the mail's user: %w", err)
		}
		return applyChange(ctx, tx, mail.ID, changeOfDeadToken(mail))
	})
}

// recordUnrecorded adds an attempt for each time that a worker took the mail and recorded nothing.
func (r *Recorder) recordUnrecorded(ctx context.Context, mail *Outgoing, times []time.Time) error {
	if len(times) == 0 {
		return nil
	}
	unknown := mailer.Result{Stage: "worker", FailureReason: ledger.FailureUncertain, Reply: "the worker stopped or failed before it recorded a reply"}
	var attempts []attempt
	for _, at := range times {
		attempts = append(attempts, attempt{mail: mail, at: at, result: unknown})
	}
	return r.db.Transact(ctx, func(tx *postgres.Tx) error { return lockAndInsertAttempts(ctx, tx, attempts) })
}
