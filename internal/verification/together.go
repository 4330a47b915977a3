package verification

// What a group of sends and a group of links have in common.

import (
	"context"
	"fmt"

	"counterfoil/internal/batch"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// beginTogether begins a group's transaction with the query that tries its locks.
func (s shared) beginTogether(ctx context.Context, tryLocks func(*queries.Queries) error) (*postgres.BatchedTx, error) {
	var opening queries.Batch
	opening.LimitLockWait()
	tx, err := s.db.BeginBatched(ctx, &opening, tryLocks)
	if err != nil {
		return nil, fmt.Errorf("try the locks of a group: %w", err)
	}
	return tx, nil
}

// commitTogether gives each call its result. After a rollback it answers none, so that each goes on alone.
// If the commit may have happened, each gets the error, as it would have alone.
func commitTogether[Request, Result any](
	ctx context.Context, tx *postgres.BatchedTx, writes *queries.Batch, results map[*batch.Call[Request, Result]]Result,
) error {
	err := tx.Commit(ctx, writes)
	if postgres.RolledBack(err) {
		return err
	}
	for call, result := range results {
		call.Answer(result, err)
	}
	return err
}
