package verification

import (
	"bytes"
	"context"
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

func (s *Service) resultFor(a attempt, record Record, token uuid.UUID) string {
	if !a.Browser || record.ReturnURL == "" {
		return ""
	}
	return s.Keys.Result(token)
}

// Redeem trades a result for its verification, once. The winner's key gets the same answer again.
func (s *Service) Redeem(ctx context.Context, caller Caller, result string) (record Record, replayed bool, err error) {
	if err := checkKey(caller.Key); err != nil {
		return record, false, err
	}
	var keyHash []byte
	if caller.Key != "" {
		keyHash = s.Keys.RedemptionHash(caller.Key)
	}
	hash := secret.Digest(text.Trim(result))
	id, err := s.DB.ResultRedeem(ctx, keyHash, hash)
	if replayed = postgres.NoRows(err); replayed {
		var row queries.Result
		row, err = s.DB.ResultGet(ctx, hash)
		switch {
		case postgres.NoRows(err):
			err = problem.New(problem.InvalidResult, "This is not a result of ours.")
		case err != nil:
		case row.RedeemedAt == nil:
			err = problem.New(problem.ResultExpired, "The result is more than five minutes old.")
		case keyHash == nil || !bytes.Equal(row.RequestHash, keyHash):
			err = problem.New(problem.ResultUsed, "The result was already redeemed.")
		}
		id = row.VerificationID
	}
	if err != nil {
		return record, false, err
	}
	record, err = s.Get(ctx, id)
	return record, replayed, err
}
