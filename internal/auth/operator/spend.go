package operator

// How a second factor's code is checked and used up.

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// codeTry is a code that an operator gave. It counts as wrong until spend has accepted it.
type codeTry struct {
	operator uuid.UUID
	code     string
	at       time.Time
	// useHash is set at a sign-in only. It recognises that sign-in when it gives the same code again.
	useHash []byte
}

func (try codeTry) isRecoveryCode() bool { return len(try.code) == recoveryCodeLength }

// countTry refuses a code that is malformed or over the limits. It commits the count, so call it before the transaction of spend.
func (f *SecondFactors) countTry(ctx context.Context, o Operator, typed string) (codeTry, error) {
	code, err := parseCode(typed)
	if err != nil {
		return codeTry{}, err
	}
	guesser := subject{hash: f.keyring.CodeGuessesHash(o.ID), limits: []limit{codesPerDay, codesPerPeriod}}
	if err := f.throttle.countTry(ctx, guesser); err != nil {
		return codeTry{}, err
	}
	now, err := f.db.Now(ctx)
	if err != nil {
		return codeTry{}, fmt.Errorf("read the time: %w", err)
	}
	return codeTry{operator: o.ID, code: code, at: now}, nil
}

// spend refuses a code that is wrong or used, and otherwise stores that it is used.
// A right code takes back only its own try, or each sign-in would give a guesser a fresh allowance.
func (f *SecondFactors) spend(ctx context.Context, tx *postgres.Tx, try codeTry) error {
	factor, err := tx.SecondFactorLock(ctx, try.operator)
	if postgres.NoRows(err) {
		return errNoSecondFactor
	}
	if err != nil {
		return fmt.Errorf("lock the second factor: %w", err)
	}
	switch {
	case try.useHash != nil && bytes.Equal(try.useHash, factor.LastUseHash):
		// This is the second half of a double click, and the first half has spent the code.
	case try.isRecoveryCode():
		err = f.useRecoveryCode(&factor, try)
	default:
		err = f.useAppCode(&factor, try)
	}
	if err != nil {
		return err
	}
	err = tx.SecondFactorUpdate(ctx, queries.SecondFactorUpdateParams{
		OperatorID:     try.operator,
		UsedSteps:      factor.UsedSteps,
		RecoveryHashes: factor.RecoveryHashes,
		LastUseHash:    try.useHash,
	})
	if err != nil {
		return fmt.Errorf("mark the code as used: %w", err)
	}
	if err := tx.FailedAttemptRefund(ctx, f.keyring.CodeGuessesHash(try.operator)); err != nil {
		return fmt.Errorf("take back the code's count: %w", err)
	}
	return nil
}

func (f *SecondFactors) useRecoveryCode(factor *queries.SecondFactor, try codeTry) error {
	hash := f.keyring.RecoveryCodeHash(try.operator, try.code)
	i := slices.IndexFunc(factor.RecoveryHashes, func(unused []byte) bool { return bytes.Equal(unused, hash) })
	if i < 0 {
		return errWrongCode
	}
	factor.RecoveryHashes = slices.Delete(factor.RecoveryHashes, i, i+1)
	return nil
}

func (f *SecondFactors) useAppCode(factor *queries.SecondFactor, try codeTry) error {
	appSecret, err := f.keyring.Open(factor.SealedSecret)
	if err != nil {
		return fmt.Errorf("open a second factor's secret: %w", err)
	}
	steps := stepsOf(try.code, appSecret, try.at)
	if len(steps) == 0 {
		return errWrongCode
	}
	if slices.ContainsFunc(steps, func(step int64) bool { return slices.Contains(factor.UsedSteps, step) }) {
		return errUsedCode
	}
	// An hour's steps are kept, in case the database's clock is put back.
	isOld := func(step int64) bool { return step < stepAt(try.at.Add(-time.Hour)) }
	factor.UsedSteps = append(slices.DeleteFunc(factor.UsedSteps, isOld), steps...)
	return nil
}
