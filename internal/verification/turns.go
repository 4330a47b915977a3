package verification

// A request takes its turn before it takes a connection, so a crowd on one person waits in memory.
// It goes by what the request itself names, since finding the user would take a connection too.

import (
	"context"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
)

func userTurn(id uuid.UUID) string { return "user " + id.String() }

func mailboxTurn(hash []byte) string { return "mailbox " + string(hash) }

func clientTurn(hash []byte) string { return "client " + string(hash) }

func verificationTurn(id uuid.UUID) string { return "verification " + id.String() }

func linkTurn(linkHash []byte) string { return "link " + string(linkHash) }

// transactInTurn is a transaction that waits for a turn first.
func (s *Service) transactInTurn(ctx context.Context, turn string, work func(*postgres.Tx) error) error {
	unlock, err := s.turns.Lock(ctx, turn)
	if err != nil {
		return err
	}
	defer unlock()
	return s.db.Transact(ctx, work)
}

// turnsOf names a send's turns, in the order of its locks.
func (s *Service) turnsOf(r sendRequest) []string {
	if r.start == nil {
		return []string{verificationTurn(r.resendID)}
	}
	return []string{userTurn(r.start.userID), mailboxTurn(s.keyring.MailboxHash(r.start.address.Mailbox()))}
}
