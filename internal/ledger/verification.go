package ledger

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Verification is one user's attempt to prove one address.
type Verification struct {
	ID     uuid.UUID
	UserID uuid.UUID
	// Email is the address that mail is sent to. Address is its folded form, which is used for comparisons.
	Email       string
	Address     string
	AddressHash []byte
	MailboxHash []byte
	// Status is the stored status, which is never expired. Call StatusAt to take expiry into account.
	Status      Status
	Method      *Method
	CancelCause *CancelCause
	Locale      string
	ReturnURL   string
	// State is an opaque value from the app, which is returned to the app with the result.
	State       string
	CreatedAt   time.Time
	VerifiedAt  *time.Time
	CancelledAt *time.Time
	ContinueURL string
	// CorrectedTo is the id of the verification that replaced this signup when the person corrected a typo in the address.
	CorrectedTo *uuid.UUID
	AppID       AppID
	// IsChange says that proving this address replaces another one on the user's account.
	IsChange bool
	// Tag is the app's label, such as a campaign, from the newest create request that had one and got a mail, or else from the first.
	Tag string
	// FirstTag is the tag of the request that began the verification. It is nil unless a later request has set Tag.
	FirstTag *string
	Purpose  Purpose
	// Context is the app's statement of what a single-use proof is for. It must never reach a browser or a mail.
	Context string
	// Description is a line from the app or its users, which the mail and the pages show as a quotation.
	Description string
	Methods     MethodSet
	// IsSpent is true once a single-use verification is proven. It exists only to keep such rows out of an index.
	// A user's earlier sign-ins then cost a later request nothing.
	IsSpent bool
}

// StatusAt returns the verification's status at a time. Expiry is computed here and never stored, so it does not depend on
// a background job. linkExpiresAt is when the newest token expires, or nil if the verification has had no mail.
func (v Verification) StatusAt(now time.Time, linkExpiresAt *time.Time) Status {
	if v.Status == StatusPending && linkExpiresAt != nil && hasPassed(*linkExpiresAt, now) {
		return StatusExpired
	}
	return v.Status
}

// Open reports whether the verification can still be verified. An expired verification counts as open, because a resend revives it.
func (v Verification) Open() bool {
	return v.Status == StatusPending || v.Status == StatusExpired
}

// Supersedes reports whether proving this verification cancels another open verification of the same user.
func (v Verification) Supersedes(other Verification) bool {
	rules := v.Purpose.Rules()
	if other.Purpose == v.Purpose && other.Context == v.Context || slices.Contains(rules.Cancels, other.Purpose) {
		return true
	}
	return other.Address != v.Address && (rules.CancelsAllElsewhere || slices.Contains(rules.CancelsElsewhere, other.Purpose))
}

// Reference returns a short form of a verification's id, such as 1A2B-3C4D, for a person to quote to support.
func Reference(id uuid.UUID) string {
	hex := strings.ToUpper(id.String())
	return hex[:4] + "-" + hex[4:8]
}

// RenewalPeriod is how long after a link has expired the public pages can still ask for a new mail.
const RenewalPeriod = 7 * 24 * time.Hour

// Renewal says who may ask for a verification's next mail. The API and the console always may.
type Renewal int

// The kinds of renewal.
const (
	// RenewalByAnyone allows every entry point, including the public pages and reminders.
	RenewalByAnyone Renewal = iota
	// RenewalLapsed applies once the RenewalPeriod has passed. The public pages can no longer request a mail, but a late reminder can.
	RenewalLapsed
	// RenewalStopped allows only the API and the console. It applies after an operator's Revoke, or once the link for a change
	// of address or a single-use purpose has expired. A stranger may be reading the mailbox, and a new link would hand them the account.
	RenewalStopped
)

// LinkTimes are the times at which a verification's newest token was issued and expires.
type LinkTimes struct{ IssuedAt, ExpiresAt time.Time }

// RenewalAt returns who may request the verification's next mail at a time. link is nil if the verification has had no mail. RenewalStopped
// lasts until a request from the API or the console issues a new token.
//
// The answer is derived from the newest token and the user's RevokedAt, and is never stored. So it needs no sweep, and a
// Revoke stops every signup of an address by writing one row.
func (v Verification) RenewalAt(now time.Time, user User, link *LinkTimes) Renewal {
	openedAt, idleSince := v.CreatedAt, v.CreatedAt
	switch {
	case link != nil:
		openedAt, idleSince = link.IssuedAt, link.ExpiresAt
	case v.Purpose.IsSingleUse():
		// A request that got no mail must not outlive one that did.
		idleSince = v.CreatedAt.Add(v.Purpose.Rules().DefaultLifetime)
	}
	switch {
	case !v.Open():
		return RenewalByAnyone // the send rule answers for a verification that has ended
	case user.RevokedAt != nil && !user.RevokedAt.Before(openedAt):
		return RenewalStopped
	case (v.IsChange && link != nil || v.Purpose.IsSingleUse()) && hasPassed(idleSince, now):
		return RenewalStopped
	case hasPassed(idleSince.Add(RenewalPeriod), now):
		return RenewalLapsed
	}
	return RenewalByAnyone
}

// Allows reports whether a request from this entry point may lead to a mail.
func (r Renewal) Allows(from EntryPoint) bool {
	switch {
	case from.IsAuthenticated():
		return true
	case from == EntryPointReminder:
		return r != RenewalStopped
	}
	return r == RenewalByAnyone
}

// Token is the record behind the link and the code that a mail carries. The link and the code themselves are not stored.
type Token struct {
	VerificationID uuid.UUID
	// Version counts a verification's tokens from 1.
	Version int
	UserID  uuid.UUID
	// The link and the code are derived from ID, under the server key that KeyID names.
	ID    uuid.UUID
	KeyID string
	// LinkHash is the hash of the link's secret, by which the token is looked up.
	LinkHash      []byte
	WrongGuesses  int
	IssuedAt      time.Time
	ExpiresAt     time.Time
	CodeExpiresAt time.Time
	ConsumedAt    *time.Time
	RevokedAt     *time.Time
	AppID         AppID
	// PausedAt is set while the token's bulk mail waits for its turn, and is when the lifetimes stopped running.
	// ExpiresAt is then far ahead, and UnpausedExpiresAt holds its earlier value.
	PausedAt          *time.Time
	UnpausedExpiresAt *time.Time
}

// TokenState says whether a token's link works.
type TokenState string

// The states.
const (
	TokenLive     TokenState = "live"
	TokenConsumed TokenState = "consumed"
	TokenRevoked  TokenState = "revoked"
	TokenExpired  TokenState = "expired"
)

// TokenStates lists them all.
var TokenStates = []TokenState{TokenLive, TokenConsumed, TokenRevoked, TokenExpired}

// StateAt returns the token's state at a time. A used or revoked token keeps that state after its expiry time.
func (t Token) StateAt(now time.Time) TokenState {
	switch {
	case t.ConsumedAt != nil:
		return TokenConsumed
	case t.RevokedAt != nil:
		return TokenRevoked
	case hasPassed(t.ExpiresAt, now):
		return TokenExpired
	}
	return TokenLive
}

// IsPausedAt reports whether the token is live and its lifetimes are not running, because its bulk mail is waiting to be sent.
func (t Token) IsPausedAt(now time.Time) bool {
	return t.PausedAt != nil && t.StateAt(now) == TokenLive
}

// EndsAt returns when the token stopped working or, if it is live, when it will expire.
func (t Token) EndsAt() time.Time {
	switch {
	case t.ConsumedAt != nil:
		return *t.ConsumedAt
	case t.RevokedAt != nil:
		return *t.RevokedAt
	}
	return t.ExpiresAt
}

// LinkOutcomeAt returns the outcome of opening the token's link at a time.
func (t Token) LinkOutcomeAt(now time.Time) Outcome {
	switch t.StateAt(now) {
	case TokenConsumed:
		return OutcomeTokenUsed
	case TokenRevoked:
		return OutcomeTokenRevoked
	case TokenExpired:
		return OutcomeTokenExpired
	default:
		return OutcomeLive
	}
}

// CodeOutcomeAt returns OutcomeLive if the token's correct code would be accepted at this time, and otherwise the reason
// why not. A code stops working when its link does, when its own lifetime ends, or after too many wrong guesses.
func (t Token) CodeOutcomeAt(now time.Time, allowedGuesses int) Outcome {
	switch link := t.LinkOutcomeAt(now); {
	case link != OutcomeLive:
		return link
	case hasPassed(t.CodeExpiresAt, now):
		return OutcomeTokenExpired
	case t.WrongGuesses >= allowedGuesses:
		return OutcomeCodeLocked
	}
	return OutcomeLive
}

func hasPassed(end, now time.Time) bool { return !end.After(now) }

// TokenUse is one visit to a link, or one try at confirming or declining.
type TokenUse struct {
	// CorrelationID is the request's id.
	CorrelationID  uuid.UUID
	VerificationID uuid.UUID
	TokenVersion   int
	Kind           UseKind
	Outcome        Outcome
	RequestHash    []byte
	CreatedAt      time.Time
}
