package verification

// A reminder is an automatic resend. A verification that begins while reminders are on gets a row with its reminders' times. The
// transaction that decides whether to send a reminder also advances or deletes that row, so no two nodes send the same reminder.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

const (
	// reminderPause is the time between two checks for reminders that are due.
	reminderPause = time.Second
	reminderBatch = 100
)

// errNoReminder refuses a reminder that is no longer due or wanted. Such a reminder gets no receipt.
var errNoReminder = problem.New(problem.Conflict, "No reminder is wanted.")

// dueReminder is a reminder whose time has come.
type dueReminder struct {
	queries.ReminderReadRow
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
		if _, err := all.Remind(ctx); err != nil && ctx.Err() == nil && !postgres.Unavailable(err) {
			slog.WarnContext(ctx, "reminders are put off", "error", err)
		}
	}
}

// Remind decides for every due reminder whether to send its mail, and returns the answers. If one reminder fails, the rest
// of its batch is still tried before Remind returns the error.
func (all *AllApps) Remind(ctx context.Context) (answers []Answer, err error) {
	for {
		listing, cancel := context.WithTimeout(ctx, stepTime)
		due, err := all.db.OnJobs().RemindersDue(listing, reminderBatch)
		cancel()
		if err != nil {
			return answers, fmt.Errorf("find the reminders that are due: %w", err)
		}
		var errs []error
		for _, reminder := range due {
			answer, err := all.For(reminder.AppID).remind(ctx, reminder.VerificationID)
			if answer != nil {
				answers = append(answers, *answer)
			}
			errs = append(errs, err)
		}
		if err := errors.Join(errs...); err != nil || len(due) < reminderBatch {
			return answers, err
		}
	}
}

// remind requests a verification's reminder mail, and returns the answer. It returns nil if the request is refused, for
// example because the reminder is no longer wanted or the person has been erased.
func (s *Service) remind(ctx context.Context, id uuid.UUID) (*Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTime)
	defer cancel()
	request := uuid.Must(uuid.NewV7())
	answer, err := s.Resend(ctx, Caller{Key: "reminder-" + request.String(), RequestID: request}, id, ledger.EntryPointReminder)
	if err != nil {
		return nil, unlessRefusal(err)
	}
	return &answer, nil
}

// readDueReminder returns a verification's reminder if one is due. It returns nil otherwise, as when another node has just handled it.
func readDueReminder(ctx context.Context, tx *postgres.Tx, id uuid.UUID) (*dueReminder, error) {
	row, err := tx.ReminderRead(ctx, id)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the reminder: %w", err)
	}
	isUnwanted, err := tx.ReminderIsUnwanted(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("see whether the reminder is still wanted: %w", err)
	}
	return &dueReminder{ReminderReadRow: row, isUnwanted: isUnwanted}, nil
}

// mayRemind reports whether a reminder is due and still wanted. The relay must have accepted the verification's newest
// mail. This keeps a reminder from later sending a mail that a sending limit had suppressed.
func mayRemind(snap snapshot) bool {
	due := snap.reminder
	switch {
	case due == nil, due.isUnwanted, len(snap.settings.RemindAfter) == 0, snap.appClosed:
		return false
	case snap.existing.status != ledger.StatusPending, isAddress(due.User.VerifiedEmail, due.Address):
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
