package verification

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// MailQueue is River's queue for verification mail.
const MailQueue = "mail"

// MailJob sends one outbox event's mail.
type MailJob struct {
	EventID uuid.UUID `json:"event_id"`
}

// Kind names the job to River.
func (MailJob) Kind() string { return "send_mail" }

// InsertOpts allows so many crashes that it is the link's expiry, not River, that ends the retries.
func (MailJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: MailQueue, MaxAttempts: 10_000}
}

// queueMail settles the token, inserts the outbox event, and names both on the receipt.
func (s *Service) queueMail(ctx context.Context, tx *postgres.Tx, r request, state *queries.SendStateReadRow, current *settings.Settings, receipt *queries.Receipt) error {
	action, version, err := s.settleToken(ctx, tx, state, current)
	if err != nil {
		return err
	}
	event := newOrderedID()
	receipt.Decision, receipt.Reason = queries.DecisionSent, nil
	receipt.TokenAction, receipt.TokenVersion, receipt.OutboxEventID = &action, &version, &event
	return errors.Join(
		tx.OutboxInsert(ctx, queries.OutboxInsertParams{
			ID: event, CommandID: receipt.CommandID, VerificationID: *state.VerificationID, TokenVersion: version,
			MessageID: uuid.New(), Locale: *state.Locale, SettingsVersion: current.Version, CreatedAt: state.Now,
		}),
		tx.SendInsert(ctx, queries.SendInsertParams{
			MailboxHash: state.MailboxHash, AddressHash: state.AddressHash, ClientHash: s.clientHash(r.Client),
			Origin: state.Origin, Ordinal: state.Mails + 1, CreatedAt: state.Now,
		}),
	)
}

func (s *Service) settleToken(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, current *settings.Settings) (queries.TokenAction, int, error) {
	id, version := *state.VerificationID, orZero(state.TokenVersion)
	switch {
	case version == 0:
		return queries.TokenActionIssued, 1, s.issueToken(ctx, tx, state, current, 1)
	case s.reusable(state, current):
		return queries.TokenActionReused, version, tx.TokenRestart(ctx, queries.TokenRestartParams{
			VerificationID: id, Version: version, FromTime: state.Now, LinkLifetime: current.LinkLifetime, CodeLifetime: current.CodeLife(),
		})
	}
	return queries.TokenActionRotated, version + 1, errors.Join(revokeToken(ctx, tx, id), s.issueToken(ctx, tx, state, current, version+1))
}

// reusable reports whether the newest token is young, and its link and its code both still work.
func (s *Service) reusable(state *queries.SendStateReadRow, current *settings.Settings) bool {
	return current.TokenPolicy == settings.Reuse && state.Now.Sub(*state.IssuedAt) < current.ReuseWindow &&
		state.RevokedAt == nil && state.ExpiresAt.After(state.Now) && state.CodeExpiresAt.After(state.Now) &&
		*state.WrongGuesses < current.CodeGuesses && s.Keys.Has(*state.KeyID)
}

func (s *Service) issueToken(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, current *settings.Settings, version int) error {
	id, key := uuid.New(), s.Keys.CurrentID()
	credential, _ := s.Keys.Derive(key, id)
	return tx.TokenInsert(ctx, queries.TokenInsertParams{
		VerificationID: *state.VerificationID, Version: version, ID: id, KeyID: key, TokenHash: secret.Digest(credential.Link),
		IssuedAt: state.Now, ExpiresAt: state.Now.Add(current.LinkLifetime), CodeExpiresAt: state.Now.Add(current.CodeLife()),
	})
}

// revokeToken kills a verification's open token, and the mails that wait to carry it.
func revokeToken(ctx context.Context, tx *postgres.Tx, verification uuid.UUID) error {
	return errors.Join(tx.TokenRevoke(ctx, verification), tx.OutboxCancelQueued(ctx, verification))
}
