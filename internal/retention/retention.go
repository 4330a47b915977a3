// Package retention deletes what has passed the retention setting, in batches small enough that
// no request waits for one.
package retention

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// batchSize also bounds the advisory locks that one transaction holds, which share PostgreSQL's lock table.
const batchSize = 200

// Pruned counts what was deleted.
type Pruned struct {
	// Commands each take a receipt along, and any mail with its attempts.
	Commands, Tokens, Verifications int
	// Other counts expired sessions and blocks, old webhooks, and yesterday's send counts.
	Other int
}

// Pruner applies the retention setting.
type Pruner struct {
	DB       *postgres.DB
	Settings *settings.Store
}

// Prune works until nothing is left to delete, or ctx ends. Each batch commits by itself.
func (p Pruner) Prune(ctx context.Context) (total Pruned, err error) {
	current, err := p.Settings.Current(ctx, p.DB.Queries)
	if err != nil {
		return total, err
	}
	now, err := p.DB.Now(ctx)
	for err == nil {
		var batch Pruned
		if batch, err = p.batch(ctx, now, now.Add(-current.Retention)); err != nil || batch == (Pruned{}) {
			break
		}
		total = Pruned{total.Commands + batch.Commands, total.Tokens + batch.Tokens, total.Verifications + batch.Verifications, total.Other + batch.Other}
	}
	return total, err
}

func (p Pruner) batch(ctx context.Context, now, cutoff time.Time) (pruned Pruned, err error) {
	err = p.DB.Transact(ctx, func(tx *postgres.Tx) error {
		users, err := tx.PruneLockUsers(ctx, cutoff, batchSize)
		if err != nil {
			return err
		}
		if pruned.Commands, err = tx.PruneCommands(ctx, users, cutoff); err != nil {
			return err
		}
		if pruned.Tokens, err = tx.PruneTokens(ctx, users, cutoff); err != nil {
			return err
		}
		if pruned.Verifications, err = tx.PruneAbandoned(ctx, users); err != nil {
			return err
		}
		return tx.PruneEmptyUsers(ctx, users)
	})
	if err != nil {
		return Pruned{}, err
	}
	err = p.DB.Transact(ctx, func(tx *postgres.Tx) error {
		pruned.Other, err = tx.PruneUnowned(ctx, queries.PruneUnownedParams{Most: batchSize, Yesterday: now.Add(-24 * time.Hour), Cutoff: cutoff})
		return err
	})
	return pruned, err
}

// Job prunes.
type Job struct{}

// Kind names the job to River.
func (Job) Kind() string { return "prune" }

// Worker works Job in turns of 20 s, which is well inside a job's time.
func (p Pruner) Worker() river.Worker[Job] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[Job]) error {
		turn, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		_, err := p.Prune(turn)
		if err != nil && errors.Is(turn.Err(), context.DeadlineExceeded) {
			return river.JobSnooze(time.Second)
		}
		return err
	})
}
