package verification

import (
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
	link, err := s.readLink(ctx, s.db.Queries, hash)
	return link.use(), err
}

// Visit returns the same as Peek, and records that the link was opened. It does not spend the token, because mail scanners open links too.
func (s *Service) Visit(ctx context.Context, caller Caller, pasted string) (use Use, err error) {
	err = s.withLink(ctx, pasted, func(tx *postgres.Tx, link knownLink) error {
		use = link.use()
		visit := attempt{Presenter: Presenter{Caller: caller}, kind: ledger.UseKindVisit}
		return visit.note(ctx, tx, link.token, use.Outcome)
	})
	return use, err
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
			if err := cancel(ctx, tx.Queries, ledger.CancelCauseDeclined, link.record.ID); err != nil {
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
		if err := tx.LockByToken(ctx, hash); err != nil {
			return fmt.Errorf("lock the link's user: %w", err)
		}
		link, err := s.readLink(ctx, tx.Queries, hash)
		if err != nil {
			return err
		}
		return work(tx, link)
	})
}

func (s *Service) readLink(ctx context.Context, q *queries.Queries, hash []byte) (knownLink, error) {
	token, err := q.TokenByHash(ctx, hash, s.app)
	if postgres.NoRows(err) {
		return knownLink{}, ErrUnknownToken
	}
	if err != nil {
		return knownLink{}, fmt.Errorf("find the link's token: %w", err)
	}
	record, err := s.readRecord(ctx, q, token.VerificationID)
	if err != nil {
		return knownLink{}, err
	}
	// A revoked token may date from before the verification's methods changed, and its link then says that it was replaced.
	if !record.Methods.HasLink() && token.RevokedAt == nil {
		return knownLink{}, ErrUnknownToken
	}
	return knownLink{token: ledger.Token(token), record: record}, nil
}
