-- JobsInsert is our only statement that writes to River's table. Tx.Enqueue in internal/postgres/jobs.go says why it exists.

-- name: JobsInsert :exec
-- A zero due time means now.
INSERT INTO river_job (kind, args, queue, max_attempts, priority, scheduled_at)
SELECT kind, args, queue, max_attempts, priority, coalesce(nullif(due_at, '0001-01-01 00:00:00Z'), now())
FROM (
    SELECT unnest(@kinds::text[]) AS kind, unnest(@args::jsonb[]) AS args, unnest(@queues::text[]) AS queue,
        unnest(@max_attempts::integer[]) AS max_attempts, unnest(@due_times::timestamptz[]) AS due_at,
        unnest(@priorities::integer[]) AS priority
) job;

-- name: JobsAnnounce :exec
-- Tells the workers of these queues to fetch, with the notification that River's client would send.
SELECT pg_notify(current_schema() || '.river_insert', json_build_object('queue', unnest(@queues::text[]))::text);

-- name: JobsAllButNewest :many
SELECT id FROM river_job WHERE state = 'available' AND queue = @queue AND errors IS NULL ORDER BY id DESC OFFSET @newest::integer;

-- name: JobsClassesOfMails :many
SELECT id, class FROM outbox_events WHERE id = ANY (@ids::uuid[]);

-- name: JobsMissing :many
-- Returns the queued mails that have no job to send them.
SELECT id FROM outbox_events WHERE settled_at IS NULL
EXCEPT SELECT (args ->> 'event_id')::uuid FROM river_job WHERE kind = 'send_mail' AND state IN ('available', 'running', 'retryable', 'scheduled')
LIMIT @most::integer;

-- name: JobsMissingForWebhooks :many
SELECT id, endpoint_id FROM webhook_messages WHERE id IN (
    SELECT p.id FROM webhook_messages p WHERE p.state = 'pending'
    EXCEPT SELECT (j.args ->> 'message_id')::uuid FROM river_job j WHERE j.kind = 'deliver_webhook' AND j.finalized_at IS NULL
) ORDER BY created_at LIMIT @most::integer;

-- name: JobsNow :one
-- Returns now(), which is the clock that River's own statements use.
SELECT now()::timestamptz;
