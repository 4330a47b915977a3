package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// ConfirmSignupCode takes the code of a signup's own mail, or of the newest live hosted mail to its
// address: a person who signed up in two browsers can't tell which mail belongs to which.
//
// Whether that other mail is live would tell a stranger who is verified. So a wrong code is answered
// and counted alike, with or without it.
func (s *Service) ConfirmSignupCode(ctx context.Context, caller Caller, id uuid.UUID, typed string) (Use, error) {
	return s.confirmGuess(ctx, Presenter{Caller: caller, Browser: true}, id, typed, s.checkSignupCode)
}

func (s *Service) checkSignupCode(ctx context.Context, tx *postgres.Tx, g guess) (Use, error) {
	retried, err := s.answerSignupRetry(ctx, tx, g)
	if err != nil {
		return Use{}, err
	}
	if retried != nil {
		return *retried, nil
	}
	lock, err := readCodeLock(ctx, tx.Queries, g.record, g.token, g.settings)
	switch {
	case err != nil:
		return Use{}, err
	case g.record.Status == ledger.StatusVerified:
		return g.end(ctx, tx, ledger.OutcomeTokenUsed)
	case g.record.Status == ledger.StatusCancelled, g.record.Renewal == ledger.RenewalStopped:
		return g.end(ctx, tx, ledger.OutcomeTokenRevoked)
	case lock != Unlocked:
		return g.end(ctx, tx, ledger.OutcomeCodeLocked)
	}
	return s.compareSignupCode(ctx, tx, g)
}

// answerSignupRetry is answerRetry for a signup, whose guesses are kept apart as it may have no token.
func (s *Service) answerSignupRetry(ctx context.Context, tx *postgres.Tx, g guess) (*Use, error) {
	first, err := postgres.Optional(tx.SignupGuessByRequest(ctx, g.record.ID, g.requestHash))
	if err != nil {
		return nil, fmt.Errorf("look for an earlier guess: %w", err)
	}
	if first == nil || !g.isRetryOf(first.CreatedAt, g.record.Now) {
		return nil, nil
	}
	if _, err := g.end(ctx, tx, ledger.OutcomeReplayed); err != nil {
		return nil, err
	}
	return s.repeatOutcome(ctx, tx, g.attempt, g.record, first.Outcome)
}

func (s *Service) compareSignupCode(ctx context.Context, tx *postgres.Tx, g guess) (Use, error) {
	tokens, err := tokensToCompare(ctx, tx, g)
	if err != nil {
		return Use{}, err
	}
	var live []ledger.Token
	for _, token := range tokens {
		matches := s.isCodeOf(token, g.code)
		outcome := s.codeOutcome(g, token)
		switch {
		case matches && outcome == ledger.OutcomeLive:
			return s.spendSignupCode(ctx, tx, g, token)
		case matches:
			// Only the mail's reader has its code, so they may learn why it no longer works.
			return g.end(ctx, tx, outcome)
		case outcome == ledger.OutcomeLive:
			live = append(live, token)
		}
	}
	if err := keepSignupGuess(ctx, tx, g, ledger.OutcomeWrongCode); err != nil {
		return Use{}, err
	}
	return g.endAsWrong(ctx, tx, live)
}

func tokensToCompare(ctx context.Context, tx *postgres.Tx, g guess) ([]ledger.Token, error) {
	var tokens []ledger.Token
	if g.token != nil {
		tokens = append(tokens, *g.token)
	}
	// A hosted user has one address, and none of the API's verifications.
	newest, err := postgres.Optional(tx.TokenOfNewestLiveMail(ctx, g.record.UserID))
	if err != nil {
		return nil, fmt.Errorf("find the address's newest mail: %w", err)
	}
	if newest != nil && newest.VerificationID != g.record.ID {
		tokens = append(tokens, ledger.Token(*newest))
	}
	return tokens, nil
}

// spendSignupCode spends the token. If that is another signup's, both are verified, and the answer is about this one.
func (s *Service) spendSignupCode(ctx context.Context, tx *postgres.Tx, g guess, token ledger.Token) (Use, error) {
	use, err := s.spendCode(ctx, tx, g, token)
	if err != nil {
		return Use{}, err
	}
	if use.won == nil {
		return Use{Record: g.record, Outcome: use.Outcome}, nil // it expired within this transaction
	}
	if use.ID != g.record.ID {
		if use.Record, err = s.verifyAlongside(ctx, tx, g.record.ID, use.Record); err != nil {
			return Use{}, err
		}
	}
	return use, keepSignupGuess(ctx, tx, g, ledger.OutcomeConfirmed)
}

// verifyAlongside verifies a signup by the proof of another signup of the same user.
func (s *Service) verifyAlongside(ctx context.Context, tx *postgres.Tx, id uuid.UUID, proven Record) (Record, error) {
	err := tx.VerificationMarkByCode(ctx, queries.VerificationMarkByCodeParams{ID: id, Email: proven.Email, VerifiedAt: proven.VerifiedAt})
	if err != nil {
		return Record{}, fmt.Errorf("mark the signup verified: %w", err)
	}
	if err := revokeToken(ctx, tx.Queries, id); err != nil {
		return Record{}, err
	}
	record, err := s.readRecord(ctx, tx.Queries, id)
	if err != nil {
		return Record{}, err
	}
	return record, publishVerified(ctx, tx, record, "") // a hosted user has only one address
}

func keepSignupGuess(ctx context.Context, tx *postgres.Tx, g guess, outcome ledger.Outcome) error {
	err := tx.SignupGuessInsert(ctx, queries.SignupGuessInsertParams{
		CorrelationID:  g.RequestID,
		VerificationID: g.record.ID,
		TokenVersion:   orZero(g.token).Version,
		Outcome:        outcome,
		RequestHash:    g.requestHash,
	})
	if err != nil {
		return fmt.Errorf("keep the signup's guess: %w", err)
	}
	return nil
}
