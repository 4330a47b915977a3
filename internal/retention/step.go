package retention

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/analytics"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// oldRecords is one batch of records that are due, and whose users the transaction has locked.
type oldRecords struct {
	users         []uuid.UUID
	verifications []uuid.UUID
	commands      []uuid.UUID
	// These two slices have one entry for each token.
	tokenVerifications []uuid.UUID
	tokenVersions      []int
}

// pruneRecords deletes a batch of old commands and one of old tokens, and then whatever has nothing left.
func pruneRecords(ctx context.Context, tx *postgres.Tx, r rule) (pruned Pruned, err error) {
	if err := tx.LockSweep(ctx, int(r.app)); err != nil {
		return Pruned{}, fmt.Errorf("wait for the app's sweep of expired tokens: %w", err)
	}
	old, err := lockOldRecords(ctx, tx, r)
	if err != nil || len(old.users) == 0 {
		return Pruned{}, err
	}
	if err := analytics.BeforeDeleting(ctx, tx, old.users); err != nil {
		return Pruned{}, err
	}
	if err := old.pruneCommands(ctx, tx, &pruned); err != nil {
		return Pruned{}, err
	}
	if err := old.pruneTokens(ctx, tx, &pruned); err != nil {
		return Pruned{}, err
	}
	if pruned.Verifications, err = tx.PruneAbandoned(ctx, old.verifications, r.withProofs); err != nil {
		return Pruned{}, fmt.Errorf("prune abandoned verifications: %w", err)
	}
	if err := tx.PruneEmptyUsers(ctx, old.users); err != nil {
		return Pruned{}, fmt.Errorf("prune users who have nothing left: %w", err)
	}
	return pruned, nil
}

// lockOldRecords passes over the users that a request has locked.
func lockOldRecords(ctx context.Context, tx *postgres.Tx, r rule) (old oldRecords, err error) {
	commands, err := tx.PruneLockCommands(ctx, queries.PruneLockCommandsParams{AppID: r.app, Cutoff: r.cutoff, Most: batchSize})
	if err != nil {
		return oldRecords{}, fmt.Errorf("lock the users of old commands: %w", err)
	}
	for _, command := range commands {
		old.add(command.UserID, command.VerificationID)
		old.commands = append(old.commands, command.ID)
	}

	tokens, err := tx.PruneLockTokens(ctx, queries.PruneLockTokensParams{AppID: r.app, Cutoff: r.cutoff, Most: batchSize})
	if err != nil {
		return oldRecords{}, fmt.Errorf("lock the users of old tokens: %w", err)
	}
	for _, token := range tokens {
		old.add(token.UserID, token.VerificationID)
		old.tokenVerifications = append(old.tokenVerifications, token.VerificationID)
		old.tokenVersions = append(old.tokenVersions, token.Version)
	}

	if !r.withProofs {
		return old, nil
	}
	proofs, err := tx.PruneLockProofs(ctx, r.app, batchSize)
	if err != nil {
		return oldRecords{}, fmt.Errorf("lock the users of a closed app: %w", err)
	}
	for _, proof := range proofs {
		old.add(proof.UserID, proof.ID)
	}
	return old, nil
}

func (old *oldRecords) add(user, verification uuid.UUID) {
	old.users = append(old.users, user)
	old.verifications = append(old.verifications, verification)
}

func (old *oldRecords) pruneCommands(ctx context.Context, tx *postgres.Tx, pruned *Pruned) error {
	retries, err := tx.HistoryDeleteReplays(ctx, old.commands, maxRetriesAndUses)
	if err != nil {
		return fmt.Errorf("prune retries: %w", err)
	}
	pruned.retriesAndUses += int(retries)
	if retries == maxRetriesAndUses {
		return nil // the next batch has the same commands
	}
	if pruned.Commands, err = tx.PruneCommands(ctx, old.commands); err != nil {
		return fmt.Errorf("prune commands: %w", err)
	}
	return nil
}

func (old *oldRecords) pruneTokens(ctx context.Context, tx *postgres.Tx, pruned *Pruned) error {
	uses, err := tx.PruneTokenUses(ctx, queries.PruneTokenUsesParams{
		VerificationIds: old.tokenVerifications,
		Versions:        old.tokenVersions,
		Most:            maxRetriesAndUses,
	})
	if err != nil {
		return fmt.Errorf("prune the uses of tokens: %w", err)
	}
	pruned.retriesAndUses += int(uses)
	if uses == maxRetriesAndUses {
		return nil // the next batch has the same tokens
	}
	tokens, err := tx.PruneTokens(ctx, old.tokenVerifications, old.tokenVersions)
	if err != nil {
		return fmt.Errorf("prune tokens: %w", err)
	}
	pruned.Tokens = int(tokens)
	return nil
}
