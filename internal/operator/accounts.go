package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// ErrNoOperator is the refusal of an address or an id that is no operator's.
var ErrNoOperator = problem.New(problem.NotFound, "No operator has that address.")

// Operator is someone who may use the console. Their password's hash never leaves this package.
type Operator struct {
	ID    uuid.UUID
	Email string
	Role  ledger.Role
	// SessionEpoch rises with each new password. A session holds only while it has the same number.
	SessionEpoch int
	CreatedAt    time.Time
}

// Accounts adds, reads and removes operators.
type Accounts struct{ db *postgres.DB }

// NewAccounts returns the accounts in db.
func NewAccounts(db *postgres.DB) *Accounts { return &Accounts{db: db} }

// Get returns an operator, or ErrNoOperator.
func (a *Accounts) Get(ctx context.Context, id uuid.UUID) (Operator, error) {
	row, err := a.db.OperatorGet(ctx, id)
	if postgres.NoRows(err) {
		return Operator{}, ErrNoOperator
	}
	if err != nil {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	return Operator(row), nil
}

// List returns all operators, by address.
func (a *Accounts) List(ctx context.Context) ([]Operator, error) {
	rows, err := a.db.OperatorsList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the operators: %w", err)
	}
	var operators []Operator
	for _, row := range rows {
		operators = append(operators, Operator(row))
	}
	return operators, nil
}

// Add makes an operator.
func (a *Accounts) Add(ctx context.Context, email string, role ledger.Role, password string, act audit.Act) error {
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
	return a.db.Transact(ctx, func(tx *postgres.Tx) error {
		_, err := tx.OperatorInsert(ctx, queries.OperatorInsertParams{ID: uuid.New(), Email: parsed.Folded(), Role: role, PasswordHash: hash})
		if postgres.NoRows(err) {
			return problem.New(problem.Conflict, "%s is already an operator.", parsed.Folded())
		}
		if err != nil {
			return fmt.Errorf("insert the operator: %w", err)
		}
		return act.Record(ctx, tx, audit.OperatorAdd, parsed.Folded()+" as "+string(role), nil)
	})
}

// Remove deletes an operator, which ends their sessions. The last owner stays.
func (a *Accounts) Remove(ctx context.Context, email string, act audit.Act) error {
	parsed, err := address.Parse(email)
	if err != nil {
		return err
	}
	return a.db.Transact(ctx, func(tx *postgres.Tx) error {
		// Without the lock, two owners could remove each other at once.
		if err := tx.LockNamed(ctx, "operators"); err != nil {
			return fmt.Errorf("lock the operators: %w", err)
		}
		role, err := tx.OperatorDelete(ctx, parsed.Folded())
		if postgres.NoRows(err) {
			return ErrNoOperator
		}
		if err != nil {
			return fmt.Errorf("delete the operator: %w", err)
		}
		owners, err := tx.OperatorsCountOwners(ctx)
		if err != nil {
			return fmt.Errorf("count the owners: %w", err)
		}
		if role == ledger.RoleOwner && owners == 0 {
			return problem.New(problem.Conflict, "The last owner can't be removed. Add another owner first.")
		}
		return act.Record(ctx, tx, audit.OperatorRemove, parsed.Folded(), nil)
	})
}
