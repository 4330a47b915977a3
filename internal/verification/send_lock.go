package verification

import (
	"context"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// lockAndRead takes the database locks of users, mailboxes and clients, and then reads the requests' states, all in one round trip.
// It returns the calls that may go on in this transaction, each with its state. A batch of one waits for its locks. A larger batch
// takes only the users and mailboxes that are free, and the group commit runs each remaining call again by itself.
func lockAndRead(ctx context.Context, tx *postgres.Pipeline, calls []*sendCall) ([]*sendCall, []queries.SendStatesReadRow, error) {
	columns := columnsOfCalls(calls)
	if len(calls) == 1 {
		if err := queueLocks(ctx, tx.Later, calls[0]); err != nil {
			return nil, nil, err
		}
		states, err := tx.SendStatesRead(ctx, columns)
		return calls, states, err
	}

	if err := tx.Later.LimitLockWait(ctx); err != nil {
		return nil, nil, err
	}
	var tries []queries.TryLocksForSendsRow
	var states []queries.SendStatesReadRow
	err := tx.Together(ctx,
		func(q *queries.Queries) (err error) {
			tries, err = q.TryLocksForSends(ctx, queries.TryLocksForSendsParams{
				UserIds:         columns.UserIds,
				MailboxHashes:   columns.MailboxHashes,
				VerificationIds: columns.VerificationIds,
			})
			return err
		},
		func(q *queries.Queries) error { return lockClients(ctx, q, calls...) },
		func(q *queries.Queries) (err error) {
			states, err = q.SendStatesRead(ctx, columns)
			return err
		},
	)
	if err != nil {
		return nil, nil, err
	}
	calls, states = keepLocked(tries, calls, states)
	return calls, states, nil
}

// queueLocks queues the statements that wait for the locks of a request that runs alone.
func queueLocks(ctx context.Context, later *queries.Queries, call *sendCall) (err error) {
	r := call.Request
	if r.start != nil {
		err = later.LockUserAndMailbox(ctx, r.subject.userID, r.subject.mailboxHash)
	} else {
		err = later.LockByVerification(ctx, r.resendID)
	}
	if err != nil {
		return err
	}
	if r.subject.clientHash != nil && !r.mayWaitForClient {
		if err := later.LimitLockWait(ctx); err != nil {
			return err
		}
	}
	return lockClients(ctx, later, call)
}

// lockClients locks the clients of those requests that have one. Clients are locked last, so a transaction that holds a
// client's lock never waits for a user or a mailbox, and soon releases it.
func lockClients(ctx context.Context, q *queries.Queries, calls ...*sendCall) error {
	var clients [][]byte
	for _, call := range calls {
		if hash := call.Request.subject.clientHash; hash != nil {
			clients = append(clients, hash)
		}
	}
	if len(clients) == 0 {
		return nil
	}
	return q.LockClients(ctx, clients)
}

// keepLocked returns the calls that got the locks of both their user and their mailbox, with their states. It returns at most
// one call for each user and each mailbox, because whether a second gets a mail depends on rows that are not yet written.
func keepLocked(
	tries []queries.TryLocksForSendsRow, calls []*sendCall, states []queries.SendStatesReadRow,
) (keptCalls []*sendCall, keptStates []queries.SendStatesReadRow) {
	hasUser, hasMailbox := map[int]bool{}, map[int]bool{}
	for i, try := range tries {
		if try.IsHeld && !hasUser[try.UserLock] && !hasMailbox[try.MailboxLock] {
			hasUser[try.UserLock], hasMailbox[try.MailboxLock] = true, true
			keptCalls, keptStates = append(keptCalls, calls[i]), append(keptStates, states[i])
		}
	}
	return keptCalls, keptStates
}
