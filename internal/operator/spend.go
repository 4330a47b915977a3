package operator

// How a second factor's code is checked and used up.

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// heldFactor is a second factor whose row is locked, with the code that was given for it.
type heldFactor struct {
	queries.SecondFactor
	code string
	now  time.Time
}

// withCode throttles a try, locks the second factor for work, and stores what work has changed of it.
// A right code takes back only its own strike, or each sign-in would give a guesser a fresh allowance.
func (f *SecondFactors) withCode(ctx context.Context, o Operator, typed string, work func(*postgres.Tx, *heldFactor) error) error {
	code, err := parseCode(typed)
	if err != nil {
		return err
	}
	guesser := subject{hash: f.keyring.CodeGuessesHash(o.ID), limits: []limit{codesPerDay, codesPerPeriod}}
	if err := f.throttle.countTry(ctx, guesser); err != nil {
		return err
	}
	return f.db.Transact(ctx, func(tx *postgres.Tx) error {
		held, err := lockFactor(ctx, tx, o, code)
		if err != nil {
			return err
		}
		if err := work(tx, held); err != nil {
			return err
		}
		err = tx.SecondFactorUpdate(ctx, queries.SecondFactorUpdateParams{
			OperatorID:     o.ID,
			UsedSteps:      held.UsedSteps,
			RecoveryHashes: held.RecoveryHashes,
			LastUseHash:    held.LastUseHash,
		})
		if err != nil {
			return fmt.Errorf("mark the code as used: %w", err)
		}
		if err := tx.StrikeRefund(ctx, guesser.hash); err != nil {
			return fmt.Errorf("take back the code's count: %w", err)
		}
		return nil
	})
}

func lockFactor(ctx context.Context, tx *postgres.Tx, o Operator, code string) (*heldFactor, error) {
	row, err := tx.SecondFactorLock(ctx, o.ID)
	if postgres.NoRows(err) {
		return nil, errNoSecondFactor
	}
	if err != nil {
		return nil, fmt.Errorf("lock the second factor: %w", err)
	}
	now, err := tx.Now(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the time: %w", err)
	}
	return &heldFactor{SecondFactor: row, code: code, now: now}, nil
}

// spend refuses a code that is wrong or used, and otherwise marks it as used.
func (f *SecondFactors) spend(held *heldFactor) error {
	if len(held.code) == recoveryCodeLength {
		hash := f.keyring.RecoveryCodeHash(held.OperatorID, held.code)
		i := slices.IndexFunc(held.RecoveryHashes, func(unused []byte) bool { return bytes.Equal(unused, hash) })
		if i < 0 {
			return errWrongCode
		}
		held.RecoveryHashes = slices.Delete(held.RecoveryHashes, i, i+1)
		return nil
	}

	appSecret, err := f.keyring.Open(held.SealedSecret)
	if err != nil {
		return fmt.Errorf("open a second factor's secret: %w", err)
	}
	steps := stepsOf(held.code, appSecret, held.now)
	if len(steps) == 0 {
		return errWrongCode
	}
	if slices.ContainsFunc(steps, func(step int64) bool { return slices.Contains(held.UsedSteps, step) }) {
		return errUsedCode
	}
	// An hour's steps are kept, in case the database's clock is put back.
	isOld := func(step int64) bool { return step < stepAt(held.now.Add(-time.Hour)) }
	held.UsedSteps = append(slices.DeleteFunc(held.UsedSteps, isOld), steps...)
	return nil
}
