-- name: EndpointInsert :one
-- No row means that the URL has an endpoint.
INSERT INTO webhook_endpoints (id, url, sealed_secret, created_at) VALUES (@id, @url, @sealed_secret, statement_timestamp())
ON CONFLICT (url) DO NOTHING RETURNING id;

-- name: EndpointsList :many
SELECT * FROM webhook_endpoints ORDER BY created_at;

-- name: EndpointReseal :exec
UPDATE webhook_endpoints SET sealed_secret = @sealed_secret WHERE id = @id;

-- name: EndpointDisable :exec
UPDATE webhook_endpoints SET disabled_at = statement_timestamp() WHERE id = @id AND disabled_at IS NULL;

-- name: EndpointEnable :one
UPDATE webhook_endpoints SET disabled_at = NULL WHERE url = @url RETURNING id;

-- name: EndpointDelete :one
DELETE FROM webhook_endpoints WHERE url = @url RETURNING id;

-- name: WebhookFanOut :many
-- The lock skips an endpoint that is being removed, where the foreign key would fail.
INSERT INTO webhook_messages (id, endpoint_id, user_id, type, body, created_at)
SELECT gen_random_uuid(), e.id, sqlc.narg(user_id), @type, @body::text, statement_timestamp()
FROM webhook_endpoints e WHERE e.disabled_at IS NULL FOR KEY SHARE
RETURNING id;

-- name: WebhookGet :one
SELECT sqlc.embed(m), sqlc.embed(e) FROM webhook_messages m JOIN webhook_endpoints e ON e.id = m.endpoint_id WHERE m.id = @id;

-- name: WebhookRecordAttempt :exec
WITH moved AS (
    UPDATE webhook_messages m SET state = @state, body = CASE WHEN @forget_body::boolean THEN NULL ELSE m.body END
    WHERE m.id = @id AND m.state = 'pending' RETURNING m.id
)
INSERT INTO webhook_attempts (message_id, created_at, answer) SELECT moved.id, statement_timestamp(), @answer FROM moved;

-- name: WebhookReopen :one
-- No row means that the message is gone, or its body is.
UPDATE webhook_messages SET state = 'pending' WHERE id = @id AND body IS NOT NULL RETURNING type;

-- name: WebhookMessagesDeleteOfVerification :exec
DELETE FROM webhook_messages
WHERE user_id = @user_id::uuid AND (body::jsonb #>> '{data,verification_id}')::uuid = @verification_id::uuid;
