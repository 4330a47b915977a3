package ledger

// Role says what an operator may do in the console.
type Role string

// The roles.
const (
	RoleSupport Role = "support"
	RoleProduct Role = "product"
	RoleOwner   Role = "owner"
)

// Roles lists them all.
var Roles = []Role{RoleSupport, RoleProduct, RoleOwner}

// Scope says which routes an API key may call.
type Scope string

// The scopes.
const (
	ScopeAll     Scope = "all"
	ScopeRead    Scope = "read"
	ScopeBounces Scope = "bounces"
)

// Scopes lists them all.
var Scopes = []Scope{ScopeAll, ScopeRead, ScopeBounces}
