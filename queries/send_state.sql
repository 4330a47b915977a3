-- name: SendStateRead :one
-- All that the send decision needs, in one snapshot. A resend names its verification. A start names
-- a user and an address, and finds the verification that it continues, if any: for an API user the
-- open one or the proof of the current address, for a signup an open one of that browser's.
WITH target AS (
    SELECT v.id, v.user_id, v.address_hash, v.mailbox_hash, u.origin
    FROM verifications v JOIN users u ON u.id = v.user_id
    WHERE v.id = sqlc.narg(verification_id)::uuid
    UNION ALL
    SELECT (
        SELECT o.id FROM verifications o JOIN users ou ON ou.id = o.user_id
        WHERE o.user_id = @user_id::uuid AND o.address_hash = @address_hash::bytea AND CASE ou.origin
            WHEN 'api' THEN o.status = 'pending' OR o.verified_at = ou.verified_at
            ELSE o.status = 'pending' AND o.id = ANY (@browser_owns::uuid[])
        END
        ORDER BY o.created_at DESC LIMIT 1
    ), @user_id::uuid, @address_hash::bytea, @mailbox_hash::bytea, @origin::origin
    WHERE sqlc.narg(verification_id)::uuid IS NULL
)
SELECT statement_timestamp()::timestamptz AS now,
    (SELECT max(version) FROM settings_versions)::integer AS settings_version,
    target.user_id, target.address_hash, target.mailbox_hash, target.origin,
    EXISTS (SELECT FROM users WHERE users.id = target.user_id) AS user_exists,
    v.id AS verification_id, v.status, v.locale, v.resent, v.created_at AS started_at, v.verified_at,
    c.id AS command_id, c.fingerprint, c.response,
    b.created_at AS blocked_at, b.expires_at AS blocked_until,
    t.version AS token_version, t.key_id, t.wrong_guesses, t.issued_at, t.expires_at, t.code_expires_at, t.revoked_at,
    (SELECT count(*) FROM outbox_events e WHERE e.verification_id = target.id)::integer AS mails,
    latest.created_at AS last_mail_at, latest.ordinal AS last_mail_ordinal,
    ARRAY(
        SELECT s.created_at FROM sends s
        WHERE s.mailbox_hash = target.mailbox_hash AND s.origin = target.origin
          AND s.created_at > statement_timestamp() - interval '24 hours'
        ORDER BY s.created_at DESC
    )::timestamptz[] AS mailbox_mails,
    ARRAY(
        SELECT s.created_at FROM sends s
        WHERE s.client_hash = sqlc.narg(client_hash) AND s.created_at > statement_timestamp() - interval '1 hour'
        ORDER BY s.created_at DESC
    )::timestamptz[] AS client_mails
FROM target
LEFT JOIN verifications v ON v.id = target.id
-- A subquery, or the planner may look up the key alone, which thousands of users can share.
LEFT JOIN verification_commands c ON c.id = (
    SELECT k.id FROM verification_commands k WHERE k.idempotency_key = @request_key AND k.user_id = target.user_id
)
LEFT JOIN blocks b ON b.address_hash = target.address_hash
LEFT JOIN email_verification_tokens t ON t.verification_id = target.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = target.id)
LEFT JOIN sends latest ON latest.mailbox_hash = target.mailbox_hash AND latest.created_at = (
    SELECT max(s.created_at) FROM sends s WHERE s.mailbox_hash = target.mailbox_hash AND s.address_hash = target.address_hash
);
