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
	"counterfoil/queries"
)

// ErrMalformedCode refuses input that does not have as many digits as the code. Such input can't be right, so it is not counted
// as a wrong guess.
var ErrMalformedCode = problem.New(problem.WrongCode, "A code has six digits, or eight for a purpose other than verify.")

var errNoCode = problem.New(problem.InvalidToken, "There is no such verification for this purpose and context, or no code was mailed for it.")

// guess is a code that was entered for a verification, with the rows needed to check it. They are read under the user's lock.
type guess struct {
	attempt
	code     string
	record   Record
	settings *settings.Settings
	// token is the verification's newest token, or nil if the verification has had no mail.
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

// confirmGuess runs the transaction for a typed code. It locks the verification, and calls check to compare the code and spend the token.
func (s *Service) confirmGuess(ctx context.Context, by Presenter, id uuid.UUID, typed string, check guessChecker) (Use, error) {
	code, ok := secret.ParseCode(typed)
	if !ok {
		return Use{}, ErrMalformedCode
	}
	a := s.codeAttempt(by, code)
	checkAndGrant := func(tx *postgres.Tx) (Use, error) {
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
	return s.confirm(ctx, a, verificationMutexKey(id), func() (use Use, err error) {
		err = s.db.InPipeline(ctx, func(tx *postgres.Tx) (err error) {
			use, err = checkAndGrant(tx)
			return err
		})
		return use, err
	})
}

func (s *Service) lockGuess(ctx context.Context, tx *postgres.Tx, a attempt, id uuid.UUID, code string) (g guess, err error) {
	g = guess{attempt: a, code: code}
	var found *Record
	err = tx.Together(ctx,
		func(q *queries.Queries) error {
			return failedTo("lock the verification", q.LockByVerification(ctx, id))
		},
		s.selectRecord(ctx, id, nil, &found),
		func(q *queries.Queries) (err error) {
			g.token, err = newestToken(ctx, q, id)
			return err
		},
	)
	if err != nil {
		return guess{}, err
	}
	if g.record, err = s.ownRecord(found); err != nil {
		return guess{}, err
	}
	if !a.expects(g.record.Verification) || !g.record.Methods.HasCode() {
		return guess{}, errNoCode
	}
	if len(code) != g.record.Purpose.Rules().CodeDigits {
		return guess{}, ErrMalformedCode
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
	wrongForMailbox, err := countMailboxWrongCodes(ctx, tx.Queries, g.record)
	if err != nil {
		return Use{}, err
	}
	if g.settings.LocksMailbox(wrongForMailbox) {
		return g.end(ctx, tx, ledger.OutcomeCodeLocked)
	}
	if !s.isCodeOf(*g.token, g.code) {
		return g.endAsWrong(ctx, tx, []ledger.Token{*g.token})
	}
	return s.spendCode(ctx, tx, g, *g.token)
}

func (s *Service) spendCode(ctx context.Context, tx *postgres.Tx, g guess, token ledger.Token) (Use, error) {
	tokens := []presentedToken{{service: s, attempt: g.attempt, linkHash: token.LinkHash}}
	winners, err := consume(ctx, tx, tokens)
	if err != nil {
		return Use{}, err
	}
	uses, err := usesOf(ctx, tx, tokens, winners)
	if err != nil {
		return Use{}, err
	}
	return uses[0], nil
}

// end returns the Use for a guess that did not confirm the address, and records the outcome in the ledger.
func (g guess) end(ctx context.Context, tx *postgres.Tx, outcome ledger.Outcome) (Use, error) {
	use := Use{Record: g.record, Outcome: outcome}
	if g.token == nil {
		return use, nil // a use is recorded against a token, so there is nothing to record
	}
	return use, g.note(ctx, tx, *g.token, outcome)
}

// endAsWrong records a wrong code, and counts it against each token that the code was compared with. For verify, whose code is
// short, it also counts against the mailbox.
func (g guess) endAsWrong(ctx context.Context, tx *postgres.Tx, compared []ledger.Token) (Use, error) {
	for _, token := range compared {
		if err := tx.Later.TokenCountWrongGuess(ctx, token.LinkHash); err != nil {
			return Use{}, fmt.Errorf("count a wrong code against its token: %w", err)
		}
	}
	if !g.record.Purpose.IsSingleUse() {
		if err := tx.Later.FailedAttemptInsert(ctx, g.record.MailboxHash); err != nil {
			return Use{}, fmt.Errorf("count a wrong code against its mailbox: %w", err)
		}
	}
	return g.end(ctx, tx, ledger.OutcomeWrongCode)
}

func (s *Service) codeOutcome(g guess, token ledger.Token) ledger.Outcome {
	return codeOutcome(token, s.keyring.ServerKeys, g.settings, g.record.Now)
}

// codeOutcome returns OutcomeLive if the token's code still works, and otherwise the reason why not. A code counts as
// expired if the server key that it was derived from has been removed, because the code can then no longer be checked.
func codeOutcome(token ledger.Token, keys secret.ServerKeys, current *settings.Settings, now time.Time) ledger.Outcome {
	if token.StateAt(now) == ledger.TokenLive && !keys.Has(token.KeyID) {
		return ledger.OutcomeTokenExpired
	}
	return token.CodeOutcomeAt(now, current.CodeGuesses)
}

func (s *Service) isCodeOf(token ledger.Token, code string) bool {
	credential, derivable := s.keyring.Derive(token.KeyID, token.ID, len(code))
	return derivable && subtle.ConstantTimeCompare([]byte(code), []byte(credential.Code)) == 1
}

// ConfirmSignupCode checks a code that was typed on a hosted signup's page. It accepts the code of that signup's mail, and also of
// the newest live mail of any other signup of the address: a person who signed up in two browsers can't tell which mail belongs to which.
//
// A wrong code gets the same answer and is counted in the same way whether or not that other mail exists. A
// difference would let a stranger find out whether the address is verified.
func (s *Service) ConfirmSignupCode(ctx context.Context, caller Caller, id uuid.UUID, typed string) (Use, error) {
	return s.confirmGuess(ctx, Presenter{Caller: caller, Browser: true}, id, typed, s.checkSignupCode)
}

// signupHistory is what a guess on a signup's page needs to know about earlier guesses and about the address's other signups.
type signupHistory struct {
	// firstAttempt is an earlier guess with the same idempotency key and code, or nil. It comes from signup_guesses and not from the
	// token's uses, because a signup may have no token.
	firstAttempt      *queries.SignupGuess
	mailboxWrongCodes int
	signupWrongCodes  int
	// otherToken is that of the newest live mail of the address's other signups, or nil.
	otherToken *queries.Token
}

func readSignupHistory(ctx context.Context, tx *postgres.Tx, g guess) (history signupHistory, err error) {
	err = tx.Together(ctx,
		func(q *queries.Queries) (err error) {
			history.firstAttempt, err = postgres.Optional(q.SignupGuessByRequest(ctx, g.record.ID, g.requestHash))
			return failedTo("look for an earlier guess", err)
		},
		func(q *queries.Queries) (err error) {
			history.mailboxWrongCodes, err = q.FailedAttemptsCount(ctx, settings.GuessPeriod, g.record.MailboxHash)
			return failedTo("count the mailbox's wrong codes", err)
		},
		selectSignupWrongCodes(ctx, g.record.ID, &history.signupWrongCodes),
		// Looking up by user finds only signup mails to this address, because a hosted user has one address and no API verifications.
		func(q *queries.Queries) (err error) {
			history.otherToken, err = postgres.Optional(q.TokenOfNewestOtherSignup(ctx, g.record.UserID, g.record.ID))
			return failedTo("find the newest mail of the address's other signups", err)
		},
	)
	return history, err
}

func selectSignupWrongCodes(ctx context.Context, id uuid.UUID, count *int) postgres.Statement {
	return func(q *queries.Queries) (err error) {
		*count, err = q.SignupWrongGuesses(ctx, id)
		return failedTo("count the signup's wrong codes", err)
	}
}

func (s *Service) checkSignupCode(ctx context.Context, tx *postgres.Tx, g guess) (Use, error) {
	history, err := readSignupHistory(ctx, tx, g)
	if err != nil {
		return Use{}, err
	}
	switch first := history.firstAttempt; {
	case first != nil && g.isRetryOf(first.CreatedAt, g.record.Now):
		if _, err := g.end(ctx, tx, ledger.OutcomeReplayed); err != nil {
			return Use{}, err
		}
		retried, err := s.repeatOutcome(ctx, tx, g.attempt, g.record, first.Outcome)
		return orZero(retried), err
	case g.record.Status == ledger.StatusVerified:
		return g.end(ctx, tx, ledger.OutcomeTokenUsed)
	case g.record.Status == ledger.StatusCancelled, g.record.Renewal == ledger.RenewalStopped:
		return g.end(ctx, tx, ledger.OutcomeTokenRevoked)
	case codeLock(g.settings, history.mailboxWrongCodes, history.signupWrongCodes) != Unlocked:
		return g.end(ctx, tx, ledger.OutcomeCodeLocked)
	}
	return s.compareSignupCode(ctx, tx, g, history.otherToken)
}

func (s *Service) compareSignupCode(ctx context.Context, tx *postgres.Tx, g guess, otherToken *queries.Token) (Use, error) {
	var tokens []ledger.Token
	if g.token != nil {
		tokens = append(tokens, *g.token)
	}
	if otherToken != nil {
		tokens = append(tokens, ledger.Token(*otherToken))
	}
	var live []ledger.Token
	for _, token := range tokens {
		matches := s.isCodeOf(token, g.code)
		outcome := s.codeOutcome(g, token)
		switch {
		case matches && outcome == ledger.OutcomeLive:
			return s.spendSignupCode(ctx, tx, g, token)
		case matches:
			// The code is right but no longer works. Only the mail's reader can know the code, so it is safe to say why.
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

// spendSignupCode spends the token whose code was typed. If the token belongs to another signup of the same address,
// both signups become verified, and the returned Use describes the signup on whose page the code was typed.
func (s *Service) spendSignupCode(ctx context.Context, tx *postgres.Tx, g guess, token ledger.Token) (Use, error) {
	use, err := s.spendCode(ctx, tx, g, token)
	if err != nil {
		return Use{}, err
	}
	if use.won == nil {
		return Use{Record: g.record, Outcome: use.Outcome}, nil // the token expired during this transaction
	}
	if use.ID != g.record.ID {
		if use.Record, err = s.verifyAlongside(ctx, tx, g.record.ID, use.Record); err != nil {
			return Use{}, err
		}
	}
	return use, keepSignupGuess(ctx, tx, g, ledger.OutcomeConfirmed)
}

// verifyAlongside marks the signup with this id as verified, because the code of another signup of the same user was typed on its page. The
// parameter proven is that other signup. verifyAlongside also revokes this signup's own token, and queues the webhook.
func (s *Service) verifyAlongside(ctx context.Context, tx *postgres.Tx, id uuid.UUID, proven Record) (Record, error) {
	mark := queries.VerificationMarkByCodeParams{ID: id, Email: proven.Email, VerifiedAt: proven.VerifiedAt}
	if err := tx.Later.VerificationMarkByCode(ctx, mark); err != nil {
		return Record{}, fmt.Errorf("mark the signup verified: %w", err)
	}
	if err := revokeToken(ctx, tx.Later, id); err != nil {
		return Record{}, err
	}
	record, err := s.readRecord(ctx, tx.Queries, id)
	if err != nil {
		return Record{}, err
	}
	return record, publishVerified(ctx, tx, record, "") // a hosted user has only one address
}

func keepSignupGuess(ctx context.Context, tx *postgres.Tx, g guess, outcome ledger.Outcome) error {
	err := tx.Later.SignupGuessInsert(ctx, queries.SignupGuessInsertParams{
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

// CodeLock says whether a verification has stopped accepting codes, and why.
type CodeLock int

// The values of CodeLock.
const (
	Unlocked CodeLock = iota
	// LockedUntilNewMail means that there were too many wrong codes for the newest mail.
	LockedUntilNewMail
	// LockedForMailbox means that there were too many wrong codes for the mailbox in a day. New mails then have no code.
	LockedForMailbox
)

// CodeLock tells whether a verification's page should stop asking for a code.
// For a hosted signup it counts only the guesses on that signup's page, because the token's count includes other browsers' guesses.
func (p Progress) CodeLock() CodeLock {
	if p.Hosted() {
		return codeLock(p.settings, p.mailboxWrongCodes, p.signupWrongCodes)
	}
	return codeLock(p.settings, p.mailboxWrongCodes, orZero(p.LastMail).Token.WrongGuesses)
}

func codeLock(current *settings.Settings, wrongForMailbox, wrongForNewestMail int) CodeLock {
	switch {
	case current.LocksMailbox(wrongForMailbox):
		return LockedForMailbox
	case wrongForNewestMail >= current.CodeGuesses:
		return LockedUntilNewMail
	}
	return Unlocked
}

// readGuessesLeft returns how many more wrong codes the token and the mailbox allow. Call it after the current guess has been counted.
func readGuessesLeft(ctx context.Context, q *queries.Queries, g guess) (*int, error) {
	token, err := newestToken(ctx, q, g.record.ID)
	if err != nil {
		return nil, err
	}
	wrongForMailbox, err := countMailboxWrongCodes(ctx, q, g.record)
	if err != nil {
		return nil, err
	}
	return new(g.settings.GuessesLeft(token.WrongGuesses, wrongForMailbox)), nil
}

func countMailboxWrongCodes(ctx context.Context, q *queries.Queries, record Record) (int, error) {
	if record.Purpose.IsSingleUse() {
		return 0, nil
	}
	wrong, err := q.FailedAttemptsCount(ctx, settings.GuessPeriod, record.MailboxHash)
	if err != nil {
		return 0, fmt.Errorf("count the mailbox's wrong codes: %w", err)
	}
	return wrong, nil
}
