package delivery

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// replaceToken is for a queued mail whose link and code cannot be derived, because their server key has been removed.
// It revokes the token, and moves the token's queued mails to a new version under the current key.
//
// The receipts stay as they are, since they record what was decided and answered at the time.
func (w *Worker) replaceToken(ctx context.Context, mailID uuid.UUID) error {
	return w.recorder.withMail(ctx, mailID, func(tx *postgres.Tx, mail *Outgoing) error {
		old := mail.Token
		if mail.State != ledger.MailQueued || old.StateAt(mail.Now) != ledger.TokenLive || w.keys.Has(old.KeyID) {
			return nil // a request or another worker came first
		}
		promised, err := w.recorder.settings.In(tx).Version(ctx, mail.SettingsVersion)
		if err != nil {
			return err
		}
		identity := ledger.Token{VerificationID: old.VerificationID, Version: old.Version + 1, AppID: old.AppID, UserID: old.UserID, ID: uuid.New()}
		token := verification.IssueToken(identity, w.keys, promised, mail.Now)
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
