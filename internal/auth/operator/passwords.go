package operator

import (
	"context"
	"fmt"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// ErrWrongPassword does not say whether the address is an operator's.
var ErrWrongPassword = problem.New(problem.Unauthorized, "The address or the password is wrong.")

// Passwords checks and changes operators' passwords.
type Passwords struct {
	db       *postgres.DB
	keyring  *secret.Keyring
	throttle throttle
}

// NewPasswords returns the passwords in db.
func NewPasswords(db *postgres.DB, keyring *secret.Keyring) *Passwords {
	return &Passwords{db: db, keyring: keyring, throttle: throttle{db: db}}
}

// Check returns the operator whose address and password these are. With a refusal it returns only their
// address, for the audit log, or nothing if it is no operator's.
func (p *Passwords) Check(ctx context.Context, email, password string, browser Browser) (Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return Operator{}, ErrWrongPassword
	}
	// An unknown address goes on with no hash, so that it is counted and answered like a known one.
	row, err := p.db.OperatorByEmail(ctx, parsed.Folded())
	if err != nil && !postgres.NoRows(err) {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	o := operatorOf(queries.OperatorGetRow(row))
	refused := Operator{Email: o.Email}

	// Unknown browsers share the account's count, and each also has its network's. A known browser has only its own.
	guesser := subject{hash: p.keyring.SignInAccountHash(parsed.Folded()), limits: []limit{perAccount}}
	network := subject{hash: p.keyring.SignInClientHash(browser.Network), limits: []limit{perClient}}
	counted := []subject{guesser, network}
	device, isKnown := p.knownDevice(o, browser)
	if isKnown {
		guesser = subject{hash: device, limits: []limit{perDevice}}
		counted = []subject{guesser}
	}
	if err := p.throttle.countTry(ctx, counted...); err != nil {
		return refused, err
	}

	right, err := checkPassword(ctx, password, row.Operator.PasswordHash)
	if err != nil {
		return Operator{}, err
	}
	if !right {
		return refused, ErrWrongPassword
	}

	if err := p.db.FailedAttemptsClear(ctx, guesser.hash); err != nil {
		return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
	}
	if !isKnown {
		if err := p.db.FailedAttemptRefund(ctx, network.hash); err != nil {
			return Operator{}, fmt.Errorf("take back the client's count: %w", err)
		}
	}
	return o, nil
}

// Reset sets another operator's password. It ends their sessions, voids their device tokens, and lifts a lockout.
func (p *Passwords) Reset(ctx context.Context, email, password string, act auditlog.Act) error {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return resetCredential(ctx, p.db, email, act, func(tx *postgres.Tx, o Operator) (Operator, error) {
		return p.store(ctx, tx, o, hash, act)
	})
}

func (p *Passwords) store(ctx context.Context, tx *postgres.Tx, o Operator, hash string, act auditlog.Act) (Operator, error) {
	if err := tx.OperatorSetPassword(ctx, hash, o.ID); err != nil {
		return Operator{}, fmt.Errorf("store the password: %w", err)
	}
	for _, failures := range [][]byte{p.keyring.SignInAccountHash(o.Email), p.keyring.CodeGuessesHash(o.ID)} {
		if err := tx.FailedAttemptsClear(ctx, failures); err != nil {
			return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
		}
	}
	return finishChange(ctx, tx, o, auditlog.PasswordChange, act)
}
