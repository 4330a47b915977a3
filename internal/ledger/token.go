package ledger

import (
	"time"

	"github.com/google/uuid"
)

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
