// Package operator manages who may use the console and the API: operators, their roles, and API keys.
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

// May reports whether a role has a permission.
func May(role ledger.Role, permission Permission) bool {
	return role == ledger.RoleOwner || permission == SeeOverview ||
		role == ledger.RoleSupport && permission == Support || role == ledger.RoleProduct && permission == Tune
}
