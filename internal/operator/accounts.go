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

var errNoRole = problem.New(problem.InvalidField, "The role is support, product or owner.")

// Operator is someone who may use the console. Their password's hash never leaves this package.
type Operator struct {
	ID    uuid.UUID
	Email string
	Role  ledger.Role
	// SessionEpoch rises with each new password or second factor. A session holds only while it has the same number.
	SessionEpoch    int
	HasPassword     bool
	HasSecondFactor bool
	CreatedAt       time.Time
}

func operatorOf(row queries.Operator, hasSecondFactor bool) Operator {
	return Operator{
		ID:              row.ID,
		Email:           row.Email,
		Role:            row.Role,
		SessionEpoch:    row.SessionEpoch,
		HasPassword:     row.PasswordHash != "",
		HasSecondFactor: hasSecondFactor,
		CreatedAt:       row.CreatedAt,
	}
}

// byEmail returns the operator with an address as it was typed, or ErrNoOperator.
func byEmail(ctx context.Context, q *queries.Queries, email string) (Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return Operator{}, err
	}
	row, err := q.OperatorByEmail(ctx, parsed.Folded())
	if postgres.NoRows(err) {
		return Operator{}, ErrNoOperator
	}
	if err != nil {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	return operatorOf(row.Operator, row.HasSecondFactor), nil
}

// endSessions signs an operator out of every browser, and returns them with their new epoch.
func endSessions(ctx context.Context, tx *postgres.Tx, o Operator) (Operator, error) {
	epoch, err := tx.OperatorEndSessions(ctx, o.ID)
	if postgres.NoRows(err) {
		return Operator{}, ErrNoOperator
	}
	if err != nil {
		return Operator{}, fmt.Errorf("end the operator's sessions: %w", err)
	}
	o.SessionEpoch = epoch
	return o, nil
}

// Accounts adds, reads, changes and removes operators.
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
	return operatorOf(row.Operator, row.HasSecondFactor), nil
}

// List returns all operators, by address.
func (a *Accounts) List(ctx context.Context) ([]Operator, error) {
	rows, err := a.db.OperatorsList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the operators: %w", err)
	}
	var operators []Operator
	for _, row := range rows {
		operators = append(operators, operatorOf(row.Operator, row.HasSecondFactor))
	}
	return operators, nil
}

// Add makes an operator.
func (a *Accounts) Add(ctx context.Context, email string, role ledger.Role, password string, act audit.Act) error {
	return a.add(ctx, email, role, &password, act)
}

// AddWithoutPassword makes an operator who can come in only by single sign-on.
func (a *Accounts) AddWithoutPassword(ctx context.Context, email string, role ledger.Role, act audit.Act) error {
	return a.add(ctx, email, role, nil, act)
}

func (a *Accounts) add(ctx context.Context, email string, role ledger.Role, password *string, act audit.Act) error {
	parsed, err := address.Parse(email)
	if err != nil {
		return err
	}
	if !slices.Contains(ledger.Roles, role) {
		return errNoRole
	}
	row := queries.OperatorInsertParams{ID: uuid.New(), Email: parsed.Folded(), Role: role}
	if password != nil {
		if row.PasswordHash, err = hashPassword(ctx, *password); err != nil {
			return err
		}
	}
	return a.db.Transact(ctx, func(tx *postgres.Tx) error {
		_, err := tx.OperatorInsert(ctx, row)
		if postgres.NoRows(err) {
			return problem.New(problem.Conflict, "%s is already an operator.", row.Email)
		}
		if err != nil {
			return fmt.Errorf("insert the operator: %w", err)
		}
		return act.Record(ctx, tx, audit.OperatorAdd, row.Email+" as "+string(role), nil)
	})
}

// SetRole holds from the operator's next request. Giving them the role that they have changes nothing.
func (a *Accounts) SetRole(ctx context.Context, email string, role ledger.Role, act audit.Act) error {
	if !slices.Contains(ledger.Roles, role) {
		return errNoRole
	}
	return a.changeKeepingAnOwner(ctx, email, func(tx *postgres.Tx, o Operator) error {
		if o.Role == role {
			return nil
		}
		if err := tx.OperatorSetRole(ctx, role, o.ID); err != nil {
			return fmt.Errorf("change the operator's role: %w", err)
		}
		return act.Record(ctx, tx, audit.OperatorRole, fmt.Sprintf("%s from %s to %s", o.Email, o.Role, role), nil)
	})
}

// Remove deletes an operator, which ends their sessions.
func (a *Accounts) Remove(ctx context.Context, email string, act audit.Act) error {
	return a.changeKeepingAnOwner(ctx, email, func(tx *postgres.Tx, o Operator) error {
		if err := tx.OperatorDelete(ctx, o.ID); err != nil {
			return fmt.Errorf("delete the operator: %w", err)
		}
		return act.Record(ctx, tx, audit.OperatorRemove, o.Email, nil)
	})
}

// changeKeepingAnOwner refuses a change that takes away the last owner.
func (a *Accounts) changeKeepingAnOwner(ctx context.Context, email string, change func(*postgres.Tx, Operator) error) error {
	return a.db.Transact(ctx, func(tx *postgres.Tx) error {
		// Without the lock, two owners could remove each other at once.
		if err := tx.LockNamed(ctx, "operators"); err != nil {
			return fmt.Errorf("lock the operators: %w", err)
		}
		o, err := byEmail(ctx, tx.Queries, email)
		if err != nil {
			return err
		}
		if err := change(tx, o); err != nil {
			return err
		}
		owners, err := tx.OperatorsCountOwners(ctx)
		if err != nil {
			return fmt.Errorf("count the owners: %w", err)
		}
		if o.Role == ledger.RoleOwner && owners == 0 {
			return problem.New(problem.Conflict, "The last owner must stay one. Make another owner first.")
		}
		return nil
	})
}
