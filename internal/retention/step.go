package retention

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// step is one transaction, with the users that it has locked and the verifications that it has taken records from.
type step struct {
	rule
	tx            *postgres.Tx
	users         []uuid.UUID
	verifications []uuid.UUID
	pruned        Pruned
}

// pruneRecords deletes a batch of old commands and one of old tokens, and then whatever has nothing left.
func pruneRecords(ctx context.Context, tx *postgres.Tx, r rule) (_ Pruned, err error) {
	if err := tally.LockSweep(ctx, tx, r.app); err != nil {
		return Pruned{}, err
	}
	s := step{rule: r, tx: tx}
	if err := s.pruneCommands(ctx); err != nil {
		return Pruned{}, err
	}
	if err := s.pruneTokens(ctx); err != nil {
		return Pruned{}, err
	}
	if r.withProofs {
		if err := s.lockProofs(ctx); err != nil {
			return Pruned{}, err
		}
	}
	if s.pruned.Verifications, err = tx.PruneAbandoned(ctx, s.verifications, r.withProofs); err != nil {
		return Pruned{}, fmt.Errorf("prune abandoned verifications: %w", err)
	}
	if err := tx.PruneEmptyUsers(ctx, s.users); err != nil {
		return Pruned{}, fmt.Errorf("prune users who have nothing left: %w", err)
	}
	return s.pruned, nil
}

func (s *step) pruneCommands(ctx context.Context) error {
	old, err := s.tx.PruneLockCommands(ctx, queries.PruneLockCommandsParams{AppID: s.app, Cutoff: s.cutoff, Most: batchSize})
	if err != nil {
		return fmt.Errorf("lock the users of old commands: %w", err)
	}
	var ids []uuid.UUID
	for _, command := range old {
		ids = append(ids, command.ID)
		s.users = append(s.users, command.UserID)
		s.verifications = append(s.verifications, command.VerificationID)
	}
	retries, err := s.tx.HistoryDeleteReplays(ctx, ids, maxRetriesAndUses)
	if err != nil {
		return fmt.Errorf("prune retries: %w", err)
	}
	s.pruned.retriesAndUses += int(retries)
	if retries == maxRetriesAndUses {
		return nil // the next batch has the same commands
	}
	if s.pruned.Commands, err = s.tx.PruneCommands(ctx, ids); err != nil {
		return fmt.Errorf("prune commands: %w", err)
	}
	return nil
}

func (s *step) pruneTokens(ctx context.Context) error {
	old, err := s.tx.PruneLockTokens(ctx, queries.PruneLockTokensParams{AppID: s.app, Cutoff: s.cutoff, Most: batchSize})
	if err != nil {
		return fmt.Errorf("lock the users of old tokens: %w", err)
	}
	var verifications []uuid.UUID
	var versions []int
	for _, token := range old {
		verifications = append(verifications, token.VerificationID)
		versions = append(versions, token.Version)
		s.users = append(s.users, token.UserID)
	}
	s.verifications = append(s.verifications, verifications...)
	if err := tally.ReviewBeforePruning(ctx, s.tx, s.users); err != nil {
		return err
	}
	uses, err := s.tx.PruneTokenUses(ctx, queries.PruneTokenUsesParams{VerificationIds: verifications, Versions: versions, Most: maxRetriesAndUses})
	if err != nil {
		return fmt.Errorf("prune the uses of tokens: %w", err)
	}
	s.pruned.retriesAndUses += int(uses)
	if uses == maxRetriesAndUses {
		return nil // the next batch has the same tokens
	}
	tokens, err := s.tx.PruneTokens(ctx, verifications, versions)
	if err != nil {
		return fmt.Errorf("prune tokens: %w", err)
	}
	s.pruned.Tokens = int(tokens)
	return nil
}

func (s *step) lockProofs(ctx context.Context) error {
	old, err := s.tx.PruneLockProofs(ctx, s.app, batchSize)
	if err != nil {
		return fmt.Errorf("lock the users of a closed app: %w", err)
	}
	for _, proof := range old {
		s.users = append(s.users, proof.UserID)
		s.verifications = append(s.verifications, proof.ID)
	}
	return nil
}
