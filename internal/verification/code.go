package verification

import (
	"context"
	"crypto/subtle"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// guessPeriod is how long a wrong code counts against its mailbox.
const guessPeriod = 24 * time.Hour

// mailboxGuesses is how many wrong codes in that time lock a mailbox's codes, so that asking for
// fresh tokens buys a guesser little.
func mailboxGuesses(current *settings.Settings) int { return 3 * current.CodeGuesses }

// ErrMalformedCode costs no guess, as it can't be right.
var ErrMalformedCode = problem.New(problem.WrongCode, "A code has six digits.")

var errNoCode = problem.New(problem.InvalidToken, "There is no such verification, or no mail was due for it yet.")

// ConfirmCode spends a verification's newest token if the code is right. A wrong code commits its count.
func (s *Service) ConfirmCode(ctx context.Context, by Presenter, id uuid.UUID, typed string) (Use, error) {
	code, ok := secret.ParseCode(typed)
	if !ok {
		return Use{}, ErrMalformedCode
	}
	a := s.newAttempt(by, ledger.UseKindCode, code)
	return s.confirm(ctx, a, func(tx *postgres.Tx) (Use, error) {
		if err := tx.LockByVerification(ctx, id); err != nil {
			return Use{}, err
		}
		token, err := newestToken(ctx, tx.Queries, id)
		if err != nil {
			return Use{}, err
		}
		if token == nil {
			return Use{}, errNoCode
		}
		record, now, err := get(ctx, tx.Queries, id)
		if err != nil {
			return Use{}, err
		}
		if use, err := s.earlierAnswer(ctx, tx, a, record, *token, now); use.Replayed || err != nil {
			return use, err
		}
		outcome, err := s.checkCode(ctx, tx, record, *token, code, now)
		if err != nil {
			return Use{}, err
		}
		if outcome != ledger.OutcomeLive {
			return Use{Record: record, Outcome: outcome}, a.note(ctx, tx, *token, outcome)
		}
		return s.spend(ctx, tx, a, token.TokenHash)
	})
}

// checkCode returns OutcomeLive for the right code of a live token, and counts a wrong one.
func (s *Service) checkCode(ctx context.Context, tx *postgres.Tx, record Record, token queries.Token, code string, now time.Time) (ledger.Outcome, error) {
	current, err := s.Settings.Current(ctx, tx.Queries)
	if err != nil {
		return "", err
	}
	if state := s.codeState(token, current, now); state != ledger.OutcomeLive {
		return state, nil
	}
	locked, err := mailboxLocked(ctx, tx.Queries, record, current)
	switch {
	case err != nil:
		return "", err
	case locked:
		return ledger.OutcomeCodeLocked, nil
	case s.isCodeOf(token, code):
		return ledger.OutcomeLive, nil
	}
	return ledger.OutcomeWrongCode, countWrongCode(ctx, tx, record, []queries.Token{token})
}

// codeState is OutcomeLive while a token's right code would be taken.
func (s *Service) codeState(token queries.Token, current *settings.Settings, now time.Time) ledger.Outcome {
	switch link := linkState(token, now); {
	case link != ledger.OutcomeLive:
		return link
	case !token.CodeExpiresAt.After(now) || !s.Keys.Has(token.KeyID):
		return ledger.OutcomeTokenExpired
	case token.WrongGuesses >= current.CodeGuesses:
		return ledger.OutcomeCodeLocked
	}
	return ledger.OutcomeLive
}

func (s *Service) isCodeOf(token queries.Token, code string) bool {
	credential, derivable := s.Keys.Derive(token.KeyID, token.ID)
	return derivable && subtle.ConstantTimeCompare([]byte(code), []byte(credential.Code)) == 1
}

func countWrongCode(ctx context.Context, tx *postgres.Tx, record Record, compared []queries.Token) error {
	for _, token := range compared {
		if err := tx.TokenCountWrongGuess(ctx, token.TokenHash); err != nil {
			return fmt.Errorf("count a wrong code against its token: %w", err)
		}
	}
	return tx.StrikeInsert(ctx, record.MailboxHash)
}

// CodeLock says why no code is taken, if none is.
type CodeLock int

// The locks.
const (
	Unlocked CodeLock = iota
	// LockedUntilNewMail follows too many wrong codes for one mail.
	LockedUntilNewMail
	// LockedForMailbox follows too many in a day. New mails then have no code.
	LockedForMailbox
)

// CodeLock tells whether a verification's page should stop asking for a code.
func (s *Service) CodeLock(ctx context.Context, record Record, current *settings.Settings) (CodeLock, error) {
	token, err := newestToken(ctx, s.DB.Queries, record.ID)
	if err != nil {
		return Unlocked, err
	}
	return codeLock(ctx, s.DB.Queries, record, token, current)
}

// codeLock goes by a signup's own count, and not its token's, which other browsers' guesses raise too.
func codeLock(ctx context.Context, q *queries.Queries, record Record, newest *queries.Token, current *settings.Settings) (CodeLock, error) {
	locked, err := mailboxLocked(ctx, q, record, current)
	if err != nil {
		return Unlocked, err
	}
	if locked {
		return LockedForMailbox, nil
	}
	wrong := orZero(newest).WrongGuesses
	if record.Hosted() {
		if wrong, err = q.SignupWrongGuesses(ctx, record.ID, orZero(newest).Version); err != nil {
			return Unlocked, fmt.Errorf("count the signup's wrong codes: %w", err)
		}
	}
	if wrong >= current.CodeGuesses {
		return LockedUntilNewMail, nil
	}
	return Unlocked, nil
}

func mailboxLocked(ctx context.Context, q *queries.Queries, record Record, current *settings.Settings) (bool, error) {
	wrong, err := q.StrikesCount(ctx, record.MailboxHash, guessPeriod)
	if err != nil {
		return false, fmt.Errorf("count the mailbox's wrong codes: %w", err)
	}
	return wrong >= mailboxGuesses(current), nil
}

// newestToken is nil for a verification that has had no mail.
func newestToken(ctx context.Context, q *queries.Queries, id uuid.UUID) (*queries.Token, error) {
	row, err := q.TokenNewest(ctx, id)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the newest token: %w", err)
	}
	return &row.Token, nil
}
