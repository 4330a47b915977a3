-- What River's client can't do. internal/postgres/jobs_test.go compares the first two with River's own statements.

-- name: JobsInsert :exec
-- River's client would take a round trip of its own.
INSERT INTO river_job (kind, args, queue, max_attempts)
SELECT unnest(@kinds::text[]), unnest(@args::jsonb[]), unnest(@queues::text[]), unnest(@max_attempts::integer[]);

-- name: JobsAnnounce :exec
-- Wakes the workers of a queue at the commit.
SELECT pg_notify(current_schema() || '.river_insert', json_build_object('queue', @queue::text)::text);

-- name: JobsMove :exec
-- For jobs that the caller is working. River keeps the new queue when it snoozes them.
UPDATE river_job SET queue = @queue WHERE id = ANY (@ids::bigint[]);

-- name: JobMoveWithArgs :exec
UPDATE river_job SET queue = @queue, args = @args WHERE id = @id;

-- name: JobsMoveAllButNewest :exec
UPDATE river_job SET queue = @to_queue WHERE id IN (
    SELECT j.id FROM river_job j
    WHERE j.state = 'available' AND j.queue = @from_queue AND j.id <= (
        SELECT n.id FROM river_job n WHERE n.state = 'available' AND n.queue = @from_queue
        ORDER BY n.id DESC OFFSET @newest::integer LIMIT 1
    )
    FOR UPDATE SKIP LOCKED
);

-- name: JobsRetryNow :exec
UPDATE river_job SET scheduled_at = now() WHERE state = 'retryable' AND queue = @queue;

-- name: JobsDeleteOfQueue :exec
DELETE FROM river_job WHERE queue = @queue AND state IN ('available', 'running', 'retryable', 'scheduled');

-- name: JobsDeleteOfWebhook :exec
DELETE FROM river_job
WHERE queue = @queue AND state IN ('available', 'running', 'retryable', 'scheduled') AND (args ->> 'message_id')::uuid = @message_id::uuid;

-- name: JobsMissing :many
-- The queued mails that nothing would send. A held mail needs no job until its run ends.
SELECT id FROM outbox_events WHERE settled_at IS NULL
EXCEPT SELECT (args ->> 'event_id')::uuid FROM river_job WHERE kind = 'send_mail' AND state IN ('available', 'running', 'retryable', 'scheduled')
EXCEPT SELECT outbox_event_id FROM refusals WHERE fate = 'held'
LIMIT @most::integer;

-- name: JobsNow :one
-- The time as River's own statements read it.
SELECT now()::timestamptz;
