package verification

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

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
}

type operatorResend struct {
	act              auditlog.Act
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

// Resend asks for another mail, and reopens an expired verification.
func (s *Service) Resend(ctx context.Context, caller Caller, id uuid.UUID, from ledger.EntryPoint) (Answer, error) {
	return s.send(ctx, sendRequest{
		Caller:      caller,
		entryPoint:  from,
		fingerprint: s.keyring.ResendFingerprint(id),
		resendID:    id,
	})
}

// ResendAsOperator asks through the same decision, and may override the cooldown.
func (s *Service) ResendAsOperator(ctx context.Context, requestID, id uuid.UUID, override bool, act auditlog.Act) (Answer, error) {
	if err := act.RequireReason(); err != nil {
		return Answer{}, err
	}
	return s.send(ctx, sendRequest{
		Caller:      Caller{Key: act.Key, RequestID: requestID},
		entryPoint:  ledger.EntryPointConsole,
		fingerprint: s.keyring.OperatorResendFingerprint(id, override),
		resendID:    id,
		operator:    &operatorResend{act: act, overrideCooldown: override},
	})
}

// send is the one way to a verification mail. Creates, signups, resends, retries and reminders all come here.
func (s *Service) send(ctx context.Context, r sendRequest) (Answer, error) {
	if err := RequireKey(r.Key); err != nil {
		return Answer{}, err
	}
	unlock, err := s.turns.Lock(ctx, s.turnsOf(r)...)
	if err != nil {
		return Answer{}, err
	}
	defer unlock()

	request := batchedSend{sendRequest: r, service: s, subject: s.subjectOf(r)}
	answer, err := s.sends.Do(ctx, request)
	if !postgres.LockTimedOut(err) {
		return answer, err
	}
	// A slow request holds the client's lock, or this request is the slow one. If all of that client's requests waited
	// in the database, they would hold every connection. So from here on they wait in memory, and go one at a time.
	unlockWithClient, err := s.turns.Lock(ctx, clientTurn(request.subject.clientHash))
	if err != nil {
		return Answer{}, err
	}
	defer unlockWithClient()
	request.mayWaitForClient = true
	return s.sends.Do(ctx, request)
}

// batchedSend is a request in a batch, which may hold the requests of several apps.
type batchedSend struct {
	sendRequest
	service *Service
	subject sendSubject
	// mayWaitForClient lifts the limit on how long a batch of one waits for its client's lock.
	mayWaitForClient bool
}

type sendCall = batch.Call[batchedSend, Answer]

// sendBatch is the send transaction. On an idle node, a batch has one request.
//
//  1. Lock each request's user, mailbox and client.
//  2. Load what each decision needs (send_load.go).
//  3. Plan each decision and its rows, in a pure function (send_plan.go).
//  4. Write the rows of all the plans (send_write.go), and commit.
func (s shared) sendBatch(ctx context.Context, calls []*sendCall) error {
	tx, err := s.db.BeginPipeline(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)

	if calls, err = lockSends(ctx, tx, calls); err != nil {
		return fmt.Errorf("lock for a send: %w", err)
	}
	if len(calls) == 0 {
		return nil // no lock was free, so each call is run alone
	}
	states, err := tx.SendStatesRead(ctx, columnsOfCalls(calls))
	if err != nil {
		return fmt.Errorf("read the facts for a send: %w", err)
	}

	plans := make([]sendPlan, len(calls))
	// The read cannot see this batch's own mails, but they count against their clients' budgets too.
	plannedMails := map[clientInApp][]time.Time{}
	for i, call := range calls {
		r, state := call.Request, states[i]
		client := clientInApp{app: r.subject.app, hash: string(r.subject.clientHash)}
		state.ClientMails = append(state.ClientMails, plannedMails[client]...)
		if plans[i], err = r.service.loadAndPlan(ctx, tx.Tx, r.sendRequest, state); err != nil {
			return err
		}
		if plans[i].mail != nil && r.subject.clientHash != nil {
			plannedMails[client] = append(plannedMails[client], state.Now)
		}
	}

	if err := writePlans(ctx, tx, plans); err != nil {
		return fmt.Errorf("store a send decision: %w", err)
	}
	return commitAndAnswer(ctx, tx, calls, func(i int) (Answer, error) { return plans[i].answer, plans[i].refusal })
}

// clientInApp is whom a client's budget belongs to.
type clientInApp struct {
	app  ledger.AppID
	hash string
}

// lockSends returns the calls whose locks the transaction holds. It always holds those of a batch of one, which waits for
// them. A larger batch takes only the users and mailboxes that are free, and leaves the other calls to be run alone.
func lockSends(ctx context.Context, tx *postgres.Pipeline, calls []*sendCall) (locked []*sendCall, err error) {
	switch first := calls[0].Request; {
	case len(calls) > 1:
		locked, err = tryLockSends(ctx, tx, calls)
	case first.start != nil:
		locked, err = calls, tx.Later.LockUserAndMailbox(ctx, first.subject.userID, first.subject.mailboxHash)
	default:
		locked, err = calls, tx.Later.LockByVerification(ctx, first.resendID)
	}
	if err != nil {
		return nil, err
	}

	// The clients' locks come last, so whoever holds one waits for no user or mailbox. That keeps the wait for them short.
	var clients [][]byte
	for _, call := range locked {
		if hash := call.Request.subject.clientHash; hash != nil {
			clients = append(clients, hash)
		}
	}
	if len(clients) == 0 {
		return locked, nil
	}
	if len(calls) == 1 && !calls[0].Request.mayWaitForClient {
		if err := tx.Later.LimitLockWait(ctx); err != nil {
			return nil, err
		}
	}
	return locked, tx.Later.LockClients(ctx, clients)
}

// tryLockSends takes one call for each user and each mailbox, because a second call would have to see the first one's rows.
func tryLockSends(ctx context.Context, tx *postgres.Pipeline, calls []*sendCall) (locked []*sendCall, err error) {
	if err := tx.Later.LimitLockWait(ctx); err != nil {
		return nil, err
	}
	columns := columnsOfCalls(calls)
	tries, err := tx.TryLocksForSends(ctx, queries.TryLocksForSendsParams{
		UserIds:         columns.UserIds,
		MailboxHashes:   columns.MailboxHashes,
		VerificationIds: columns.VerificationIds,
	})
	if err != nil {
		return nil, err
	}

	hasUser, hasMailbox := map[int]bool{}, map[int]bool{}
	for i, try := range tries {
		if try.IsHeld && !hasUser[try.UserLock] && !hasMailbox[try.MailboxLock] {
			hasUser[try.UserLock], hasMailbox[try.MailboxLock] = true, true
			locked = append(locked, calls[i])
		}
	}
	return locked, nil
}

// commitAndAnswer ends a batch of sends or links. After a rollback it answers no call, so each is run again alone.
// If the commit got no answer, it may have happened, so each call gets that error and its caller retries with the same key.
func commitAndAnswer[Request, Result any](
	ctx context.Context, tx *postgres.Pipeline, calls []*batch.Call[Request, Result], outcome func(i int) (Result, error),
) error {
	err := tx.Commit(ctx)
	if postgres.RolledBack(err) {
		return err
	}
	for i, call := range calls {
		if err != nil {
			var none Result
			call.Answer(none, err)
		} else {
			call.Answer(outcome(i))
		}
	}
	return nil
}
