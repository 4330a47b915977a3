package bulk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/task"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// resendItems asks the send path for a mail for each of the next pending verifications. It skips an address that has had a mail after
// shownAt, so two operators who act on the same list send one mail between them.
func (a *Actions) resendItems(ctx context.Context, t task.Task, shownAt time.Time) (task.Write, error) {
	act, err := a.actOf(ctx, t)
	if err != nil {
		return nil, err
	}
	items, err := a.db.TaskItemsToResend(ctx, queries.TaskItemsToResendParams{TaskID: t.ID, RequestKey: act.Key, Most: stepSize})
	if err != nil {
		return nil, fmt.Errorf("read the verifications to resend: %w", err)
	}

	var ids []uuid.UUID
	var outcomes []string
	var recipients []verification.Recipient
	isSending := map[uuid.UUID]bool{} // by user
	for _, item := range items {
		switch known := knownOutcome(item); {
		case known != "":
			ids, outcomes = append(ids, item.ID), append(outcomes, known)
		// A user's newest verification goes first. The others stay pending, and the next step sees what became of it.
		case !isSending[item.UserID]:
			isSending[item.UserID] = true
			recipients = append(recipients, verification.Recipient{App: item.AppID, Verification: item.ID})
		}
	}

	sends, err := a.services.ResendInBulk(ctx, recipients, shownAt, act)
	if err != nil {
		return nil, err
	}
	for i, send := range sends {
		id := recipients[i].Verification
		outcome, err := outcomeOfSend(send)
		if err != nil {
			return nil, fmt.Errorf("resend verification %s: %w", ledger.Reference(id), err)
		}
		ids, outcomes = append(ids, id), append(outcomes, outcome)
	}
	return func(ctx context.Context, tx *postgres.Tx) (task.Progress, error) {
		return settle(ctx, tx, t, ids, outcomes)
	}, nil
}

// knownOutcome returns an item's outcome if it needs no request to the send path, and otherwise "".
func knownOutcome(item queries.TaskItemsToResendRow) string {
	hasReceipt := item.ReceiptVerificationID != nil
	switch {
	case hasReceipt && *item.ReceiptVerificationID == item.ID:
		return outcomeOfReceipt(item.ReceiptReason) // this step was interrupted after the send
	case item.Status == ledger.StatusCancelled:
		return AlreadyCancelled
	case item.Status == ledger.StatusVerified, item.UserHasVerified:
		return AlreadyVerified
	case item.HasNewerMail, hasReceipt && item.ReceiptReason == nil:
		return AlreadyMailed
	case hasReceipt:
		return outcomeOfReceipt(item.ReceiptReason) // what suppressed the user's other verification applies to this one too
	}
	return ""
}

func outcomeOfReceipt(suppressedFor *ledger.Reason) string {
	if suppressedFor == nil {
		return Queued
	}
	return string(*suppressedFor)
}

// refusalOutcomes has the outcome for each way in which the send path may refuse a resend.
var refusalOutcomes = map[problem.Code]string{
	problem.NotFound:              Erased,
	problem.VerificationCancelled: AlreadyCancelled,
	problem.VerificationStopped:   Stopped,
	problem.KeyConflict:           AlreadyMailed,
}

func outcomeOfSend(send verification.SendOutcome) (string, error) {
	if errors.Is(send.Err, verification.ErrMailedSince) {
		return AlreadyMailed, nil
	}
	if outcome, isRefusal := refusalOutcomes[problem.CodeOf(send.Err)]; isRefusal {
		return outcome, nil
	}
	if send.Err != nil {
		return "", send.Err
	}
	return outcomeOfReceipt(send.Result.Receipt.Reason), nil
}
