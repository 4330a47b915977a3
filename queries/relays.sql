-- A streak is the mails whose recipients one relay has refused since any relay last accepted a mail. Its end is in run_ended_at.

-- name: RefusalInsert :exec
INSERT INTO refusals (outbox_event_id, relay, fate, created_at) VALUES (@outbox_event_id, @relay, 'failed', statement_timestamp())
ON CONFLICT DO NOTHING;

-- name: RefusalsEndStreaks :execrows
-- Ends every open streak. It deletes a streak of one refusal, and assigns a longer streak to the relay that accepted a mail.
-- Locked rows are skipped, because the transaction that holds them is also ending the streak, or is erasing that mail.
WITH ending AS (
    SELECT r.outbox_event_id, EXISTS (
        SELECT FROM refusals other WHERE other.relay = r.relay AND other.run_ended_at IS NULL AND other.outbox_event_id <> r.outbox_event_id
        OFFSET 0 -- This keeps the subquery on the index of open streaks, where it stops at its first match.
    ) AS has_others
    FROM refusals r WHERE r.run_ended_at IS NULL AND r.fate = 'failed' FOR UPDATE OF r SKIP LOCKED
), forgotten AS (
    DELETE FROM refusals WHERE outbox_event_id IN (SELECT outbox_event_id FROM ending WHERE NOT has_others)
)
UPDATE refusals SET run_ended_at = statement_timestamp(), relay = @accepting_relay::text
WHERE outbox_event_id IN (SELECT outbox_event_id FROM ending WHERE has_others);

-- name: RefusalsToUndo :many
-- Returns the refusals of ended streaks, newest first. suspect_relay names the relay that refused the mail if another relay ended the
-- streak, because the refusing relay may then still be broken. Otherwise it is empty.
SELECT r.outbox_event_id, coalesce(nullif((
    SELECT a.relay FROM delivery_attempts a WHERE a.outbox_event_id = r.outbox_event_id ORDER BY a.created_at DESC LIMIT 1
), r.relay), '')::text AS suspect_relay
FROM refusals r WHERE r.fate = 'failed' AND r.run_ended_at IS NOT NULL ORDER BY r.created_at DESC LIMIT @most::integer;

-- name: RefusalRetry :one
-- Marks a failed mail's refusal as retried, and returns the refusal's time. It returns no row if another worker did so first.
UPDATE refusals SET fate = 'retried' WHERE outbox_event_id = @outbox_event_id AND fate = 'failed' RETURNING created_at;

-- name: RefusedAddressIsForbidden :one
-- Reports whether an operator or a complaint has blocked a verification's address.
SELECT EXISTS (
    SELECT FROM verifications v JOIN blocks b ON b.address_hash = v.address_hash
    WHERE v.id = @verification_id AND b.kind = 'complaint'
);

-- name: RefusalsDeleteFinished :exec
DELETE FROM refusals r USING outbox_events e WHERE r.fate = 'retried' AND e.id = r.outbox_event_id AND e.settled_at IS NOT NULL;

-- name: RefusalsDeleteHeld :many
-- Only release 0.2.0 wrote the fate 'held'.
DELETE FROM refusals WHERE fate = 'held' RETURNING outbox_event_id;

-- name: RelayFaultUpsert :exec
INSERT INTO relay_faults (relay, trouble, stage, reply, renewed_at) VALUES (@relay, @trouble, @stage, @reply, now())
ON CONFLICT (relay) DO UPDATE SET trouble = excluded.trouble, stage = excluded.stage, reply = excluded.reply, renewed_at = excluded.renewed_at;

-- name: RelayFaultDelete :exec
DELETE FROM relay_faults WHERE relay = @relay;
