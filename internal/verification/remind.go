package verification

// A reminder is an automatic resend. A verification that begins while reminders are on gets a row with its reminders' times. The
// transaction that decides whether to send a reminder also advances or deletes that row, so no two nodes send the same reminder.

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

const (
	// reminderPause is the time between two checks for reminders that are due.
	reminderPause = time.Second
	// reminderSetTime is the deadline for one set of reminders, so that a lock or a database that hangs does not stop them for good.
	reminderSetTime = 10 * time.Second
)

// errNoReminder refuses a reminder that is no longer due or wanted. Such a reminder gets no receipt.
var errNoReminder = problem.New(problem.Conflict, "No reminder is wanted.")

// dueReminder is a reminder whose time has come.
type dueReminder struct {
	queries.RemindersReadRow
	// isUnwanted says that the address has since bounced, been blocked, or been verified in another way.
	isUnwanted bool
}

// KeepReminding sends reminders as they fall due, until ctx ends.
func (all *AllApps) KeepReminding(ctx context.Context) {
	for ticks := time.Tick(reminderPause); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// An unreachable database is logged elsewhere, so it is not logged again here.
		if err := all.Remind(ctx, func(Answer) {}); err != nil && ctx.Err() == nil && !postgres.Unavailable(err) {
			slog.WarnContext(ctx, "reminders are put off", "error", err)
		}
	}
}

// Remind decides for every due reminder whether to send its mail, and calls answered with each answer. A reminder that is refused,
// for example because it is no longer wanted, has no answer. If one reminder fails, the rest of its set is still tried before
// Remind returns the error.
func (all *AllApps) Remind(ctx context.Context, answered func(Answer)) error {
	for {
		outcomes, err := all.remindNextSet(ctx)
		for _, outcome := range outcomes {
			if outcome.Err == nil {
				answered(outcome.Result)
			}
			err = cmp.Or(err, unlessRefusal(outcome.Err))
		}
		if err != nil || len(outcomes) < batch.SetSize {
			return err
		}
	}
}

// remindNextSet requests the mails of the next due reminders. The apps that have reminders due get equal shares of the set.
func (all *AllApps) remindNextSet(ctx context.Context) ([]SendOutcome, error) {
	ctx, cancel := context.WithTimeout(ctx, reminderSetTime)
	defer cancel()
	due, err := all.db.RemindersDue(ctx, batch.SetSize)
	if err != nil {
		return nil, fmt.Errorf("find the reminders that are due: %w", err)
	}
	var recipients []Recipient
	for _, reminder := range due {
		recipients = append(recipients, Recipient{App: reminder.AppID, Verification: reminder.VerificationID})
	}
	return all.resendAll(ctx, recipients, func(requestID, id uuid.UUID) sendRequest {
		return all.resendRequest(Caller{Key: "reminder-" + requestID.String(), RequestID: requestID}, id, ledger.EntryPointReminder)
	}), nil
}

// mayRemind reports whether a reminder is due and still wanted. The relay must have accepted the verification's newest
// mail. This keeps a reminder from later sending a mail that a sending limit had suppressed.
func mayRemind(snap snapshot) bool {
	due := snap.reminder
	switch {
	case due == nil, due.isUnwanted, len(snap.settings.RemindAfter) == 0, snap.appClosed:
		return false
	case snap.existing.status != ledger.StatusPending, isAddress(due.VerifiedEmail, due.Address):
		return false
	}
	return due.MailStands
}

// reminderPlan marks a due reminder as handled, whether or not a mail is sent for it.
type reminderPlan struct {
	verification uuid.UUID
	// hasNext says that a second reminder is to follow.
	hasNext bool
}

func planDueReminder(snap snapshot) *reminderPlan {
	due, now := snap.reminder, snap.facts.Now
	if due == nil {
		return nil
	}
	// After an outage, both reminders may be due at almost the same time. If the first is so late that it is
	// closer to the second's time than to its own, it is sent and the second is dropped.
	hasNext := due.ThenAt != nil && now.Sub(due.DueAt) < due.ThenAt.Sub(now)
	return &reminderPlan{verification: snap.existing.id, hasNext: hasNext}
}

func (plan reminderPlan) advance(ctx context.Context, q *queries.Queries) error {
	if plan.hasNext {
		return q.ReminderMoveOn(ctx, plan.verification)
	}
	return q.ReminderDelete(ctx, plan.verification)
}
