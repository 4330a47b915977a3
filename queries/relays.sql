-- A streak is the mails that one relay has permanently refused since any relay last accepted a mail. Its end is in run_ended_at.

-- name: RefusalsInOpenStreak :one
SELECT count(*)::integer FROM (SELECT FROM refusals WHERE relay = @relay AND run_ended_at IS NULL LIMIT @most::integer) run;

-- name: RefusalInsert :exec
INSERT INTO refusals (outbox_event_id, relay, fate, created_at) VALUES (@outbox_event_id, @relay, @fate, statement_timestamp())
ON CONFLICT DO NOTHING;

-- name: RefusalsEndStreaks :execrows
-- Ends every open streak, and assigns it to the relay that accepted a mail: that relay works, so a second refusal by it is final.
-- Locked rows are skipped, because the transaction that holds them is also ending the streak, or is erasing that mail.
UPDATE refusals SET run_ended_at = statement_timestamp(), relay = @relay WHERE outbox_event_id IN (
    SELECT r.outbox_event_id FROM refusals r WHERE r.run_ended_at IS NULL FOR UPDATE SKIP LOCKED
);

-- name: RefusalsReopenStreak :execrows
-- Parks a mail that was refused again, in this relay's open streak, and moves the failed mails of its old streak there too. It changes
-- no row if this is the relay that ended the old streak, because that relay's refusal is final.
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
-- Marks a failed mail's refusal as retried, and returns the refusal's time. It returns no row if another worker did so first.
UPDATE refusals SET fate = 'retried' WHERE outbox_event_id = @outbox_event_id AND fate = 'failed' RETURNING created_at;

-- name: RefusalsDeleteStreak :exec
DELETE FROM refusals WHERE relay = @relay AND run_ended_at = @run_ended_at::timestamptz;

-- name: RelayFaultUpsert :exec
INSERT INTO relay_faults (relay, trouble, stage, reply, renewed_at) VALUES (@relay, @trouble, @stage, @reply, now())
ON CONFLICT (relay) DO UPDATE SET trouble = excluded.trouble, stage = excluded.stage, reply = excluded.reply, renewed_at = excluded.renewed_at;

-- name: RelayFaultDelete :exec
DELETE FROM relay_faults WHERE relay = @relay;
