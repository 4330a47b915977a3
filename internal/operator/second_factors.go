package operator

import (
	"bytes"
	"context"
	"fmt"

	"counterfoil/internal/audit"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

var (
	errWrongCode      = problem.New(problem.Unauthorized, "That code is wrong. Use the one that the app shows now, or an unused recovery code.")
	errUsedCode       = problem.New(problem.Unauthorized, "That code was already used. Wait for the app's next one.")
	errNoSecondFactor = problem.New(problem.Conflict, "This operator has no second factor.")
	errHasOne         = problem.New(problem.Conflict, "You already have a second factor. Turn it off first to set up another.")
)

// SecondFactors holds what operators must show besides their password. codes.go has the two kinds of code.
type SecondFactors struct {
	db       *postgres.DB
	keyring  *secret.Keyring
	throttle throttle
}

// NewSecondFactors returns the second factors in db.
func NewSecondFactors(db *postgres.DB, keyring *secret.Keyring) *SecondFactors {
	return &SecondFactors{db: db, keyring: keyring, throttle: throttle{db: db}}
}

// Enrol turns the second factor on, if the code shows that the operator's app has the secret. It ends their
// sessions, which began without it. It returns them with their new epoch, and their recovery codes.
func (f *SecondFactors) Enrol(ctx context.Context, o Operator, appSecret []byte, typed string, act audit.Act) (Operator, []string, error) {
	if o.HasSecondFactor {
		return Operator{}, nil, errHasOne
	}
	code, err := parseCode(typed)
	if err != nil {
		return Operator{}, nil, err
	}
	now, err := f.db.Now(ctx)
	if err != nil {
		return Operator{}, nil, fmt.Errorf("read the time: %w", err)
	}
	steps := stepsOf(code, appSecret, now)
	if len(steps) == 0 {
		return Operator{}, nil, problem.New(problem.InvalidField,
			"That code is wrong, so the second factor is still off. Scan this page's QR code, and check the phone's clock.")
	}

	recoveryCodes, hashes := f.newRecoveryCodes(o)
	row := queries.SecondFactorInsertParams{OperatorID: o.ID, SealedSecret: f.keyring.Seal(appSecret), UsedSteps: steps, RecoveryHashes: hashes}
	o, err = postgres.InTx(ctx, f.db, func(tx *postgres.Tx) (Operator, error) {
		inserted, err := tx.SecondFactorInsert(ctx, row)
		if err != nil {
			return Operator{}, fmt.Errorf("store the second factor: %w", err)
		}
		if inserted == 0 {
			return Operator{}, errHasOne
		}
		if err := act.Record(ctx, tx, audit.SecondFactorEnrol, o.Email, nil); err != nil {
			return Operator{}, err
		}
		return endSessions(ctx, tx, o)
	})
	return o, recoveryCodes, err
}

func (f *SecondFactors) newRecoveryCodes(o Operator) (shown []string, hashes [][]byte) {
	for range recoveryCodeCount {
		code, spelt := newRecoveryCode()
		shown = append(shown, spelt)
		hashes = append(hashes, f.keyring.RecoveryCodeHash(o.ID, code))
	}
	return shown, hashes
}

// RecoveryCodesLeft counts the unused ones of an operator who has a second factor.
func (f *SecondFactors) RecoveryCodesLeft(ctx context.Context, o Operator) (int, error) {
	left, err := f.db.SecondFactorRecoveryCodesLeft(ctx, o.ID)
	if err != nil && !postgres.NoRows(err) {
		return 0, fmt.Errorf("count the recovery codes: %w", err)
	}
	return left, nil
}

// Check spends a code at a sign-in, and says whether it was a recovery code. signIn is a random name for
// that sign-in. It alone may give the same code again, as the second half of a double click does.
func (f *SecondFactors) Check(ctx context.Context, o Operator, signIn, typed string) (byRecovery bool, err error) {
	err = f.withCode(ctx, o, typed, func(_ *postgres.Tx, held *heldFactor) error {
		byRecovery = len(held.code) == recoveryCodeLength
		use := f.keyring.CodeUseHash(signIn, held.code)
		if bytes.Equal(use, held.LastUseHash) {
			return nil
		}
		held.LastUseHash = use
		return f.spend(held)
	})
	return byRecovery, err
}

// RenewRecoveryCodes replaces all of an operator's recovery codes. It needs a code, so that an open browser is not enough.
func (f *SecondFactors) RenewRecoveryCodes(ctx context.Context, o Operator, typed string, act audit.Act) (codes []string, err error) {
	err = f.withCode(ctx, o, typed, func(tx *postgres.Tx, held *heldFactor) error {
		if err := f.spend(held); err != nil {
			return err
		}
		codes, held.RecoveryHashes = f.newRecoveryCodes(o)
		return act.Record(ctx, tx, audit.RecoveryCodesRenew, o.Email, nil)
	})
	return codes, err
}

// Remove turns an operator's own second factor off, and returns them with their new epoch. It too needs a code.
func (f *SecondFactors) Remove(ctx context.Context, o Operator, typed string, act audit.Act) (changed Operator, err error) {
	err = f.withCode(ctx, o, typed, func(tx *postgres.Tx, held *heldFactor) error {
		if err := f.spend(held); err != nil {
			return err
		}
		changed, err = deleteSecondFactor(ctx, tx, o, audit.SecondFactorRemove, act)
		return err
	})
	return changed, err
}

// ResetSecondFactor is for an operator who has lost both the app and the recovery codes. It ends their sessions.
func (a *Accounts) ResetSecondFactor(ctx context.Context, email string, act audit.Act) error {
	return a.db.Transact(ctx, func(tx *postgres.Tx) error {
		o, err := byEmail(ctx, tx.Queries, email)
		if err != nil {
			return err
		}
		_, err = deleteSecondFactor(ctx, tx, o, audit.SecondFactorReset, act)
		return err
	})
}

func deleteSecondFactor(ctx context.Context, tx *postgres.Tx, o Operator, action audit.Action, act audit.Act) (Operator, error) {
	deleted, err := tx.SecondFactorDelete(ctx, o.ID)
	if err != nil {
		return Operator{}, fmt.Errorf("delete the second factor: %w", err)
	}
	if deleted == 0 {
		return Operator{}, errNoSecondFactor
	}
	if err := act.Record(ctx, tx, action, o.Email, nil); err != nil {
		return Operator{}, err
	}
	return endSessions(ctx, tx, o)
}

// Reseal encrypts every secret under the first server key, so that older keys can go.
func (f *SecondFactors) Reseal(ctx context.Context) error {
	rows, err := f.db.SecondFactorsList(ctx)
	if err != nil {
		return fmt.Errorf("list the second factors: %w", err)
	}
	for _, row := range rows {
		appSecret, err := f.keyring.Open(row.SealedSecret)
		if err != nil {
			return fmt.Errorf("open a second factor's secret: %w", err)
		}
		resealed := queries.SecondFactorResealParams{OperatorID: row.OperatorID, Sealed: row.SealedSecret, Resealed: f.keyring.Seal(appSecret)}
		if err := f.db.SecondFactorReseal(ctx, resealed); err != nil {
			return fmt.Errorf("store a second factor's secret: %w", err)
		}
	}
	return nil
}
