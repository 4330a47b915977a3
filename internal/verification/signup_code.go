package verification

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// signupGuess is a code that was typed on a hosted signup's page.
type signupGuess struct {
	attempt
	code   string
	signup Record
	// own is the signup's newest token, or nil if it has had no mail.
	own *queries.Token
	now time.Time
}

// ConfirmSignupCode takes the code of a signup's own mail, or of the newest live hosted mail to its
// address: a person who signed up in two browsers can't tell which mail belongs to which.
//
// Whether that other mail is live would tell a stranger who is verified. So a wrong code is refused
// and counted alike, with or without it.
func (s *Service) ConfirmSignupCode(ctx context.Context, caller Caller, id uuid.UUID, typed string) (Use, error) {
	code, ok := secret.ParseCode(typed)
	if !ok {
		return Use{}, ErrMalformedCode
	}
	a := s.newAttempt(Presenter{Caller: caller, Browser: true}, ledger.UseKindCode, code)
	return s.confirm(ctx, a, func(tx *postgres.Tx) (Use, error) {
		guess, err := lockSignup(ctx, tx, a, id, code)
		if err != nil {
			return Use{}, err
		}
		if use, err := s.earlierSignupAnswer(ctx, tx, guess); use.Replayed || err != nil {
			return use, err
		}
		return s.checkSignupCode(ctx, tx, guess)
	})
}

func lockSignup(ctx context.Context, tx *postgres.Tx, a attempt, id uuid.UUID, code string) (signupGuess, error) {
	if err := tx.LockByVerification(ctx, id); err != nil {
		return signupGuess{}, fmt.Errorf("lock the signup: %w", err)
	}
	signup, now, err := get(ctx, tx.Queries, id)
	if err != nil {
		return signupGuess{}, err
	}
	own, err := newestToken(ctx, tx.Queries, id)
	return signupGuess{attempt: a, code: code, signup: signup, own: own, now: now}, err
}

// earlierSignupAnswer repeats what the same press got a moment ago, if anything.
func (s *Service) earlierSignupAnswer(ctx context.Context, tx *postgres.Tx, guess signupGuess) (Use, error) {
	first, err := postgres.Optional(tx.SignupGuessByRequest(ctx, guess.signup.ID, guess.hash))
	if err != nil {
		return Use{}, fmt.Errorf("look for an earlier press: %w", err)
	}
	if first == nil || guess.now.Sub(first.CreatedAt) > BrowserReplayWindow {
		return Use{}, nil
	}
	if err := guess.noteOnOwnToken(ctx, tx, ledger.OutcomeReplayed); err != nil {
		return Use{}, err
	}
	return s.repeat(ctx, tx, guess.attempt, guess.signup, first.Outcome)
}

func (s *Service) checkSignupCode(ctx context.Context, tx *postgres.Tx, guess signupGuess) (Use, error) {
	current, err := s.Settings.Current(ctx, tx.Queries)
	if err != nil {
		return Use{}, err
	}
	lock, err := codeLock(ctx, tx.Queries, guess.signup, guess.own, current)
	switch {
	case err != nil:
		return Use{}, err
	case guess.signup.Status == ledger.StatusVerified:
		return guess.refuse(ctx, tx, ledger.OutcomeTokenUsed)
	case guess.signup.Status == ledger.StatusCancelled:
		return guess.refuse(ctx, tx, ledger.OutcomeTokenRevoked)
	case lock != Unlocked:
		return guess.refuse(ctx, tx, ledger.OutcomeCodeLocked)
	}

	tokens, err := guess.tokensToCompare(ctx, tx)
	if err != nil {
		return Use{}, err
	}
	for _, token := range tokens {
		if !s.isCodeOf(token, guess.code) {
			continue
		}
		// Only the mail's reader has its code, so they may learn why it no longer works.
		if state := s.codeState(token, current, guess.now); state != ledger.OutcomeLive {
			return guess.refuse(ctx, tx, state)
		}
		return s.acceptSignupCode(ctx, tx, guess, token)
	}

	live := slices.DeleteFunc(tokens, func(token queries.Token) bool {
		return s.codeState(token, current, guess.now) != ledger.OutcomeLive
	})
	if err := countWrongCode(ctx, tx, guess.signup, live); err != nil {
		return Use{}, err
	}
	if err := guess.record(ctx, tx, ledger.OutcomeWrongCode); err != nil {
		return Use{}, err
	}
	return guess.refuse(ctx, tx, ledger.OutcomeWrongCode)
}

// acceptSignupCode spends the token. If that is another signup's, both are verified, and this browser gets the result.
func (s *Service) acceptSignupCode(ctx context.Context, tx *postgres.Tx, guess signupGuess, token queries.Token) (Use, error) {
	use, err := s.consume(ctx, tx, guess.attempt, token.TokenHash)
	if err != nil {
		return Use{}, err
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return Use{Record: guess.signup, Outcome: use.Outcome}, nil // it expired within this transaction
	}
	if use.ID != guess.signup.ID {
		if use.Record, err = verifyAlongside(ctx, tx, guess.signup.ID, use.Record); err != nil {
			return Use{}, err
		}
	}
	if err := guess.record(ctx, tx, ledger.OutcomeConfirmed); err != nil {
		return Use{}, err
	}
	return s.grantBrowser(ctx, tx, use)
}

// verifyAlongside verifies a signup by the proof of another signup of the same user.
func verifyAlongside(ctx context.Context, tx *postgres.Tx, id uuid.UUID, proven Record) (Record, error) {
	err := tx.VerificationMarkByCode(ctx, queries.VerificationMarkByCodeParams{ID: id, Email: proven.Email, VerifiedAt: proven.VerifiedAt})
	if err != nil {
		return Record{}, fmt.Errorf("mark the signup verified: %w", err)
	}
	if err := revokeToken(ctx, tx, id); err != nil {
		return Record{}, fmt.Errorf("revoke the signup's own token: %w", err)
	}
	record, _, err := get(ctx, tx.Queries, id)
	if err != nil {
		return Record{}, err
	}
	return record, publishVerified(ctx, tx, record)
}

func (guess signupGuess) tokensToCompare(ctx context.Context, tx *postgres.Tx) ([]queries.Token, error) {
	var tokens []queries.Token
	if guess.own != nil {
		tokens = append(tokens, *guess.own)
	}
	// A hosted user has one address, and none of the API's verifications.
	newest, err := postgres.Optional(tx.TokenOfNewestLiveMail(ctx, guess.signup.UserID))
	if err != nil {
		return nil, fmt.Errorf("find the address's newest mail: %w", err)
	}
	if newest != nil && newest.VerificationID != guess.signup.ID {
		tokens = append(tokens, *newest)
	}
	return tokens, nil
}

func (guess signupGuess) record(ctx context.Context, tx *postgres.Tx, outcome ledger.Outcome) error {
	return tx.SignupGuessInsert(ctx, queries.SignupGuessInsertParams{
		CorrelationID:  guess.RequestID,
		VerificationID: guess.signup.ID,
		TokenVersion:   orZero(guess.own).Version,
		Outcome:        outcome,
		RequestHash:    guess.hash,
	})
}

func (guess signupGuess) refuse(ctx context.Context, tx *postgres.Tx, outcome ledger.Outcome) (Use, error) {
	return Use{Record: guess.signup, Outcome: outcome}, guess.noteOnOwnToken(ctx, tx, outcome)
}

func (guess signupGuess) noteOnOwnToken(ctx context.Context, tx *postgres.Tx, outcome ledger.Outcome) error {
	if guess.own == nil {
		return nil
	}
	return guess.note(ctx, tx, *guess.own, outcome)
}
