package ledger

import "time"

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
