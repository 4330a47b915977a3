package operator

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"counterfoil/internal/postgres"
)

// UnusedRecoveryCodes returns those of the codes that the operator can still sign in with. It counts no failed attempt,
// so call it only with codes that Counterfoil has shown, and never with codes that someone has typed.
func (f *SecondFactors) UnusedRecoveryCodes(ctx context.Context, o Operator, shown []string) ([]string, error) {
	if len(shown) == 0 {
		return nil, nil
	}
	// Outside a transaction, the row's lock ends with the statement.
	factor, err := f.db.SecondFactorLock(ctx, o.ID)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the recovery codes: %w", err)
	}
	var unused []string
	for _, spelt := range shown {
		code, err := parseCode(spelt)
		if err != nil {
			continue
		}
		hash := f.keyring.RecoveryCodeHash(o.ID, code)
		if slices.ContainsFunc(factor.RecoveryHashes, func(stored []byte) bool { return bytes.Equal(stored, hash) }) {
			unused = append(unused, spelt)
		}
	}
	return unused, nil
}
