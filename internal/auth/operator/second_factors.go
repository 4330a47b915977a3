package operator

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/auditlog"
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

// newFactor checks that the typed code comes from an app that has the secret. It returns the row to insert, and its recovery codes.
func (f *SecondFactors) newFactor(
	ctx context.Context, o Operator, appSecret []byte, typed string,
) (row queries.SecondFactorInsertParams, recoveryCodes []string, err error) {
	code, err := parseCode(typed)
	if err != nil {
		return row, nil, err
	}
	now, err := f.db.Now(ctx)
	if err != nil {
		return row, nil, fmt.Errorf("read the time: %w", err)
	}
	steps := stepsOf(code, appSecret, now)
	if len(steps) == 0 {
		return row, nil, problem.New(problem.InvalidField,
			"That code is wrong, so the second factor is still off. Scan this page's QR code, and check the phone's clock.")
	}
	recoveryCodes, hashes := f.newRecoveryCodes(o)
	row = queries.SecondFactorInsertParams{OperatorID: o.ID, SealedSecret: f.keyring.Seal(appSecret), UsedSteps: steps, RecoveryHashes: hashes}
	return row, recoveryCodes, nil
}

func (f *SecondFactors) insert(
	ctx context.Context, tx *postgres.Tx, o Operator, row queries.SecondFactorInsertParams, act auditlog.Act,
) (Operator, error) {
	if err := tx.SecondFactorInsert(ctx, row); err != nil {
		return Operator{}, fmt.Errorf("store the second factor: %w", err)
	}
	// The wrong codes so far were guesses at an earlier secret, so their lockout must not hold for this one.
	if err := tx.FailedAttemptsClear(ctx, f.keyring.CodeGuessesHash(o.ID)); err != nil {
		return Operator{}, fmt.Errorf("clear the operator's wrong codes: %w", err)
	}
	return finishChange(ctx, tx, o, auditlog.SecondFactorEnrol, act)
}

func (f *SecondFactors) newRecoveryCodes(o Operator) (shown []string, hashes [][]byte) {
	for range recoveryCodeCount {
		code, spelt := newRecoveryCode()
		shown = append(shown, spelt)
		hashes = append(hashes, f.keyring.RecoveryCodeHash(o.ID, code))
	}
	return shown, hashes
}

func (f *SecondFactors) replaceRecoveryCodes(ctx context.Context, tx *postgres.Tx, o Operator, act auditlog.Act) ([]string, error) {
	codes, hashes := f.newRecoveryCodes(o)
	updated, err := tx.SecondFactorSetRecoveryHashes(ctx, hashes, o.ID)
	if err != nil {
		return nil, fmt.Errorf("store the recovery codes: %w", err)
	}
	if updated == 0 {
		return nil, errNoSecondFactor
	}
	return codes, act.Record(ctx, tx, auditlog.RecoveryCodesRenew, o.Email, nil)
}

// Check spends a code at a sign-in. For a recovery code it returns the database's time, and otherwise the zero time.
// signIn is a random name for that sign-in. It alone may give the same code again, as the second half of a double click does.
func (f *SecondFactors) Check(ctx context.Context, o Operator, signIn, typed string) (recoveredAt time.Time, err error) {
	try, err := f.countTry(ctx, o, typed)
	if err != nil {
		return time.Time{}, err
	}
	try.useHash = f.keyring.CodeUseHash(signIn, try.code)
	if err := f.db.Transact(ctx, func(tx *postgres.Tx) error { return f.spend(ctx, tx, try) }); err != nil {
		return time.Time{}, err
	}
	if !try.isRecoveryCode() {
		return time.Time{}, nil
	}
	return try.at, nil
}

// InRecoveryWindow reports whether a time that Check returned is less than the RecoveryWindow ago.
func (f *SecondFactors) InRecoveryWindow(ctx context.Context, recoveredAt time.Time) (bool, error) {
	if recoveredAt.IsZero() {
		return false, nil
	}
	now, err := f.db.Now(ctx)
	if err != nil {
		return false, fmt.Errorf("read the time: %w", err)
	}
	return now.Sub(recoveredAt) < RecoveryWindow, nil
}

// ResetSecondFactor is for an operator who has lost both the app and the recovery codes. It ends their sessions.
func (a *Accounts) ResetSecondFactor(ctx context.Context, email string, act auditlog.Act) error {
	return resetCredential(ctx, a.db, email, act, func(tx *postgres.Tx, o Operator) (Operator, error) {
		return deleteSecondFactor(ctx, tx, o, auditlog.SecondFactorReset, act)
	})
}

func deleteSecondFactor(ctx context.Context, tx *postgres.Tx, o Operator, action auditlog.Action, act auditlog.Act) (Operator, error) {
	deleted, err := tx.SecondFactorDelete(ctx, o.ID)
	if err != nil {
		return Operator{}, fmt.Errorf("delete the second factor: %w", err)
	}
	if deleted == 0 {
		return Operator{}, errNoSecondFactor
	}
	return finishChange(ctx, tx, o, action, act)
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
