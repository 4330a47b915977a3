// Package retention deletes records that are older than the retention setting.
//
// A run of pruning is a queue of scans. Each scan walks one kind of one app's records from the oldest to the cutoff, with a cursor.
// The scans take turns, one batch at a time, so an app with much to delete does not delay the others. Each batch commits separately,
// so no user's lock is held for long.
package retention

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
)

// timeSlice is how long pruning goes on before it reads the settings again, and before a job saves its place and snoozes.
// It must be well under River's time limit for a job.
const timeSlice = 10 * time.Second

// Pruned counts what was deleted.
type Pruned struct {
	// Commands counts commands. Deleting a command also deletes its receipt, and its mail with the delivery attempts.
	Commands      int
	Tokens        int
	Verifications int
	// Other counts the records outside the ledger, such as old webhooks and expired sessions.
	Other int
}

func (p *Pruned) add(more Pruned) {
	p.Commands += more.Commands
	p.Tokens += more.Tokens
	p.Verifications += more.Verifications
	p.Other += more.Other
}

// Pruner applies the retention setting.
type Pruner struct {
	db       *postgres.DB
	settings *settings.Store
}

// NewPruner returns a pruner.
func NewPruner(db *postgres.DB, store *settings.Store) *Pruner {
	return &Pruner{db: db, settings: store}
}

// Prune deletes the records that are past their retention period, until none are left or ctx ends.
func (p *Pruner) Prune(ctx context.Context) (Pruned, error) {
	var current run
	for {
		if more, err := p.pruneSlice(ctx, &current); !more {
			return current.pruned, err
		}
	}
}

// Job is the River job that deletes old records.
type Job struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (Job) Kind() string { return "prune" }

// Worker returns the River worker for Job. It prunes for one timeSlice, and if work is left, snoozes the job. The unfinished scans
// are kept in the job's metadata, so the job goes on from there on any node, after a snooze, an error or a restart.
func (p *Pruner) Worker() river.Worker[Job] {
	return river.WorkFunc(func(ctx context.Context, job *river.Job[Job]) error {
		var current run
		if err := json.Unmarshal(job.Metadata, &current); err != nil {
			return fmt.Errorf("read where pruning stopped: %w", err)
		}
		more, err := p.pruneSlice(ctx, &current)
		if err := river.MetadataSet(ctx, "scans", current.Scans); err != nil {
			return fmt.Errorf("save where pruning stopped: %w", err)
		}
		if more {
			return river.JobSnooze(0)
		}
		return err
	})
}

// run is the state of one run of pruning.
type run struct {
	// Scans has the unfinished scans, in the order of their next turns. It is empty before the run has begun.
	Scans  []scan `json:"scans"`
	pruned Pruned
}

// pruneSlice gives the run's scans their turns for one timeSlice, and reports whether another slice should follow.
//
// A scan that fails sits out the rest of the slice, so that one app's trouble does not stop the others. The errors are returned
// once only failing scans are left.
func (p *Pruner) pruneSlice(ctx context.Context, r *run) (more bool, err error) {
	rules, err := p.readRules(ctx)
	if err != nil {
		return false, err
	}
	if len(r.Scans) == 0 {
		r.Scans = firstScans(slices.Sorted(maps.Keys(rules)))
	}
	var failed []scan
	var failures []error
	for deadline := time.Now().Add(timeSlice); len(r.Scans) > 0 && time.Now().Before(deadline) && ctx.Err() == nil; {
		s := r.Scans[0]
		r.Scans = r.Scans[1:]
		done, err := p.pruneBatch(ctx, s, rules[s.App])
		if err != nil {
			failed = append(failed, s)
			failures = append(failures, fmt.Errorf("prune the %s of app %d: %w", s.Kind, s.App, err))
			continue
		}
		r.pruned.add(done.Pruned)
		if next, isLeft := s.after(done, rules[s.App]); isLeft {
			r.Scans = append(r.Scans, next)
		}
	}
	more = len(r.Scans) > 0
	r.Scans = append(r.Scans, failed...)
	if more {
		return ctx.Err() == nil, ctx.Err()
	}
	return false, errors.Join(failures...)
}

// rule says which of one app's records to delete: those that are older than cutoff.
type rule struct {
	cutoff time.Time
	// yesterday is the cutoff of the records that are kept for a day, whatever the setting.
	yesterday time.Time
	// withProofs deletes the proofs of addresses too, which are otherwise kept until erasure.
	// It is set for an app that closed before the cutoff.
	withProofs bool
}

// readRules returns each app's retention rule, which says how old a record must be to be deleted.
func (p *Pruner) readRules(ctx context.Context) (map[ledger.AppID]rule, error) {
	now, err := p.db.Now(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the time: %w", err)
	}
	apps, err := p.db.AppsList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the apps: %w", err)
	}
	rules := map[ledger.AppID]rule{}
	for _, app := range apps {
		current, err := p.settings.Current(ctx, app.ID)
		if err != nil {
			return nil, err
		}
		cutoff := now.Add(-current.Retention)
		rules[app.ID] = rule{
			cutoff:     cutoff,
			yesterday:  now.Add(-24 * time.Hour),
			withProofs: app.ClosedAt != nil && app.ClosedAt.Before(cutoff),
		}
	}
	return rules, nil
}
