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
-- Returns the mails that were refused in streaks that have ended, newest first.
SELECT outbox_event_id FROM refusals WHERE fate = 'failed' AND run_ended_at IS NOT NULL ORDER BY created_at DESC LIMIT @most::integer;

-- name: RefusalsUndo :many
-- Marks the mails' refusals as retried, and lifts the block that each refusal caused, unless a later bounce has renewed that block.
-- It returns no row for a refusal that another worker has undone first. IS TRUE hides conditions from the planner, which might
-- otherwise read the blocks through their index by time.
WITH retried AS (
    UPDATE refusals r SET fate = 'retried' FROM outbox_events e
    WHERE r.outbox_event_id = ANY (@mail_ids::uuid[]) AND r.fate = 'failed' AND e.id = r.outbox_event_id
    RETURNING r.outbox_event_id, r.relay, r.created_at, e.verification_id
), lifted AS (
    DELETE FROM blocks b USING retried
    WHERE b.verification_id = retried.verification_id AND (b.kind = 'hard_bounce' AND b.created_at <= retried.created_at) IS TRUE
    RETURNING b.verification_id
)
SELECT retried.outbox_event_id,
    (retried.verification_id IN (SELECT l.verification_id FROM lifted l))::boolean AS lifted_block,
    -- has_other_block is true if an operator or a complaint has blocked the address.
    EXISTS (
        SELECT FROM verifications v JOIN blocks other ON other.address_hash = v.address_hash
        WHERE v.id = retried.verification_id AND other.kind = 'complaint' OFFSET 0
    )::boolean AS has_other_block,
    -- suspect_relay names the relay that refused the mail if another relay ended the streak, because the refusing relay may then
    -- still be broken. Otherwise it is empty.
    coalesce(nullif((
        SELECT a.relay FROM delivery_attempts a WHERE a.outbox_event_id = retried.outbox_event_id ORDER BY a.created_at DESC LIMIT 1
    ), retried.relay), '')::text AS suspect_relay
FROM retried;

-- name: RefusalsDeleteFinished :exec
-- Forgets the refusals of mails that have had their second try, or that release 0.2.0 held and that no longer wait.
DELETE FROM refusals WHERE outbox_event_id IN (
    SELECT r.outbox_event_id FROM refusals r JOIN outbox_events e ON e.id = r.outbox_event_id
    WHERE r.fate <> 'failed' AND e.settled_at IS NOT NULL LIMIT @most::integer
);

-- name: RefusalsDeleteHeld :exec
-- Only release 0.2.0 wrote the fate 'held'.
DELETE FROM refusals WHERE outbox_event_id = ANY (@mail_ids::uuid[]) AND fate = 'held';

-- name: RelayFaultUpsert :exec
INSERT INTO relay_faults (relay, trouble, stage, reply, renewed_at) VALUES (@relay, @trouble, @stage, @reply, now())
ON CONFLICT (relay) DO UPDATE SET trouble = excluded.trouble, stage = excluded.stage, reply = excluded.reply, renewed_at = excluded.renewed_at;

-- name: RelayFaultDelete :exec
DELETE FROM relay_faults WHERE relay = @relay;
