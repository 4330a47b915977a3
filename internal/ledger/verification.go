package ledger

import (
	"strings"
	"time"

	"github.com/google/uuid"
)

// Verification is one user's attempt to prove one address.
type Verification struct {
	ID     uuid.UUID
	UserID uuid.UUID
	// Email is the address as it is mailed, and Address as it is compared.
	Email       string
	Address     string
	AddressHash []byte
	MailboxHash []byte
	// Status is as stored, and so never expired. StatusAt has the whole rule.
	Status      Status
	Method      *Method
	CancelCause *CancelCause
	Locale      string
	ReturnURL   string
	// State is the app's own value, which goes back to it with the result.
	State       string
	CreatedAt   time.Time
	VerifiedAt  *time.Time
	CancelledAt *time.Time
	ContinueURL string
	// CorrectedTo is the signup that a mistyped one became.
	CorrectedTo *uuid.UUID
	AppID       AppID
	// IsChange says that proving this address replaces another one on the user's account.
	IsChange bool
	// Tag is the app's label for the request that began this verification, such as a campaign.
	Tag string
}

// StatusAt reads expiry from the clock, so that no sweep can be late. linkExpiresAt is that of the
// newest token, or nil if the verification has had no mail.
func (v Verification) StatusAt(now time.Time, linkExpiresAt *time.Time) Status {
	if v.Status == StatusPending && linkExpiresAt != nil && hasPassed(*linkExpiresAt, now) {
		return StatusExpired
	}
	return v.Status
}

// Open reports whether the verification may yet be proven. A resend reopens an expired one.
func (v Verification) Open() bool {
	return v.Status == StatusPending || v.Status == StatusExpired
}

// Reference is the short name of a verification that a person reads to support.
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
	// RenewalByAnyone lets the public pages and reminders ask too.
	RenewalByAnyone Renewal = iota
	// RenewalLapsed follows the RenewalPeriod. The public pages can no longer ask, but a late reminder can.
	RenewalLapsed
	// RenewalStopped follows an operator's Revoke, or the expiry of the link for a change of address. In both
	// cases a stranger may read the mailbox, and a new link would hand them the account.
	RenewalStopped
)

// LinkTimes are the start and the end of a verification's newest token.
type LinkTimes struct{ IssuedAt, ExpiresAt time.Time }

// RenewalAt takes the verification's user, and nil for the link if the verification has had no mail.
// A new token, which only the API or the console can then ask for, reopens a stopped verification.
func (v Verification) RenewalAt(now time.Time, user User, link *LinkTimes) Renewal {
	openedAt, idleSince := v.CreatedAt, v.CreatedAt
	if link != nil {
		openedAt, idleSince = link.IssuedAt, link.ExpiresAt
	}
	switch {
	case !v.Open():
		return RenewalByAnyone // the send rule answers for a verification that has ended
	case user.RevokedAt != nil && !user.RevokedAt.Before(openedAt):
		return RenewalStopped
	case v.IsChange && link != nil && hasPassed(link.ExpiresAt, now):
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

// Token stands for the link and the code that a mail carries. Neither is stored.
type Token struct {
	VerificationID uuid.UUID
	// Version counts a verification's tokens from 1.
	Version int
	UserID  uuid.UUID
	// The link and the code are derived from ID, under the server key that KeyID names.
	ID    uuid.UUID
	KeyID string
	// LinkHash finds the token from its link.
	LinkHash      []byte
	WrongGuesses  int
	IssuedAt      time.Time
	ExpiresAt     time.Time
	CodeExpiresAt time.Time
	ConsumedAt    *time.Time
	RevokedAt     *time.Time
	AppID         AppID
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

// StateAt puts use before expiry, so that a used link never turns into an expired one.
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

// EndsAt is when the token stopped working or, if it is live, when it will.
func (t Token) EndsAt() time.Time {
	switch {
	case t.ConsumedAt != nil:
		return *t.ConsumedAt
	case t.RevokedAt != nil:
		return *t.RevokedAt
	}
	return t.ExpiresAt
}

// LinkOutcomeAt is what opening the token's link finds.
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

// CodeOutcomeAt is OutcomeLive while the token's right code would be taken. A code ends with its
// link, at its own earlier time, or after too many wrong guesses.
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
