package delivery

// A broken relay may answer "no such user" for every recipient. Each such refusal fails its mail and may block the address, as
// usual. But the mails that a relay refuses in a row are also remembered, as a streak.
//
// A streak ends when any relay accepts a mail. A streak of one refusal is then forgotten. In a longer streak, every refusal is
// undone: its block is lifted, and its mail gets one more try. If the mail is refused again, that refusal is final.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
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
	// The row comes after the block, because undoRefusals lifts only a block that is no newer than this row.
	if err := tx.Later.RefusalInsert(ctx, mail.ID, a.result.Relay); err != nil {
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
	refused, err := r.db.OnJobs().RefusalsToUndo(ctx, sweepSize)
	if err != nil {
		return fmt.Errorf("read the streaks of refusals that have ended: %w", err)
	}
	if err := r.inSets(ctx, refused, undoRefusals); err != nil {
		return err
	}
	if err := r.db.OnJobs().RefusalsDeleteFinished(ctx, sweepSize); err != nil {
		return fmt.Errorf("forget the refusals that have had their second try: %w", err)
	}
	return nil
}

// undoRefusals lifts the blocks that the mails' refusals put on their addresses, and queues those mails again whose link is still valid.
func undoRefusals(ctx context.Context, tx *postgres.Tx, mails map[uuid.UUID]*Outgoing) error {
	refusals, err := tx.RefusalsUndo(ctx, slices.Collect(maps.Keys(mails)))
	if err != nil {
		return fmt.Errorf("undo the refusals: %w", err)
	}
	lifted := map[uuid.UUID]auditlog.Target{} // by verification, since several of its mails share one block
	changes := map[*Outgoing]change{}
	jobs := map[ledger.MailClass][]verification.MailJob{}
	for _, refusal := range refusals {
		mail := mails[refusal.OutboxEventID]
		if refusal.LiftedBlock {
			lifted[mail.VerificationID] = auditlog.Target{Subject: "block after a bounce", User: &mail.Token.UserID}
		}
		// A block by an operator or after a complaint is not lifted, and forbids the second try.
		if mail.State == ledger.MailFailed && mail.Token.StateAt(mail.Now) == ledger.TokenLive && !refusal.HasOtherBlock {
			changes[mail] = change{event: streakEnded, reason: mail.FailureReason, cause: mail.Cause}
			jobs[mail.Class] = append(jobs[mail.Class], verification.MailJob{EventID: mail.ID, FailedRelay: refusal.SuspectRelay})
		}
	}
	act := auditlog.Act{Actor: "Counterfoil", Reason: "The relay had refused several recipients in a row."}
	if err := act.RecordEach(ctx, tx, auditlog.Unblock, slices.Collect(maps.Values(lifted))); err != nil {
		return err
	}
	if err := applyChanges(ctx, tx, changes); err != nil {
		return err
	}
	return enqueueByClass(ctx, tx, jobs)
}
