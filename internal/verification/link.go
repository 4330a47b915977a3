package verification

import (
	"bytes"
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// ErrUnknownToken refuses a link that was never mailed, was truncated, or is presented for another purpose or context than its own.
var ErrUnknownToken = problem.New(problem.InvalidToken, "This is not a token of ours for this purpose and context. It may have been cut short.")

// Peek returns a link's verification, and whether the link still works. It writes nothing to the database.
func (s *Service) Peek(ctx context.Context, pasted string) (Use, error) {
	_, hash, err := parseLink(pasted)
	if err != nil {
		return Use{}, err
	}
	token, record := s.ahead.token, s.ahead.record
	if token == nil || !bytes.Equal(token.LinkHash, hash) {
		token, record = nil, nil
		if err := s.db.ReadTogether(ctx, s.selectLink(ctx, hash, &token, &record)...); err != nil {
			return Use{}, err
		}
	}
	link, err := s.ownLink(token, record)
	return link.use(), err
}

// recordVisit locks a link's user, records that the link was opened, and then runs the further statements, all in one round trip.
// It does not spend the token, because mail scanners open links too.
func (s shared) recordVisit(ctx context.Context, caller Caller, hash []byte, further ...postgres.Statement) error {
	unlock, err := s.mutex.Lock(ctx, linkMutexKey(hash))
	if err != nil {
		return err
	}
	defer unlock()
	visit := []postgres.Statement{
		func(q *queries.Queries) error {
			return failedTo("lock the link's user", q.LockByTokens(ctx, [][]byte{hash}))
		},
		func(q *queries.Queries) error {
			return failedTo("note the visit", q.TokenVisitInsert(ctx, caller.RequestID, hash))
		},
	}
	return s.db.TransactTogether(ctx, append(visit, further...)...)
}

// Decline handles the button "This wasn't me", and cancels the link's verification if it is open, even if the link is an old one.
// For a hosted signup it cancels all open signups of the address, because the mail's reader can't tell one signup from another.
func (s *Service) Decline(ctx context.Context, caller Caller, pasted string) error {
	var user uuid.UUID
	var moreSignups bool
	err := s.withLink(ctx, pasted, func(tx *postgres.Tx, link knownLink) (err error) {
		if link.record.Purpose.IsSingleUse() {
			return ErrUnknownToken // its mail has no such button, which would let a scanner cancel a sign-in
		}
		user = link.record.UserID
		outcome := link.use().Outcome
		endsSomething := link.record.Open()
		if link.record.Open() {
			outcome = ledger.OutcomeDeclined
			if err := cancel(ctx, tx.Later, ledger.CancelCauseDeclined, link.record.ID); err != nil {
				return err
			}
		}
		if link.record.Hosted() && link.record.Status != ledger.StatusVerified {
			other, err := newestOpen(ctx, tx.Queries, user)
			if err != nil {
				return err
			}
			endsSomething = endsSomething || other != nil
			if moreSignups, err = cancelSomeSignups(ctx, tx, ledger.CancelCauseDeclined, user); err != nil {
				return err
			}
		}
		if endsSomething {
			if err := publishDeclined(ctx, tx, link.record); err != nil {
				return err
			}
		}
		decline := attempt{Presenter: Presenter{Caller: caller}, kind: ledger.UseKindDecline}
		return decline.note(ctx, tx, link.token, outcome)
	})
	if err != nil || !moreSignups {
		return err
	}
	return s.cancelAllSignups(ctx, ledger.CancelCauseDeclined, user)
}

// knownLink is a link's token, with its verification.
type knownLink struct {
	token  ledger.Token
	record Record
}

func (link knownLink) use() Use {
	return Use{Record: link.record, Outcome: link.token.LinkOutcomeAt(link.record.Now)}
}

// parseLink returns the secret part of a link, and the hash that its token is stored under.
func parseLink(pasted string) (link string, hash []byte, err error) {
	link, ok := secret.ParseLink(pasted)
	if !ok {
		return "", nil, ErrUnknownToken
	}
	return link, secret.Digest(link), nil
}

// withLink starts a transaction, locks the link's user, reads the link's token and verification, and passes them to work.
func (s *Service) withLink(ctx context.Context, pasted string, work func(*postgres.Tx, knownLink) error) error {
	_, hash, err := parseLink(pasted)
	if err != nil {
		return err
	}
	return s.transactWithMutex(ctx, linkMutexKey(hash), func(tx *postgres.Tx) error {
		if err := tx.Later.LockByTokens(ctx, [][]byte{hash}); err != nil {
			return fmt.Errorf("lock the link's user: %w", err)
		}
		link, err := s.readLink(ctx, tx, hash)
		if err != nil {
			return err
		}
		return work(tx, link)
	})
}

func (s *Service) readLink(ctx context.Context, tx *postgres.Tx, hash []byte) (knownLink, error) {
	var token *ledger.Token
	var record *Record
	if err := tx.Together(ctx, s.selectLink(ctx, hash, &token, &record)...); err != nil {
		return knownLink{}, err
	}
	return s.ownLink(token, record)
}

// selectLink reads a link's token and its verification, in any app. It leaves them as they are if the link is unknown.
func (s shared) selectLink(ctx context.Context, hash []byte, token **ledger.Token, record **Record) []postgres.Statement {
	selectToken := func(q *queries.Queries) error {
		row, err := postgres.Optional(q.TokenByHash(ctx, hash))
		if row != nil {
			*token = new(ledger.Token(*row))
		}
		return failedTo("find the link's token", err)
	}
	return []postgres.Statement{selectToken, s.selectRecord(ctx, uuid.Nil, hash, record)}
}

// ownLink returns the link that was found, or ErrUnknownToken if there is none, it belongs to another app, or it was never mailed.
func (s *Service) ownLink(token *ledger.Token, record *Record) (knownLink, error) {
	if token == nil || record == nil || record.AppID != s.app {
		return knownLink{}, ErrUnknownToken
	}
	// A revoked token may date from before the verification's methods changed, and its link then says that it was replaced.
	if !record.Methods.HasLink() && token.RevokedAt == nil {
		return knownLink{}, ErrUnknownToken
	}
	return knownLink{token: *token, record: *record}, nil
}
