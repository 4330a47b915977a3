package bulk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/task"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// concurrentSends is how many resends a step has in flight. They fill two of the send path's batches, and so leave most of the
// node's connections to requests.
const concurrentSends = 32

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
	outcomes := make([]string, len(items))
	isSending := map[uuid.UUID]bool{} // by user
	var sends errgroup.Group
	sends.SetLimit(concurrentSends)
	for _, item := range items {
		known := knownOutcome(item)
		if known == "" && isSending[item.UserID] {
			continue // the user's newest verification goes first, and the next step sees what became of it
		}
		outcome := &outcomes[len(ids)]
		ids = append(ids, item.ID)
		if *outcome = known; known == "" {
			isSending[item.UserID] = true
			sends.Go(func() (err error) {
				*outcome, err = a.resend(ctx, item, shownAt, act)
				return err
			})
		}
	}
	if err := sends.Wait(); err != nil {
		return nil, err
	}
	return func(ctx context.Context, tx *postgres.Tx) (task.Progress, error) {
		return settle(ctx, tx, t, ids, outcomes[:len(ids)])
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

func (a *Actions) resend(ctx context.Context, item queries.TaskItemsToResendRow, shownAt time.Time, act auditlog.Act) (string, error) {
	answer, err := a.services.For(item.AppID).ResendInBulk(ctx, item.ID, shownAt, act)
	if errors.Is(err, verification.ErrMailedSince) {
		return AlreadyMailed, nil
	}
	if outcome, isRefusal := refusalOutcomes[problem.CodeOf(err)]; isRefusal {
		return outcome, nil
	}
	if err != nil {
		return "", fmt.Errorf("resend verification %s: %w", ledger.Reference(item.ID), err)
	}
	return outcomeOfReceipt(answer.Receipt.Reason), nil
}
