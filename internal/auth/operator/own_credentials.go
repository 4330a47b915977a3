package operator

// Operators change their own password and second factor only through this file. Each change needs a Proof,
// so that someone who finds a browser signed in cannot take the account.

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// RecoveryWindow is how long after signing in with a recovery code an operator may change credentials without giving
// another code. Without it, an operator who has used their last recovery code could not set up a new phone.
const RecoveryWindow = 10 * time.Minute

var (
	errCodeNeeded     = problem.New(problem.InvalidField, "This change also needs a code from your authenticator app, or a recovery code.")
	errChangedAlready = problem.New(problem.Conflict, "Your password or second factor was changed just now, so this was not done.")
)

// Proof is what a signed-in operator gives to show that the account is theirs.
type Proof struct {
	Password string
	Browser  Browser
	// Code is needed from an operator who has a second factor, unless JustRecovered is true.
	Code string
	// JustRecovered says that this browser signed in by recovery code within the RecoveryWindow.
	JustRecovered bool
}

// OwnCredentials makes the changes that operators ask for to their own password and second factor.
// The methods that end the operator's sessions return the operator with the new session epoch.
type OwnCredentials struct {
	passwords *Passwords
	factors   *SecondFactors
}

// NewOwnCredentials returns an OwnCredentials that uses passwords and factors to confirm an operator's identity before a change.
func NewOwnCredentials(passwords *Passwords, factors *SecondFactors) *OwnCredentials {
	return &OwnCredentials{passwords: passwords, factors: factors}
}

// ChangePassword sets a new password, and ends the operator's sessions.
func (c *OwnCredentials) ChangePassword(ctx context.Context, o Operator, proof Proof, password string, act auditlog.Act) (changed Operator, err error) {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return Operator{}, err
	}
	err = c.withProof(ctx, o, proof, func(tx *postgres.Tx) error {
		changed, err = c.passwords.store(ctx, tx, o, hash, act)
		return err
	})
	return changed, err
}

// EnrolSecondFactor turns the second factor on, if the typed code shows that the operator's authenticator app has the
// secret. It ends the operator's sessions, because they began without the second factor.
func (c *OwnCredentials) EnrolSecondFactor(
	ctx context.Context, o Operator, proof Proof, appSecret []byte, typed string, act auditlog.Act,
) (changed Operator, recoveryCodes []string, err error) {
	if o.HasSecondFactor {
		return Operator{}, nil, errHasSecondFactor
	}
	factor, recoveryCodes, err := c.factors.newFactor(ctx, o, appSecret, typed)
	if err != nil {
		return Operator{}, nil, err
	}
	err = c.withProof(ctx, o, proof, func(tx *postgres.Tx) error {
		changed, err = c.factors.insert(ctx, tx, o, factor, act)
		return err
	})
	return changed, recoveryCodes, err
}

// RenewRecoveryCodes replaces all of the operator's recovery codes, and returns the new ones.
func (c *OwnCredentials) RenewRecoveryCodes(ctx context.Context, o Operator, proof Proof, act auditlog.Act) (codes []string, err error) {
	err = c.withProof(ctx, o, proof, func(tx *postgres.Tx) error {
		codes, err = c.factors.replaceRecoveryCodes(ctx, tx, o, act)
		return err
	})
	return codes, err
}

// RemoveSecondFactor turns the second factor off, and ends the operator's sessions.
func (c *OwnCredentials) RemoveSecondFactor(ctx context.Context, o Operator, proof Proof, act auditlog.Act) (changed Operator, err error) {
	err = c.withProof(ctx, o, proof, func(tx *postgres.Tx) error {
		changed, err = deleteSecondFactor(ctx, tx, o, auditlog.SecondFactorRemove, act)
		return err
	})
	return changed, err
}

// withProof checks the operator's password and second factor, and then runs change in a transaction. Wrong guesses count against the same
// limits as at sign-in.
//
// The password is checked first, so that someone who lacks it cannot use up the operator's attempts at a code. The second-factor code is
// marked as used in the same transaction as the change, so that a failed change does not waste a recovery code.
func (c *OwnCredentials) withProof(ctx context.Context, o Operator, proof Proof, change func(*postgres.Tx) error) error {
	if _, err := c.passwords.Check(ctx, o.Email, proof.Password, proof.Browser); err != nil {
		return err
	}
	needsCode := o.HasSecondFactor && !proof.JustRecovered
	var attempt codeAttempt
	if needsCode {
		if text.Trim(proof.Code) == "" {
			return errCodeNeeded
		}
		var err error
		if attempt, err = c.factors.countAttempt(ctx, o, proof.Code); err != nil {
			return err
		}
	}
	return c.passwords.db.Transact(ctx, func(tx *postgres.Tx) error {
		// An owner may have reset the credentials since the check above, and this change must not undo that.
		epoch, err := tx.OperatorLock(ctx, o.ID)
		if err != nil && !postgres.NoRows(err) {
			return fmt.Errorf("lock the operator: %w", err)
		}
		if epoch != o.SessionEpoch {
			return errChangedAlready
		}
		if needsCode {
			if err := c.factors.spend(ctx, tx, attempt); err != nil {
				return err
			}
		}
		return change(tx)
	})
}
