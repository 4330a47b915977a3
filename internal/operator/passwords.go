package operator

import (
	"context"
	"fmt"
	"net/netip"

	"counterfoil/internal/address"
	"counterfoil/internal/audit"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
)

var errWrongPassword = problem.New(problem.Unauthorized, "The address or the password is wrong.")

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
func (p *Passwords) Check(ctx context.Context, email, password string, client netip.Prefix) (Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return Operator{}, errWrongPassword
	}
	account := subject{hash: p.keyring.SignInAccountHash(parsed.Folded()), limits: []limit{perAccount}}
	network := subject{hash: p.keyring.SignInClientHash(client), limits: []limit{perClient}}
	throttled := p.throttle.countTry(ctx, account, network)

	// An unknown address goes on with no hash.
	row, err := p.db.OperatorByEmail(ctx, parsed.Folded())
	if err != nil && !postgres.NoRows(err) {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	refused := Operator{Email: row.Operator.Email}
	if throttled != nil {
		return refused, throttled
	}
	right, err := checkPassword(ctx, password, row.Operator.PasswordHash)
	if err != nil {
		return Operator{}, err
	}
	if !right {
		return refused, errWrongPassword
	}

	if err := p.db.StrikesClear(ctx, account.hash); err != nil {
		return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
	}
	if err := p.db.StrikeRefund(ctx, network.hash); err != nil {
		return Operator{}, fmt.Errorf("take back the client's count: %w", err)
	}
	return operatorOf(row.Operator, row.HasSecondFactor), nil
}

// Set also ends the operator's sessions, and lifts a lock-out.
func (p *Passwords) Set(ctx context.Context, email, password string, act audit.Act) (Operator, error) {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return Operator{}, err
	}
	return postgres.InTx(ctx, p.db, func(tx *postgres.Tx) (Operator, error) {
		o, err := byEmail(ctx, tx.Queries, email)
		if err != nil {
			return Operator{}, err
		}
		if err := tx.OperatorSetPassword(ctx, hash, o.ID); err != nil {
			return Operator{}, fmt.Errorf("store the password: %w", err)
		}
		for _, failures := range [][]byte{p.keyring.SignInAccountHash(o.Email), p.keyring.CodeGuessesHash(o.ID)} {
			if err := tx.StrikesClear(ctx, failures); err != nil {
				return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
			}
		}
		if err := act.Record(ctx, tx, audit.PasswordChange, o.Email, nil); err != nil {
			return Operator{}, err
		}
		return endSessions(ctx, tx, o)
	})
}
