-- name: SearchExact :many
-- Each branch is one index look-up. An id may be a verification's, a command's, a mail's or a request's.
WITH found AS (
    (SELECT v.user_id FROM verifications v WHERE v.address = @address LIMIT 200)
    UNION SELECT u.id FROM users u WHERE u.external_id = @text
    UNION (SELECT c.user_id FROM verification_commands c WHERE c.idempotency_key = @text LIMIT 50)
    UNION (SELECT v.user_id FROM verifications v WHERE v.id BETWEEN sqlc.narg(first_id)::uuid AND sqlc.narg(last_id)::uuid LIMIT 50)
    UNION SELECT c.user_id FROM verification_commands c WHERE c.id = sqlc.narg(id)::uuid OR c.correlation_id = sqlc.narg(id)
    UNION SELECT r.user_id FROM verification_resend_receipts r WHERE r.outbox_event_id = sqlc.narg(id)
    UNION SELECT c.user_id FROM command_replays p JOIN verification_commands c ON c.id = p.command_id WHERE p.correlation_id = sqlc.narg(id)
    UNION SELECT v.user_id FROM token_uses s JOIN verifications v ON v.id = s.verification_id WHERE s.correlation_id = sqlc.narg(id)
)
SELECT found.user_id FROM found LIMIT 50;

-- name: SearchNear :many
-- The given spellings, and the address's neighbours in the index, which share its beginning.
(SELECT v.address, v.user_id FROM verifications v WHERE v.address = ANY (@spellings::text[]) LIMIT 50)
UNION (SELECT v.address, v.user_id FROM verifications v WHERE v.address >= @address ORDER BY v.address LIMIT 25)
UNION (SELECT v.address, v.user_id FROM verifications v WHERE v.address < @address ORDER BY v.address DESC LIMIT 25);

-- name: SearchSummaries :many
-- Each user with their newest verification. A person with two rows comes twice, the more recent first.
SELECT u.external_id, u.origin, sqlc.embed(v), t.expires_at AS link_expires_at, statement_timestamp()::timestamptz AS now
FROM users u
JOIN verifications v ON v.id = (SELECT n.id FROM verifications n WHERE n.user_id = u.id ORDER BY n.created_at DESC LIMIT 1)
LEFT JOIN email_verification_tokens t ON t.verification_id = v.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = v.id)
WHERE u.id = ANY (@user_ids::uuid[]) ORDER BY v.created_at DESC;
