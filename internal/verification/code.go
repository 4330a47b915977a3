package verification

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
)

// ErrMalformedCode costs no guess, as it can't be right.
var ErrMalformedCode = problem.New(problem.WrongCode, "A code has six digits.")

var errNoCode = problem.New(problem.InvalidToken, "There is no such verification, or no mail was due for it yet.")

// guess is a code that was entered for a verification, whose user is locked.
type guess struct {
	attempt
	code     string
	record   Record
	settings *settings.Settings
	// token is the verification's newest, or nil if it has had no mail.
	token *ledger.Token
}

// ConfirmCode spends a verification's newest token if the code is right. A wrong code is counted.
func (s *Service) ConfirmCode(ctx context.Context, by Presenter, id uuid.UUID, typed string) (Use, error) {
	use, err := s.confirmGuess(ctx, by, id, typed, s.checkCode)
	if errors.Is(err, ErrNotFound) {
		return Use{}, errNoCode
	}
	return use, err
}

type guessChecker func(context.Context, *postgres.Tx, guess) (Use, error)

// confirmGuess is the transaction of a code.
func (s *Service) confirmGuess(ctx context.Context, by Presenter, id uuid.UUID, typed string, check guessChecker) (Use, error) {
	code, ok := secret.ParseCode(typed)
	if !ok {
		return Use{}, ErrMalformedCode
	}
	a := s.codeAttempt(by, code)
	work := func(tx *postgres.Tx) (Use, error) {
		g, err := s.lockGuess(ctx, tx, a, id, code)
		if err != nil {
			return Use{}, err
		}
		use, err := check(ctx, tx, g)
		if err != nil {
			return Use{}, err
		}
		if use.Outcome == ledger.OutcomeWrongCode && !by.Browser {
			if use.guessesLeft, err = readGuessesLeft(ctx, tx.Queries, g); err != nil {
				return Use{}, err
			}
		}
		return s.grantWinningBrowser(ctx, tx, a, use)
	}
	return s.confirm(ctx, a, verificationTurn(id), func() (Use, error) { return postgres.InTx(ctx, s.db, work) })
}

func (s *Service) lockGuess(ctx context.Context, tx *postgres.Tx, a attempt, id uuid.UUID, code string) (g guess, err error) {
	g = guess{attempt: a, code: code}
	if g.record, err = s.lockRecord(ctx, tx, id); err != nil {
		return guess{}, err
	}
	if g.token, err = newestToken(ctx, tx.Queries, id); err != nil {
		return guess{}, err
	}
	g.settings, err = s.settingsOf(ctx, s.settings.In(tx), g.record)
	return g, err
}

func (s *Service) checkCode(ctx context.Context, tx *postgres.Tx, g guess) (Use, error) {
	if g.token == nil {
		return Use{}, errNoCode
	}
	retried, err := s.answerRetry(ctx, tx, g.attempt, g.record, *g.token)
	if err != nil {
		return Use{}, err
	}
	if retried != nil {
		return *retried, nil
	}
	if outcome := s.codeOutcome(g, *g.token); outcome != ledger.OutcomeLive {
		return g.end(ctx, tx, outcome)
	}
	locked, err := readMailboxLock(ctx, tx.Queries, g.record, g.settings)
	if err != nil {
		return Use{}, err
	}
	if locked {
		return g.end(ctx, tx, ledger.OutcomeCodeLocked)
	}
	if !s.isCodeOf(*g.token, g.code) {
		return g.endAsWrong(ctx, tx, []ledger.Token{*g.token})
	}
	return s.spendCode(ctx, tx, g, *g.token)
}

func (s *Service) spendCode(ctx context.Context, tx *postgres.Tx, g guess, token ledger.Token) (Use, error) {
	uses, err := spend(ctx, tx, []presentedToken{{service: s, attempt: g.attempt, linkHash: token.LinkHash}})
	if err != nil {
		return Use{}, err
	}
	return uses[0], nil
}

// end notes a guess that confirms nothing.
func (g guess) end(ctx context.Context, tx *postgres.Tx, outcome ledger.Outcome) (Use, error) {
	use := Use{Record: g.record, Outcome: outcome}
	if g.token == nil {
		return use, nil // the ledger notes a use on its token
	}
	return use, g.note(ctx, tx, *g.token, outcome)
}

// endAsWrong also counts the guess against the mailbox, and against the tokens that it was compared with.
func (g guess) endAsWrong(ctx context.Context, tx *postgres.Tx, compared []ledger.Token) (Use, error) {
	for _, token := range compared {
		if err := tx.TokenCountWrongGuess(ctx, token.LinkHash); err != nil {
			return Use{}, fmt.Errorf("count a wrong code against its token: %w", err)
		}
	}
	if err := tx.FailedAttemptInsert(ctx, g.record.MailboxHash); err != nil {
		return Use{}, fmt.Errorf("count a wrong code against its mailbox: %w", err)
	}
	return g.end(ctx, tx, ledger.OutcomeWrongCode)
}

func (s *Service) codeOutcome(g guess, token ledger.Token) ledger.Outcome {
	return codeOutcome(token, s.keyring.ServerKeys, g.settings, g.record.Now)
}

// codeOutcome adds to the ledger's rule that a code can't be checked without the server key that it came from.
func codeOutcome(token ledger.Token, keys secret.ServerKeys, current *settings.Settings, now time.Time) ledger.Outcome {
	if token.StateAt(now) == ledger.TokenLive && !keys.Has(token.KeyID) {
		return ledger.OutcomeTokenExpired
	}
	return token.CodeOutcomeAt(now, current.CodeGuesses)
}

func (s *Service) isCodeOf(token ledger.Token, code string) bool {
	credential, derivable := s.keyring.Derive(token.KeyID, token.ID)
	return derivable && subtle.ConstantTimeCompare([]byte(code), []byte(credential.Code)) == 1
}
