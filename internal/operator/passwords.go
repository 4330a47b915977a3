package operator

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/audit"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/turn"
)

// Failed sign-ins are counted in the database, as strikes, so the limits hold across nodes.
const (
	ThrottlePeriod     = 15 * time.Minute
	failuresPerAccount = 10
	failuresPerClient  = 50
)

var errWrongPassword = problem.New(problem.Unauthorized, "The address or the password is wrong.")

// Passwords checks and changes operators' passwords.
type Passwords struct {
	db      *postgres.DB
	keyring *secret.Keyring
	turns   turn.Lines
}

// NewPasswords returns the passwords in db.
func NewPasswords(db *postgres.DB, keyring *secret.Keyring) *Passwords {
	return &Passwords{db: db, keyring: keyring}
}

// SignIn returns the operator whose address and password these are.
func (p *Passwords) SignIn(ctx context.Context, email, password string, client netip.Prefix) (Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return Operator{}, errWrongPassword
	}
	accountHash := p.keyring.SignInAccountHash(parsed.Folded())
	clientHash := p.keyring.SignInClientHash(client)
	// The try counts as failed until it is known to be right, so that parallel guesses can't outrun the limit.
	if err := p.countTry(ctx, accountHash, clientHash); err != nil {
		return Operator{}, err
	}
	// An unknown address goes on with no hash.
	row, err := p.db.OperatorPasswordHash(ctx, parsed.Folded())
	if err != nil && !postgres.NoRows(err) {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	right, err := checkPassword(ctx, password, row.PasswordHash)
	if err != nil {
		return Operator{}, err
	}
	if !right {
		return Operator{}, errWrongPassword
	}
	if err := p.db.StrikesClear(ctx, accountHash); err != nil {
		return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
	}
	if err := p.db.StrikeRefund(ctx, clientHash); err != nil {
		return Operator{}, fmt.Errorf("take back the client's count: %w", err)
	}
	return Operator{ID: row.ID, Email: row.Email, Role: row.Role, SessionEpoch: row.SessionEpoch, CreatedAt: row.CreatedAt}, nil
}

func (p *Passwords) countTry(ctx context.Context, accountHash, clientHash []byte) error {
	// All sign-ins share the lock, so a flood of them waits here and not on every connection.
	done, err := p.turns.Wait(ctx, "sign-in")
	if err != nil {
		return err
	}
	defer done()
	return p.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockNamed(ctx, "sign-in"); err != nil {
			return fmt.Errorf("lock sign-ins: %w", err)
		}
		if err := strike(ctx, tx, accountHash, failuresPerAccount); err != nil {
			return err
		}
		return strike(ctx, tx, clientHash, failuresPerClient)
	})
}

// strike counts one more failure, or refuses at the limit.
func strike(ctx context.Context, tx *postgres.Tx, subject []byte, limit int) error {
	failures, err := tx.StrikesCount(ctx, ThrottlePeriod, subject)
	if err != nil {
		return fmt.Errorf("count failed sign-ins: %w", err)
	}
	if failures >= limit {
		return problem.New(problem.RateLimited, "Too many failed sign-ins. Try again in %.0f minutes.", ThrottlePeriod.Minutes())
	}
	if err := tx.StrikeInsert(ctx, subject); err != nil {
		return fmt.Errorf("count a sign-in: %w", err)
	}
	return nil
}

// Set also ends the operator's sessions, and lifts a lock-out.
func (p *Passwords) Set(ctx context.Context, email, password string, act audit.Act) (Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return Operator{}, err
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return Operator{}, err
	}
	return postgres.InTx(ctx, p.db, func(tx *postgres.Tx) (Operator, error) {
		row, err := tx.OperatorSetPassword(ctx, hash, parsed.Folded())
		if postgres.NoRows(err) {
			return Operator{}, ErrNoOperator
		}
		if err != nil {
			return Operator{}, fmt.Errorf("store the password: %w", err)
		}
		if err := tx.StrikesClear(ctx, p.keyring.SignInAccountHash(row.Email)); err != nil {
			return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
		}
		return Operator(row), act.Record(ctx, tx, audit.PasswordChange, row.Email, nil)
	})
}
