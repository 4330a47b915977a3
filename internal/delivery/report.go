package delivery

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"counterfoil/internal/bounce"
	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// RecordReport stores an event once, however often it comes, and reports whether it named a mail of ours.
func (l *Ledger) RecordReport(ctx context.Context, source string, event bounce.Event) (matched bool, err error) {
	if len(event.IDs) == 0 && event.Nonce == "" {
		return false, nil
	}
	stored := false
	err = l.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := spendNonce(ctx, tx, source, event.Nonce); err != nil || event.Kind == "" {
			return err
		}
		mail, err := lockQuotedMail(ctx, tx, event)
		if matched = mail != nil; !matched {
			return err
		}
		_, err = tx.ReportInsert(ctx, queries.ReportInsertParams{
			OutboxEventID: mail.OutboxEvent.ID, Kind: event.Kind, Source: source, Detail: text.Line(event.Detail),
		})
		if postgres.NoRows(err) {
			return nil
		}
		if stored = err == nil; !stored {
			return err
		}
		return apply(ctx, tx, mail, event.Kind)
	})
	if err == nil && stored {
		metrics.Deliveries.WithLabelValues(string(event.Kind)).Inc()
	}
	return matched, err
}

func spendNonce(ctx context.Context, tx *postgres.Tx, source, nonce string) error {
	if nonce == "" {
		return nil
	}
	_, err := tx.NonceSpend(ctx, secret.NonceHash(source, nonce))
	if postgres.NoRows(err) {
		return problem.New(problem.EventRepeated, "This signature was used before.")
	}
	return err
}

func lockQuotedMail(ctx context.Context, tx *postgres.Tx, event bounce.Event) (*Mail, error) {
	quoted, err := postgres.Optional(tx.OutboxByMessageIDs(ctx, event.IDs))
	if quoted == nil {
		return nil, err
	}
	if err := tx.LockByVerification(ctx, quoted.VerificationID); err != nil {
		return nil, err
	}
	return reread(ctx, tx, quoted.ID)
}

// apply moves the mail on. A report may come before the worker's own record, and none undoes a bounce.
func apply(ctx context.Context, tx *postgres.Tx, mail *Mail, kind ledger.ReportKind) error {
	state := mail.OutboxEvent.State
	err := tx.UsersMarkMailed(ctx, []uuid.UUID{mail.UserID})
	if kind == ledger.ReportKindHardBounce || kind == ledger.ReportKindComplaint {
		err = errors.Join(err, tx.BlockUpsert(ctx, kind, mail.OutboxEvent.VerificationID))
	}
	trouble := ledger.FailureReason(kind)
	switch {
	case err != nil, kind == ledger.ReportKindComplaint:
		return err
	case state == ledger.MailBounced && kind != ledger.ReportKindHardBounce:
		return nil
	case kind == ledger.ReportKindDelivered:
		return move(ctx, tx, mail, ledger.MailDelivered, nil, state)
	}
	if err := move(ctx, tx, mail, ledger.MailBounced, &trouble, state); err != nil || state == ledger.MailBounced {
		return err
	}
	return publish(ctx, tx, mail, webhook.MailBounced, trouble)
}
