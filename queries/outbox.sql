-- name: OutboxInsert :exec
INSERT INTO outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, without_code, created_at)
VALUES (@id, @command_id, @verification_id, @token_version, @message_id, @locale, @settings_version, @without_code, @created_at);

-- name: OutboxRead :many
SELECT sqlc.embed(e), sqlc.embed(t), v.email, u.origin, u.external_id, statement_timestamp()::timestamptz AS now
FROM outbox_events e
JOIN verifications v ON v.id = e.verification_id
JOIN users u ON u.id = v.user_id
JOIN email_verification_tokens t ON t.verification_id = e.verification_id AND t.version = e.token_version
WHERE e.id = ANY (@ids::uuid[]);

-- name: OutboxByMessageIDs :one
SELECT * FROM outbox_events WHERE message_id = ANY (@message_ids::uuid[]) ORDER BY created_at DESC LIMIT 1;

-- name: OutboxNewest :one
SELECT sqlc.embed(e), sqlc.embed(t)
FROM outbox_events e JOIN email_verification_tokens t ON t.verification_id = e.verification_id AND t.version = e.token_version
WHERE e.verification_id = @verification_id ORDER BY e.created_at DESC LIMIT 1;

-- name: OutboxMove :exec
-- Moves events on from one of the expected states, and their commands with them.
WITH moved AS (
    UPDATE outbox_events e SET state = @state, trouble = @trouble,
        settled_at = CASE WHEN @state::delivery <> 'queued' THEN coalesce(e.settled_at, statement_timestamp()) END
    WHERE e.id = ANY (@ids::uuid[]) AND e.state::text = ANY (@expected::text[])
    RETURNING e.command_id
)
UPDATE verification_commands c SET status = @command_status FROM moved WHERE c.id = moved.command_id;

-- name: OutboxCancelQueued :exec
-- For a token that is being revoked. It is the row for tokenDied in internal/delivery/transitions.go.
WITH cancelled AS (
    UPDATE outbox_events e SET state = 'cancelled', trouble = 'token_dead', settled_at = statement_timestamp()
    WHERE e.verification_id = @verification_id AND e.state = 'queued'
    RETURNING e.command_id
)
UPDATE verification_commands c SET status = 'failed' FROM cancelled WHERE c.id = cancelled.command_id AND c.status = 'started';

-- name: AttemptsInsert :exec
-- Skips the mail of a person who was erased while it was on its way.
INSERT INTO delivery_attempts (outbox_event_id, created_at, stage, trouble, reply)
SELECT e.id, a.at, @stage, sqlc.narg(trouble), a.reply
FROM (SELECT unnest(@event_ids::uuid[]) AS id, unnest(@times::timestamptz[]) AS at, unnest(@replies::text[]) AS reply) a
JOIN outbox_events e ON e.id = a.id
ON CONFLICT DO NOTHING;

-- name: ReportInsert :one
-- No row means that this was reported before.
INSERT INTO delivery_reports (outbox_event_id, kind, source, detail, created_at)
VALUES (@outbox_event_id, @kind, @source, @detail, statement_timestamp())
ON CONFLICT DO NOTHING RETURNING created_at;

-- name: NonceSpend :one
-- No row means that it was spent before.
INSERT INTO nonces (nonce_hash, created_at) VALUES (@nonce_hash, statement_timestamp())
ON CONFLICT DO NOTHING RETURNING created_at;
