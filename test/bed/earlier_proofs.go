package bed

import (
	"strconv"
	"strings"
)

// earlierProofs copies a verification and its records. Each copy changes only the columns that must differ.
const earlierProofs = `
SET LOCAL session_replication_role = replica; -- the rows agree by construction, and checking is most of the time

CREATE TEMP TABLE earlier ON COMMIT DROP AS
SELECT gen_random_uuid() AS id, v.created_at - n * interval '10 minutes' AS at
FROM verifications v, generate_series(:count, 1, -1) n WHERE v.id = ':id';

INSERT INTO verifications SELECT copied.* FROM verifications v, earlier,
    jsonb_populate_record(v, jsonb_build_object('id', earlier.id, 'created_at', at, 'verified_at', at)) copied
WHERE v.id = ':id';

INSERT INTO email_verification_tokens SELECT copied.* FROM email_verification_tokens t, earlier,
    jsonb_populate_record(t, jsonb_build_object(
        'verification_id', earlier.id, 'id', earlier.id, 'link_hash', sha256(uuid_send(earlier.id)), 'issued_at', at, 'consumed_at', at,
        'expires_at', at + interval '10 minutes', 'code_expires_at', at + interval '10 minutes'
    )) copied
WHERE t.verification_id = ':id';

INSERT INTO token_uses SELECT copied.* FROM token_uses u, earlier,
    jsonb_populate_record(u, jsonb_build_object('correlation_id', earlier.id, 'verification_id', earlier.id, 'created_at', at)) copied
WHERE u.verification_id = ':id' AND u.outcome = 'confirmed';

INSERT INTO outbox_events SELECT copied.* FROM outbox_events e, earlier,
    jsonb_populate_record(e, jsonb_build_object(
        'id', earlier.id, 'command_id', earlier.id, 'verification_id', earlier.id, 'message_id', earlier.id, 'created_at', at, 'settled_at', at
    )) copied
WHERE e.verification_id = ':id';

INSERT INTO verification_commands SELECT copied.* FROM verification_resend_receipts r JOIN verification_commands c ON c.id = r.command_id, earlier,
    jsonb_populate_record(c, jsonb_build_object(
        'id', earlier.id, 'idempotency_key', earlier.id, 'correlation_id', earlier.id, 'created_at', at,
        'response', replace(c.response, c.id::text, earlier.id::text)
    )) copied
WHERE r.verification_id = ':id';

INSERT INTO verification_resend_receipts SELECT copied.* FROM verification_resend_receipts r, earlier,
    jsonb_populate_record(r, jsonb_build_object(
        'command_id', earlier.id, 'request_key', earlier.id, 'verification_id', earlier.id, 'outbox_event_id', earlier.id, 'created_at', at
    )) copied
WHERE r.verification_id = ':id'`

// AddEarlierProofs gives a user that many earlier copies of a proven single-use verification, such as a sign-in, ten minutes
// apart. The verification must have had one request, whose mail has left.
func (db *Database) AddEarlierProofs(verificationID string, count int) {
	db.t.Helper()
	db.Exec(strings.NewReplacer(":id", verificationID, ":count", strconv.Itoa(count)).Replace(earlierProofs))
}
