// Package operator manages who may use the console: operators, their roles, and how they sign in.
package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// ErrNoOperator is returned when no operator has the given address or id.
var ErrNoOperator = problem.New(problem.NotFound, "No operator has that address.")

var (
	errNoRole     = problem.New(problem.InvalidField, "The role is support, product or owner.")
	errOwnAccount = problem.New(problem.Forbidden,
		"You can't do this to your own account here. Change your password and second factor on your own page, or ask another owner.")
)

// Operator is someone who may use the console. Their password's hash never leaves this package.
type Operator struct {
	ID    uuid.UUID
	Email string
	Role  ledger.Role
	// SessionEpoch is incremented whenever the operator's credentials change. A session is valid only while it has the same number.
	SessionEpoch int
	// PasswordSessionEpoch is incremented when password sign-in is turned off. A session that began with a password must match it too.
	PasswordSessionEpoch int
	HasPassword          bool
	HasSecondFactor      bool
	RecoveryCodesLeft    int
	// BoundToSSO says that an account at the identity provider has signed in as this operator, and no other account may.
	BoundToSSO bool
	CreatedAt  time.Time

	// passwordDigest identifies the current password in device tokens.
	passwordDigest []byte
}

func operatorOf(row queries.OperatorGetRow) Operator {
	return Operator{
		ID:                   row.Operator.ID,
		Email:                row.Operator.Email,
		Role:                 row.Operator.Role,
		SessionEpoch:         row.Operator.SessionEpoch,
		PasswordSessionEpoch: row.Operator.PasswordSessionEpoch,
		HasPassword:          row.Operator.PasswordHash != "",
		HasSecondFactor:      row.HasSecondFactor,
		RecoveryCodesLeft:    row.RecoveryCodesLeft,
		BoundToSSO:           row.Operator.SsoSubject != nil,
		CreatedAt:            row.Operator.CreatedAt,
		passwordDigest:       secret.Digest(row.Operator.PasswordHash),
	}
}

// byID returns an operator, or ErrNoOperator.
func byID(ctx context.Context, q *queries.Queries, id uuid.UUID) (Operator, error) {
	row, err := q.OperatorGet(ctx, id)
	if postgres.NoRows(err) {
		return Operator{}, ErrNoOperator
	}
	if err != nil {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	return operatorOf(row), nil
}

// byEmail returns the operator with this address, or ErrNoOperator. It normalises the address first.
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
	return operatorOf(queries.OperatorGetRow(row)), nil
}

// refuseOwnAccount returns an error if the actor is changing their own account. It guards the changes that do not ask for
// the password again. Operators change their own credentials through OwnCredentials, which does ask.
func refuseOwnAccount(o Operator, act auditlog.Act) error {
	if o.Email == act.Actor {
		return errOwnAccount
	}
	return nil
}

// resetCredential locks the operator with this address and runs reset, in one transaction. It is for an owner or the
// command line changing someone else's credential, so it refuses the actor's own account.
func resetCredential(ctx context.Context, db *postgres.DB, email string, act auditlog.Act, reset func(*postgres.Tx, Operator) (Operator, error)) error {
	return db.Transact(ctx, func(tx *postgres.Tx) error {
		o, err := byEmail(ctx, tx.Queries, email)
		if err != nil {
			return err
		}
		if err := refuseOwnAccount(o, act); err != nil {
			return err
		}
		// The operator is locked before their second factor, as in OwnCredentials, so that the two cannot deadlock.
		if _, err := tx.OperatorLock(ctx, o.ID); err != nil && !postgres.NoRows(err) {
			return fmt.Errorf("lock the operator: %w", err)
		}
		_, err = reset(tx, o)
		return err
	})
}

// finishChange records a change of credentials in the audit log, ends all of the operator's sessions, and returns the
// updated operator.
func finishChange(ctx context.Context, tx *postgres.Tx, o Operator, action auditlog.Action, act auditlog.Act) (Operator, error) {
	if err := act.Record(ctx, tx, action, o.Email, nil); err != nil {
		return Operator{}, err
	}
	if err := tx.OperatorEndSessions(ctx, o.ID); err != nil {
		return Operator{}, fmt.Errorf("end the operator's sessions: %w", err)
	}
	return byID(ctx, tx.Queries, o.ID)
}

// Accounts adds, reads, changes and removes operators.
type Accounts struct{ db *postgres.DB }

// NewAccounts returns the accounts in db.
func NewAccounts(db *postgres.DB) *Accounts { return &Accounts{db: db} }

// Get returns an operator, or ErrNoOperator.
func (a *Accounts) Get(ctx context.Context, id uuid.UUID) (Operator, error) {
	return byID(ctx, a.db.Queries, id)
}

// ByEmail returns the operator with this address, or ErrNoOperator.
func (a *Accounts) ByEmail(ctx context.Context, email string) (Operator, error) {
	return byEmail(ctx, a.db.Queries, email)
}

// EndPasswordSessions permanently ends every session that began with a password. Sessions from single sign-on are not affected.
func (a *Accounts) EndPasswordSessions(ctx context.Context) error {
	if err := a.db.OperatorsEndPasswordSessions(ctx); err != nil {
		return fmt.Errorf("end the sessions that began with a password: %w", err)
	}
	return nil
}

// List returns all operators, sorted by address.
func (a *Accounts) List(ctx context.Context) ([]Operator, error) {
	rows, err := a.db.OperatorsList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the operators: %w", err)
	}
	var operators []Operator
	for _, row := range rows {
		operators = append(operators, operatorOf(queries.OperatorGetRow(row)))
	}
	return operators, nil
}

// Add creates an operator who has a password.
func (a *Accounts) Add(ctx context.Context, email string, role ledger.Role, password string, act auditlog.Act) error {
	return a.add(ctx, email, role, &password, act)
}

// AddWithoutPassword creates an operator who can sign in only through single sign-on.
func (a *Accounts) AddWithoutPassword(ctx context.Context, email string, role ledger.Role, act auditlog.Act) error {
	return a.add(ctx, email, role, nil, act)
}

func (a *Accounts) add(ctx context.Context, email string, role ledger.Role, password *string, act auditlog.Act) error {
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
		return act.Record(ctx, tx, auditlog.OperatorAdd, row.Email+" as "+string(role), nil)
	})
}

// SetRole changes an operator's role, with effect from their next request. It does nothing if they already have the role.
func (a *Accounts) SetRole(ctx context.Context, email string, role ledger.Role, act auditlog.Act) error {
	if !slices.Contains(ledger.Roles, role) {
		return errNoRole
	}
	return a.withOperatorsLocked(ctx, email, func(tx *postgres.Tx, o Operator) error {
		if o.Role == role {
			return nil
		}
		if err := refuseLastOwner(ctx, tx, o); err != nil {
			return err
		}
		if err := tx.OperatorSetRole(ctx, role, o.ID); err != nil {
			return fmt.Errorf("change the operator's role: %w", err)
		}
		return act.Record(ctx, tx, auditlog.OperatorRole, fmt.Sprintf("%s from %s to %s", o.Email, o.Role, role), nil)
	})
}

// Remove deletes an operator, which ends their sessions. Owners cannot remove themselves. Otherwise someone with an
// owner's session could send a remove and an add together, and so set a new password without knowing the old one.
func (a *Accounts) Remove(ctx context.Context, email string, act auditlog.Act) error {
	return a.withOperatorsLocked(ctx, email, func(tx *postgres.Tx, o Operator) error {
		if err := refuseLastOwner(ctx, tx, o); err != nil {
			return err
		}
		if err := refuseOwnAccount(o, act); err != nil {
			return err
		}
		if err := tx.OperatorDelete(ctx, o.ID); err != nil {
			return fmt.Errorf("delete the operator: %w", err)
		}
		return act.Record(ctx, tx, auditlog.OperatorRemove, o.Email, nil)
	})
}

// withOperatorsLocked runs change on the operator with this address, under a lock on all operators. Use it for a change
// that may remove an owner. Without the lock, the last two owners could remove each other at the same time.
func (a *Accounts) withOperatorsLocked(ctx context.Context, email string, change func(*postgres.Tx, Operator) error) error {
	return a.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockNamed(ctx, "operators"); err != nil {
			return fmt.Errorf("lock the operators: %w", err)
		}
		o, err := byEmail(ctx, tx.Queries, email)
		if err != nil {
			return err
		}
		return change(tx, o)
	})
}

func refuseLastOwner(ctx context.Context, tx *postgres.Tx, o Operator) error {
	owners, err := tx.OperatorsCountOwners(ctx)
	if err != nil {
		return fmt.Errorf("count the owners: %w", err)
	}
	if o.Role == ledger.RoleOwner && owners == 1 {
		return problem.New(problem.Conflict, "The last owner must stay one. Make another owner first.")
	}
	return nil
}

// Permission is something that a role may do.
type Permission int

// The permissions.
const (
	// SeeOverview allows viewing the overview. Every role has it.
	SeeOverview Permission = iota
	// Support allows reading people's records, exporting, resending, revoking and unblocking.
	Support
	// Tune allows changing the settings that are not reserved for owners.
	Tune
	// Own allows everything else. Only owners have it.
	Own
)

// May reports whether the operator has a permission. The zero Operator, who is not signed in, has none.
func (o Operator) May(permission Permission) bool {
	switch o.Role {
	case ledger.RoleOwner:
		return true
	case ledger.RoleSupport:
		return permission == SeeOverview || permission == Support
	case ledger.RoleProduct:
		return permission == SeeOverview || permission == Tune
	}
	return false
}
