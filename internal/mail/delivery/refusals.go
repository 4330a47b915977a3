package delivery

// A broken relay may answer "no such user" for every recipient. Each such refusal fails its mail and may block the address, as
// usual. But the mails that a relay refuses in a row are also remembered, as a streak.
//
// A streak ends when any relay accepts a mail. A streak of one refusal is then forgotten. In a longer streak, every refusal is
// undone: its block is lifted, and its mail gets one more try. If the mail is refused again, that refusal is final.

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/priority"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// refusalRetried is the fate of a refusal that has been undone. Until then, its fate is "failed".
const refusalRetried = "retried"

// applyRefusal fails a mail whose recipient the relay has refused. Unless this was the mail's second try, it also adds the mail
// to the relay's streak of refusals.
func applyRefusal(ctx context.Context, tx *postgres.Tx, mail *Outgoing, a attempt) error {
	if err := applyChange(ctx, tx, mail, changeOfAttempt(a)); err != nil {
		return err
	}
	if mail.State != ledger.MailQueued || mail.hasFailedBefore {
		return nil
	}
	// The row comes after the block, because undoRefusal lifts only a block that is no newer than this row.
	if err := tx.RefusalInsert(ctx, mail.ID, a.result.Relay); err != nil {
		return fmt.Errorf("add to the relay's streak of refusals: %w", err)
	}
	return nil
}

// endStreaks ends every open streak of refusals, because the given relay has just accepted a mail. It enqueues a ReviewJob to
// undo the refusals, since changing their mails here would need the locks of other users.
func endStreaks(ctx context.Context, tx *postgres.Tx, relay string) error {
	toUndo, err := tx.RefusalsEndStreaks(ctx, relay)
	if err != nil {
		return fmt.Errorf("end the streaks of refusals: %w", err)
	}
	if toUndo == 0 {
		return nil
	}
	return tx.Enqueue(ctx, postgres.Job{Args: ReviewJob{}})
}

// reviewStreaks undoes the refusals of the streaks that have ended, and forgets those whose second try is over. It is safe to
// repeat. If there are more refusals than one call handles, the next sweep goes on with the rest.
func (r *Recorder) reviewStreaks(ctx context.Context) error {
	refusals, err := r.db.OnJobs().RefusalsToUndo(ctx, sweepSize)
	if err != nil {
		return fmt.Errorf("read the streaks of refusals that have ended: %w", err)
	}
	for _, refusal := range refusals {
		undo := func(tx *postgres.Tx, mail *Outgoing) error { return undoRefusal(ctx, tx, mail, refusal) }
		if err := r.withMail(ctx, refusal.OutboxEventID, undo); err != nil {
			return err
		}
	}
	if err := r.db.OnJobs().RefusalsDeleteFinished(ctx); err != nil {
		return fmt.Errorf("forget the refusals that have had their second try: %w", err)
	}
	return r.db.Transact(ctx, func(tx *postgres.Tx) error { return releaseHeldMails(ctx, tx) })
}

// undoRefusal lifts the block that a refusal put on the address, and queues the mail again if its link is still valid.
func undoRefusal(ctx context.Context, tx *postgres.Tx, mail *Outgoing, refusal queries.RefusalsToUndoRow) error {
	refusedAt, err := tx.RefusalRetry(ctx, mail.ID)
	if postgres.NoRows(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("mark a refused mail as retried: %w", err)
	}
	lifted, err := tx.BlockDeleteOfRefusal(ctx, mail.VerificationID, refusedAt)
	if err != nil {
		return fmt.Errorf("lift the refusal's block: %w", err)
	}
	if lifted > 0 {
		act := auditlog.Act{Actor: "Counterfoil", Reason: "The relay had refused several recipients in a row."}
		if err := act.Record(ctx, tx, auditlog.Unblock, "block after a bounce", &mail.Token.UserID); err != nil {
			return err
		}
	}
	if mail.State != ledger.MailFailed || mail.Token.StateAt(mail.Now) != ledger.TokenLive {
		return nil
	}
	// A block by an operator or after a complaint is not lifted, and forbids the second try.
	hasOtherBlock, err := tx.RefusedAddressIsForbidden(ctx, mail.VerificationID)
	if err != nil {
		return fmt.Errorf("see whether the address has another block: %w", err)
	}
	if hasOtherBlock {
		return nil
	}
	if err := applyChange(ctx, tx, mail, change{event: streakEnded, reason: mail.FailureReason, cause: mail.Cause}); err != nil {
		return err
	}
	job := verification.MailJob{EventID: mail.ID, FailedRelay: refusal.SuspectRelay}
	return enqueueInBacklog(ctx, tx, priority.Named(mail.Class), time.Time{}, job)
}

// releaseHeldMails gives a job to each mail that release 0.2.0 held back in a long streak. Such a mail is queued, but has no job.
func releaseHeldMails(ctx context.Context, tx *postgres.Tx) error {
	held, err := tx.RefusalsDeleteHeld(ctx)
	if err != nil {
		return fmt.Errorf("release the mails that an earlier release held: %w", err)
	}
	return enqueueAgain(ctx, tx, held...)
}
