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

// A browser proof records that a browser confirmed a link or a code. It is a database row, and a secret in that browser's cookie.
// A result is a secret that the browser then takes to the app's return URL, and that the app redeems for the verification.

// ProofLifetime is how long a browser that confirmed a link or a code may ask for a fresh result. It is long
// enough for the person to try again if the app was down for some minutes.
const ProofLifetime = 30 * time.Minute

// spentToken identifies the token that a confirmation used up.
type spentToken struct {
	id           uuid.UUID
	verification uuid.UUID
	version      int
}

func tokenOf(proof queries.BrowserProofInForceRow) spentToken {
	return spentToken{id: proof.TokenID, verification: proof.BrowserProof.VerificationID, version: proof.BrowserProof.TokenVersion}
}

// grantWinningBrowser does nothing unless this request came from a browser and has just spent the token. It then sets
// use.ProofSecret and, if the app has a return URL, use.Result. Both rows are sent with the commit.
func (s *Service) grantWinningBrowser(ctx context.Context, tx *postgres.Tx, a attempt, use Use) (Use, error) {
	if use.won == nil || !a.Browser {
		return use, nil
	}
	token := use.won.token
	if err := storeBrowserProof(ctx, tx, &use, token); err != nil {
		return Use{}, err
	}
	if isListed, err := s.hasListedReturnURL(ctx, tx, use.Record); err != nil || !isListed {
		return use, err
	}
	use.Result = s.keyring.Result(token.id)
	return use, failedTo("store the result", tx.Later.ResultInsert(ctx, resultRow(use.Record, token, use.Result)))
}

// storeBrowserProof records that this browser confirmed the address, and sets use.ProofSecret, which the browser keeps in a cookie.
func storeBrowserProof(ctx context.Context, tx *postgres.Tx, use *Use, token spentToken) error {
	use.ProofSecret = rand.Text()
	err := tx.Later.BrowserProofInsert(ctx, queries.BrowserProofInsertParams{
		SecretHash:     secret.Digest(use.ProofSecret),
		ProvenID:       use.ID,
		VerificationID: token.verification,
		TokenVersion:   token.version,
		ExpiresAt:      use.VerifiedAt.Add(ProofLifetime),
	})
	return failedTo("store the browser's proof", err)
}

// grantBrowserAgain gives the second request of a double click a cookie secret and the result, because the browser may have
// dropped the first response. If the person has since signed out or changed address, the outcome is OutcomeTokenUsed instead.
func (s *Service) grantBrowserAgain(ctx context.Context, tx *postgres.Tx, use Use) (Use, error) {
	proof, err := postgres.Optional(tx.BrowserProofInForce(ctx, queries.BrowserProofInForceParams{AppID: s.app, ProvenID: use.ID}))
	if err != nil {
		return Use{}, fmt.Errorf("read the browser's proof: %w", err)
	}
	if proof == nil {
		use.Outcome = ledger.OutcomeTokenUsed
		return use, nil
	}
	if err := storeBrowserProof(ctx, tx, &use, tokenOf(*proof)); err != nil {
		return Use{}, err
	}
	use.Result, err = s.issueResult(ctx, tx, use.Record, tokenOf(*proof), s.keyring.Result(proof.TokenID))
	return use, err
}

// BrowserProof says what a browser's cookie shows about a proven verification.
type BrowserProof struct {
	// IsHeld is true if this browser made the proof, and did so recently.
	IsHeld bool
	// CanGetResult is true if it may also ask for a fresh result, the single-use secret that it takes to the app's return URL.
	CanGetResult bool
}

// BrowserProof returns what the secrets in a browser's cookie show about a verification.
func (s *Service) BrowserProof(ctx context.Context, id uuid.UUID, secrets []string) (BrowserProof, error) {
	proof, err := s.heldProof(ctx, s.db.Queries, id, secrets)
	return BrowserProof{IsHeld: proof != nil, CanGetResult: proof != nil && !proof.Redeemed}, err
}

// FreshResult issues a new result, the single-use secret that a browser takes to the app's return URL, in place of the earlier one. It
// returns "" if the cookie's secrets don't show that this browser confirmed the address, or if no result can be issued.
func (s *Service) FreshResult(ctx context.Context, caller Caller, id uuid.UUID, secrets []string) (record Record, result string, err error) {
	if err := checkKey(caller.Key); err != nil {
		return Record{}, "", err
	}
	err = s.transactWithMutex(ctx, verificationMutexKey(id), func(tx *postgres.Tx) error {
		if err := tx.Later.LockByVerification(ctx, id); err != nil {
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

// Browser holds the values from a browser's cookies.
type Browser struct {
	// Began lists the hosted signups that the browser began. Proved lists the signups for which the browser is signed in.
	Began, Proved []uuid.UUID
	ProofSecrets  []string
}

// SignOut ends a browser's sign-ins in this app, and its right to fresh results. The sign-out is stored on the
// user's row, because the browser may have other sessions under other public URLs, which this request cannot see.
// SignOut returns the browser's signups in other apps, which it does not affect.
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

// heldProof returns the stored record that a browser confirmed this verification, if one matches a secret from the
// browser's cookie and is still valid. Otherwise it returns nil.
func (s *Service) heldProof(ctx context.Context, q *queries.Queries, id uuid.UUID, secrets []string) (*queries.BrowserProofInForceRow, error) {
	if len(secrets) == 0 {
		return nil, nil // with no hashes, the query would match any browser's proof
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

// resultLifetime is long enough for the browser's redirect and the app's call to redeem the result. It is no
// longer, because the result appears in a URL.
const resultLifetime = 5 * time.Minute

func resultRow(proven Record, token spentToken, result string) queries.ResultInsertParams {
	return queries.ResultInsertParams{
		ResultHash:     secret.Digest(result),
		VerificationID: token.verification,
		TokenVersion:   token.version,
		ProvenID:       proven.ID,
		Lifetime:       resultLifetime,
	}
}

// hasListedReturnURL reports whether the verification has a return URL that the app's settings still allow.
func (s *Service) hasListedReturnURL(ctx context.Context, tx *postgres.Tx, proven Record) (bool, error) {
	if proven.ReturnURL == "" {
		return false, nil
	}
	current, err := s.settingsOf(ctx, s.settings.In(tx), proven)
	if err != nil {
		return false, err
	}
	return current.IfListed(proven.ReturnURL) != "", nil
}

// issueResult stores result as the token's only result, and returns it. It returns "" if the verification has no
// allowed return URL, or if the token's result was already redeemed and the app could not redeem this value again.
// A fresh result replaces the earlier one in the same row, so the row's lock lets only one of them be redeemed.
func (s *Service) issueResult(ctx context.Context, tx *postgres.Tx, proven Record, token spentToken, result string) (string, error) {
	if isListed, err := s.hasListedReturnURL(ctx, tx, proven); err != nil || !isListed {
		return "", err
	}
	_, err := tx.ResultReplace(ctx, queries.ResultReplaceParams(resultRow(proven, token, result)))
	if err == nil {
		return result, nil
	}
	if !postgres.NoRows(err) {
		return "", fmt.Errorf("store the result: %w", err)
	}

	// The app has already redeemed a result for this token. If it redeemed this same value with an idempotency key, as after
	// the first request of a double click, it can redeem the value again with that key. So the value is still worth returning.
	redeemed, err := postgres.Optional(tx.ResultGet(ctx, queries.ResultGetParams{ResultHash: secret.Digest(result), AppID: s.app, Purpose: proven.Purpose}))
	if err != nil {
		return "", fmt.Errorf("read the redeemed result: %w", err)
	}
	if redeemed == nil || redeemed.RequestHash == nil {
		return "", nil
	}
	return result, nil
}

// Redeem exchanges a result, the secret that a browser brought to the app's return URL, for its verification. A result
// works once, but a retry with the same idempotency key succeeds again.
func (s *Service) Redeem(ctx context.Context, by Presenter, result string) (record Record, replayed bool, err error) {
	if err := by.check(problem.InvalidResult); err != nil {
		return Record{}, false, err
	}
	asked := queries.ResultRedeemParams{ResultHash: secret.Digest(text.Trim(result)), AppID: s.app, Purpose: by.purpose(), Context: by.Context}
	if by.Key != "" {
		asked.RequestHash = s.keyring.RedemptionHash(by.Key)
	}
	id, err := s.db.ResultRedeem(ctx, asked)
	switch {
	case postgres.NoRows(err):
		replayed = true
		if id, err = s.redeemedEarlier(ctx, asked); err != nil {
			return Record{}, false, err
		}
	case err != nil:
		return Record{}, false, fmt.Errorf("redeem the result: %w", err)
	}

	record, err = s.GetIfCurrent(ctx, id)
	if errors.Is(err, ErrAddressLeft) {
		// Otherwise the app would treat the old address as the person's, and sign in whoever still reads that mailbox.
		return Record{}, false, problem.New(problem.ResultExpired, "The person has since proven another address.")
	}
	return record, replayed, err
}

// redeemedEarlier handles a result that could not be redeemed. If the same idempotency key redeemed it earlier, it
// returns the verification's id. Otherwise it returns an error that says whether the result is unknown, expired or used.
func (s *Service) redeemedEarlier(ctx context.Context, asked queries.ResultRedeemParams) (uuid.UUID, error) {
	row, err := s.db.ResultGet(ctx, queries.ResultGetParams{ResultHash: asked.ResultHash, AppID: asked.AppID, Purpose: asked.Purpose, Context: asked.Context})
	switch {
	case postgres.NoRows(err):
		return uuid.Nil, problem.New(problem.InvalidResult, "This is not a result of ours for this purpose and context, or a fresh one has replaced it.")
	case err != nil:
		return uuid.Nil, fmt.Errorf("read the result: %w", err)
	case row.RedeemedAt == nil:
		return uuid.Nil, problem.New(problem.ResultExpired, "The result is more than five minutes old, or a password reset has ended it.")
	case asked.RequestHash == nil || !bytes.Equal(row.RequestHash, asked.RequestHash):
		return uuid.Nil, problem.New(problem.ResultUsed, "The result was already redeemed.")
	}
	return row.ProvenID, nil
}
