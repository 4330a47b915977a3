package verification

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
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

// queueMail settles the token, inserts the outbox event, and names both on the receipt. It returns
// which of its verification's mails this is.
func (s *Service) queueMail(ctx context.Context, tx *postgres.Tx, r request, state *queries.SendStateReadRow, current *settings.Settings, receipt *queries.Receipt) (int, error) {
	newest, mails, err := readPast(ctx, tx, state)
	if err != nil {
		return 0, err
	}
	action, version, err := s.settleToken(ctx, tx, state, current, newest)
	event := newOrderedID()
	receipt.Decision, receipt.Reason = ledger.DecisionSent, nil
	receipt.TokenAction, receipt.TokenVersion, receipt.OutboxEventID = &action, &version, &event
	return mails + 1, errors.Join(err, tx.OutboxInsert(ctx, queries.OutboxInsertParams{
		ID: event, CommandID: receipt.CommandID, VerificationID: *state.VerificationID, TokenVersion: version,
		MessageID: uuid.New(), Locale: *state.Locale, SettingsVersion: current.Version, CreatedAt: state.Now,
		MailboxHash: state.MailboxHash, AddressHash: state.AddressHash, ClientHash: s.clientHash(r.Client), Origin: state.Origin, Ordinal: mails + 1,
		MailboxGuesses: mailboxGuesses(current), GuessPeriod: guessPeriod,
	}))
}

// readPast returns a verification's newest token, if it has one, and how many mails it has had.
func readPast(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow) (*queries.Token, int, error) {
	if state.StartedAt == nil {
		return nil, 0, nil // it began with this request
	}
	row, err := postgres.Optional(tx.TokenNewest(ctx, *state.VerificationID))
	if row == nil {
		return nil, 0, err
	}
	return &row.Token, row.Mails, nil
}

func (s *Service) settleToken(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, current *settings.Settings, newest *queries.Token) (ledger.TokenAction, int, error) {
	switch {
	case newest == nil:
		return ledger.TokenActionIssued, 1, s.issueToken(ctx, tx, state, current, 1)
	case s.reusable(newest, current, state.Now):
		return ledger.TokenActionReused, newest.Version, tx.TokenRestart(ctx, queries.TokenRestartParams{
			VerificationID: newest.VerificationID, Version: newest.Version, FromTime: state.Now, LinkLifetime: current.LinkLifetime, CodeLifetime: current.CodeLife(),
		})
	}
	next := newest.Version + 1
	return ledger.TokenActionRotated, next, errors.Join(revokeToken(ctx, tx, newest.VerificationID), s.issueToken(ctx, tx, state, current, next))
}

// reusable reports whether a token is young, and its link and its code both still work.
func (s *Service) reusable(token *queries.Token, current *settings.Settings, now time.Time) bool {
	return current.TokenPolicy == settings.Reuse && now.Sub(token.IssuedAt) < current.ReuseWindow &&
		s.codeState(*token, current, now) == ledger.OutcomeLive
}

func (s *Service) issueToken(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, current *settings.Settings, version int) error {
	id, key := uuid.New(), s.Keys.CurrentID()
	credential, _ := s.Keys.Derive(key, id)
	return tx.TokenInsert(ctx, queries.TokenInsertParams{
		VerificationID: *state.VerificationID, Version: version, UserID: state.UserID, ID: id, KeyID: key, TokenHash: secret.Digest(credential.Link),
		IssuedAt: state.Now, ExpiresAt: state.Now.Add(current.LinkLifetime), CodeExpiresAt: state.Now.Add(current.CodeLife()),
	})
}

// revokeToken kills a verification's open token, and the mails that wait to carry it.
func revokeToken(ctx context.Context, tx *postgres.Tx, verification uuid.UUID) error {
	return errors.Join(tx.TokenRevoke(ctx, verification), tx.OutboxCancelQueued(ctx, verification))
}
