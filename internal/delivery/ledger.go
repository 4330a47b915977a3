package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mailer"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

const (
	// lateAfter is the delay past which a mail would overstate its lifetimes, so that they restart.
	lateAfter = time.Minute
	// How long a read and a record wait for others to share their statement. Only the read delays a mail.
	readWait, recordWait = time.Millisecond, 30 * time.Millisecond
)

// Mail is an outbox event with what it takes to send it.
type Mail = queries.OutboxReadRow

// Ledger records attempts and reports. It takes the user's lock, and never holds it across SMTP.
type Ledger struct {
	DB       *postgres.DB
	Settings *settings.Store
	// Alone is for a caller that records one mail at a time, and would wait for company in vain.
	Alone bool

	reads       batcher[uuid.UUID, []Mail]
	acceptances batcher[attempt, struct{}]
}

// Mail returns an outbox event as it is now, or nil if it is gone.
func (l *Ledger) Mail(ctx context.Context, id uuid.UUID) (*Mail, error) {
	mails, err := l.reads.join(ctx, id, readWait, l.DB.OutboxRead)
	return find(mails, id), err
}

func find(mails []Mail, id uuid.UUID) *Mail {
	if i := slices.IndexFunc(mails, func(m Mail) bool { return m.OutboxEvent.ID == id }); i >= 0 {
		return &mails[i]
	}
	return nil
}

// reread is Mail under a lock.
func reread(ctx context.Context, tx *postgres.Tx, id uuid.UUID) (*Mail, error) {
	mails, err := tx.OutboxRead(ctx, []uuid.UUID{id})
	return find(mails, id), err
}

type attempt struct {
	mail *Mail
	at   time.Time
	mailer.Result
}

// RecordAttempt writes an attempt and what follows from it. It outwaits a short absence of the
// database, since an unrecorded mail is sent again.
func (l *Ledger) RecordAttempt(ctx context.Context, mail *Mail, at time.Time, result mailer.Result) (err error) {
	metrics.Deliveries.WithLabelValues(string(cmp.Or(result.FailureReason, "accepted"))).Inc()
	for {
		switch a := (attempt{mail, at, result}); {
		case !a.OK():
			err = l.refuse(ctx, a)
		case l.Alone:
			_, err = l.accept(ctx, []attempt{a})
		default:
			_, err = l.acceptances.join(ctx, a, recordWait, l.accept)
		}
		if err == nil || !postgres.Unavailable(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
}

// record writes attempts that all ended alike, and then runs settle under their users' locks.
func (l *Ledger) record(ctx context.Context, attempts []attempt, settle func(tx *postgres.Tx, events, users []uuid.UUID) error) error {
	rows := queries.AttemptsInsertParams{Stage: string(attempts[0].Stage)}
	if !attempts[0].OK() {
		rows.FailureReason = &attempts[0].FailureReason
	}
	var users []uuid.UUID
	for _, a := range attempts {
		users, rows.EventIds = append(users, a.mail.UserID), append(rows.EventIds, a.mail.OutboxEvent.ID)
		rows.Times, rows.Replies = append(rows.Times, a.at), append(rows.Replies, a.Reply)
	}
	return l.DB.Transact(ctx, func(tx *postgres.Tx) error {
		// This commit must wait for the disk: River completes the job even after a crash has lost it.
		return errors.Join(tx.LockUsers(ctx, users), tx.AttemptsInsert(ctx, rows), settle(tx, rows.EventIds, users))
	})
}

func (l *Ledger) accept(ctx context.Context, attempts []attempt) (struct{}, error) {
	return struct{}{}, l.record(ctx, attempts, func(tx *postgres.Tx, events, users []uuid.UUID) error {
		for _, a := range attempts {
			if err := l.restartIfLate(ctx, tx, a.mail.OutboxEvent, a.at); err != nil {
				return err
			}
		}
		// A mail that was cancelled while on its way has left all the same.
		return errors.Join(tx.UsersMarkMailed(ctx, users), tx.OutboxMove(ctx, queries.OutboxMoveParams{
			Ids: events, State: ledger.MailAccepted, Expected: []string{string(ledger.MailQueued), string(ledger.MailCancelled)},
		}))
	})
}

func (l *Ledger) restartIfLate(ctx context.Context, tx *postgres.Tx, event queries.OutboxEvent, at time.Time) error {
	if at.Sub(event.CreatedAt) <= lateAfter {
		return nil
	}
	promised, err := l.Settings.Version(ctx, tx.Queries, event.SettingsVersion)
	if err != nil {
		return err
	}
	return tx.TokenRestart(ctx, queries.TokenRestartParams{
		VerificationID: event.VerificationID, Version: event.TokenVersion, FromTime: at,
		LinkLifetime: promised.LinkLifetime, CodeLifetime: promised.CodeLife(),
	})
}

func (l *Ledger) refuse(ctx context.Context, a attempt) error {
	return l.record(ctx, []attempt{a}, func(tx *postgres.Tx, _, _ []uuid.UUID) error {
		if a.Permanent() {
			return fail(ctx, tx, a.mail, a.FailureReason)
		}
		return tx.OutboxNoteTrouble(ctx, &a.FailureReason, a.mail.OutboxEvent.ID)
	})
}

// fail ends a queued mail, and blocks its address if there is no such mailbox.
func fail(ctx context.Context, tx *postgres.Tx, mail *Mail, trouble ledger.FailureReason) error {
	current, err := reread(ctx, tx, mail.OutboxEvent.ID)
	if current == nil || current.OutboxEvent.State != ledger.MailQueued {
		return err
	}
	if trouble == ledger.FailureNoSuchMailbox {
		err = tx.BlockUpsert(ctx, ledger.ReportKindHardBounce, mail.OutboxEvent.VerificationID)
	}
	if err := errors.Join(err, move(ctx, tx, current, ledger.MailFailed, &trouble, ledger.MailQueued)); err != nil {
		return err
	}
	return publish(ctx, tx, current, webhook.MailFailed, trouble)
}

// abandon settles a mail whose token died before it left. One that outlasted its link in retries has failed.
func (l *Ledger) abandon(ctx context.Context, mail *Mail) error {
	return l.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockUser(ctx, mail.UserID); err != nil {
			return err
		}
		if !mail.TokenSpent && mail.OutboxEvent.FailureReason != nil {
			return fail(ctx, tx, mail, ledger.FailureLinkExpired)
		}
		return move(ctx, tx, mail, ledger.MailCancelled, new(ledger.FailureTokenDead), ledger.MailQueued)
	})
}

// recordDoubts adds an attempt for each time that a worker took the mail and recorded nothing.
func (l *Ledger) recordDoubts(ctx context.Context, mail *Mail, doubts []time.Time) error {
	if len(doubts) == 0 {
		return nil
	}
	var attempts []attempt
	for _, at := range doubts {
		attempts = append(attempts, attempt{mail, at, mailer.Result{Stage: "worker", FailureReason: ledger.FailureUncertain, Reply: "the worker stopped before it recorded a reply"}})
	}
	return l.record(ctx, attempts, func(*postgres.Tx, []uuid.UUID, []uuid.UUID) error { return nil })
}

func move(ctx context.Context, tx *postgres.Tx, mail *Mail, to ledger.MailState, trouble *ledger.FailureReason, from ledger.MailState) error {
	return tx.OutboxMove(ctx, queries.OutboxMoveParams{Ids: []uuid.UUID{mail.OutboxEvent.ID}, State: to, FailureReason: trouble, Expected: []string{string(from)}})
}

func publish(ctx context.Context, tx *postgres.Tx, mail *Mail, event webhook.Type, trouble ledger.FailureReason) error {
	return webhook.Publish(ctx, tx, &mail.UserID, webhook.Event{Type: event, Timestamp: mail.Now, Data: webhook.Data{
		VerificationID: mail.OutboxEvent.VerificationID, UserID: mail.ExternalID, Email: mail.Email, Reason: trouble,
	}})
}
