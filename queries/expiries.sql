-- Nothing is written when a token expires. So a sweep looks for expired tokens, in the order of their expiry times and ids.
-- It keeps its position in apps.expiries_until and apps.expiries_until_token.

-- name: ExpiriesBeginNow :exec
-- Makes verification.expired events start from now, unless an endpoint already subscribes. The first subscriber gets no past events.
UPDATE apps a SET expiry_events_from = statement_timestamp()
WHERE a.id = @id AND NOT EXISTS (SELECT FROM webhook_endpoints e WHERE e.app_id = a.id AND 'verification.expired' = ANY (e.events));

-- name: ExpiriesLock :exec
-- Makes ExpiriesBeginNow wait for this step of the sweep. FOR UPDATE would also block every insert whose foreign key names the app.
SELECT FROM apps WHERE id = ANY (@apps::integer[]) ORDER BY id FOR NO KEY UPDATE;

-- name: ExpiriesNext :many
-- Returns each app's next few tokens after the sweep's position, in the sweep's order. Used tokens are included, so that the limit
-- bounds the number of rows that are read. The inner query can follow the index by expiry, and the outer one orders the ties.
SELECT soonest.app_id, soonest.id, soonest.link_hash, soonest.user_id, soonest.expires_at, soonest.consumed_at
FROM apps a CROSS JOIN LATERAL (
    SELECT tied.app_id, tied.id, tied.link_hash, tied.user_id, tied.expires_at, tied.consumed_at FROM (
        SELECT t.app_id, t.id, t.link_hash, t.user_id, t.expires_at, t.consumed_at FROM email_verification_tokens t
        WHERE t.expires_at >= a.expiries_until AND t.expires_at <= @until AND t.app_id = a.id
          AND (t.expires_at > a.expiries_until OR t.id > a.expiries_until_token)
        ORDER BY t.expires_at FETCH FIRST (sqlc.arg(most)::integer) ROWS WITH TIES
    ) tied ORDER BY tied.expires_at, tied.id LIMIT sqlc.arg(most)::integer
) soonest
WHERE a.id = ANY (@apps::integer[])
ORDER BY soonest.expires_at, soonest.id;

-- name: ExpiriesRead :many
-- Returns those of the tokens whose expiry is to be announced. A token that was revoked before its expiry time is left out, but not one
-- that was revoked later, as a resend does to an expired token. A single-use purpose's expiry is not announced.
SELECT t.app_id, t.verification_id, t.version, t.user_id, t.expires_at, v.email, u.external_id
FROM email_verification_tokens t
JOIN verifications v ON v.id = t.verification_id JOIN users u ON u.id = t.user_id JOIN apps a ON a.id = t.app_id
-- IS TRUE makes the planner look the tokens up by their hashes.
WHERE t.link_hash = ANY (@link_hashes::bytea[]) AND (
    t.expires_at <= @until AND t.expires_at >= a.expiry_events_from AND v.purpose = 'verify'
    AND t.consumed_at IS NULL AND (t.revoked_at IS NULL OR t.revoked_at >= t.expires_at)
) IS TRUE
ORDER BY t.expires_at;

-- name: ExpiriesAdvance :exec
-- Stores each app's position. A position never moves back, though another sweep with a later end may have got further.
UPDATE apps a SET expiries_until = reached.expires_at, expiries_until_token = reached.token_id
FROM (
    SELECT unnest(@apps::integer[]) AS app_id, unnest(@times::timestamptz[]) AS expires_at, unnest(@token_ids::uuid[]) AS token_id
) reached
WHERE a.id = reached.app_id AND (a.expiries_until, a.expiries_until_token) < (reached.expires_at, reached.token_id);

-- name: ExpiriesRewind :exec
-- Takes an app's position back, for sample data that is made under a clock in the past.
UPDATE apps SET expiries_until = @until WHERE id = @id;
