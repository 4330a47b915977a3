package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/queries"
)

// Job is a River job to add. Its InsertOpts must give MaxAttempts, and also the queue unless Queue is set.
type Job struct {
	Args interface {
		river.JobArgs
		river.JobArgsWithInsertOpts
	}
	Queue string
	// DueAt is a time on the database's clock, or zero for now. River works a queue in this order.
	DueAt time.Time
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
		if tx.announcements.due(queue) {
			rows.QueuesToWake = append(rows.QueuesToWake, queue)
		}
	}
	if err := tx.jobWrites.JobsInsert(ctx, rows); err != nil {
		return fmt.Errorf("queue the job %s: %w", rows.Kinds[0], err)
	}
	return nil
}

// announcements spaces out the notifications of new jobs, as River's client does. Transactions that
// notify commit one at a time, and the workers fetch no more often than this anyway.
type announcements struct {
	mu   sync.Mutex
	last map[string]time.Time // by queue
}

func (a *announcements) due(queue string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.last[queue]) < JobCooldown {
		return false
	}
	a.last[queue] = time.Now()
	return true
}
