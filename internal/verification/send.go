package verification

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// request is one wish for a mail. It has either a verification to resend, or a start.
type request struct {
	Caller
	entry       ledger.EntryPoint
	fingerprint []byte
	resend      uuid.UUID
	start       *start
	override    bool
	// also runs in the transaction of a new decision.
	also func(tx *postgres.Tx, user uuid.UUID) error
}

// Answer is what a send request gets, the first time and on every retry.
type Answer struct {
	Receipt Receipt
	// Body is the receipt as it was first written, and Code the status that it went with.
	Body     []byte
	Code     int
	Replayed bool
	conflict bool
}

// send is the one way to a verification mail.
func (s *Service) send(ctx context.Context, r request) (answer Answer, err error) {
	if err := RequireKey(r.Key); err != nil {
		return answer, err
	}
	err = s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		state, err := s.lockAndRead(ctx, tx, r)
		if err != nil {
			return err
		}
		if state.KeyUsed {
			answer, err = replay(ctx, tx, r, &state)
		} else {
			answer, err = s.decide(ctx, tx, r, &state)
		}
		return err
	})
	switch {
	case err != nil:
		return Answer{}, err
	case answer.conflict:
		return Answer{}, problem.New(problem.KeyConflict, "This key was already used for a different request. Use a new key.")
	case !answer.Replayed:
		reason := cmp.Or(orZero(answer.Receipt.Reason), "none")
		metrics.Decisions.WithLabelValues(string(answer.Receipt.Decision), string(reason)).Inc()
	}
	return answer, nil
}

func (s *Service) lockAndRead(ctx context.Context, tx *postgres.Tx, r request) (state queries.SendStateReadRow, err error) {
	read := queries.SendStateReadParams{RequestKey: r.Key, ClientHash: s.clientHash(r.Client), Origin: ledger.OriginAPI}
	if st := r.start; st != nil {
		read.Origin, read.UserID, read.BrowserOwns = st.origin, st.user, st.browserOwns
		read.Reverify = st.reverify
		if st.origin == ledger.OriginAPI {
			read.APIUserID = &st.externalID
		}
		read.AddressHash, read.MailboxHash = s.Keys.AddressHash(st.address.Folded()), s.Keys.MailboxHash(st.address.Mailbox())
		err = tx.LockUserAndMailbox(ctx, read.UserID, read.MailboxHash)
	} else {
		read.VerificationID = &r.resend
		err = tx.LockByVerification(ctx, r.resend)
	}
	if err != nil {
		return state, err
	}
	if state, err = tx.SendStateRead(ctx, read); err == nil && r.start == nil && state.VerificationID == nil {
		err = ErrNotFound
	}
	return state, err
}

// replay answers a key that was used before, and notes the retry for the timeline.
func replay(ctx context.Context, tx *postgres.Tx, r request, state *queries.SendStateReadRow) (Answer, error) {
	first, err := tx.CommandByKey(ctx, r.Key, state.UserID)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Body: []byte(first.Response), Replayed: true, conflict: !bytes.Equal(first.Fingerprint, r.fingerprint)}
	return answer, errors.Join(
		json.Unmarshal(answer.Body, &answer.Receipt),
		tx.CommandReplayInsert(ctx, queries.CommandReplayInsertParams{CorrelationID: r.RequestID, CommandID: first.ID, Conflict: answer.conflict}),
	)
}

// decide applies the rule to a new request, and writes its command and receipt.
func (s *Service) decide(ctx context.Context, tx *postgres.Tx, r request, state *queries.SendStateReadRow) (Answer, error) {
	if orZero(state.Status) == ledger.StatusCancelled {
		return Answer{}, errCancelled
	}
	current, err := s.Settings.Version(ctx, tx.Queries, state.SettingsVersion)
	if err != nil {
		return Answer{}, err
	}
	var sheet tally.Sheet
	if orZero(state.Status) == ledger.StatusPending && !state.Resent && r.entry != ledger.EntryPointConsole {
		sheet.Add(state.Now, tally.TimeToResend, tally.Bucket(state.Now.Sub(*state.StartedAt)))
	}
	if r.start != nil {
		if err := r.start.open(ctx, tx, state, current, &sheet); err != nil {
			return Answer{}, err
		}
	}

	facts := factsOf(state)
	facts.Override = r.override
	verdict := Decide(facts, current)
	row := queries.Receipt{
		CommandID: newOrderedID(), UserID: state.UserID, RequestKey: r.Key, VerificationID: *state.VerificationID,
		EntryPoint: r.entry, Decision: ledger.DecisionSuppressed, Reason: &verdict.Reason, CooldownOverridden: verdict.Overridden,
		CooldownBucket: verdict.Bucket, SettingsVersion: current.Version, CreatedAt: state.Now,
	}
	if verdict.Sends() {
		ordinal, err := s.queueMail(ctx, tx, r, state, current, &row)
		if err != nil {
			return Answer{}, err
		}
		verdict.RetryAt = Decide(facts.AfterMail(ordinal), current).RetryAt
	}
	if !verdict.RetryAt.IsZero() {
		row.RetryAt = &verdict.RetryAt
	}
	sheet.Add(state.Now, tally.Decisions, cmp.Or(string(verdict.Reason), string(ledger.DecisionSent)))

	answer, err := s.record(ctx, tx, r, row)
	if err == nil && r.also != nil {
		err = r.also(tx, state.UserID)
	}
	if err := errors.Join(err, sheet.Write(ctx, tx)); err != nil || !verdict.Sends() {
		return answer, err
	}
	// Last, since River's insert is a round trip, and takes the held-back writes along.
	return answer, tx.Enqueue(ctx, MailJob{EventID: *row.OutboxEventID})
}

// record stores the command with its answer, and the receipt.
func (s *Service) record(ctx context.Context, tx *postgres.Tx, r request, row queries.Receipt) (answer Answer, err error) {
	answer = Answer{Receipt: s.receiptOf(row), Code: http.StatusAccepted}
	if r.start != nil {
		answer.Receipt.suggest(r.start.address)
	}
	if answer.Body, err = json.Marshal(answer.Receipt); err != nil {
		return answer, err
	}
	status := ledger.CommandStatusCompleted
	if row.Decision == ledger.DecisionSent {
		status = ledger.CommandStatusStarted
		if r.entry == ledger.EntryPointAPICreate {
			answer.Code = http.StatusCreated
		}
	}
	return answer, tx.ReceiptInsert(ctx, queries.ReceiptInsertParams{
		CommandID: row.CommandID, UserID: row.UserID, RequestKey: r.Key, VerificationID: row.VerificationID, EntryPoint: r.entry,
		Decision: row.Decision, Reason: row.Reason, CooldownOverridden: row.CooldownOverridden, CooldownBucket: row.CooldownBucket, RetryAt: row.RetryAt,
		TokenVersion: row.TokenVersion, TokenAction: row.TokenAction, OutboxEventID: row.OutboxEventID, SettingsVersion: row.SettingsVersion, CreatedAt: row.CreatedAt,
		Fingerprint: r.fingerprint, Status: status, Response: string(answer.Body), ResponseCode: answer.Code, CorrelationID: r.RequestID,
	})
}
