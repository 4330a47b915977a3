-- Nothing is written when a token expires. So a sweep looks for expired tokens, and keeps its position in apps.expiries_until.

-- name: ExpiriesBeginNow :exec
-- Makes verification.expired events start from now, unless an endpoint already subscribes. The first subscriber gets no past events.
UPDATE apps a SET expiry_events_from = statement_timestamp()
WHERE a.id = @id AND NOT EXISTS (SELECT FROM webhook_endpoints e WHERE e.app_id = a.id AND 'verification.expired' = ANY (e.events));

-- name: ExpiriesLock :one
SELECT a.expiries_until, a.expiry_events_from, statement_timestamp()::timestamptz AS now FROM apps a WHERE a.id = @id FOR UPDATE;

-- name: ExpiriesNext :many
-- Returns the next expiry times in a period. Used tokens are included, so that the limit bounds the number of rows that are read.
SELECT expires_at FROM email_verification_tokens
WHERE expires_at > @after AND expires_at <= @until AND app_id = @app_id
ORDER BY expires_at LIMIT @most::integer;

-- name: ExpiriesUnused :many
-- Returns the unused tokens whose expiry time is in a period. lived_to_the_end is false for a token that was revoked before that time.
-- It stays true if the token was revoked later, as a resend does to an expired token. A single-use purpose's expiry is not announced.
SELECT t.verification_id, t.version, t.user_id, t.expires_at, v.email, u.external_id,
    (t.revoked_at IS NULL OR t.revoked_at >= t.expires_at)::boolean AS lived_to_the_end
FROM email_verification_tokens t JOIN verifications v ON v.id = t.verification_id JOIN users u ON u.id = t.user_id
WHERE t.expires_at > @after AND t.expires_at <= @until AND t.app_id = @app_id AND t.consumed_at IS NULL AND v.purpose = 'verify'
ORDER BY t.expires_at;

-- name: ExpiriesAdvance :exec
UPDATE apps SET expiries_until = @until WHERE id = @id;
