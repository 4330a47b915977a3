-- A token expires by the clock, with no write. So a sweep finds them, and notes how far it has come.

-- name: ExpiriesBeginNow :exec
-- For an app that is about to get its first endpoint for this event, which must not hear of the past.
UPDATE apps a SET expiry_events_from = statement_timestamp()
WHERE a.id = @id AND NOT EXISTS (SELECT FROM webhook_endpoints e WHERE e.app_id = a.id AND 'verification.expired' = ANY (e.events));

-- name: ExpiriesLock :one
SELECT a.expiries_until, a.expiry_events_from, statement_timestamp()::timestamptz AS now FROM apps a WHERE a.id = @id FOR UPDATE;

-- name: ExpiriesNext :many
-- Used ones too, so that a step reads a bounded number of rows.
SELECT expires_at FROM email_verification_tokens
WHERE expires_at > @after AND expires_at <= @until AND app_id = @app_id
ORDER BY expires_at LIMIT @most::integer;

-- name: ExpiriesUnused :many
-- A resend revokes a token that has expired. It had expired all the same.
SELECT t.verification_id, t.version, t.user_id, t.expires_at, v.email, u.external_id,
    (t.revoked_at IS NULL OR t.revoked_at >= t.expires_at)::boolean AS lived_to_the_end
FROM email_verification_tokens t JOIN verifications v ON v.id = t.verification_id JOIN users u ON u.id = t.user_id
WHERE t.expires_at > @after AND t.expires_at <= @until AND t.app_id = @app_id AND t.consumed_at IS NULL
ORDER BY t.expires_at;

-- name: ExpiriesAdvance :exec
UPDATE apps SET expiries_until = @until WHERE id = @id;
