package verification

// A reminder is a resend that nobody asked for. A verification that begins while reminders are on gets a row with
// their times. The transaction that decides about one also moves that row on, so each goes once on any number of nodes.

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
	// reminderPause is the time between two looks for reminders that are due.
	reminderPause = time.Second
	reminderBatch = 100
)

// errNoReminder is the refusal of a reminder that is no longer due or wanted. Such a reminder gets no receipt.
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
		// Others already log that the database is away.
		if _, err := all.Remind(ctx); err != nil && ctx.Err() == nil && !postgres.Unavailable(err) {
			slog.WarnContext(ctx, "reminders are put off", "error", err)
		}
	}
}

// Remind decides about all that are due, and returns their receipts' answers. One that fails holds up no other of its batch.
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

// remind returns nil if no reminder is wanted, or if the person has been erased meanwhile.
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

// readDueReminder returns nil if no reminder is due, as when another node came first.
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

// mayRemind needs the verification's own mail to have left. So a request that a budget suppressed gets no mail this way.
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

// reminderPlan uses up a reminder that is due, whether or not it gets a mail.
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
