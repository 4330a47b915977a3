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
	"counterfoil/queries"
)

const (
	// reminderPause is the time between two looks for reminders that are due.
	reminderPause = time.Second
	reminderBatch = 100
)

type dueReminder = queries.ReminderReadRow

// KeepReminding sends reminders as they fall due, until ctx ends.
func (all *Services) KeepReminding(ctx context.Context) {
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
func (all *Services) Remind(ctx context.Context) (answers []Answer, err error) {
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

// remind returns nil if no reminder is wanted. That gets no receipt, as nothing was asked of the send rule.
func (s *Service) remind(ctx context.Context, id uuid.UUID) (*Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTime)
	defer cancel()
	request := uuid.Must(uuid.NewV7())
	r := sendRequest{
		Caller:      Caller{Key: "reminder-" + request.String(), RequestID: request},
		entryPoint:  ledger.EntryPointReminder,
		fingerprint: s.keyring.ResendFingerprint(id),
		resendID:    id,
	}
	tx, state, err := s.lockForSend(ctx, r)
	if err != nil {
		return nil, unlessRefusal(err) // erased meanwhile
	}
	defer tx.Close(ctx)
	if r.reminder, err = takeReminder(ctx, tx.Tx, id, state.Now); r.reminder == nil {
		return nil, err
	}
	snap, err := s.load(ctx, tx.Tx, r, state)
	if errors.Is(err, errStopped) {
		return nil, tx.Commit(ctx, &queries.Batch{})
	}
	if err != nil {
		return nil, err
	}
	isUnwanted, err := tx.ReminderIsUnwanted(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("see whether the reminder is still wanted: %w", err)
	}
	if isUnwanted || !mayRemind(*r.reminder, snap) {
		return nil, tx.Commit(ctx, &queries.Batch{})
	}
	answer, err := s.planAndApply(ctx, tx, r, snap)
	if err != nil {
		return nil, err
	}
	return &answer, nil
}

// takeReminder returns nil if none is due. Otherwise it moves the row on to the next, or deletes it.
func takeReminder(ctx context.Context, tx *postgres.Tx, id uuid.UUID, now time.Time) (*dueReminder, error) {
	due, err := postgres.Optional(tx.ReminderRead(ctx, id))
	if err != nil {
		return nil, fmt.Errorf("read the reminder: %w", err)
	}
	if due == nil {
		return nil, nil
	}
	// After an outage, one that is nearer to the second's time than to its own goes for both.
	if due.ThenAt != nil && now.Sub(due.DueAt) < due.ThenAt.Sub(now) {
		err = tx.ReminderMoveOn(ctx, id)
	} else {
		err = tx.ReminderDelete(ctx, id)
	}
	if err != nil {
		return nil, fmt.Errorf("move on to the next reminder: %w", err)
	}
	return due, nil
}

// mayRemind needs the verification's own mail to have left. So a request that a budget suppressed gets no mail this way.
func mayRemind(due dueReminder, snap snapshot) bool {
	switch {
	case len(snap.settings.RemindAfter) == 0, snap.appClosed:
		return false
	case snap.existing.status != ledger.StatusPending, isAddress(due.User.VerifiedEmail, due.Address):
		return false
	}
	return due.MailStands
}

func noteReminder(ctx context.Context, tx *postgres.Tx, snap snapshot) error {
	err := tx.ReminderNoteSent(ctx, queries.ReminderNoteSentParams{UserID: snap.userID, MailboxHash: snap.mailboxHash, CreatedAt: snap.facts.Now})
	if err != nil {
		return fmt.Errorf("count the reminder against its mailbox: %w", err)
	}
	return nil
}
