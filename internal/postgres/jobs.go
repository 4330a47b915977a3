package postgres

// How a transaction adds River jobs, and how the workers hear of them.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/queries"
)

const (
	// JobCooldown is the minimum time between two announcements of new jobs, and between two fetches by River. Under load, this
	// makes River fetch jobs in batches. On an idle node it delays nothing.
	JobCooldown = 20 * time.Millisecond
	// announceTimeout is as long as the slowest queue's poll interval, after which an announcement is of no use.
	announceTimeout = time.Second
)

// Job is a River job to add. Its InsertOpts must give MaxAttempts, and also the queue unless Queue is set.
type Job struct {
	Args interface {
		river.JobArgs
		river.JobArgsWithInsertOpts
	}
	Queue string
	// DueAt is when the job may run, on the database's clock, or zero for now. River runs a queue's jobs in this order.
	DueAt time.Time
	// Priority is River's, from 1 to 4, or zero for 1. A job is fetched only if its queue has no due job with a lower number.
	Priority int
}

// Enqueue adds jobs that run only if the transaction commits.
//
// It inserts them with our own statement. River's client would cost a Pipeline another round trip, and would schedule
// a job by this host's clock, though jobs are fetched by the database's. jobs_test.go compares the rows that the two write.
func (tx *Tx) Enqueue(ctx context.Context, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	var rows queries.JobsInsertParams
	for _, job := range jobs {
		args, err := json.Marshal(job.Args)
		if err != nil {
			return fmt.Errorf("encode the job %s: %w", job.Args.Kind(), err)
		}
		options := job.Args.InsertOpts()
		queue := cmp.Or(job.Queue, options.Queue)
		rows.Kinds = append(rows.Kinds, job.Args.Kind())
		rows.Args = append(rows.Args, args)
		rows.Queues = append(rows.Queues, queue)
		rows.MaxAttempts = append(rows.MaxAttempts, options.MaxAttempts)
		rows.DueTimes = append(rows.DueTimes, job.DueAt)
		rows.Priorities = append(rows.Priorities, cmp.Or(job.Priority, river.PriorityDefault))
	}
	if err := tx.Later.JobsInsert(ctx, rows); err != nil {
		return fmt.Errorf("queue the job %s: %w", rows.Kinds[0], err)
	}
	tx.AfterCommit(func() { tx.announcer.add(rows.Queues) })
	return nil
}

// announcer tells the workers of all nodes which queues have new jobs, at most once in each JobCooldown. A job that is committed
// during the cooldown is announced when the cooldown ends. If an announcement is lost, the workers find the job at their next poll.
//
// The transaction that adds a job does not announce it, because PostgreSQL commits transactions that notify one at a time.
type announcer struct {
	queries *queries.Queries
	wake    chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}

	mu     sync.Mutex
	queues map[string]bool
}

// startAnnouncer returns an announcer that runs until it is closed, even if ctx ends before.
func startAnnouncer(ctx context.Context, q *queries.Queries) *announcer {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	a := &announcer{queries: q, wake: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{}), queues: map[string]bool{}}
	go a.run(ctx)
	return a
}

// add notes that these queues have new jobs. It does not wait for the announcement.
func (a *announcer) add(queues []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, queue := range queues {
		a.queues[queue] = true
	}
	select {
	case a.wake <- struct{}{}:
	default: // it has been woken already
	}
}

// close makes the last announcement, so that the job of a command that ends at once is not left to a poll.
func (a *announcer) close() {
	a.stop()
	<-a.stopped
}

func (a *announcer) run(ctx context.Context) {
	defer close(a.stopped)
	for {
		select {
		case <-a.wake:
			a.announce(ctx)
			time.Sleep(JobCooldown)
		case <-ctx.Done():
			a.announce(ctx)
			return
		}
	}
}

func (a *announcer) announce(ctx context.Context) {
	a.mu.Lock()
	queues := slices.Collect(maps.Keys(a.queues))
	clear(a.queues)
	a.mu.Unlock()
	if len(queues) == 0 {
		return
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceTimeout)
	defer cancel()
	if err := a.queries.JobsAnnounce(ctx, queues); err != nil {
		slog.DebugContext(ctx, "new jobs were not announced, so they wait for a poll", "error", err)
	}
}
