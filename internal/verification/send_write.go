package verification

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// writePlans writes every row of a batch's plans. The statements are queued and travel with the commit, unless an operator's
// audit row sends them earlier. No two plans are for the same user, so their order does not matter.
func writePlans(ctx context.Context, tx *postgres.Pipeline, plans []sendPlan) error {
	var rows newRows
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
		if mail.outbox.IsReminder {
			queue(q.ReminderNoteSent(ctx, mail.send.MailboxHash, mail.send.CreatedAt))
		}
	}
	return errors.Join(errs...)
}

// newRows gathers what a batch inserts. Starting a statement costs more than adding a row to it, so each table gets one.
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
		rows.sends.Add(mail.send)
		rows.jobs = append(rows.jobs, postgres.Job{Args: MailJob{EventID: mail.outbox.ID, IsReminder: mail.outbox.IsReminder}})
	}
	if plan.decision != nil {
		rows.commands.Add(plan.decision.command)
		rows.receipts.Add(plan.decision.receipt)
	}
}

// insert goes through the tables in the order that their foreign keys need.
func (rows *newRows) insert(ctx context.Context, tx *postgres.Pipeline) error {
	q := tx.Later
	return errors.Join(
		insertAny(ctx, q.UsersInsert, rows.users, rows.users.Ids),
		insertAny(ctx, q.VerificationsInsert, rows.verifications, rows.verifications.Ids),
		insertAny(ctx, q.RemindersInsert, rows.reminders, rows.reminders.VerificationIds),
		insertAny(ctx, q.TokensInsert, rows.tokens, rows.tokens.Ids),
		insertAny(ctx, q.MailsInsert, rows.mails, rows.mails.Ids),
		insertAny(ctx, q.SendsInsert, rows.sends, rows.sends.Apps),
		insertAny(ctx, q.CommandsInsert, rows.commands, rows.commands.Ids),
		insertAny(ctx, q.ReceiptsInsert, rows.receipts, rows.receipts.CommandIds),
		tx.Enqueue(ctx, rows.jobs...),
	)
}

// insertAny skips a statement that would insert nothing. anyColumn is one of the arrays in columns.
func insertAny[Columns, Value any](ctx context.Context, insert func(context.Context, Columns) error, columns Columns, anyColumn []Value) error {
	if len(anyColumn) == 0 {
		return nil
	}
	return insert(ctx, columns)
}

// finish writes what needs the plan's new rows to be there.
func (plan sendPlan) finish(ctx context.Context, tx *postgres.Pipeline) error {
	if plan.decision == nil {
		return nil
	}
	receipt := plan.decision.receipt
	tx.AfterCommit(func() {
		metrics.Decisions.WithLabelValues(string(receipt.Decision), cmp.Or(string(orZero(receipt.Reason)), "none")).Inc()
	})
	if from := plan.start.copyProofFrom; from != nil {
		return tx.Later.VerificationCopyProof(ctx, *from, receipt.VerificationID)
	}
	if plan.decision.operator != nil {
		return plan.decision.operator.record(ctx, tx.Tx, receipt.VerificationID, receipt.UserID)
	}
	return nil
}

func (o operatorResend) record(ctx context.Context, tx *postgres.Tx, verification, user uuid.UUID) error {
	action := auditlog.Resend
	if o.overrideCooldown {
		action = auditlog.ResendOverride
	}
	// The idempotency key is left out, because the command already holds it.
	act := auditlog.Act{Actor: o.act.Actor, Reason: o.act.Reason}
	return act.Record(ctx, tx, action, auditSubject(verification), &user)
}
