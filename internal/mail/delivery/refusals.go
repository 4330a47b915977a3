package delivery

// A broken relay may answer "no such user" to everyone. So the mails that a relay refuses in a row are
// kept together as a run. The first few fail and block as usual. From the tenth on they are held: they
// stay queued, with no job. Ten junk signups look the same, so new mail goes on being tried.
//
// The run ends when any relay takes a mail. The held ones then get one more try, which is final if it is
// at that relay. If one is taken, the refusals were wrong: the run's blocks are lifted, and its failed
// mails get one more try too.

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

// refusalsToPark is the place in a run of the first mail that is held.
const refusalsToPark = 10

// refusalOutcome is what became of a mail in a run. It is empty for a mail that is in none.
type refusalOutcome string

const (
	refusalFailed  refusalOutcome = "failed"
	refusalParked  refusalOutcome = "held"
	refusalRetried refusalOutcome = "retried"
)

// applyRefusal fails or holds a mail that the relay refused for good, and adds it to the relay's run.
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

// applySecondRefusal fails a mail that was held, unless this relay has not shown that it works.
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

// endStreaks ends every open run, since a relay has taken these mails. A ReviewJob then deals with the runs' own mails,
// as that needs other users' locks.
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

// reviewStreaks does what is due for the runs that have ended. It may be repeated at any time.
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

// endedStreak is what has become of a run's mails.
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

// undoRefusal lifts the block that a refusal caused, and queues the mail again if its link still works.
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
