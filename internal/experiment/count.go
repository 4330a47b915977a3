package experiment

// A person joins the result once their time to verify has passed, in the order in which they began. At the planned
// size the counting stops, so the verdict never changes afterwards.

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// CountPeriod is the time between two counts.
	CountPeriod = 10 * time.Second
	// countLag is longer than a request may take, so that no person is committed after the count has passed their start.
	countLag  = 5 * time.Second
	countStep = 200
)

// CountJob adds people to the results of running experiments.
type CountJob struct{}

// Kind names the job to River.
func (CountJob) Kind() string { return "count_experiments" }

// CountWorker works CountJob.
func CountWorker(db *postgres.DB) river.Worker[CountJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[CountJob]) error { return Count(ctx, db) })
}

// Count adds all whose time has passed. Each step commits by itself.
func Count(ctx context.Context, db *postgres.DB) error {
	running, err := db.ExperimentsAllRunning(ctx)
	if err != nil {
		return fmt.Errorf("list the running experiments: %w", err)
	}
	for _, id := range running {
		for more := true; more; {
			if more, err = postgres.InTx(ctx, db, func(tx *postgres.Tx) (bool, error) { return countSome(ctx, tx, id) }); err != nil {
				return fmt.Errorf("count the people of experiment %d: %w", id, err)
			}
		}
	}
	return nil
}

func countSome(ctx context.Context, tx *postgres.Tx, id int) (more bool, err error) {
	row, err := postgres.Optional(tx.ExperimentLockRunning(ctx, id))
	if row == nil {
		return false, err
	}
	variants, err := tx.ExperimentVariants(ctx, id)
	if err != nil {
		return false, err
	}
	left := row.Planned
	for _, variant := range variants {
		left -= variant.People
	}
	if left <= 0 {
		return false, nil
	}
	added, err := tx.ExperimentCountNext(ctx, queries.ExperimentCountNextParams{
		ID:           id,
		TimeToVerify: row.TimeToVerify,
		LeastAge:     row.TimeToVerify + countLag,
		CountedUntil: row.CountedUntil,
		CountedUser:  row.CountedUser,
		Most:         min(left, countStep),
	})
	return added == countStep, err
}
