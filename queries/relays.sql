-- A run is the mails that one relay refused for good since a mail was last taken.

-- name: RefusalsInOpenStreak :one
SELECT count(*)::integer FROM (SELECT FROM refusals WHERE relay = @relay AND run_ended_at IS NULL LIMIT @most::integer) run;

-- name: RefusalInsert :exec
INSERT INTO refusals (outbox_event_id, relay, fate, created_at) VALUES (@outbox_event_id, @relay, @fate, statement_timestamp())
ON CONFLICT DO NOTHING;

-- name: RefusalsEndStreaks :execrows
-- The runs pass to the relay that took a mail, since a refusal by that one can be believed.
-- It waits for no row: whoever holds one is ending the run too, or erasing that mail.
UPDATE refusals SET run_ended_at = statement_timestamp(), relay = @relay WHERE outbox_event_id IN (
    SELECT r.outbox_event_id FROM refusals r WHERE r.run_ended_at IS NULL FOR UPDATE SKIP LOCKED
);

-- name: RefusalsReopenStreak :execrows
-- Holds a mail again, and takes its run's failed mails along. It does nothing if this relay ended the run.
UPDATE refusals r SET relay = @relay, run_ended_at = NULL, fate = CASE r.fate WHEN 'failed' THEN 'failed' ELSE 'held' END
FROM refusals own
WHERE own.outbox_event_id = @outbox_event_id AND own.relay <> @relay
  AND (r.outbox_event_id = own.outbox_event_id OR r.fate = 'failed' AND r.relay = own.relay AND r.run_ended_at = own.run_ended_at);

-- name: RefusalsRelease :many
UPDATE refusals SET fate = 'retried' WHERE fate = 'held' AND run_ended_at IS NOT NULL RETURNING outbox_event_id;

-- name: RefusalsOfEndedStreaks :many
SELECT r.outbox_event_id, r.fate, r.relay, r.run_ended_at::timestamptz AS run_ended_at, e.state
FROM refusals r JOIN outbox_events e ON e.id = r.outbox_event_id WHERE r.run_ended_at IS NOT NULL;

-- name: RefusalRetry :one
-- No row means that another worker came first.
UPDATE refusals SET fate = 'retried' WHERE outbox_event_id = @outbox_event_id AND fate = 'failed' RETURNING created_at;

-- name: RefusalsDeleteStreak :exec
DELETE FROM refusals WHERE relay = @relay AND run_ended_at = @run_ended_at::timestamptz;

-- name: RelayFaultUpsert :exec
INSERT INTO relay_faults (relay, trouble, stage, reply, renewed_at) VALUES (@relay, @trouble, @stage, @reply, now())
ON CONFLICT (relay) DO UPDATE SET trouble = excluded.trouble, stage = excluded.stage, reply = excluded.reply, renewed_at = excluded.renewed_at;

-- name: RelayFaultDelete :exec
DELETE FROM relay_faults WHERE relay = @relay;
