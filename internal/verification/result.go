package verification

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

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

	record, err = s.Standing(ctx, id)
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
