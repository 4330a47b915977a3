-- name: SearchExact :many
-- Returns the users that match an id, an idempotency key, an address or a user_id exactly. Each branch is one index look-up. The id may
-- be a verification's, a command's, a mail's or a request's. A match by user_id has an empty address. Only a match by an id or a key
-- has a purpose.
WITH named AS (
    (SELECT v.id FROM verifications v WHERE v.id BETWEEN sqlc.narg(first_id)::uuid AND sqlc.narg(last_id)::uuid AND v.app_id = @app_id LIMIT 50)
    UNION (
        SELECT r.verification_id FROM verification_commands c JOIN verification_resend_receipts r ON r.command_id = c.id
        WHERE c.idempotency_key = @text AND c.app_id = @app_id LIMIT 50
    )
    UNION SELECT r.verification_id FROM verification_commands c JOIN verification_resend_receipts r ON r.command_id = c.id
        WHERE c.id = sqlc.narg(id)::uuid OR c.correlation_id = sqlc.narg(id)
    UNION SELECT r.verification_id FROM verification_resend_receipts r WHERE r.outbox_event_id = sqlc.narg(id)
    UNION SELECT r.verification_id FROM command_replays p JOIN verification_resend_receipts r ON r.command_id = p.command_id
        WHERE p.correlation_id = sqlc.narg(id)
    UNION SELECT s.verification_id FROM token_uses s WHERE s.correlation_id = sqlc.narg(id)
)
SELECT v.user_id, v.address::text AS address, v.purpose::text AS named_purpose FROM named JOIN verifications v ON v.id = named.id WHERE v.app_id = @app_id
UNION SELECT newest.user_id, newest.address, '' FROM unnest(@addresses::text[]) AS wanted (address), LATERAL (
    SELECT v.user_id, v.address FROM verifications v WHERE v.address = wanted.address AND v.app_id = @app_id
    ORDER BY v.created_at DESC LIMIT 200
) newest
UNION SELECT u.id, '', '' FROM users u WHERE u.external_id = @text AND u.app_id = @app_id
LIMIT 50;

-- name: SearchNear :many
-- Returns candidates for a near match: the given spellings, the address with any plus tag, and its alphabetical neighbours. The
-- comparison with infinity is always true. It lets the planner use the partial index verifications_by_purpose for a small app.
(SELECT v.address, v.user_id FROM verifications v WHERE v.app_id = @app_id AND v.address = ANY (@spellings::text[]) LIMIT 50)
UNION (
    SELECT v.address, v.user_id FROM verifications v
    WHERE v.app_id = @app_id AND v.address > @untagged::text || '+' AND v.address < @untagged::text || ',' -- The comma follows the plus in ASCII.
    ORDER BY v.address LIMIT 50
)
UNION (
    SELECT v.address, v.user_id FROM verifications v
    WHERE v.app_id = @app_id AND v.created_at < 'infinity' AND v.address >= @address ORDER BY v.address LIMIT 25
)
UNION (
    SELECT v.address, v.user_id FROM verifications v
    WHERE v.app_id = @app_id AND v.created_at < 'infinity' AND v.address < @address ORDER BY v.address DESC LIMIT 25
);

-- name: SearchSummaries :many
-- Returns each user with their newest verification of the paired address, or of any address if that is empty. The newest come first.
SELECT u.external_id, u.origin, sqlc.embed(v), t.expires_at AS link_expires_at, statement_timestamp()::timestamptz AS now,
    u.verified_email, u.verified_at AS user_verified_at, found.address::text AS found_address
FROM (SELECT unnest(@user_ids::uuid[]) AS user_id, unnest(@addresses::text[]) AS address) found
JOIN users u ON u.id = found.user_id
JOIN verifications v ON v.id = CASE found.address
    WHEN '' THEN (SELECT n.id FROM verifications n WHERE n.user_id = u.id ORDER BY n.created_at DESC LIMIT 1)
    -- IS TRUE keeps the planner from the index by user, where all of the user's later sign-ins at another address would come first.
    ELSE (SELECT n.id FROM verifications n WHERE n.address = found.address AND (n.user_id = u.id) IS TRUE ORDER BY n.created_at DESC LIMIT 1)
END
LEFT JOIN email_verification_tokens t ON t.verification_id = v.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = v.id)
ORDER BY v.created_at DESC;
