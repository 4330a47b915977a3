package verification

import (
	"context"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// dailyGuessFactor times code_guesses wrong codes in a day turn a mailbox's codes off, so that
// asking for fresh tokens buys a guesser little.
const dailyGuessFactor = 3

// ErrMalformedCode costs no guess, as it can't be right.
var ErrMalformedCode = problem.New(problem.WrongCode, "A code has six digits.")

var errNoCode = problem.New(problem.InvalidToken, "There is no such verification, or no mail was due for it yet.")

// ConfirmCode spends a verification's newest token if the code is right. A wrong code commits its count.
func (s *Service) ConfirmCode(ctx context.Context, by Presenter, id uuid.UUID, typed string) (Use, error) {
	code, ok := secret.ParseCode(typed)
	if !ok {
		return Use{}, ErrMalformedCode
	}
	a := s.newAttempt(by, queries.UseKindCode, code)
	return s.confirm(ctx, a, func(tx *postgres.Tx) (Use, error) {
		if err := tx.LockByVerification(ctx, id); err != nil {
			return Use{}, err
		}
		newest, err := tx.TokenNewest(ctx, id)
		if postgres.NoRows(err) {
			return Use{}, errNoCode
		}
		if err != nil {
			return Use{}, err
		}
		token := newest.Token
		record, now, err := get(ctx, tx.Queries, id)
		if err != nil {
			return Use{}, err
		}
		if use, err := s.earlierAnswer(ctx, tx, a, record, token, now); use.Replayed || err != nil {
			return use, err
		}
		outcome, err := s.checkCode(ctx, tx, record, token, code, now)
		if err != nil {
			return Use{}, err
		}
		if outcome != queries.OutcomeLive {
			return Use{Record: record, Outcome: outcome}, a.note(ctx, tx, token, outcome)
		}
		return s.consume(ctx, tx, a, token.TokenHash)
	})
}

// checkCode returns OutcomeLive for the right code of a live token, and counts a wrong one.
func (s *Service) checkCode(ctx context.Context, tx *postgres.Tx, record Record, token queries.Token, code string, now time.Time) (queries.Outcome, error) {
	if state := linkState(token, now); state != queries.OutcomeLive {
		return state, nil
	}
	credential, derivable := s.Keys.Derive(token.KeyID, token.ID)
	if !derivable || !token.CodeExpiresAt.After(now) {
		return queries.OutcomeTokenExpired, nil
	}
	current, err := s.Settings.Current(ctx, tx.Queries)
	if err != nil {
		return "", err
	}
	today, err := tx.StrikesCount(ctx, record.MailboxHash, 24*time.Hour)
	switch {
	case err != nil:
		return "", err
	case token.WrongGuesses >= current.CodeGuesses || today >= dailyGuessFactor*current.CodeGuesses:
		return queries.OutcomeCodeLocked, nil
	case subtle.ConstantTimeCompare([]byte(code), []byte(credential.Code)) == 1:
		return queries.OutcomeLive, nil
	}
	return queries.OutcomeWrongCode, errors.Join(tx.TokenCountWrongGuess(ctx, token.TokenHash), tx.StrikeInsert(ctx, record.MailboxHash))
}
