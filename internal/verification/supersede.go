package verification

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// supersede cancels the user's other open verifications that a proof ends: see ledger.PurposeRules. The caller must have locked
// the user. All of them are cancelled in the proof's own transaction, however many there are, because one that stayed open for
// a moment could be used to take the account back.
func supersede(ctx context.Context, tx *postgres.Tx, proof Record) error {
	if proof.Hosted() {
		return nil // other browsers' signups of the same address stay open, so that each can sign in
	}
	open, err := tx.VerificationsOpenOfUser(ctx, proof.UserID)
	if err != nil {
		return fmt.Errorf("read the user's open verifications: %w", err)
	}
	var ended []uuid.UUID
	for _, other := range open {
		if proof.Supersedes(ledger.Verification{Purpose: other.Purpose, Context: other.Context, Address: other.Address}) {
			ended = append(ended, other.ID)
		}
	}
	return cancel(ctx, tx.Queries, ledger.CancelCauseSuperseded, ended...)
}

// withdrawEarlierProofs ends the results that the app has not yet redeemed, for the purposes that a proof cancels. Otherwise an
// intruder could prove a sign-in, wait for the owner's reset, and only then take the result to the app.
func withdrawEarlierProofs(ctx context.Context, tx *postgres.Tx, proof Record) error {
	cancelled := proof.Purpose.Rules().Cancels
	purposes := ledger.PurposeNames(func(p ledger.Purpose) bool { return slices.Contains(cancelled, p) })
	if len(purposes) == 0 {
		return nil
	}
	err := tx.ProofsWithdraw(ctx, queries.ProofsWithdrawParams{
		UserID:   proof.UserID,
		ExceptID: proof.ID,
		Purposes: purposes,
		Within:   ProofLifetime + resultLifetime,
	})
	if err != nil {
		return fmt.Errorf("withdraw the results of earlier proofs: %w", err)
	}
	return nil
}
