// Package bulk has the actions that an operator takes on many people at once: resending or cancelling what a filter of mails shows,
// and lifting blocks. Each is a task of internal/task, in two phases:
//
//  1. Select. The steps walk the mails or the blocks with a cursor, and add their verifications to task_items.
//  2. Act. The steps take the pending items, resend or cancel them, and store each one's outcome.
package bulk

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/task"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// The kinds of task. Each has the name of the audit log's action that starts it.
const (
	Resend = task.Kind(auditlog.BulkResend)
	Cancel = task.Kind(auditlog.BulkCancel)
	Lift   = task.Kind(auditlog.BulkLift)
)

// The outcomes that a task counts. The values are stored. A resend that the send rule suppresses has the receipt's reason as its
// outcome, such as "blocked".
const (
	Lifted    = "lifted"
	Queued    = "queued"
	Cancelled = "cancelled"

	AlreadyVerified  = "already_verified"
	AlreadyCancelled = "already_cancelled"
	AlreadyMailed    = "already_mailed"
	Stopped          = "stopped"
	Erased           = "erased"
)

// IsSkip reports whether an outcome means that the task left a verification as it was.
func IsSkip(outcome string) bool {
	return outcome != Lifted && outcome != Queued && outcome != Cancelled
}

// stepSize is the most verifications or blocks that one step changes. It bounds the number of users that a transaction locks.
const stepSize = 200

// ErrNothingToDo says that an action's selection is empty, so no task was started.
var ErrNothingToDo = problem.New(problem.Conflict, "Nothing matches any more, so nothing was done.")

// Actions starts bulk actions. Its Runner reads and runs them.
type Actions struct {
	*task.Runner
	db       *postgres.DB
	services *verification.AllApps
	reports  *report.Reader
}

// New returns the bulk actions. reports may be nil for a caller that only lifts blocks.
func New(db *postgres.DB, services *verification.AllApps, reports *report.Reader) *Actions {
	a := &Actions{db: db, services: services, reports: reports}
	a.Runner = task.NewRunner(db, map[task.Kind]task.Step{Resend: a.mailsStep, Cancel: a.mailsStep, Lift: a.liftStep})
	return a
}

// start stores a task and its audit entry, once for each idempotency key, and returns the task's id. The id is the act's key, which
// must be a UUID. The operator's reason is kept only in the audit entry, where an erasure finds it.
func (a *Actions) start(ctx context.Context, spec task.Spec, subject string, act auditlog.Act) (id uuid.UUID, err error) {
	if spec.ID, err = uuid.Parse(act.Key); err != nil {
		return uuid.Nil, problem.New(problem.KeyRequired, "The form was damaged, so nothing was done. Send it again.")
	}
	spec.Actor = act.Actor
	action := auditlog.Action(spec.Kind)
	return spec.ID, a.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, action, func() error {
			if spec.Total == 0 {
				return ErrNothingToDo
			}
			if err := act.Record(ctx, tx, action, subject, nil); err != nil {
				return err
			}
			return task.Add(ctx, tx, spec)
		})
	})
}

// Grounds says what a task selects, and why its operator started it.
type Grounds struct{ Subject, Reason string }

// GroundsOf reads a task's grounds from its audit entry.
func (a *Actions) GroundsOf(ctx context.Context, t task.Task) (Grounds, error) {
	entry, err := a.db.AuditByKey(ctx, t.ID.String(), t.Actor)
	if err != nil {
		return Grounds{}, fmt.Errorf("read the task's audit entry: %w", err)
	}
	return Grounds{Subject: entry.Subject, Reason: entry.Reason}, nil
}

// actOf returns the act that a task records for each person. Its idempotency key is the same in every step. Keys belong to a user,
// so a task can get at most one mail for each user, however often a step is run.
func (a *Actions) actOf(ctx context.Context, t task.Task) (auditlog.Act, error) {
	grounds, err := a.GroundsOf(ctx, t)
	return auditlog.Act{Actor: t.Actor, Reason: grounds.Reason, Key: "task-" + t.ID.String()}.WithoutAddresses(), err
}

// settle stores the outcomes of a set of pending items. The task is finished by the first step that finds none.
func settle(ctx context.Context, tx *postgres.Tx, t task.Task, ids []uuid.UUID, outcomes []string) (task.Progress, error) {
	if err := tx.TaskItemsSettle(ctx, queries.TaskItemsSettleParams{TaskID: t.ID, VerificationIds: ids, Outcomes: outcomes}); err != nil {
		return task.Progress{}, fmt.Errorf("store the outcomes: %w", err)
	}
	progress := task.Progress{Done: len(ids), Counts: task.Counts{}, IsFinished: len(ids) == 0}
	for _, outcome := range outcomes {
		progress.Counts[outcome]++
	}
	return progress, nil
}

// Person is whom one of a task's verifications belongs to.
type Person struct {
	UserID uuid.UUID
	Email  string

	position report.Cursor
}

// People returns a page of the people for whom a task had one outcome. Those who have since been erased are missing.
func (a *Actions) People(ctx context.Context, id uuid.UUID, outcome string, before report.Cursor, size int) (page report.Page[Person], err error) {
	rows, err := a.db.TaskItemsWithOutcome(ctx, queries.TaskItemsWithOutcomeParams{
		TaskID:     id,
		Outcome:    outcome,
		BeforeTime: before.At,
		BeforeID:   before.ID,
		Most:       size + 1, // the extra row shows whether another page follows
	})
	if err != nil {
		return page, fmt.Errorf("list the task's people: %w", err)
	}
	people := make([]Person, len(rows))
	for i, row := range rows {
		people[i] = Person{UserID: row.UserID, Email: row.Email, position: report.Cursor{At: row.Since, ID: row.ID}}
	}
	return report.PageOf(people, size, func(person Person) report.Cursor { return person.position }), nil
}
