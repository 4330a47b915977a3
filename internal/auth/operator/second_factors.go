package operator

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

var (
	errWrongCode       = problem.New(problem.Unauthorized, "That code is wrong. Use the one that the app shows now, or an unused recovery code.")
	errUsedCode        = problem.New(problem.Unauthorized, "That code was already used. Wait for the app's next one.")
	errNoSecondFactor  = problem.New(problem.Conflict, "This operator has no second factor.")
	errHasSecondFactor = problem.New(problem.Conflict, "You already have a second factor. Turn it off first to set up another.")
)

// SecondFactors checks and stores operators' second factors: an authenticator app's secret, and recovery codes.
type SecondFactors struct {
	db       *postgres.DB
	keyring  *secret.Keyring
	throttle throttle
}

// NewSecondFactors returns the second factors in db.
func NewSecondFactors(db *postgres.DB, keyring *secret.Keyring) *SecondFactors {
	return &SecondFactors{db: db, keyring: keyring, throttle: throttle{db: db}}
}

// newFactor checks that the typed code comes from an authenticator app that has appSecret. It returns the second factor's
// row, ready to insert, and the recovery codes to show to the operator.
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
	// Earlier wrong codes were guesses at a previous secret, so they must not lock the operator out of the new second factor.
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

// Check verifies a code at sign-in, and marks it as used. It returns the database's time for a recovery code, and the zero
// time for an authenticator code. signIn is a random id of this sign-in. The same sign-in may repeat the code, so that a
// double click succeeds.
func (f *SecondFactors) Check(ctx context.Context, o Operator, signIn, typed string) (recoveredAt time.Time, err error) {
	attempt, err := f.countAttempt(ctx, o, typed)
	if err != nil {
		return time.Time{}, err
	}
	attempt.useHash = f.keyring.CodeUseHash(signIn, attempt.code)
	if err := f.db.Transact(ctx, func(tx *postgres.Tx) error { return f.spend(ctx, tx, attempt) }); err != nil {
		return time.Time{}, err
	}
	if !attempt.isRecoveryCode() {
		return time.Time{}, nil
	}
	return attempt.at, nil
}

// InRecoveryWindow reports whether less than RecoveryWindow has passed since the operator signed in with a recovery code. recoveredAt is
// the time that Check returned for that sign-in.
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

// ResetSecondFactor removes an operator's second factor and ends their sessions. It is for an operator who has lost both
// the authenticator app and the recovery codes.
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

// Reseal re-encrypts every authenticator secret under the first server key, so that the older server keys can be removed.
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

// codeAttempt is a code that an operator has typed. It counts as a failed attempt until spend accepts it.
type codeAttempt struct {
	operator uuid.UUID
	code     string
	at       time.Time
	// useHash is set only at sign-in. It lets spend accept the code again if the same sign-in repeats it.
	useHash []byte
}

func (attempt codeAttempt) isRecoveryCode() bool { return len(attempt.code) == recoveryCodeLength }

// countAttempt parses a typed code and counts it as a failed attempt. The method spend takes that back if the code is right. countAttempt
// refuses a malformed code, or an operator with too many failed attempts. It commits its own transaction, so call it before starting the
// transaction in which spend runs.
func (f *SecondFactors) countAttempt(ctx context.Context, o Operator, typed string) (codeAttempt, error) {
	code, err := parseCode(typed)
	if err != nil {
		return codeAttempt{}, err
	}
	guesser := subject{hash: f.keyring.CodeGuessesHash(o.ID), limits: []limit{codesPerDay, codesPerPeriod}}
	if err := f.throttle.countAttempt(ctx, guesser); err != nil {
		return codeAttempt{}, err
	}
	now, err := f.db.Now(ctx)
	if err != nil {
		return codeAttempt{}, fmt.Errorf("read the time: %w", err)
	}
	return codeAttempt{operator: o.ID, code: code, at: now}, nil
}

// spend marks a code as used, or refuses it if it is wrong or was used before. A right code cancels only its own failed
// attempt. If it cleared them all, each real sign-in would give an attacker a fresh set of guesses.
func (f *SecondFactors) spend(ctx context.Context, tx *postgres.Tx, attempt codeAttempt) error {
	factor, err := tx.SecondFactorLock(ctx, attempt.operator)
	if postgres.NoRows(err) {
		return errNoSecondFactor
	}
	if err != nil {
		return fmt.Errorf("lock the second factor: %w", err)
	}
	switch {
	case attempt.useHash != nil && bytes.Equal(attempt.useHash, factor.LastUseHash):
		// This is the second request of a double click. The first request has already marked the code as used.
	case attempt.isRecoveryCode():
		err = f.useRecoveryCode(&factor, attempt)
	default:
		err = f.useAppCode(&factor, attempt)
	}
	if err != nil {
		return err
	}
	err = tx.SecondFactorUpdate(ctx, queries.SecondFactorUpdateParams{
		OperatorID:     attempt.operator,
		UsedSteps:      factor.UsedSteps,
		RecoveryHashes: factor.RecoveryHashes,
		LastUseHash:    attempt.useHash,
	})
	if err != nil {
		return fmt.Errorf("mark the code as used: %w", err)
	}
	if err := tx.FailedAttemptRefund(ctx, f.keyring.CodeGuessesHash(attempt.operator)); err != nil {
		return fmt.Errorf("take back the code's count: %w", err)
	}
	return nil
}

func (f *SecondFactors) useRecoveryCode(factor *queries.SecondFactor, attempt codeAttempt) error {
	hash := f.keyring.RecoveryCodeHash(attempt.operator, attempt.code)
	i := slices.IndexFunc(factor.RecoveryHashes, func(unused []byte) bool { return bytes.Equal(unused, hash) })
	if i < 0 {
		return errWrongCode
	}
	factor.RecoveryHashes = slices.Delete(factor.RecoveryHashes, i, i+1)
	return nil
}

func (f *SecondFactors) useAppCode(factor *queries.SecondFactor, attempt codeAttempt) error {
	appSecret, err := f.keyring.Open(factor.SealedSecret)
	if err != nil {
		return fmt.Errorf("open a second factor's secret: %w", err)
	}
	steps := stepsOf(attempt.code, appSecret, attempt.at)
	if len(steps) == 0 {
		return errWrongCode
	}
	if slices.ContainsFunc(steps, func(step int64) bool { return slices.Contains(factor.UsedSteps, step) }) {
		return errUsedCode
	}
	// Remember the used time steps for an hour, so that a code cannot be reused if the database's clock is set back.
	isOld := func(step int64) bool { return step < stepAt(attempt.at.Add(-time.Hour)) }
	factor.UsedSteps = append(slices.DeleteFunc(factor.UsedSteps, isOld), steps...)
	return nil
}

// A second factor accepts two kinds of code. An authenticator app shows a new six-digit code for each time step of 30 s
// (TOTP, RFC 6238). A recovery code can be used once, in place of the app's code.

const (
	stepSeconds   = 30
	appCodeLength = 6

	recoveryCodeCount = 10
	// recoveryCodeLength counts base32 characters, so a recovery code has 50 bits.
	recoveryCodeLength = 10
)

var errMalformedCode = problem.New(problem.InvalidField, "A code from the app has six digits, and a recovery code ten letters and digits.")

// parseCode normalises a typed code to lower case and ASCII digits, without separators. It refuses a code of the wrong length.
func parseCode(typed string) (string, error) {
	code := strings.ToLower(text.BareCode(typed))
	if len(code) != appCodeLength && len(code) != recoveryCodeLength {
		return "", errMalformedCode
	}
	return code, nil
}

func stepAt(now time.Time) int64 { return now.Unix() / stepSeconds }

// stepsOf returns the TOTP time steps for which code is right. It tries the current step and the steps just before and
// after it, to allow for slow typing and an inaccurate phone clock.
func stepsOf(code string, appSecret []byte, now time.Time) (steps []int64) {
	for step := stepAt(now) - 1; step <= stepAt(now)+1; step++ {
		if hotp.Validate(code, uint64(step), base32.StdEncoding.EncodeToString(appSecret)) {
			steps = append(steps, step)
		}
	}
	return steps
}

// AuthenticatorKey returns the key that an authenticator app scans as a QR code: the secret, and the names to show beside its codes.
func AuthenticatorKey(o Operator, host string, appSecret []byte) (*otp.Key, error) {
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Counterfoil at " + host, AccountName: o.Email, Secret: appSecret, Period: stepSeconds})
	if err != nil {
		return nil, fmt.Errorf("make the authenticator's URL: %w", err)
	}
	return key, nil
}

// newRecoveryCode returns a random recovery code in two forms: normalised for hashing, and with a dash for display.
func newRecoveryCode() (code, shown string) {
	code = strings.ToLower(rand.Text()[:recoveryCodeLength])
	return code, code[:recoveryCodeLength/2] + "-" + code[recoveryCodeLength/2:]
}
