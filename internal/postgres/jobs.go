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

// insertJobsLater is how a Pipeline adds River jobs. River's client would take a round trip of its own, so the jobs are
// inserted by our statement, which travels with the commit. jobs_test.go compares the rows with those that River writes.
func (tx *Pipeline) insertJobsLater(ctx context.Context, jobs []river.InsertManyParams) error {
	var rows queries.JobsInsertParams
	for _, job := range jobs {
		args, err := json.Marshal(job.Args)
		if err != nil {
			return fmt.Errorf("encode its arguments: %w", err)
		}
		options := optionsOf(job)
		rows.Kinds = append(rows.Kinds, job.Args.Kind())
		rows.Args = append(rows.Args, args)
		rows.Queues = append(rows.Queues, options.Queue)
		rows.MaxAttempts = append(rows.MaxAttempts, options.MaxAttempts)

		if tx.announcements.due(options.Queue) {
			if err := tx.Later.JobsAnnounce(ctx, options.Queue); err != nil {
				return err
			}
		}
	}
	return tx.Later.JobsInsert(ctx, rows)
}

// optionsOf returns a job's queue and its number of attempts, with River's defaults.
func optionsOf(job river.InsertManyParams) river.InsertOpts {
	var given, usual river.InsertOpts
	if job.InsertOpts != nil {
		given = *job.InsertOpts
	}
	if args, hasOptions := job.Args.(river.JobArgsWithInsertOpts); hasOptions {
		usual = args.InsertOpts()
	}
	return river.InsertOpts{
		Queue:       cmp.Or(given.Queue, usual.Queue, river.QueueDefault),
		MaxAttempts: cmp.Or(usual.MaxAttempts, river.MaxAttemptsDefault),
	}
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
