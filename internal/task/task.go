// Package task runs background work that is too large for one transaction.
//
// A task is a row that holds its parameters, a cursor and its progress. It is worked in steps. Each step handles one bounded set of
// rows, and commits its writes together with the new cursor, so a task goes on from where it was after any crash. A River job runs
// the steps. A command or a request may run them too, and the job then waits.
//
// To add a kind of task, write its Step, and pass it to NewRunner.
package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// Kind names a kind of task. The values are stored.
type Kind string

// Counts holds a task's results so far: how many rows had each outcome.
type Counts map[string]int

// Task is a stored piece of background work.
type Task struct {
	ID    uuid.UUID
	Kind  Kind
	Actor string
	// Total is the amount of work that was expected at the start, and Done is the amount so far. They serve only to show progress.
	Total, Done int
	Counts      Counts
	CreatedAt   time.Time
	// FinishedAt is nil while steps are left.
	FinishedAt *time.Time

	params, cursor json.RawMessage
	steps          int
	isAttended     bool
}

// IsFinished reports whether the task has had its last step.
func (t Task) IsFinished() bool { return t.FinishedAt != nil }

// Decode reads the task's parameters, and the cursor that its last step left. Before the first step, cursor is left unchanged.
func (t Task) Decode(params, cursor any) error {
	if err := errors.Join(json.Unmarshal(t.params, params), json.Unmarshal(t.cursor, cursor)); err != nil {
		return fmt.Errorf("decode the task %s: %w", t.ID, err)
	}
	return nil
}

// Spec describes a task to add.
type Spec struct {
	ID    uuid.UUID
	Kind  Kind
	Actor string
	// Params is stored as JSON. Like a cursor, it must hold no address and no free text, because erasure does not search tasks.
	Params any
	Total  int
}

// Add stores a task and its job in tx. The job leaves the first moments to the caller, who may call Runner.Run after the commit.
func Add(ctx context.Context, tx *postgres.Tx, spec Spec) error {
	params, err := json.Marshal(spec.Params)
	if err != nil {
		return fmt.Errorf("encode the task %s: %w", spec.Kind, err)
	}
	err = tx.TaskInsert(ctx, queries.TaskInsertParams{
		ID:          spec.ID,
		Kind:        string(spec.Kind),
		Actor:       spec.Actor,
		Params:      params,
		Total:       spec.Total,
		AttendedFor: attendance,
	})
	if err != nil {
		return fmt.Errorf("store the task %s: %w", spec.Kind, err)
	}
	return tx.Enqueue(ctx, postgres.Job{Args: Job{TaskID: spec.ID}})
}

// ErrNotFound says that a task never existed, or has been pruned.
var ErrNotFound = problem.New(problem.NotFound, "There is no such task.")

// Get returns a task.
func (r *Runner) Get(ctx context.Context, id uuid.UUID) (Task, error) {
	row, err := r.db.TaskGet(ctx, id)
	if postgres.NoRows(err) {
		return Task{}, ErrNotFound
	}
	if err != nil {
		return Task{}, fmt.Errorf("read the task: %w", err)
	}
	t, err := taskOf(row.Task)
	t.isAttended = row.IsAttended
	return t, err
}

// Newest returns the latest tasks, newest first.
func (r *Runner) Newest(ctx context.Context, most int) ([]Task, error) {
	rows, err := r.db.TasksNewest(ctx, most)
	if err != nil {
		return nil, fmt.Errorf("list the tasks: %w", err)
	}
	return tasksOf(rows)
}

// Unfinished returns an actor's unfinished tasks of one kind, oldest first.
func (r *Runner) Unfinished(ctx context.Context, kind Kind, actor string) ([]Task, error) {
	rows, err := r.db.TasksUnfinished(ctx, string(kind), actor)
	if err != nil {
		return nil, fmt.Errorf("list the unfinished tasks: %w", err)
	}
	return tasksOf(rows)
}

func tasksOf(rows []queries.Task) (tasks []Task, err error) {
	tasks = make([]Task, len(rows))
	for i, row := range rows {
		if tasks[i], err = taskOf(row); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

func taskOf(row queries.Task) (Task, error) {
	t := Task{
		ID:         row.ID,
		Kind:       Kind(row.Kind),
		Actor:      row.Actor,
		Total:      row.Total,
		Done:       row.Done,
		CreatedAt:  row.CreatedAt,
		FinishedAt: row.FinishedAt,
		params:     row.Params,
		cursor:     row.Position,
		steps:      row.Steps,
	}
	if err := json.Unmarshal(row.Counts, &t.Counts); err != nil {
		return Task{}, fmt.Errorf("decode the counts of the task %s: %w", row.ID, err)
	}
	return t, nil
}
