package verification_test

import (
	"crypto/rand"
	"slices"

	"pgregory.net/rapid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
)

func (v *modelVerification) cancel() {
	v.status = ledger.StatusCancelled
	v.revokeToken()
}

// cancel is the app's call. Cancelling twice is no error.
func (m *model) cancel(t *rapid.T, v *modelVerification) {
	_, err := m.service.Cancel(t.Context(), v.id)
	switch {
	case v.erased:
		expectProblem(t, "cancel after an erasure", err, problem.NotFound)
	case v.status == ledger.StatusVerified:
		m.reach(cancelRefused)
		expectProblem(t, "cancel what is verified", err, problem.AlreadyVerified)
	case err != nil:
		t.Fatalf("cancel: %v", err)
	default:
		m.reach(cancelled)
		v.cancel()
	}
}

// decline is "this wasn't me". Any link will do, an old one too, unless its verification was verified.
func (m *model) decline(t *rapid.T, token *modelToken) {
	v := token.verification
	err := m.service.Decline(t.Context(), newCaller(), token.credential.Link)
	switch {
	case v.erased:
		expectProblem(t, "decline after an erasure", err, problem.InvalidToken)
	case v.purpose.isSingleUse || token.isLinkUnknown():
		m.reach(declineRefused)
		expectProblem(t, "decline a mail that has no such link", err, problem.InvalidToken)
	case err != nil:
		t.Fatalf("decline: %v", err)
	case v.status == ledger.StatusVerified:
		m.reach(declinedTooLate)
	case v.user.origin == ledger.OriginHosted:
		for _, signup := range m.pendingOf(v.user) {
			m.reachIf(signup != v, declinedForOtherBrowser)
			signup.cancel()
		}
	case v.status == ledger.StatusPending:
		m.reach(declined)
		m.reachIf(m.linkState(token) != ledger.OutcomeLive, declinedByAnOldLink)
		v.cancel()
	}
}

// erase erases a verification's user. Mails and wrong codes still count, and blocks stay.
func (m *model) erase(t *rapid.T, v *modelVerification) {
	user := v.user
	userID := user.userID
	if user.origin == ledger.OriginHosted {
		if v.erased {
			t.Skip("the user_id went with the signup")
		}
		m.reach(hostedUserErased)
		userID = m.db.Rows("SELECT u.external_id FROM users u JOIN verifications v ON v.user_id = u.id WHERE v.id = $1", v.id)
	}
	if err := m.service.Erase(t.Context(), userID, nil); err != nil {
		t.Fatalf("erase: %v", err)
	}
	if left := m.db.Rows("SELECT id FROM users WHERE external_id = $1", userID); left != "" {
		t.Fatalf("the erasure left the user %s", left)
	}
	user.proof = nil
	for _, other := range m.verifications {
		if other.user == user && !other.erased {
			other.erased = true
			isHeld := func(held *modelVerification) bool { return held.address == other.address && !held.erased }
			other.address.erased = !slices.ContainsFunc(m.verifications, isHeld)
		}
	}
}

// actAbout is an operator's action, whose reason names an address as agents' reasons do.
func actAbout(address *modelAddress) auditlog.Act {
	return auditlog.Act{Actor: "agent", Reason: "a ticket about " + address.email, Key: rand.Text()}
}

// revoke is the console's button. It stops all of the user's open verifications.
func (m *model) revoke(t *rapid.T, v *modelVerification) {
	if err := m.service.Revoke(t.Context(), v.id, actAbout(v.address)); err != nil {
		t.Fatalf("revoke: %v", err)
	}
	for _, open := range m.pendingOf(v.user) {
		open.revoked = true
		open.revokeToken()
	}
}

// blockByOperator may come before the address has any verification. Like a complaint, the block has no end.
func (m *model) blockByOperator(t *rapid.T, address *modelAddress) {
	m.unblock(address)
	if err := m.services.Block(t.Context(), address.email, actAbout(address)); err != nil {
		t.Fatalf("block: %v", err)
	}
	address.blockedByOperator, address.erased = true, false
}

// block writes the row that a bounce or a complaint leaves, since reading such reports is another package's job.
// The row names the verification whose mail drew the report, and must outlive it.
func (m *model) block(v *modelVerification, isComplaint bool) {
	m.unblock(v.address)
	const insert = `
		INSERT INTO blocks (address_hash, kind, verification_id, created_at, expires_at)
		SELECT address_hash, $2, id, statement_timestamp(), statement_timestamp() + $3 * interval '1 minute'
		FROM verifications WHERE id = $1`
	if isComplaint {
		m.db.Exec(insert, v.id, "complaint", nil)
		v.address.complained = true
	} else {
		m.db.Exec(insert, v.id, "hard_bounce", bounceBlock)
		v.address.blockedUntil = m.now + bounceBlock
		v.address.bounced = v
	}
}

func (m *model) unblock(address *modelAddress) {
	m.db.Exec("DELETE FROM blocks WHERE address_hash = $1", m.keys.AddressHash(address.email))
	address.complained, address.blockedByOperator = false, false
	address.blockedUntil = 0
}
