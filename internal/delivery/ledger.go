package delivery

import (
	"cmp"
	"context"
	"errors"
	"time"

	"counterfoil/internal/mailer"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// lateAfter is the delay past which a mail would overstate its lifetimes, so that they restart.
const lateAfter = time.Minute

// Ledger records attempts and reports. It takes the user's lock, and never holds it across SMTP.
type Ledger struct {
	DB       *postgres.DB
	Settings *settings.Store
}

// RecordAttempt writes an attempt and what follows from it. It outwaits a short absence of the
// database, since an unrecorded mail is sent again.
func (l Ledger) RecordAttempt(ctx context.Context, mail *queries.OutboxGetRow, at time.Time, result mailer.Result) error {
	metrics.Deliveries.WithLabelValues(string(cmp.Or(result.Trouble, "accepted"))).Inc()
	attempt := queries.AttemptInsertParams{OutboxEventID: mail.OutboxEvent.ID, CreatedAt: at, Stage: string(result.Stage), Reply: result.Reply}
	if !result.OK() {
		attempt.Trouble = &result.Trouble
	}
	for {
		err := l.DB.Transact(ctx, func(tx *postgres.Tx) error {
			// If a crash loses this commit, it loses the job's completion too, and the mail is tried again.
			if err := errors.Join(tx.TransactionCommitLazily(ctx), tx.LockUser(ctx, mail.UserID), tx.AttemptInsert(ctx, attempt)); err != nil {
				return err
			}
			switch {
			case result.OK():
				return l.accept(ctx, tx, mail, at)
			case result.Permanent():
				return fail(ctx, tx, mail, result.Trouble)
			}
			return tx.OutboxNoteTrouble(ctx, attempt.Trouble, mail.OutboxEvent.ID)
		})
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

func (l Ledger) accept(ctx context.Context, tx *postgres.Tx, mail *queries.OutboxGetRow, at time.Time) error {
	event := mail.OutboxEvent
	if at.Sub(event.CreatedAt) > lateAfter {
		promised, err := l.Settings.Version(ctx, tx.Queries, event.SettingsVersion)
		if err != nil {
			return err
		}
		if err := tx.TokenRestart(ctx, queries.TokenRestartParams{
			VerificationID: event.VerificationID, Version: event.TokenVersion, FromTime: at,
			LinkLifetime: promised.LinkLifetime, CodeLifetime: promised.CodeLife(),
		}); err != nil {
			return err
		}
	}
	if !mail.Mailed {
		if err := tx.UserMarkMailed(ctx, mail.UserID); err != nil {
			return err
		}
	}
	// A mail that was cancelled while on its way has left all the same.
	return move(ctx, tx, mail, queries.DeliveryAccepted, nil, queries.DeliveryQueued, queries.DeliveryCancelled)
}

// fail ends a queued mail, and blocks its address if there is no such mailbox.
func fail(ctx context.Context, tx *postgres.Tx, mail *queries.OutboxGetRow, trouble queries.Trouble) error {
	current, err := postgres.Optional(tx.OutboxGet(ctx, mail.OutboxEvent.ID))
	if current == nil || current.OutboxEvent.State != queries.DeliveryQueued {
		return err
	}
	if trouble == queries.TroubleNoSuchMailbox {
		err = tx.BlockUpsert(ctx, queries.ReportKindHardBounce, mail.OutboxEvent.VerificationID)
	}
	if err := errors.Join(err, move(ctx, tx, current, queries.DeliveryFailed, &trouble, queries.DeliveryQueued)); err != nil {
		return err
	}
	return publish(ctx, tx, current, webhook.MailFailed, trouble)
}

// abandon settles a mail whose token died before it left. One that outlasted its link in retries has failed.
func (l Ledger) abandon(ctx context.Context, mail *queries.OutboxGetRow) error {
	return l.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockUser(ctx, mail.UserID); err != nil {
			return err
		}
		if !mail.TokenSpent && mail.OutboxEvent.Trouble != nil {
			return fail(ctx, tx, mail, queries.TroubleLinkExpired)
		}
		return move(ctx, tx, mail, queries.DeliveryCancelled, new(queries.TroubleTokenDead), queries.DeliveryQueued)
	})
}

// recordDoubts adds an attempt for each time that a worker took the mail and recorded nothing.
func (l Ledger) recordDoubts(ctx context.Context, mail *queries.OutboxGetRow, doubts []time.Time) error {
	if len(doubts) == 0 {
		return nil
	}
	return l.DB.Transact(ctx, func(tx *postgres.Tx) error {
		err := tx.LockUser(ctx, mail.UserID)
		for _, at := range doubts {
			err = errors.Join(err, tx.AttemptInsert(ctx, queries.AttemptInsertParams{
				OutboxEventID: mail.OutboxEvent.ID, CreatedAt: at, Stage: "worker", Trouble: new(queries.TroubleUncertain),
				Reply: "the worker stopped before it recorded a reply",
			}))
		}
		return err
	})
}

func move(ctx context.Context, tx *postgres.Tx, mail *queries.OutboxGetRow, to queries.Delivery, trouble *queries.Trouble, from ...queries.Delivery) error {
	change := queries.OutboxMoveParams{ID: mail.OutboxEvent.ID, State: to, Trouble: trouble}
	for _, state := range from {
		change.Expected = append(change.Expected, string(state))
	}
	return tx.OutboxMove(ctx, change)
}

func publish(ctx context.Context, tx *postgres.Tx, mail *queries.OutboxGetRow, event webhook.Type, trouble queries.Trouble) error {
	return webhook.Publish(ctx, tx, &mail.UserID, webhook.Event{Type: event, Timestamp: mail.Now, Data: webhook.Data{
		VerificationID: mail.OutboxEvent.VerificationID, UserID: mail.ExternalID, Email: mail.Email, Reason: trouble,
	}})
}
