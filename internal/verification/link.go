package verification

import (
	"context"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// Visit notes that a link was fetched, and tells its state. It changes no token.
func (s *Service) Visit(ctx context.Context, caller Caller, pasted string) (Use, error) {
	return s.withLink(ctx, pasted, func(tx *postgres.Tx, token queries.Token, use *Use) error {
		return attempt{Presenter: Presenter{Caller: caller}, kind: ledger.UseKindVisit}.note(ctx, tx, token, use.Outcome)
	})
}

// Peek tells a link's state, and notes nothing.
func (s *Service) Peek(ctx context.Context, pasted string) (Use, error) {
	return s.withLink(ctx, pasted, func(*postgres.Tx, queries.Token, *Use) error { return nil })
}

// Decline is "this wasn't me". Any link of an open verification cancels it, an old one too. A hosted
// mail's reader can't tell one signup from another, so all open signups of the address end.
func (s *Service) Decline(ctx context.Context, caller Caller, pasted string) error {
	_, err := s.withLink(ctx, pasted, func(tx *postgres.Tx, token queries.Token, use *Use) error {
		if use.Open() {
			use.Outcome = ledger.OutcomeDeclined
		}
		if use.Status != ledger.StatusVerified {
			declined := func(v queries.Verification) bool { return use.Hosted() || v.ID == use.ID }
			if err := cancelOpen(ctx, tx, use.UserID, ledger.CancelCauseDeclined, declined); err != nil {
				return err
			}
		}
		return attempt{Presenter: Presenter{Caller: caller}, kind: ledger.UseKindDecline}.note(ctx, tx, token, use.Outcome)
	})
	return err
}

func (s *Service) withLink(ctx context.Context, pasted string, work func(*postgres.Tx, queries.Token, *Use) error) (use Use, err error) {
	link, ok := secret.ParseLink(pasted)
	if !ok {
		return Use{}, ErrUnknownToken
	}
	err = s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		hash := secret.Digest(link)
		if err := tx.LockByToken(ctx, hash); err != nil {
			return err
		}
		token, record, now, err := findToken(ctx, tx, hash)
		if err != nil {
			return err
		}
		use = Use{Record: record, Outcome: linkState(token, now)}
		return work(tx, token, &use)
	})
	return use, err
}

func findToken(ctx context.Context, tx *postgres.Tx, hash []byte) (token queries.Token, record Record, now time.Time, err error) {
	if token, err = tx.TokenByHash(ctx, hash); postgres.NoRows(err) {
		err = ErrUnknownToken
	}
	if err == nil {
		record, now, err = get(ctx, tx.Queries, token.VerificationID)
	}
	return token, record, now, err
}

// linkState puts use before expiry, so that a used link never turns into an expired one.
func linkState(token queries.Token, now time.Time) ledger.Outcome {
	switch {
	case token.ConsumedAt != nil:
		return ledger.OutcomeTokenUsed
	case token.RevokedAt != nil:
		return ledger.OutcomeTokenRevoked
	case !token.ExpiresAt.After(now):
		return ledger.OutcomeTokenExpired
	}
	return ledger.OutcomeLive
}
