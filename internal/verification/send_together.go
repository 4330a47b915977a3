package verification

// In a rush, the requests that arrive together share one transaction: one statement takes their locks, one reads
// their facts, and one for each table writes their rows. Each is still loaded and planned as in sendAlone.
// That is only for the plain cases. Any other goes on alone, as it would without a rush.

import (
	"context"
	"fmt"

	"counterfoil/internal/batch"
	"counterfoil/internal/postgres"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// askedSend is a request for a mail, with its app's service.
type askedSend struct {
	sendRequest
	service *Service
	subject sendSubject
}

type sendCall = batch.Call[askedSend, Answer]

func (s shared) newSendRush() *batch.Rush[askedSend, Answer] {
	alone := func(ctx context.Context, asked askedSend) (Answer, error) {
		return asked.service.sendAlone(ctx, asked.sendRequest)
	}
	return batch.NewRush(alone, s.sendTogether)
}

func (s shared) sendTogether(ctx context.Context, calls []*sendCall) error {
	tx, locked, err := s.lockTogether(ctx, calls)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if len(locked) == 0 {
		return nil
	}
	states, err := tx.SendStatesRead(ctx, columnsOfCalls(locked))
	if err != nil {
		return fmt.Errorf("read the facts for a group of sends: %w", err)
	}

	answers := map[*sendCall]Answer{}
	var writes queries.Batch
	var counts tally.Counts
	for i, call := range locked {
		plan, err := call.Request.planIfPlain(ctx, tx.Tx, states[i])
		if err != nil {
			return err
		}
		if plan == nil {
			continue
		}
		if err := plan.addTo(tx, &writes); err != nil {
			return err
		}
		counts.AddAll(plan.counts)
		answers[call] = plan.answer
	}

	writes.TalliesInsert(counts.Rows())
	writes.JoinInserts()
	if err := commitTogether(ctx, tx, &writes, answers); err != nil {
		return err
	}
	for _, answer := range answers {
		countDecision(answer.Receipt)
	}
	return nil
}

// planIfPlain returns nil for a request that must go on alone.
func (asked askedSend) planIfPlain(ctx context.Context, tx *postgres.Tx, state queries.SendStatesReadRow) (*sendPlan, error) {
	switch {
	case state.KeyUsed, asked.start == nil && state.VerificationID == nil:
		return nil, nil // a retry, or an unknown verification
	case asked.operator != nil, state.UserIsLost:
		return nil, nil // apply writes more than the plan for these
	case state.BeganAsSignup:
		return nil, nil // its plan may update a row that it inserts, and JoinInserts moves inserts to the end
	}
	snap, err := asked.service.load(ctx, tx, asked.sendRequest, state)
	if err != nil {
		return nil, err
	}
	if snap.tag != "" {
		label, isFound, err := tally.FindLabel(ctx, tx, snap.app, snap.tag)
		if !isFound {
			return nil, err // adding a tag takes a lock of the whole app
		}
		snap.tag = label
	}
	plan, err := asked.service.plan(asked.sendRequest, snap)
	if err != nil {
		return nil, unlessRefusal(err) // it gets its refusal alone
	}
	return &plan, nil
}

func columnsOfCalls(calls []*sendCall) queries.SendStatesReadParams {
	var subjects []sendSubject
	for _, call := range calls {
		subjects = append(subjects, call.Request.subject)
	}
	return columnsOf(subjects...)
}

// lockTogether begins the transaction. It returns the calls whose locks were free, and that share no user, mailbox or client:
// of two that did, the second would have to see the first one's rows.
func (s shared) lockTogether(ctx context.Context, calls []*sendCall) (tx *postgres.BatchedTx, locked []*sendCall, err error) {
	columns := columnsOfCalls(calls)
	var tries []queries.TryLocksForSendsRow
	tx, err = s.beginTogether(ctx, func(q *queries.Queries) (err error) {
		tries, err = q.TryLocksForSends(ctx, queries.TryLocksForSendsParams{
			UserIds:         columns.UserIds,
			MailboxHashes:   columns.MailboxHashes,
			VerificationIds: columns.VerificationIds,
		})
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	users, mailboxes, clients := map[int]bool{}, map[int]bool{}, map[string]bool{}
	for i, try := range tries {
		client := string(columns.ClientHashes[i])
		if !try.IsHeld || users[try.UserLock] || mailboxes[try.MailboxLock] || clients[client] {
			continue
		}
		users[try.UserLock] = true
		mailboxes[try.MailboxLock] = true
		if client != "" { // an unknown client has no budget
			clients[client] = true
		}
		locked = append(locked, calls[i])
	}
	return tx, locked, nil
}
