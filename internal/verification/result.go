package verification

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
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
	err = s.transactWithMutex(ctx, verificationMutexKey(id), func(tx *postgres.Tx) error {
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

// resultLifetime covers a redirect and the app's call. The result is in a URL, so it is kept short.
const resultLifetime = 5 * time.Minute

// issueResult makes a value the token's one result, and returns it. It returns "" if there is no
// return URL to bring it to, or if the app could only be refused with it.
func (s *Service) issueResult(ctx context.Context, tx *postgres.Tx, proven Record, token spentToken, result string) (string, error) {
	if proven.ReturnURL == "" {
		return "", nil
	}
	current, err := s.settingsOf(ctx, s.settings.In(tx), proven)
	if err != nil {
		return "", err
	}
	if current.IfListed(proven.ReturnURL) == "" {
		return "", nil
	}
	_, err = tx.ResultReplace(ctx, queries.ResultReplaceParams{
		ResultHash:     secret.Digest(result),
		VerificationID: token.verification,
		TokenVersion:   token.version,
		ProvenID:       proven.ID,
		Lifetime:       resultLifetime,
	})
	if err == nil {
		return result, nil
	}
	if !postgres.NoRows(err) {
		return "", fmt.Errorf("store the result: %w", err)
	}

	// The app has redeemed one. If that was this one, on the first half of a double click, its key lets it ask again.
	redeemed, err := postgres.Optional(tx.ResultGet(ctx, secret.Digest(result), s.app))
	if err != nil {
		return "", fmt.Errorf("read the redeemed result: %w", err)
	}
	if redeemed == nil || redeemed.RequestHash == nil {
		return "", nil
	}
	return result, nil
}

// Redeem trades a result for its verification, once. The winner's idempotency key gets the same answer again.
func (s *Service) Redeem(ctx context.Context, caller Caller, result string) (record Record, replayed bool, err error) {
	if err := checkKey(caller.Key); err != nil {
		return Record{}, false, err
	}
	var keyHash []byte
	if caller.Key != "" {
		keyHash = s.keyring.RedemptionHash(caller.Key)
	}
	resultHash := secret.Digest(text.Trim(result))
	id, err := s.db.ResultRedeem(ctx, queries.ResultRedeemParams{AppID: s.app, ResultHash: resultHash, RequestHash: keyHash})
	switch {
	case postgres.NoRows(err):
		replayed = true
		if id, err = s.redeemedEarlier(ctx, resultHash, keyHash); err != nil {
			return Record{}, false, err
		}
	case err != nil:
		return Record{}, false, fmt.Errorf("redeem the result: %w", err)
	}

	record, err = s.GetIfCurrent(ctx, id)
	if errors.Is(err, ErrAddressLeft) {
		// The app would take the old address for the person's, and sign in whoever still reads it.
		return Record{}, false, problem.New(problem.ResultExpired, "The person has since proven another address.")
	}
	return record, replayed, err
}

// redeemedEarlier returns the verification if this key has redeemed the result. Otherwise it says why the result is no good.
func (s *Service) redeemedEarlier(ctx context.Context, resultHash, keyHash []byte) (uuid.UUID, error) {
	row, err := s.db.ResultGet(ctx, resultHash, s.app)
	switch {
	case postgres.NoRows(err):
		return uuid.Nil, problem.New(problem.InvalidResult, "This is not a result of ours, or a fresh one has replaced it.")
	case err != nil:
		return uuid.Nil, fmt.Errorf("read the result: %w", err)
	case row.RedeemedAt == nil:
		return uuid.Nil, problem.New(problem.ResultExpired, "The result is more than five minutes old.")
	case keyHash == nil || !bytes.Equal(row.RequestHash, keyHash):
		return uuid.Nil, problem.New(problem.ResultUsed, "The result was already redeemed.")
	}
	return row.ProvenID, nil
}
