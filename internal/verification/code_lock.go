package verification

import (
	"context"
	"fmt"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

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
func (s *Service) CodeLock(ctx context.Context, progress Progress) (CodeLock, error) {
	if progress.settings.LocksMailbox(progress.mailboxWrongCodes) {
		return LockedForMailbox, nil
	}
	var newest *ledger.Token
	if progress.LastMail != nil {
		newest = &progress.LastMail.Token
	}
	return readMailsLock(ctx, s.db.Queries, progress.Record, newest, progress.settings)
}

func readCodeLock(ctx context.Context, q *queries.Queries, record Record, newest *ledger.Token, current *settings.Settings) (CodeLock, error) {
	locked, err := readMailboxLock(ctx, q, record, current)
	if err != nil {
		return Unlocked, err
	}
	if locked {
		return LockedForMailbox, nil
	}
	return readMailsLock(ctx, q, record, newest, current)
}

// readMailsLock goes by a signup's own count, and not its token's, which other browsers' guesses raise too.
func readMailsLock(ctx context.Context, q *queries.Queries, record Record, newest *ledger.Token, current *settings.Settings) (_ CodeLock, err error) {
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

func readMailboxLock(ctx context.Context, q *queries.Queries, record Record, current *settings.Settings) (bool, error) {
	wrong, err := countMailboxWrongCodes(ctx, q, record)
	return current.LocksMailbox(wrong), err
}

// readGuessesLeft follows a guess that was counted.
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
	wrong, err := q.FailedAttemptsCount(ctx, settings.GuessPeriod, record.MailboxHash)
	if err != nil {
		return 0, fmt.Errorf("count the mailbox's wrong codes: %w", err)
	}
	return wrong, nil
}
