package retention

// Deleting a batch of the ledger's records, under the locks of their users.

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/analytics"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// batchSize is the most records in a batch. It also limits a transaction's advisory locks, which take up PostgreSQL's
	// shared lock table.
	batchSize = 200
	// maxRetriesAndUses is the most retries, or the most token uses, that a batch deletes. One command or token may have any number.
	maxRetriesAndUses = 1000
)

// batch is a scan's next records. It lists only those whose user the transaction could lock.
type batch struct {
	// found counts the records, and last is the place of the last one. Both include the records that were skipped.
	found int
	last  cursor

	users         []uuid.UUID
	verifications []uuid.UUID
	commands      []uuid.UUID
	// These two slices are parallel: the entries at one index are a token's verification and its version.
	tokenVerifications []uuid.UUID
	tokenVersions      []int
}

// lockFunc finds a scan's next batch, and locks its users. It skips any user whose lock another transaction holds.
type lockFunc func(context.Context, *postgres.Tx, scan, rule) (batch, error)

// pruneLedger deletes one batch in a transaction.
func (p *Pruner) pruneLedger(ctx context.Context, s scan, r rule, lock lockFunc) (outcome, error) {
	tx, err := p.db.BeginPipeline(ctx)
	if err != nil {
		return outcome{}, err
	}
	defer tx.Close(ctx)
	if err := tx.Later.LockSweep(ctx, int(s.App)); err != nil {
		return outcome{}, fmt.Errorf("wait for the app's sweep of expired tokens: %w", err)
	}
	b, err := lock(ctx, tx.Tx, s, r)
	if err != nil {
		return outcome{}, fmt.Errorf("find the old records and lock their users: %w", err)
	}

	done := outcome{next: b.last, isLast: b.found < batchSize, hasSkipped: len(b.users) < b.found}
	if len(b.users) == 0 {
		// Every record was skipped. Move past the last one, because the whole batch may have the same time.
		done.next.At = done.next.At.Add(time.Microsecond)
		return done, tx.Commit(ctx)
	}
	isGone, err := b.delete(ctx, tx, r, &done.Pruned)
	if err != nil {
		return outcome{}, err
	}
	if !isGone {
		done.next, done.isLast = s.Since, false
	}
	return done, tx.Commit(ctx)
}

func lockCommands(ctx context.Context, tx *postgres.Tx, s scan, r rule) (batch, error) {
	rows, err := tx.PruneLockCommands(ctx, queries.PruneLockCommandsParams{
		AppID:  s.App,
		Since:  s.Since.At,
		Cutoff: r.cutoff,
		Most:   batchSize,
	})
	b := batch{found: len(rows)}
	for _, command := range rows {
		b.last = cursor{At: command.CreatedAt}
		if command.IsHeld {
			b.add(command.UserID, command.VerificationID)
			b.commands = append(b.commands, command.ID)
		}
	}
	return b, err
}

func lockTokens(ctx context.Context, tx *postgres.Tx, s scan, r rule) (batch, error) {
	rows, err := tx.PruneLockTokens(ctx, queries.PruneLockTokensParams{AppID: s.App, Since: s.Since.At, Cutoff: r.cutoff, Most: batchSize})
	b := batch{found: len(rows)}
	for _, token := range rows {
		b.last = cursor{At: token.ExpiresAt}
		if token.IsHeld {
			b.add(token.UserID, token.VerificationID)
			b.tokenVerifications = append(b.tokenVerifications, token.VerificationID)
			b.tokenVersions = append(b.tokenVersions, token.Version)
		}
	}
	return b, err
}

func lockProofs(ctx context.Context, tx *postgres.Tx, s scan, r rule) (batch, error) {
	if !r.withProofs {
		return batch{}, nil // the app was reopened, or its retention was raised, after this scan began
	}
	rows, err := tx.PruneLockProofs(ctx, queries.PruneLockProofsParams{
		AppID:        s.App,
		SincePurpose: string(s.Since.Purpose),
		Since:        s.Since.At,
		Most:         batchSize,
	})
	b := batch{found: len(rows)}
	for _, proof := range rows {
		b.last = cursor{Purpose: proof.Purpose, At: proof.CreatedAt}
		if proof.IsHeld {
			b.add(proof.UserID, proof.ID)
		}
	}
	return b, err
}

func (b *batch) add(user, verification uuid.UUID) {
	b.users = append(b.users, user)
	b.verifications = append(b.verifications, verification)
}

// delete deletes the batch's commands or tokens, and then the verifications and users that have no records left.
// It returns false if the records have more retries or uses than one transaction deletes. The batch must then be run again.
func (b *batch) delete(ctx context.Context, tx *postgres.Pipeline, r rule, pruned *Pruned) (isGone bool, err error) {
	if err := analytics.BeforeDeleting(ctx, tx.Tx, b.users); err != nil {
		return false, err
	}
	if isGone, err := b.deleteCommands(ctx, tx.Tx, pruned); !isGone {
		return false, err
	}
	if isGone, err := b.deleteTokens(ctx, tx.Tx, pruned); !isGone {
		return false, err
	}
	if pruned.Verifications, err = tx.PruneAbandoned(ctx, b.verifications, r.withProofs); err != nil {
		return false, fmt.Errorf("delete abandoned verifications: %w", err)
	}
	if err := tx.Later.PruneEmptyUsers(ctx, b.users); err != nil {
		return false, fmt.Errorf("delete users who have nothing left: %w", err)
	}
	return true, nil
}

func (b *batch) deleteCommands(ctx context.Context, tx *postgres.Tx, pruned *Pruned) (isGone bool, err error) {
	if len(b.commands) == 0 {
		return true, nil
	}
	retries, err := tx.HistoryDeleteReplays(ctx, b.commands, maxRetriesAndUses)
	if err != nil {
		return false, fmt.Errorf("delete retries: %w", err)
	}
	if retries == maxRetriesAndUses {
		return false, nil
	}
	if pruned.Commands, err = tx.PruneCommands(ctx, b.commands); err != nil {
		return false, fmt.Errorf("delete commands: %w", err)
	}
	return true, nil
}

func (b *batch) deleteTokens(ctx context.Context, tx *postgres.Tx, pruned *Pruned) (isGone bool, err error) {
	if len(b.tokenVersions) == 0 {
		return true, nil
	}
	uses, err := tx.PruneTokenUses(ctx, queries.PruneTokenUsesParams{
		VerificationIds: b.tokenVerifications,
		Versions:        b.tokenVersions,
		Most:            maxRetriesAndUses,
	})
	if err != nil {
		return false, fmt.Errorf("delete the uses of tokens: %w", err)
	}
	if uses == maxRetriesAndUses {
		return false, nil
	}
	deleted, err := tx.PruneTokens(ctx, b.tokenVerifications, b.tokenVersions)
	if err != nil {
		return false, fmt.Errorf("delete tokens: %w", err)
	}
	pruned.Tokens = int(deleted)
	return true, nil
}
