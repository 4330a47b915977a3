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

// sendTogether answers nobody if it returns an error. Should its commit have happened after all, each key then finds its answer.
func (s shared) sendTogether(ctx context.Context, calls []*sendCall) error {
	tx, locked, err := s.lockTogether(ctx, calls)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	states, err := tx.SendStatesRead(ctx, columnsOfCalls(locked))
	if err != nil {
		return fmt.Errorf("read the facts for a group of sends: %w", err)
	}

	answers := map[*sendCall]Answer{}
	var writes queries.Batch
	var counts tally.Counts
	for i, call := range locked {
		asked := call.Request
		if !asked.isPlain(states[i]) {
			continue
		}
		snap, err := asked.service.load(ctx, tx.Tx, asked.sendRequest, states[i])
		if err != nil {
			return err
		}
		// A refusal ends the group too, since loading may have added a tag.
		plan, err := asked.service.plan(asked.sendRequest, snap)
		if err != nil {
			return err
		}
		if err := plan.addTo(tx, &writes); err != nil {
			return err
		}
		counts.AddAll(plan.counts)
		answers[call] = plan.answer
	}

	writes.TalliesInsert(counts.Rows())
	writes.JoinInserts()
	if err := tx.Commit(ctx, &writes); err != nil {
		return fmt.Errorf("store a group of send decisions: %w", err)
	}
	for call, answer := range answers {
		countDecision(answer.Receipt)
		call.Answer(answer, nil)
	}
	return nil
}

// isPlain is false for a retry, an unknown verification, and a request for which apply does more than write the plan.
// Nor does it hold for a user who began with a signup, whose plan may copy a proof into a row that it has just inserted.
func (asked askedSend) isPlain(state queries.SendStatesReadRow) bool {
	isUnknown := asked.start == nil && state.VerificationID == nil
	needsMore := asked.operator != nil || asked.reminder != nil || state.UserIsLost
	return !state.KeyUsed && !isUnknown && !needsMore && !state.BeganAsSignup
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
	tx, err = s.db.BeginBatched(ctx, &queries.Batch{}, func(q *queries.Queries) (err error) {
		tries, err = q.TryLocksForSends(ctx, queries.TryLocksForSendsParams{
			UserIds:         columns.UserIds,
			MailboxHashes:   columns.MailboxHashes,
			VerificationIds: columns.VerificationIds,
		})
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("lock a group's users and mailboxes: %w", err)
	}
	users, mailboxes, clients := map[int]bool{}, map[int]bool{}, map[string]bool{}
	for i, try := range tries {
		client := string(columns.ClientHashes[i])
		if !try.IsHeld || users[try.UserLock] || mailboxes[try.MailboxLock] || clients[client] {
			continue
		}
		users[try.UserLock] = true
		mailboxes[try.MailboxLock] = true
		clients[client] = client != "" // an unknown client has no budget
		locked = append(locked, calls[i])
	}
	return tx, locked, nil
}
