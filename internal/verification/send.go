package verification

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

var errKeyConflict = problem.New(problem.KeyConflict, "This key was already used for a different request. Use a new key.")

// sendRequest is one request for a mail.
type sendRequest struct {
	Caller
	entryPoint ledger.EntryPoint
	// fingerprint tells a retry from another request with the same idempotency key.
	fingerprint []byte

	// A request is either a start, which names a user and an address, or a resend of a verification.
	start    *start
	resendID uuid.UUID

	// operator is set for a resend from the console.
	operator *operatorResend
	// reminder is set if nobody asked.
	reminder *dueReminder
}

type operatorResend struct {
	act              audit.Act
	overrideCooldown bool
}

// Answer is what a request for a mail gets, the first time and on every retry.
type Answer struct {
	Receipt Receipt
	// Body is the receipt's JSON as it was first written.
	Body []byte
	// Code is the HTTP status of a first answer. It is 0 for a retry.
	Code     int
	Replayed bool
}

// send is the one way to a verification mail. In one transaction, it does three things:
//
//  1. lockForSend and load lock the user and the mailbox, and read all that the decision needs.
//  2. planSend, a pure function, decides, and works out every row.
//  3. apply writes those rows, and commits.
//
// sendAlone shows these steps. The requests of a rush share them: see send_together.go.
func (s *Service) send(ctx context.Context, r sendRequest) (Answer, error) {
	if err := RequireKey(r.Key); err != nil {
		return Answer{}, err
	}
	done, err := s.turns.Wait(ctx, s.turnsOf(r)...)
	if err != nil {
		return Answer{}, err
	}
	defer done()
	return s.sends.Do(ctx, askedSend{sendRequest: r, service: s, subject: s.subjectOf(r)})
}

// sendAlone is the transaction of one request.
func (s *Service) sendAlone(ctx context.Context, r sendRequest) (Answer, error) {
	tx, state, err := s.lockForSend(ctx, r)
	if err != nil {
		return Answer{}, err
	}
	defer tx.Close(ctx)
	if state.KeyUsed {
		return replay(ctx, tx, r, state.UserID)
	}

	snap, err := s.load(ctx, tx.Tx, r, state)
	if err != nil {
		return Answer{}, err
	}
	if snap.tag != "" {
		if snap.tag, err = tally.FindOrAddLabel(ctx, tx.Tx, s.app, snap.tag); err != nil {
			return Answer{}, err
		}
	}
	return s.planAndApply(ctx, tx, r, snap)
}

func (s *Service) planAndApply(ctx context.Context, tx *postgres.BatchedTx, r sendRequest, snap snapshot) (Answer, error) {
	plan, err := s.plan(r, snap)
	if err != nil {
		return Answer{}, err
	}
	if err := apply(ctx, tx, r, snap, plan); err != nil {
		return Answer{}, err
	}
	countDecision(plan.answer.Receipt)
	return plan.answer, nil
}

func (s *Service) plan(r sendRequest, snap snapshot) (sendPlan, error) {
	return planSend(planInput{
		request:   r,
		snapshot:  snap,
		ids:       newIDs(),
		keys:      s.keyring.ServerKeys,
		publicURL: s.publicURLUnder(snap.settings),
	})
}

// replay answers an idempotency key that was used before, and notes the retry for the console's timeline.
func replay(ctx context.Context, tx *postgres.BatchedTx, r sendRequest, user uuid.UUID) (Answer, error) {
	first, err := tx.CommandByKey(ctx, r.Key, user)
	if err != nil {
		return Answer{}, fmt.Errorf("read the key's first answer: %w", err)
	}
	conflict := !bytes.Equal(first.Fingerprint, r.fingerprint)
	var writes queries.Batch
	writes.CommandReplayInsert(queries.CommandReplayInsertParams{CorrelationID: r.RequestID, CommandID: first.ID, Conflict: conflict})
	if err := tx.Commit(ctx, &writes); err != nil {
		return Answer{}, fmt.Errorf("note a retry: %w", err)
	}
	if conflict {
		return Answer{}, errKeyConflict
	}
	answer := Answer{Body: []byte(first.Response), Replayed: true}
	if err := json.Unmarshal(answer.Body, &answer.Receipt); err != nil {
		return Answer{}, fmt.Errorf("decode the key's first answer: %w", err)
	}
	return answer, nil
}

func countDecision(receipt Receipt) {
	reason := "none"
	if receipt.Reason != nil {
		reason = string(*receipt.Reason)
	}
	metrics.Decisions.WithLabelValues(string(receipt.Decision), reason).Inc()
}
