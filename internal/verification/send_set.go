package verification

// Reminders and operators' bulk resends ask for mail for many people at once. Both use resendAll, which runs the same
// transaction as a single request does: sendBatch.

import (
	"context"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/tracing"
)

// Recipient names a verification whose mail is to be resent, and the verification's app.
type Recipient struct {
	App          ledger.AppID
	Verification uuid.UUID
}

// SendOutcome is what came of one recipient's resend: its answer, or else its refusal or failure.
type SendOutcome = batch.Outcome[Answer]

// ErrMailedSince refuses a bulk resend that another mail has made unnecessary.
var ErrMailedSince = problem.New(problem.Conflict, "This address has had a newer mail.")

// ResendInBulk is ResendAsOperator for many mails that an operator resends in one action. It returns an outcome for each recipient, in
// the same order. It overrides the cooldown, because the mail that began the cooldown did not arrive. The operator has not looked at
// each person, so a stopped verification is refused, and an address that has had a mail after chosenAt gets ErrMailedSince.
func (all *AllApps) ResendInBulk(
	ctx context.Context, recipients []Recipient, chosenAt time.Time, act auditlog.Act,
) ([]SendOutcome, error) {
	if err := act.RequireReason(); err != nil {
		return nil, err
	}
	if err := RequireKey(act.Key); err != nil {
		return nil, err
	}
	operator := operatorResend{act: act, overrideCooldown: true, isBulk: true, chosenAt: chosenAt}
	return all.resendAll(ctx, recipients, func(requestID, id uuid.UUID) sendRequest {
		return all.operatorRequest(requestID, id, operator)
	}), nil
}

// resendAll decides a resend for each recipient, and returns the outcomes in the same order. requestFor builds a verification's request.
// Unlike send, it locks no in-memory mutex, because DoAll already bounds the connections that can wait for a lock.
func (all *AllApps) resendAll(
	ctx context.Context, recipients []Recipient, requestFor func(requestID, id uuid.UUID) sendRequest,
) []SendOutcome {
	requests := make([]batchedSend, len(recipients))
	for i, recipient := range recipients {
		service, r := all.For(recipient.App), requestFor(uuid.Must(uuid.NewV7()), recipient.Verification)
		_, r.span = tracing.Start(ctx, "decide", tracing.Producer)
		requests[i] = batchedSend{sendRequest: r, service: service, subject: service.subjectOf(r)}
	}
	outcomes := all.sends.DoAll(ctx, requests)
	for i, outcome := range outcomes {
		endDecisionSpan(requests[i].span, outcome.Result, outcome.Err)
	}
	return outcomes
}
