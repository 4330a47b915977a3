package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// apply writes a plan and commits. The ledger's rows and the mail's job travel with the commit, in one round trip.
func apply(ctx context.Context, tx *postgres.BatchedTx, r sendRequest, snap snapshot, plan sendPlan) error {
	if r.operator != nil {
		if err := r.operator.record(ctx, tx.Tx, plan.receipt); err != nil {
			return err
		}
	}
	if plan.mail != nil && r.reminder != nil {
		if err := noteReminder(ctx, tx.Tx, snap); err != nil {
			return err
		}
	}
	if plan.mail != nil && snap.userIsLost {
		if err := tally.ClearLoss(ctx, tx.Tx, snap.userID); err != nil {
			return err
		}
	}

	var writes queries.Batch
	if err := plan.addTo(tx, &writes); err != nil {
		return err
	}
	writes.TalliesInsert(plan.counts.Rows())
	if err := tx.Commit(ctx, &writes); err != nil {
		return fmt.Errorf("store a send decision: %w", err)
	}
	return nil
}

// addTo leaves the counts out, which several plans can write as one.
func (plan sendPlan) addTo(tx *postgres.BatchedTx, writes *queries.Batch) error {
	plan.start.addTo(writes)
	if plan.mail != nil {
		plan.mail.addTo(writes)
		if err := tx.EnqueueWith(writes, MailJob{EventID: plan.mail.outbox.ID, IsReminder: plan.mail.outbox.IsReminder}); err != nil {
			return err
		}
	}
	writes.CommandInsert(plan.command)
	writes.ReceiptInsert(queries.ReceiptInsertParams(plan.receipt))
	return nil
}

func (plan startPlan) addTo(writes *queries.Batch) {
	for _, id := range plan.cancel {
		writes.VerificationCancel(ledger.CancelCauseAddressChange, id)
		addRevocation(writes, id)
	}
	if plan.newUser != nil {
		writes.UserInsert(insertOf(*plan.newUser))
	} else if plan.newcomer != nil {
		writes.UserRecount(recountOf(*plan.newcomer))
	}
	if plan.newVerification != nil {
		writes.VerificationInsert(*plan.newVerification)
	}
	if plan.reminder != nil {
		writes.ReminderInsert(*plan.reminder)
	}
	if plan.continued != nil {
		writes.VerificationContinue(*plan.continued)
	}
	if plan.copyProofFrom != nil {
		writes.VerificationCopyProof(*plan.copyProofFrom, plan.newVerification.ID)
	}
}

func insertOf(u ledger.User) queries.UserInsertParams {
	return queries.UserInsertParams{
		ID:              u.ID,
		AppID:           u.AppID,
		Origin:          u.Origin,
		ExternalID:      u.ExternalID,
		SettingsVersion: u.SettingsVersion,
		Provider:        u.Provider,
		Mailed:          u.Mailed,
		Proofs:          u.Proofs,
		SuccessorFor:    u.SuccessorFor,
		CreatedAt:       u.CreatedAt,
		Language:        u.Language,
		Tag:             u.Tag,
		Loss:            u.Loss,
		Reminded:        u.Reminded,
		Experiment:      u.Experiment,
		InTrial:         u.InTrial,
	}
}

func recountOf(u ledger.User) queries.UserRecountParams {
	return queries.UserRecountParams{
		ID:              u.ID,
		SettingsVersion: u.SettingsVersion,
		CreatedAt:       u.CreatedAt,
		Language:        u.Language,
		Loss:            u.Loss,
		Experiment:      u.Experiment,
		InTrial:         u.InTrial,
	}
}

func (plan mailPlan) addTo(writes *queries.Batch) {
	switch plan.token.action {
	case ledger.TokenActionIssued:
		writes.TokenInsert(*plan.token.insert)
	case ledger.TokenActionReused:
		writes.TokenRestart(*plan.token.restart)
	case ledger.TokenActionRotated:
		addRevocation(writes, plan.outbox.VerificationID)
		writes.TokenInsert(*plan.token.insert)
	}
	writes.OutboxInsert(plan.outbox)
	writes.SendInsert(plan.send)
}

// addRevocation kills a verification's open token, and the mails that wait to carry it.
func addRevocation(writes *queries.Batch, verification uuid.UUID) {
	writes.TokenRevoke(verification)
	writes.OutboxCancelQueued(verification)
}

func (o operatorResend) record(ctx context.Context, tx *postgres.Tx, receipt ledger.Receipt) error {
	action := audit.Resend
	if o.overrideCooldown {
		action = audit.ResendOverride
	}
	// Without its idempotency key, which the command holds.
	act := audit.Act{Actor: o.act.Actor, Reason: o.act.Reason}
	return act.Record(ctx, tx, action, auditSubject(receipt.VerificationID), &receipt.UserID)
}
