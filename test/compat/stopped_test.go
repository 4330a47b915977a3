package compat

import (
	"testing"
	"time"
)

// The dumps have neither a revoked link nor a change of address, so the test makes both before it migrates.
func TestWhatAReleaseRevokedOrBeganToChangeIsStopped(t *testing.T) {
	t.Parallel()
	eachEarlyRelease(t, func(t *testing.T, dir string) {
		s, k := load(t, dir)
		idOf := func(email string) string { return s.DB.Rows("SELECT id FROM verifications WHERE address = $1", email) }
		change, untouched := idOf("bounced@example.com"), idOf("queued@example.com")
		s.DB.Exec("UPDATE email_verification_tokens SET revoked_at = $1 WHERE token_hash = sha256($2)", k.At, []byte(k.PendingLink))
		s.DB.Exec(`WITH proven AS (SELECT id FROM users WHERE external_id = 'proven'),
			tokens AS (UPDATE email_verification_tokens SET user_id = proven.id FROM proven WHERE verification_id = $1),
			receipts AS (UPDATE verification_resend_receipts SET user_id = proven.id FROM proven WHERE verification_id = $1 RETURNING command_id),
			commands AS (UPDATE verification_commands c SET user_id = proven.id FROM proven, receipts WHERE c.id = receipts.command_id)
			UPDATE verifications v SET user_id = proven.id FROM proven WHERE v.id = $1`, change)

		s.Command("migrate")
		s.Start("--role=web")
		s.DB.Expect(change, "SELECT id FROM verifications WHERE is_change")
		s.DB.Expect("pending", "SELECT external_id FROM users WHERE revoked_at IS NOT NULL")
		s.Visitor().Open("/verify/"+k.PendingLink).Says(410, "This request has ended")

		s.DB.Advance(25 * time.Hour)
		s.Visitor().Open("/verifications/"+change).Says(410, "This request has ended")
		s.Visitor().Open("/verifications/" + untouched).Says(200)
	})
}
