-- name: EndpointInsert :one
-- Adds an endpoint. It returns no row if the app already has an endpoint with this URL.
INSERT INTO webhook_endpoints (id, app_id, url, sealed_secret, events, created_at)
VALUES (@id, @app_id, @url, @sealed_secret, @events, statement_timestamp())
ON CONFLICT ON CONSTRAINT webhook_endpoints_url_key DO NOTHING RETURNING id;

-- name: EndpointsOfAllApps :many
SELECT * FROM webhook_endpoints;

-- name: EndpointsList :many
SELECT * FROM webhook_endpoints WHERE app_id = @app_id ORDER BY created_at;

-- name: EndpointByURL :one
SELECT * FROM webhook_endpoints WHERE app_id = @app_id AND url = @url;

-- name: EndpointLock :one
-- Returns and locks an endpoint. This waits for transactions that are storing messages for the endpoint, and blocks new ones.
SELECT * FROM webhook_endpoints WHERE app_id = @app_id AND url = @url FOR UPDATE;

-- name: EndpointHoldIfOn :one
-- Reports whether an endpoint exists and is enabled. If so, it cannot be removed until the transaction ends.
SELECT EXISTS (SELECT FROM webhook_endpoints WHERE id = @id AND disabled_at IS NULL FOR KEY SHARE);

-- name: EndpointNoteFailure :one
-- Reports whether the endpoint still has the URL that failed. If it does, and turn_off is set, the endpoint is disabled.
WITH disabled AS (
    UPDATE webhook_endpoints e SET disabled_at = statement_timestamp()
    WHERE e.id = @id AND e.url = @url AND e.disabled_at IS NULL AND @turn_off::boolean
)
SELECT EXISTS (SELECT FROM webhook_endpoints unmoved WHERE unmoved.id = @id AND unmoved.url = @url);

-- name: EndpointEnable :exec
UPDATE webhook_endpoints SET disabled_at = NULL WHERE id = @id;

-- name: EndpointSetEvents :exec
UPDATE webhook_endpoints SET events = @events WHERE id = @id;

-- name: EndpointMove :exec
-- Changes an endpoint's URL. It also enables the endpoint, because only the old URL can have disabled it by answering 410.
UPDATE webhook_endpoints SET url = @url, disabled_at = NULL WHERE id = @id;

-- name: EndpointRotateSecret :exec
WITH replaced AS (
    INSERT INTO replaced_webhook_secrets (id, endpoint_id, sealed_secret, expires_at)
    SELECT gen_random_uuid(), old.id, old.sealed_secret, statement_timestamp() + @overlap::interval FROM webhook_endpoints old WHERE old.id = @id
)
UPDATE webhook_endpoints e SET sealed_secret = @sealed_secret WHERE e.id = @id;

-- name: EndpointCountUndelivered :one
SELECT count(*)::integer FROM webhook_messages WHERE endpoint_id = @endpoint_id AND state <> 'delivered';

-- name: EndpointDelete :exec
DELETE FROM webhook_endpoints WHERE id = @id;

-- name: WebhookSecretsInUse :many
SELECT e.sealed_secret FROM webhook_endpoints e
UNION ALL SELECT r.sealed_secret FROM replaced_webhook_secrets r WHERE r.expires_at > statement_timestamp();

-- name: WebhookSecretReseal :exec
-- Replaces a secret with its re-encrypted form. Matching the old value, and not an id, means that a concurrent rotation is not undone.
WITH replaced AS (
    UPDATE replaced_webhook_secrets r SET sealed_secret = @resealed::bytea WHERE r.sealed_secret = @sealed::bytea
)
UPDATE webhook_endpoints e SET sealed_secret = @resealed::bytea WHERE e.sealed_secret = @sealed::bytea;

-- name: WebhookSecretsDeleteExpired :exec
DELETE FROM replaced_webhook_secrets WHERE expires_at <= statement_timestamp();

-- name: WebhookFanOut :many
-- Stores a message for each event and each endpoint that subscribes to it. A message for a disabled endpoint is stored as failed. FOR
-- KEY SHARE skips an endpoint that is being deleted, for which the foreign key would fail.
INSERT INTO webhook_messages (id, endpoint_id, user_id, type, body, state, created_at)
SELECT gen_random_uuid(), e.id, event.user_id, event.type, event.body,
    (CASE WHEN e.disabled_at IS NULL THEN 'pending' ELSE 'failed' END)::webhook_state, statement_timestamp()
FROM (
    SELECT unnest(@apps::integer[]) AS app_id, nullif(unnest(@user_ids::uuid[]), '00000000-0000-0000-0000-000000000000') AS user_id,
        unnest(@types::text[]) AS type, unnest(@bodies::text[]) AS body
) event
JOIN webhook_endpoints e ON e.app_id = event.app_id AND event.type = ANY (e.events)
FOR KEY SHARE OF e
RETURNING id, endpoint_id, state;

-- name: WebhookGet :one
SELECT sqlc.embed(m), sqlc.embed(e), ARRAY(
    SELECT r.sealed_secret FROM replaced_webhook_secrets r
    WHERE r.endpoint_id = e.id AND r.expires_at > statement_timestamp() ORDER BY r.expires_at DESC
)::bytea[] AS replaced_secrets
FROM webhook_messages m JOIN webhook_endpoints e ON e.id = m.endpoint_id WHERE m.id = @id;

-- name: WebhookRecordAttempt :exec
WITH moved AS (
    UPDATE webhook_messages m SET state = @state, body = CASE WHEN @forget_body::boolean THEN NULL ELSE m.body END
    WHERE m.id = @id AND m.state = 'pending' RETURNING m.id
)
INSERT INTO webhook_attempts (message_id, created_at, answer) SELECT moved.id, statement_timestamp(), @answer FROM moved;

-- name: WebhookErasuresLike :many
SELECT id, body::text AS body FROM webhook_messages WHERE state <> 'delivered' AND type = 'user.erased' AND body LIKE @pattern::text;

-- name: WebhookReplaceBody :exec
-- Replaces a message's body, unless the message has been delivered meanwhile and its body deleted.
UPDATE webhook_messages SET body = @body::text WHERE id = @id AND body IS NOT NULL;

-- name: WebhookReopen :one
-- Makes a message pending again. It returns no row if the message or its body has been deleted.
UPDATE webhook_messages m SET state = 'pending' FROM webhook_endpoints e
WHERE m.id = @id AND m.body IS NOT NULL AND e.id = m.endpoint_id AND e.app_id = @app_id
RETURNING m.type, m.endpoint_id, e.url, (e.disabled_at IS NOT NULL)::boolean AS endpoint_is_off;

-- name: WebhooksReopenFailed :many
-- Makes a batch of an endpoint's failed messages pending again, oldest first.
UPDATE webhook_messages m SET state = 'pending' WHERE m.id = ANY (ARRAY(
    SELECT f.id FROM webhook_messages f
    WHERE f.endpoint_id = @endpoint_id AND f.state = 'failed'
    ORDER BY f.created_at LIMIT @most::integer FOR UPDATE SKIP LOCKED
))
RETURNING id;

-- name: WebhookMessagesDeleteOfVerifications :exec
DELETE FROM webhook_messages
WHERE user_id = ANY (@user_ids::uuid[]) AND (body::jsonb #>> '{data,verification_id}')::uuid = ANY (@verification_ids::uuid[]);
