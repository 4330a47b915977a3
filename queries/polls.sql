-- name: PollsRead :many
-- Returns the status and the newest mail for a batch of waiting pages. Each poll names its verification by id or by a link's hash.
SELECT poll.place::integer AS place, v.status, u.origin,
    -- The expiry is tested in CASE, because in WHERE it could make the planner read every live session through the index by expiry.
    (SELECT CASE WHEN s.expires_at > now() THEN s.data END FROM sessions s WHERE s.token_hash = poll.session_key)::bytea AS session_data,
    e.state AS mail_state, e.trouble, e.cause, e.created_at AS mail_created_at,
    t.expires_at, t.consumed_at, t.revoked_at,
    statement_timestamp()::timestamptz AS now
FROM (
    SELECT unnest(@places::integer[]) AS place, unnest(@ids::uuid[]) AS id,
        unnest(@link_hashes::bytea[]) AS link_hash, unnest(@session_keys::text[]) AS session_key
) poll
LEFT JOIN email_verification_tokens link ON link.link_hash = poll.link_hash
JOIN verifications v ON v.id = coalesce(link.verification_id, poll.id)
JOIN users u ON u.id = v.user_id
LEFT JOIN outbox_events e ON e.id = (SELECT n.id FROM outbox_events n WHERE n.verification_id = v.id ORDER BY n.created_at DESC LIMIT 1)
LEFT JOIN email_verification_tokens t ON t.verification_id = e.verification_id AND t.version = e.token_version;
