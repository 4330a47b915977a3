package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// Queue is the River queue of tasks.
	Queue = "tasks"
	// timeSlice is how long a job runs steps before it gives other tasks a turn. It must be well under River's time limit for a job.
	timeSlice = 10 * time.Second
	// attendance is how long a task's job waits after a command or a request has run a step. If no further step follows, the job takes over.
	attendance = 3 * time.Second
	// lockPause is the wait before a step that met a busy lock is tried again.
	lockPause = 200 * time.Millisecond
)

// Step begins the next step of a task, and returns the Write that completes it.
//
// It runs in no transaction, so it may make slow reads, or call use cases that have transactions of their own. Whatever it changes
// must be idempotent, because a step is run again after a crash, and two processes may begin the same step.
type Step func(context.Context, Task) (Write, error)

// Write makes a step's changes, in the transaction that stores the step's progress. It commits exactly once for each step.
// It should give up on a busy lock with a lock timeout, and the step is then tried again.
type Write func(context.Context, *postgres.Tx) (Progress, error)

// Progress is what one step achieved.
type Progress struct {
	// Cursor is stored as JSON for the next step. Nil keeps the cursor as it is.
	Cursor any
	// Done and Counts are added to the task's.
	Done       int
	Counts     Counts
	IsFinished bool
}

// Runner reads tasks and runs their steps.
type Runner struct {
	db    *postgres.DB
	steps map[Kind]Step
}

// NewRunner returns a runner for the given kinds of task.
func NewRunner(db *postgres.DB, steps map[Kind]Step) *Runner { return &Runner{db: db, steps: steps} }

// Run runs a task's steps in this process, until the task is finished or keepGoing returns false. keepGoing is called before each step.
// Run returns the task as it last read it, even with an error. The task's job does whatever is left.
func (r *Runner) Run(ctx context.Context, id uuid.UUID, keepGoing func(Task) bool) (Task, error) {
	t, err := r.run(ctx, id, attendance, keepGoing)
	if err != nil || t.IsFinished() {
		return t, err
	}
	if err := r.db.TaskLeave(ctx, id); err != nil {
		return t, fmt.Errorf("leave the task to its job: %w", err)
	}
	return t, nil
}

func (r *Runner) run(ctx context.Context, id uuid.UUID, attendedFor time.Duration, keepGoing func(Task) bool) (last Task, err error) {
	for {
		t, err := r.Get(ctx, id)
		if err != nil {
			return last, err
		}
		if t.IsFinished() || !keepGoing(t) {
			return t, nil
		}
		last = t
		switch err := r.step(ctx, t, attendedFor); {
		case postgres.LockTimedOut(err):
			time.Sleep(lockPause)
		case err != nil:
			return last, fmt.Errorf("run step %d of the task %s: %w", t.steps+1, t.Kind, err)
		}
	}
}

func (r *Runner) step(ctx context.Context, t Task, attendedFor time.Duration) error {
	begin, isKnown := r.steps[t.Kind]
	if !isKnown {
		return errors.New("this program does not know that kind of task")
	}
	write, err := begin(ctx, t)
	if err != nil {
		return err
	}
	return r.db.Transact(ctx, func(tx *postgres.Tx) error {
		steps, err := tx.TaskLock(ctx, t.ID)
		if err != nil {
			return fmt.Errorf("lock the task: %w", err)
		}
		if steps != t.steps {
			return nil // another process has completed this step
		}
		progress, err := write(ctx, tx)
		if err != nil {
			return err
		}
		return advance(ctx, tx, t, progress, attendedFor)
	})
}

func advance(ctx context.Context, tx *postgres.Tx, t Task, progress Progress, attendedFor time.Duration) (err error) {
	row := queries.TaskAdvanceParams{
		ID:          t.ID,
		Position:    t.cursor,
		Done:        t.Done + progress.Done,
		IsFinished:  progress.IsFinished,
		AttendedFor: attendedFor,
	}
	if progress.Cursor != nil {
		if row.Position, err = json.Marshal(progress.Cursor); err != nil {
			return fmt.Errorf("encode the cursor: %w", err)
		}
	}
	counts := maps.Clone(t.Counts)
	for outcome, more := range progress.Counts {
		counts[outcome] += more
	}
	if row.Counts, err = json.Marshal(counts); err != nil {
		return fmt.Errorf("encode the counts: %w", err)
	}
	if err := tx.TaskAdvance(ctx, row); err != nil {
		return fmt.Errorf("store the progress: %w", err)
	}
	return nil
}

// Job is the River job that runs one task to its end.
type Job struct {
	TaskID uuid.UUID `json:"task_id"`
}

// Kind returns the name under which River, the job queue, stores this type of job.
func (Job) Kind() string { return "run_task" }

// InsertOpts chooses the job's queue. River's default number of attempts retries a failing step for about three weeks.
func (Job) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: Queue, MaxAttempts: river.MaxAttemptsDefault}
}

// Worker returns the River worker for Job. It runs steps for one timeSlice, and if any are left, snoozes the job to continue later.
func (r *Runner) Worker() river.Worker[Job] {
	return river.WorkFunc(func(ctx context.Context, job *river.Job[Job]) error {
		began := time.Now()
		t, err := r.run(ctx, job.Args.TaskID, 0, func(t Task) bool { return !t.isAttended && time.Since(began) < timeSlice })
		switch {
		case errors.Is(err, ErrNotFound):
			return nil // a command finished the task while no node ran, and the task has since been pruned
		case err != nil || t.IsFinished():
			return err
		case t.isAttended:
			return river.JobSnooze(time.Second)
		}
		return river.JobSnooze(0)
	})
}
