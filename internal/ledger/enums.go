// Package ledger defines the types of the records that Counterfoil stores, and the rules for the state of a token, a
// verification and a person. It imports no storage code, so every other package can use it.
//
// The values of each enumeration are stored, and most are in the API. Add to them, and never change one.
package ledger

// Origin says how a user was created.
type Origin string

// The origins.
const (
	// OriginAPI is an app's own user, named by its user_id.
	OriginAPI Origin = "api"
	// OriginHosted is someone who used our signup form.
	OriginHosted Origin = "hosted"
)

// Origins lists them all.
var Origins = []Origin{OriginAPI, OriginHosted}

// Status is the state of a verification.
type Status string

// The statuses. Expired is never stored: see Verification.StatusAt.
const (
	StatusPending   Status = "pending"
	StatusVerified  Status = "verified"
	StatusCancelled Status = "cancelled"
	StatusExpired   Status = "expired"
)

// Statuses lists them all.
var Statuses = []Status{StatusPending, StatusVerified, StatusCancelled, StatusExpired}

// Method is how an address was proven.
type Method string

// The methods.
const (
	MethodLink Method = "link"
	MethodCode Method = "code"
	// MethodManual means that an owner marked the address as verified, with no proof from the mailbox.
	MethodManual Method = "manual"
)

// Methods lists them all.
var Methods = []Method{MethodLink, MethodCode, MethodManual}

// CancelCause says why a verification was cancelled.
type CancelCause string

// The causes.
const (
	CancelCauseAPI           CancelCause = "api"
	CancelCauseAddressChange CancelCause = "address_change"
	CancelCauseCorrection    CancelCause = "correction"
	CancelCauseDeclined      CancelCause = "declined"
	CancelCauseOperator      CancelCause = "operator"
	// CancelCauseSuperseded means that the user proved another verification: see PurposeRules.
	CancelCauseSuperseded CancelCause = "superseded"
)

// CancelCauses lists them all.
var CancelCauses = []CancelCause{
	CancelCauseAPI, CancelCauseAddressChange, CancelCauseCorrection, CancelCauseDeclined, CancelCauseOperator, CancelCauseSuperseded,
}

// CommandStatus is the progress of one request for a mail.
type CommandStatus string

// The statuses. A command is completed if no mail was due. Otherwise it is started, and then sent or failed along with its mail.
const (
	CommandStatusStarted   CommandStatus = "started"
	CommandStatusSent      CommandStatus = "sent"
	CommandStatusFailed    CommandStatus = "failed"
	CommandStatusCompleted CommandStatus = "completed"
)

// CommandStatuses lists them all.
var CommandStatuses = []CommandStatus{CommandStatusStarted, CommandStatusSent, CommandStatusFailed, CommandStatusCompleted}

// Decision says whether a request led to a mail.
type Decision string

// The decisions.
const (
	DecisionSent       Decision = "sent"
	DecisionSuppressed Decision = "suppressed"
)

// Decisions lists them all.
var Decisions = []Decision{DecisionSent, DecisionSuppressed}

// Reason says why a request was suppressed.
type Reason string

// The reasons.
const (
	ReasonAlreadyVerified Reason = "already_verified"
	ReasonBlocked         Reason = "blocked"
	ReasonCooldown        Reason = "cooldown"
	ReasonMailboxLimit    Reason = "mailbox_limit"
	ReasonClientLimit     Reason = "client_limit"
)

// Reasons lists them all, in the order in which the send rule tries them.
var Reasons = []Reason{ReasonAlreadyVerified, ReasonBlocked, ReasonCooldown, ReasonMailboxLimit, ReasonClientLimit}

// TokenAction says which token a mail carries.
type TokenAction string

// The actions. A mail carries the verification's first token, reuses its current token, or carries a new token that replaces it.
const (
	TokenActionIssued  TokenAction = "issued"
	TokenActionReused  TokenAction = "reused"
	TokenActionRotated TokenAction = "rotated"
)

// EntryPoint says where a request for a mail came from.
type EntryPoint string

// The entry points.
const (
	EntryPointSignup    EntryPoint = "signup"
	EntryPointPage      EntryPoint = "page"
	EntryPointDeadLink  EntryPoint = "dead_link"
	EntryPointAPICreate EntryPoint = "api_create"
	EntryPointAPIResend EntryPoint = "api_resend"
	EntryPointConsole   EntryPoint = "console"
	EntryPointReminder  EntryPoint = "reminder"
)

// EntryPoints lists them all.
var EntryPoints = []EntryPoint{
	EntryPointSignup, EntryPointPage, EntryPointDeadLink, EntryPointAPICreate, EntryPointAPIResend, EntryPointConsole, EntryPointReminder,
}

// IsPersonsRequest reports whether the person being verified asked for the mail, directly or through their app. It is false for an
// operator's resend and for a reminder.
func (e EntryPoint) IsPersonsRequest() bool { return e != EntryPointConsole && e != EntryPointReminder }

// IsAuthenticated reports whether the request came with an API key or from an operator.
func (e EntryPoint) IsAuthenticated() bool {
	return e == EntryPointAPICreate || e == EntryPointAPIResend || e == EntryPointConsole
}

// UseKind says what someone did with a token.
type UseKind string

// The kinds: opening the link, pressing Confirm, entering the code, and "This wasn't me".
const (
	UseKindVisit   UseKind = "visit"
	UseKindLink    UseKind = "link"
	UseKindCode    UseKind = "code"
	UseKindDecline UseKind = "decline"
)

// Outcome is the result of a use of a token.
type Outcome string

// The outcomes.
const (
	// OutcomeLive means that the token was valid and was not used up, as when its link is only opened.
	OutcomeLive      Outcome = "live"
	OutcomeConfirmed Outcome = "confirmed"
	OutcomeDeclined  Outcome = "declined"
	// OutcomeReplayed means that the request was a retry, and got the same answer as the first time.
	OutcomeReplayed     Outcome = "replayed"
	OutcomeWrongCode    Outcome = "wrong_code"
	OutcomeCodeLocked   Outcome = "code_locked"
	OutcomeTokenUsed    Outcome = "token_used"
	OutcomeTokenExpired Outcome = "token_expired"
	OutcomeTokenRevoked Outcome = "token_revoked"
)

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
