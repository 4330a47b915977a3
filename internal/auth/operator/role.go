// Package operator manages who may use the console: operators, their roles, and how they sign in.
package operator

import "counterfoil/internal/ledger"

// Permission is something that a role may do.
type Permission int

// The permissions.
const (
	// SeeOverview is every operator's.
	SeeOverview Permission = iota
	// Support is reading people's records, exporting, resending, revoking and unblocking.
	Support
	// Tune is changing the settings that aren't an owner's.
	Tune
	// Own is all the rest.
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
