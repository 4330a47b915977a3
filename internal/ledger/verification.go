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
