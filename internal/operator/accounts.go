package operator

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

var errNoOperator = problem.New(problem.NotFound, "No operator has that address.")

// Accounts manages operators.
type Accounts struct {
	DB   *postgres.DB
	Keys *secret.Keyring
}

// Add makes an operator.
func (a Accounts) Add(ctx context.Context, email string, role ledger.Role, password string, act audit.Act) error {
	parsed, err := address.Parse(email)
	if err != nil {
		return err
	}
	if !slices.Contains(ledger.Roles, role) {
		return problem.New(problem.InvalidField, "The role is support, product or owner.")
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return a.DB.Transact(ctx, func(tx *postgres.Tx) error {
		_, err := tx.OperatorInsert(ctx, queries.OperatorInsertParams{ID: uuid.New(), Email: parsed.Folded(), Role: role, PasswordHash: hash})
		if postgres.NoRows(err) {
			return problem.New(problem.Conflict, "%s is already an operator.", parsed.Folded())
		}
		if err != nil {
			return err
		}
		return act.Record(ctx, tx, audit.OperatorAdd, parsed.Folded()+" as "+string(role), nil)
	})
}

// Remove deletes an operator, which ends their sessions. The last owner stays.
func (a Accounts) Remove(ctx context.Context, email string, act audit.Act) error {
	parsed, err := address.Parse(email)
	if err != nil {
		return err
	}
	return a.DB.Transact(ctx, func(tx *postgres.Tx) error {
		// Without the lock, two owners could remove each other at once.
		if err := tx.LockNamed(ctx, "operators"); err != nil {
			return err
		}
		role, err := tx.OperatorDelete(ctx, parsed.Folded())
		if postgres.NoRows(err) {
			return errNoOperator
		}
		if err != nil {
			return err
		}
		owners, err := tx.OperatorsCountOwners(ctx)
		if err != nil {
			return err
		}
		if role == ledger.RoleOwner && owners == 0 {
			return problem.New(problem.Conflict, "The last owner can't be removed. Add another owner first.")
		}
		return act.Record(ctx, tx, audit.OperatorRemove, parsed.Folded(), nil)
	})
}

// SetPassword also ends the operator's sessions, and lifts a lock-out.
func (a Accounts) SetPassword(ctx context.Context, email, password string, act audit.Act) (operator queries.Operator, err error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return operator, err
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return operator, err
	}
	err = a.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if operator, err = tx.OperatorSetPassword(ctx, hash, parsed.Folded()); postgres.NoRows(err) {
			return errNoOperator
		}
		if err != nil {
			return err
		}
		if err := tx.StrikesClear(ctx, a.Keys.SignInAccountHash(operator.Email)); err != nil {
			return err
		}
		return act.Record(ctx, tx, audit.PasswordChange, operator.Email, nil)
	})
	return operator, err
}
