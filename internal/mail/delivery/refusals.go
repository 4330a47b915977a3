package delivery

// A broken relay may answer "no such user" for every recipient. To detect this, the mails that a relay refuses in a row are
// tracked as a streak. The first nine fail as usual, which may block their addresses. From the tenth on, refused mails are
// parked: they stay queued, but have no job. Ten signups with junk addresses look the same as a broken relay, so new mail is
// still tried.
//
// A streak ends when any relay accepts a mail. Each parked mail is then tried once more, and a second refusal is final if it
// comes from the relay that ended the streak. If a parked mail is accepted, the earlier refusals were wrong: the blocks that
// they caused are lifted, and the streak's failed mails are tried once more too.

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// refusalsToPark is the length of a streak of refusals at which refused mails start to be parked instead of failed.
const refusalsToPark = 10

// refusalOutcome says what was done with a mail in a streak of refusals. It is empty for a mail that is in no streak.
type refusalOutcome string

const (
	refusalFailed  refusalOutcome = "failed"
	refusalParked  refusalOutcome = "held"
	refusalRetried refusalOutcome = "retried"
)

// applyRefusal handles a relay's permanent refusal of a mail. It adds the mail to the relay's streak of consecutive refusals, and fails the
// mail. If the streak is so long that the relay may be broken, it parks the mail instead: the mail waits until the streak ends.
func applyRefusal(ctx context.Context, tx *postgres.Tx, mail *Outgoing, a attempt) error {
	if mail.refusal == refusalParked || mail.refusal == refusalFailed {
		return nil // this attempt was recorded before
	}
	relay := a.result.Relay
	if err := tx.LockNamed(ctx, "refusals by "+relay); err != nil {
		return fmt.Errorf("lock the relay's run of refusals: %w", err)
	}
	if mail.refusal == refusalRetried {
		return applySecondRefusal(ctx, tx, mail, a)
	}
	c := changeOfAttempt(a)
	earlier, err := tx.RefusalsInOpenStreak(ctx, relay, refusalsToPark)
	if err != nil {
		return fmt.Errorf("count the relay's refusals in a row: %w", err)
	}
	outcome := refusalFailed
	if earlier+1 >= refusalsToPark {
		outcome = refusalParked
		c.event = relayRefusesEveryone
		slog.WarnContext(ctx, "mail held, since the relay refuses every recipient", "outbox_event_id", a.mail.ID, "relay", relay)
	}
	if err := applyChange(ctx, tx, mail, c); err != nil {
		return err
	}
	if err := tx.RefusalInsert(ctx, queries.RefusalInsertParams{OutboxEventID: a.mail.ID, Relay: relay, Fate: string(outcome)}); err != nil {
		return fmt.Errorf("add to the relay's run of refusals: %w", err)
	}
	return nil
}

// applySecondRefusal handles a mail that is refused again after its streak of refusals ended. The mail fails if this relay
// is the one that ended the streak by accepting a mail. Any other relay may still be broken, so the mail is parked again.
func applySecondRefusal(ctx context.Context, tx *postgres.Tx, mail *Outgoing, a attempt) error {
	reopened, err := tx.RefusalsReopenStreak(ctx, a.result.Relay, mail.ID)
	if err != nil {
		return fmt.Errorf("reopen a run of refusals: %w", err)
	}
	c := changeOfAttempt(a)
	if reopened > 0 {
		c.event = relayRefusesEveryone
	}
	return applyChange(ctx, tx, mail, c)
}

// endStreaks ends every open streak of refusals, because a relay has just accepted the given mails. It enqueues a ReviewJob
// to retry the refused mails, since changing those here would need the locks of other users.
func endStreaks(ctx context.Context, tx *postgres.Tx, accepted []attempt) error {
	ended, err := tx.RefusalsEndStreaks(ctx, accepted[0].result.Relay)
	if err != nil {
		return fmt.Errorf("end the runs of refusals: %w", err)
	}
	wasRefused := func(a attempt) bool { return a.mail.refusal != "" }
	if ended == 0 && !slices.ContainsFunc(accepted, wasRefused) {
		return nil
	}
	return tx.Enqueue(ctx, postgres.Job{Args: ReviewJob{}})
}

// reviewStreaks follows up on each streak of consecutive refusals by a relay, once the streak has ended. It enqueues the
// mails that were held back during the streak. If one of those is then accepted, the relay was at fault, so it also undoes
// the refusals of the mails that failed. It deletes a streak once nothing is left to do. It is safe to repeat.
func (r *Recorder) reviewStreaks(ctx context.Context) error {
	err := r.db.Transact(ctx, func(tx *postgres.Tx) error {
		parked, err := tx.RefusalsRelease(ctx)
		if err != nil {
			return fmt.Errorf("release held mails: %w", err)
		}
		return enqueueAgain(ctx, tx, parked...)
	})
	if err != nil {
		return err
	}

	rows, err := r.db.OnJobs().RefusalsOfEndedStreaks(ctx)
	if err != nil {
		return fmt.Errorf("read the runs of refusals that have ended: %w", err)
	}
	for key, streak := range groupStreaks(rows) {
		switch {
		case streak.anyAccepted && len(streak.failed) > 0:
			err = r.undoRefusals(ctx, streak.failed)
		case !streak.anyQueued:
			err = r.db.RefusalsDeleteStreak(ctx, key.relay, key.endedAt)
		}
		if err != nil {
			return fmt.Errorf("review a run of refusals: %w", err)
		}
	}
	return nil
}

type streakKey struct {
	relay   string
	endedAt time.Time
}

// endedStreak summarizes the mails of a streak of refusals: which ones failed, and how the retries of the others went.
type endedStreak struct {
	failed      []uuid.UUID
	anyQueued   bool
	anyAccepted bool
}

func groupStreaks(rows []queries.RefusalsOfEndedStreaksRow) map[streakKey]endedStreak {
	streaks := map[streakKey]endedStreak{}
	for _, row := range rows {
		key := streakKey{relay: row.Relay, endedAt: row.StreakEndedAt}
		streak := streaks[key]
		switch {
		case refusalOutcome(row.Fate) == refusalFailed:
			streak.failed = append(streak.failed, row.OutboxEventID)
		case row.State == ledger.MailQueued:
			streak.anyQueued = true
		case row.State == ledger.MailAccepted, row.State == ledger.MailDelivered:
			streak.anyAccepted = true
		}
		streaks[key] = streak
	}
	return streaks
}

func (r *Recorder) undoRefusals(ctx context.Context, mails []uuid.UUID) error {
	for _, id := range mails {
		if err := r.withMail(ctx, id, func(tx *postgres.Tx, mail *Outgoing) error { return undoRefusal(ctx, tx, mail) }); err != nil {
			return err
		}
	}
	return nil
}

// undoRefusal reverses a refusal that turned out to be the relay's fault. It lifts the block that the refusal put on the
// address, and queues the mail again if its link is still valid.
func undoRefusal(ctx context.Context, tx *postgres.Tx, mail *Outgoing) error {
	refusedAt, err := tx.RefusalRetry(ctx, mail.ID)
	if postgres.NoRows(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("mark a refused mail as retried: %w", err)
	}
	lifted, err := tx.BlockDeleteOfRefusal(ctx, mail.VerificationID, refusedAt)
	if err != nil {
		return fmt.Errorf("lift a wrong block: %w", err)
	}
	if lifted > 0 {
		act := auditlog.Act{Actor: "Counterfoil", Reason: "The relay had been refusing every recipient."}
		if err := act.Record(ctx, tx, auditlog.Unblock, "block after a bounce", &mail.Token.UserID); err != nil {
			return err
		}
	}
	if mail.State != ledger.MailFailed || mail.Token.StateAt(mail.Now) != ledger.TokenLive {
		return nil
	}
	if err := applyChange(ctx, tx, mail, change{event: refusalDisproved, reason: new(ledger.FailureRelayRefused)}); err != nil {
		return err
	}
	return enqueueAgain(ctx, tx, mail.ID)
}
