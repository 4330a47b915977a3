package verification

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/priority"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/tracing"
	"counterfoil/queries"
)

// sendRequest is one request for a mail.
type sendRequest struct {
	Caller
	entryPoint ledger.EntryPoint
	// fingerprint is a hash of the request's fields. It tells a retry from a different request with the same idempotency key.
	fingerprint []byte

	// A request sets either start (a create request or a signup) or resendID (the verification whose mail is to be resent).
	start    *start
	resendID uuid.UUID

	// operator is set for a resend from the console.
	operator *operatorResend

	// span is the span of this request's decision. A batch's context cannot carry it, since other requests share that context.
	span tracing.Span
}

type operatorResend struct {
	act              auditlog.Act
	overrideCooldown bool
	// isBulk is true if the operator resent many mails in one action, so that nobody is known to be waiting for this one.
	isBulk bool
	// chosenAt is when the operator chose the mails of a bulk resend.
	chosenAt time.Time
}

// urgency returns what the request tells about who is waiting for its mail. origin is the origin of the request's user.
func (r sendRequest) urgency(origin ledger.Origin, purpose ledger.Purpose) priority.Request {
	return priority.Request{
		IsBulk: r.entryPoint == ledger.EntryPointReminder || orZero(r.start).isBulk || orZero(r.operator).isBulk,
		// An app knows a client's IP address only while that client is making a request of its own.
		IsAwaited:   r.entryPoint != ledger.EntryPointAPICreate || r.Client.IsValid() || purpose.Rules().IsAwaited,
		IsAnonymous: origin == ledger.OriginHosted && !r.entryPoint.IsAuthenticated(),
	}
}

// Answer is the response to a request for a mail. A retry with the same idempotency key gets the same receipt and body.
type Answer struct {
	Receipt Receipt
	// Body is the receipt's JSON as it was first written.
	Body []byte
	// Code is the HTTP status to respond with. It is 0 for a retry.
	Code     int
	Replayed bool
}

// Resend asks for another mail for a verification. If the send rule allows the mail, an expired verification becomes pending again.
func (s *Service) Resend(ctx context.Context, caller Caller, id uuid.UUID, from ledger.EntryPoint) (Answer, error) {
	return s.send(ctx, s.resendRequest(caller, id, from))
}

func (s shared) resendRequest(caller Caller, id uuid.UUID, from ledger.EntryPoint) sendRequest {
	return sendRequest{Caller: caller, entryPoint: from, fingerprint: s.keyring.ResendFingerprint(id), resendID: id}
}

// ResendAsOperator is Resend for an operator, who must give a reason and may override the cooldown. The other limits still apply.
func (s *Service) ResendAsOperator(ctx context.Context, requestID, id uuid.UUID, override bool, act auditlog.Act) (Answer, error) {
	if err := act.RequireReason(); err != nil {
		return Answer{}, err
	}
	return s.send(ctx, s.operatorRequest(requestID, id, operatorResend{act: act, overrideCooldown: override}))
}

func (s shared) operatorRequest(requestID, id uuid.UUID, operator operatorResend) sendRequest {
	return sendRequest{
		Caller:      Caller{Key: operator.act.Key, RequestID: requestID},
		entryPoint:  ledger.EntryPointConsole,
		fingerprint: s.keyring.OperatorResendFingerprint(id, operator.overrideCooldown),
		resendID:    id,
		operator:    &operator,
	}
}

func (r sendRequest) isBulkResend() bool { return r.operator != nil && r.operator.isBulk }

// send decides whether a request gets a mail, stores the decision and returns its receipt. Every create request,
// signup, single resend and retry comes through here. The group commit in s.sends runs the transaction, sendBatch.
func (s *Service) send(ctx context.Context, r sendRequest) (answer Answer, err error) {
	if err := RequireKey(r.Key); err != nil {
		return Answer{}, err
	}
	ctx, r.span = tracing.Start(ctx, "decide", tracing.Producer)
	defer func() { endDecisionSpan(r.span, answer, err) }()

	unlock, err := s.mutex.Lock(ctx, s.mutexKeysOf(r)...)
	if err != nil {
		return Answer{}, err
	}
	defer unlock()

	request := batchedSend{sendRequest: r, service: s, subject: s.subjectOf(r)}
	answer, err = s.sends.Do(ctx, request)
	if !postgres.LockTimedOut(err) {
		return answer, err
	}
	// The wait for the database lock on this client (an IP address) timed out, so one of its requests is slow. If all its requests waited
	// in the database, they would hold every connection. So queue them in memory, and retry one at a time with no lock timeout.
	unlockClient, err := s.mutex.Lock(ctx, clientMutexKey(request.subject.clientHash))
	if err != nil {
		return Answer{}, err
	}
	defer unlockClient()
	request.mayWaitForClient = true
	return s.sends.Do(ctx, request)
}

// batchedSend is a request in a batch. It carries its own app's service, because a batch may hold the requests of several apps.
type batchedSend struct {
	sendRequest
	service *Service
	subject sendSubject
	// mayWaitForClient lets a batch of one wait for its client's database lock with no lock timeout.
	mayWaitForClient bool
}

type sendCall = batch.Call[batchedSend, Answer]

// sendBatch is the transaction that decides which requests of a batch get a mail. On an idle node, a batch has one request.
//
//  1. Lock each request's user, mailbox and client (send_lock.go).
//  2. Load what each decision needs (send_load.go and send_reads.go).
//  3. Plan each decision and its rows, in a pure function (send_plan.go).
//  4. Write the rows of all the plans, and commit.
func (s shared) sendBatch(ctx context.Context, calls []*sendCall) error {
	tx, err := s.db.BeginPipeline(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)

	calls, states, err := lockAndRead(ctx, tx, calls)
	if err != nil {
		return fmt.Errorf("lock and read the facts for a send: %w", err)
	}
	if len(calls) == 0 {
		return nil // no lock was free, so each call is run alone
	}

	reads := newBatchReads(tx.Tx, calls)
	plans := make([]sendPlan, len(calls))
	// SendStatesRead cannot see the mails that this batch plans, so they are tracked here to count against their clients' budgets.
	plannedMails := map[clientInApp][]time.Time{}
	for i, call := range calls {
		r, state := call.Request, states[i]
		client := clientInApp{app: r.subject.app, hash: string(r.subject.clientHash)}
		state.ClientMails = append(state.ClientMails, plannedMails[client]...)
		if plans[i], err = r.service.loadAndPlan(ctx, tx.Tx, reads, r.sendRequest, state); err != nil {
			return err
		}
		r.span.SetInt("counterfoil.batch_size", len(calls))
		plans[i].traceparent = r.span.Traceparent()
		if plans[i].mail != nil && r.subject.clientHash != nil {
			plannedMails[client] = append(plannedMails[client], state.Now)
		}
	}

	if err := writePlans(ctx, tx, plans); err != nil {
		return fmt.Errorf("store a send decision: %w", err)
	}
	return commitAndAnswer(ctx, tx, calls, func(i int) (Answer, error) { return plans[i].answer, plans[i].refusal })
}

// clientInApp identifies a client's mail budget. A client has a separate budget in each app.
type clientInApp struct {
	app  ledger.AppID
	hash string
}

// commitAndAnswer commits a batch, and gives call i the result of outcome(i). If the transaction was rolled back, it
// returns the error and answers no call, so the calls of a larger batch are run again one by one. After any other error
// the commit may have happened, so every call gets that error, and its caller must retry with the same idempotency key.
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

// mutexKeysOf returns the in-memory mutex keys that a request must lock, in the same order as its database locks.
func (s *Service) mutexKeysOf(r sendRequest) []string {
	if r.start == nil {
		return []string{verificationMutexKey(r.resendID)}
	}
	return []string{userMutexKey(r.start.userID), mailboxMutexKey(s.keyring.MailboxHash(r.start.address.Mailbox()))}
}

const maxKey = 255

// RequireKey refuses a missing or malformed idempotency key.
func RequireKey(key string) error {
	if key == "" {
		return problem.New(problem.KeyRequired, "This request needs a key, in the header Idempotency-Key or X-Request-Key.")
	}
	return checkKey(key)
}

// checkKey refuses a malformed idempotency key, but not a missing one.
func checkKey(key string) error {
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if len(key) > maxKey || strings.ContainsFunc(key, unprintable) {
		return problem.New(problem.InvalidKey, "A key has 1 to %d printable ASCII characters.", maxKey)
	}
	return nil
}

// writePlans writes every row of a batch's plans. The statements are queued and sent with the commit.
// No two plans are for the same user, so the order of the plans does not matter.
func writePlans(ctx context.Context, tx *postgres.Pipeline, plans []sendPlan) error {
	rows := newRows{pauses: queries.TokensPauseParams{LongestWait: priority.LongestBulkWait}}
	for _, plan := range plans {
		// The updates come first: a verification's old token must be revoked before it can have a new one.
		if err := plan.updateExistingRows(ctx, tx.Later); err != nil {
			return err
		}
		rows.add(plan)
	}
	if err := rows.insert(ctx, tx); err != nil {
		return err
	}
	for _, plan := range plans {
		if err := plan.finish(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (plan sendPlan) updateExistingRows(ctx context.Context, q *queries.Queries) error {
	var errs []error
	queue := func(err error) { errs = append(errs, err) }

	for _, id := range plan.start.cancel {
		queue(cancel(ctx, q, ledger.CancelCauseAddressChange, id))
	}
	if plan.start.continued != nil {
		queue(q.VerificationContinue(ctx, *plan.start.continued))
	}
	if plan.reminder != nil {
		queue(plan.reminder.advance(ctx, q))
	}
	if plan.retry != nil {
		queue(q.CommandReplayInsert(ctx, *plan.retry))
	}

	if mail := plan.mail; mail != nil {
		if mail.token.action == ledger.TokenActionRotated {
			queue(revokeToken(ctx, q, mail.outbox.VerificationID))
		}
		if mail.token.restart != nil {
			queue(q.TokenRestart(ctx, *mail.token.restart))
		}
		if mail.outbox.IsReminder && !mail.isUncounted {
			queue(q.ReminderNoteSent(ctx, mail.send.MailboxHash, mail.send.CreatedAt))
		}
	}
	return errors.Join(errs...)
}

// newRows gathers the rows that a batch inserts. Each table gets one INSERT, because a statement costs more than an extra row.
type newRows struct {
	users         queries.UsersInsertParams
	verifications queries.VerificationsInsertParams
	reminders     queries.RemindersInsertParams
	tokens        queries.TokensInsertParams
	mails         queries.MailsInsertParams
	sends         queries.SendsInsertParams
	commands      queries.CommandsInsertParams
	receipts      queries.ReceiptsInsertParams
	jobs          []postgres.Job
	// pauses names the bulk mails, whose lifetimes do not run while they wait for their turn.
	pauses queries.TokensPauseParams
}

func (rows *newRows) add(plan sendPlan) {
	if plan.start.newUser != nil {
		rows.users.Add(*plan.start.newUser)
	}
	if plan.start.newVerification != nil {
		rows.verifications.Add(*plan.start.newVerification)
	}
	if plan.start.reminder != nil {
		rows.reminders.Add(*plan.start.reminder)
	}
	if mail := plan.mail; mail != nil {
		if mail.token.insert != nil {
			rows.tokens.Add(*mail.token.insert)
		}
		rows.mails.Add(mail.outbox)
		if !mail.isUncounted {
			rows.sends.Add(mail.send)
		}
		job := MailJob{EventID: mail.outbox.ID, Traceparent: plan.traceparent}
		rows.jobs = append(rows.jobs, postgres.Job{Args: job, Queue: priority.Named(mail.outbox.Class).Queue})
		if mail.outbox.Class == ledger.MailClassBulk {
			rows.pauses.MailIds = append(rows.pauses.MailIds, mail.outbox.ID)
		}
	}
	if plan.decision != nil {
		rows.commands.Add(plan.decision.command)
		rows.receipts.Add(plan.decision.receipt)
	}
}

// insert queues the INSERT statements in the order that the tables' foreign keys need, and then the mails' River jobs.
func (rows *newRows) insert(ctx context.Context, tx *postgres.Pipeline) error {
	q := tx.Later
	return errors.Join(
		insertUnlessEmpty(ctx, q.UsersInsert, rows.users, rows.users.Ids),
		insertUnlessEmpty(ctx, q.VerificationsInsert, rows.verifications, rows.verifications.Ids),
		insertUnlessEmpty(ctx, q.RemindersInsert, rows.reminders, rows.reminders.VerificationIds),
		insertUnlessEmpty(ctx, q.TokensInsert, rows.tokens, rows.tokens.Ids),
		insertUnlessEmpty(ctx, q.MailsInsert, rows.mails, rows.mails.Ids),
		insertUnlessEmpty(ctx, q.TokensPause, rows.pauses, rows.pauses.MailIds),
		insertUnlessEmpty(ctx, q.SendsInsert, rows.sends, rows.sends.Apps),
		insertUnlessEmpty(ctx, q.CommandsInsert, rows.commands, rows.commands.Ids),
		insertUnlessEmpty(ctx, q.ReceiptsInsert, rows.receipts, rows.receipts.CommandIds),
		tx.Enqueue(ctx, rows.jobs...),
	)
}

// insertUnlessEmpty calls insert, unless there are no rows. anyColumn is any of the arrays in columns, and gives the number of rows.
func insertUnlessEmpty[Columns, Value any](ctx context.Context, insert func(context.Context, Columns) error, columns Columns, anyColumn []Value) error {
	if len(anyColumn) == 0 {
		return nil
	}
	return insert(ctx, columns)
}

// finish runs once the plan's rows are inserted. If the plan calls for it, finish marks the new verification as verified by an earlier
// signup, or writes an operator's audit row. It also arranges for the decision to be counted in the metrics after the commit.
func (plan sendPlan) finish(ctx context.Context, tx *postgres.Pipeline) error {
	if plan.decision == nil {
		return nil
	}
	receipt := plan.decision.receipt
	tx.AfterCommit(func() { metrics.Of(plan.decision.app).CountDecision(receipt, plan.decision.purpose) })
	if from := plan.start.copyProofFrom; from != nil {
		return tx.Later.VerificationCopyProof(ctx, *from, receipt.VerificationID)
	}
	if plan.decision.operator != nil {
		return plan.decision.operator.record(ctx, tx, receipt.VerificationID, receipt.UserID)
	}
	return nil
}

func (o operatorResend) record(ctx context.Context, tx *postgres.Pipeline, verification, user uuid.UUID) error {
	action := auditlog.Resend
	if o.overrideCooldown {
		action = auditlog.ResendOverride
	}
	// The audit row omits the idempotency key, because the command's row already holds that key.
	act := auditlog.Act{Actor: o.act.Actor, Reason: o.act.Reason}
	return act.RecordLater(ctx, tx, action, auditSubject(verification), &user)
}

// MailJob asks the worker in internal/mail/delivery to send one mail. It names no person, so erasure need not search jobs.
// The job's queue tells the mail's class.
type MailJob struct {
	EventID uuid.UUID `json:"event_id"`
	// The worker sets these two fields for a retry. Timeouts counts the attempts that ran out of time, and FailedRelay
	// is the relay that caused the last attempt to fail.
	Timeouts    int    `json:"timeouts,omitzero"`
	FailedRelay string `json:"failed_relay,omitzero"`
	// WasUnsent is true if FailedRelay accepted the mail, and its provider then reported that it did not send it.
	WasUnsent bool `json:"was_unsent,omitzero"`
	// Traceparent names the span of the decision to send the mail. It is empty while tracing is off.
	Traceparent string `json:"traceparent,omitzero"`
}

// Kind returns the name under which River, the job queue, stores this type of job.
func (MailJob) Kind() string { return "send_mail" }

// InsertOpts sets MaxAttempts so high that retries end when the link expires, and not because River gives up.
// A job that is enqueued with no queue of its own is normal mail.
func (MailJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: priority.Named(ledger.MailClassNormal).Queue, MaxAttempts: 10_000}
}
