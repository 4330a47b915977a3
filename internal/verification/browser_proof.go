package verification

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// A browser's proof is the record that it presented a link or a code: a row, and a secret in its cookie.

// ProofLifetime is how long a browser that presented a link or a code may ask for a fresh result.
// It covers an app that is down for some minutes.
const ProofLifetime = 30 * time.Minute

// spentToken names the token that a proof used up.
type spentToken struct {
	id           uuid.UUID
	verification uuid.UUID
	version      int
}

func tokenOf(proof queries.BrowserProofInForceRow) spentToken {
	return spentToken{id: proof.TokenID, verification: proof.BrowserProof.VerificationID, version: proof.BrowserProof.TokenVersion}
}

// grantWinningBrowser leaves a use as it is, unless a browser has just spent the token.
func (s *Service) grantWinningBrowser(ctx context.Context, tx *postgres.Tx, a attempt, use Use) (Use, error) {
	if use.won == nil || !a.Browser {
		return use, nil
	}
	return s.grantBrowser(ctx, tx, use, use.won.token)
}

// grantBrowser adds a secret for the browser's cookie, and a result if the app takes one.
func (s *Service) grantBrowser(ctx context.Context, tx *postgres.Tx, use Use, token spentToken) (Use, error) {
	use.ProofSecret = rand.Text()
	err := tx.BrowserProofInsert(ctx, queries.BrowserProofInsertParams{
		SecretHash:     secret.Digest(use.ProofSecret),
		ProvenID:       use.ID,
		VerificationID: token.verification,
		TokenVersion:   token.version,
		ExpiresAt:      use.VerifiedAt.Add(ProofLifetime),
	})
	if err != nil {
		return Use{}, fmt.Errorf("store the browser's proof: %w", err)
	}
	use.Result, err = s.issueResult(ctx, tx, use.Record, token, s.keyring.Result(token.id))
	return use, err
}

// grantBrowserAgain serves the second half of a double click, whose first answer the browser may have dropped.
// After a sign-out or an address change, the press finds its token used.
func (s *Service) grantBrowserAgain(ctx context.Context, tx *postgres.Tx, use Use) (Use, error) {
	proof, err := postgres.Optional(tx.BrowserProofInForce(ctx, queries.BrowserProofInForceParams{AppID: s.app, ProvenID: use.ID}))
	if err != nil {
		return Use{}, fmt.Errorf("read the browser's proof: %w", err)
	}
	if proof == nil {
		use.Outcome = ledger.OutcomeTokenUsed
		return use, nil
	}
	return s.grantBrowser(ctx, tx, use, tokenOf(*proof))
}

// CanGetResult reports whether a browser whose cookie holds these secrets may ask for a fresh result.
func (s *Service) CanGetResult(ctx context.Context, id uuid.UUID, secrets []string) (bool, error) {
	proof, err := s.heldProof(ctx, s.db.Queries, id, secrets)
	return proof != nil && !proof.Redeemed, err
}

// FreshResult voids a verification's earlier result, and returns a new one. The result is "" if this
// browser has no right to one.
func (s *Service) FreshResult(ctx context.Context, caller Caller, id uuid.UUID, secrets []string) (record Record, result string, err error) {
	if err := checkKey(caller.Key); err != nil {
		return Record{}, "", err
	}
	err = s.transactInTurn(ctx, verificationTurn(id), func(tx *postgres.Tx) error {
		if err := tx.LockByVerification(ctx, id); err != nil {
			return fmt.Errorf("lock the verification: %w", err)
		}
		proof, err := s.heldProof(ctx, tx.Queries, id, secrets)
		if err != nil {
			return err
		}
		if proof == nil {
			return nil
		}
		if record, err = s.readRecord(ctx, tx.Queries, id); err != nil {
			return err
		}
		fresh := s.keyring.FreshResult(proof.TokenID, cmp.Or(caller.Key, rand.Text()))
		result, err = s.issueResult(ctx, tx, record, tokenOf(*proof), fresh)
		return err
	})
	return record, result, err
}

// Browser is what a browser's cookies hold.
type Browser struct {
	// Began lists the hosted signups that it began, and Proved those that it is signed in for.
	Began, Proved []uuid.UUID
	ProofSecrets  []string
}

// SignOut ends a browser's sign-ins in this app, and its right to fresh results. The sign-out is recorded with the
// user, because a browser may hold other sessions under other public URLs, which this request cannot see.
// SignOut returns the browser's signups in other apps, which stay.
func (s *Service) SignOut(ctx context.Context, browser Browser) (ofOtherApps []uuid.UUID, err error) {
	if err := s.db.BrowserProofsDelete(ctx, digests(browser.ProofSecrets), s.app); err != nil {
		return nil, fmt.Errorf("end the browser's proofs: %w", err)
	}
	if err := s.db.UsersSignOut(ctx, browser.Proved, s.app); err != nil {
		return nil, fmt.Errorf("end the browser's sign-ins: %w", err)
	}
	if ofOtherApps, err = s.db.VerificationsOfOtherApps(ctx, slices.Concat(browser.Began, browser.Proved), s.app); err != nil {
		return nil, fmt.Errorf("find the browser's signups in other apps: %w", err)
	}
	return ofOtherApps, nil
}

// heldProof is nil unless one of the secrets belongs to a proof of this verification that is in force.
func (s *Service) heldProof(ctx context.Context, q *queries.Queries, id uuid.UUID, secrets []string) (*queries.BrowserProofInForceRow, error) {
	if len(secrets) == 0 {
		return nil, nil // the query would take any browser's
	}
	proof, err := postgres.Optional(q.BrowserProofInForce(ctx, queries.BrowserProofInForceParams{AppID: s.app, ProvenID: id, SecretHashes: digests(secrets)}))
	if err != nil {
		return nil, fmt.Errorf("read the browser's proof: %w", err)
	}
	return proof, nil
}

func digests(secrets []string) (hashes [][]byte) {
	for _, value := range secrets {
		hashes = append(hashes, secret.Digest(value))
	}
	return hashes
}
