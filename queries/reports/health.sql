-- name: OldestQueuedMails :many
-- Returns the oldest queued mails, each with the time since its last attempt, or its age if it has had none. Bulk mail is left out,
-- because it is meant to wait.
SELECT (statement_timestamp() - e.created_at)::interval AS age, e.trouble,
    (statement_timestamp() - coalesce((SELECT max(a.created_at) FROM delivery_attempts a WHERE a.outbox_event_id = e.id), e.created_at))::interval AS idle,
    (SELECT v.address FROM verifications v WHERE v.id = e.verification_id)::text AS address
FROM outbox_events e WHERE e.settled_at IS NULL AND e.class <> 'bulk' ORDER BY e.created_at LIMIT @most::integer;

-- name: SinceLastAccepted :one
-- Returns the time since a relay last took one of the newest mails, or a year if it has taken none of them.
SELECT coalesce(statement_timestamp() - max(e.settled_at), '365 days')::interval
FROM (SELECT state, settled_at FROM outbox_events WHERE settled_at IS NOT NULL ORDER BY id DESC LIMIT 500) e
WHERE e.state IN ('accepted', 'delivered');

-- name: QueueByTrouble :many
-- Counts the queued mails by the reason for their last failure. It reads the whole queue.
SELECT trouble, count(*)::integer AS mails, min(created_at)::timestamptz AS oldest_at,
    count(*) FILTER (WHERE class = 'bulk')::integer AS bulk
FROM outbox_events WHERE settled_at IS NULL GROUP BY trouble ORDER BY mails DESC;

-- name: RelayFaults :many
-- Returns the relays whose breaker is open. A row that was not renewed for 90 s is ignored, because its node has stopped.
SELECT relay, trouble, stage, reply FROM relay_faults WHERE renewed_at > now() - interval '90 seconds' ORDER BY relay;

-- name: RelaysAreAllDown :one
-- Reports whether a relay's breaker is open, and no other relay has accepted one of the newest mails in the last hour.
-- The attempts are the evidence of a fallback, because a web node may not know which relays the workers have.
WITH down AS (SELECT relay FROM relay_faults WHERE renewed_at > now() - interval '90 seconds')
SELECT (CASE WHEN EXISTS (SELECT FROM down) THEN NOT EXISTS (
    SELECT FROM (SELECT id FROM outbox_events WHERE settled_at IS NOT NULL ORDER BY id DESC LIMIT 500) e
    JOIN delivery_attempts a ON a.outbox_event_id = e.id
    WHERE a.trouble IS NULL AND a.created_at > now() - interval '1 hour' AND a.relay NOT IN (SELECT relay FROM down)
) ELSE false END)::boolean;

-- name: RelaysRefusingEveryone :many
-- Returns the relays with an open streak of two or more refusals. Those mails get another try when the streak ends.
SELECT relay, count(*)::integer AS refused FROM refusals WHERE run_ended_at IS NULL GROUP BY relay HAVING count(*) > 1 ORDER BY relay;

-- name: RecentDeliveryByDomain :many
-- Returns the ten domains with the most failing mails in the last hour. It reads only the newest 500 mails, so that its cost is fixed.
SELECT split_part((SELECT v.address FROM verifications v WHERE v.id = e.verification_id), '@', 2)::text AS domain,
    count(*)::integer AS mails,
    (count(*) FILTER (WHERE e.trouble IN ('deferred', 'no_such_mailbox', 'rejected', 'hard_bounce', 'soft_bounce')))::integer AS failing
FROM (SELECT * FROM outbox_events ORDER BY id DESC LIMIT 500) e
WHERE e.created_at > statement_timestamp() - interval '1 hour' AND e.state <> 'cancelled'
GROUP BY 1 ORDER BY failing DESC LIMIT 10;

-- name: RelayRejections :many
-- Returns those of the 50 oldest queued mails for which a relay refused us, and not the recipient. Each has its last such
-- reply, and the time since its first. The latest reply comes first.
SELECT a.relay, a.stage, a.reply, (statement_timestamp() - a.first_at)::interval AS refused_for,
    (SELECT v.address FROM verifications v WHERE v.id = e.verification_id)::text AS address
FROM (SELECT id, verification_id, trouble FROM outbox_events WHERE settled_at IS NULL ORDER BY created_at LIMIT 50) e, LATERAL (
    SELECT d.relay, d.stage, d.reply, d.created_at, min(d.created_at) OVER () AS first_at FROM delivery_attempts d
    WHERE d.outbox_event_id = e.id AND d.trouble = 'relay_refused' ORDER BY d.created_at DESC LIMIT 1
) a
WHERE e.trouble = 'relay_refused' ORDER BY a.created_at DESC;

-- name: WebhookBacklogs :many
SELECT endpoint_id, (count(*) FILTER (WHERE state = 'pending'))::integer AS pending,
    (count(*) FILTER (WHERE state = 'failed'))::integer AS missed,
    coalesce(statement_timestamp() - min(created_at) FILTER (WHERE state = 'pending'), '0')::interval AS oldest_pending
FROM webhook_messages WHERE state <> 'delivered' GROUP BY endpoint_id;

-- name: TurnOffJIT :exec
-- Turns off JIT compilation for this transaction. Compiling a query whose cost the planner overestimates takes far longer than running it.
SELECT set_config('jit', 'off', true);

-- name: RecentSignupOutcomes :many
-- Counts each app's recent hosted signups that have had time to verify, and those that did. internal/report/surge.go has the rule.
--
-- No index finds hosted signups alone, so this reads a sample of fixed size: the first rows of each minute, from two sources.
-- An app's own verifications show its flood beside a much busier app. The delivery attempts show a flood that is so much faster
-- than the relay that nearly all of its mail is still queued. The minutes are whole, so the sample changes only once a minute.
WITH minutes AS MATERIALIZED (
    -- A mail's id begins with its time in milliseconds, so a minute is also a range of ids.
    SELECT start, start + interval '1 minute' AS finish,
        rpad(lpad(to_hex(extract(epoch FROM start)::bigint * 1000), 12, '0'), 32, '0')::uuid AS start_id,
        rpad(lpad(to_hex(extract(epoch FROM start)::bigint * 1000 + 60000), 12, '0'), 32, '0')::uuid AS finish_id
    FROM generate_series(
        date_trunc('minute', statement_timestamp() - @lookback::interval),
        statement_timestamp() - @time_to_verify::interval, interval '1 minute'
    ) start
), mails AS (
    SELECT e.verification_id, e.class, e.state, e.created_at, e.settled_at FROM apps a, minutes m, LATERAL (
        SELECT v.id FROM verifications v
        WHERE v.app_id = a.id AND v.purpose = 'verify' AND v.created_at >= m.start AND v.created_at < m.finish AND v.created_at < 'infinity'
        ORDER BY v.created_at LIMIT @per_minute::integer
    ) begun, LATERAL (SELECT * FROM outbox_events o WHERE o.verification_id = begun.id ORDER BY o.created_at LIMIT 1) e
    UNION ALL
    SELECT e.verification_id, e.class, e.state, e.created_at, e.settled_at FROM minutes m, LATERAL (
        SELECT d.outbox_event_id FROM delivery_attempts d WHERE d.outbox_event_id >= m.start_id AND d.outbox_event_id < m.finish_id
        ORDER BY d.outbox_event_id LIMIT @per_minute::integer
    ) tried, LATERAL (SELECT * FROM outbox_events o WHERE o.id = tried.outbox_event_id LIMIT 1) e
), signups AS MATERIALIZED (
    -- LIMIT 1, here and above, makes the planner look each row up by its key, where a join might read the whole table.
    SELECT v.app_id, v.status FROM (
        SELECT DISTINCT verification_id FROM mails
        WHERE class = 'hosted' AND state IN ('accepted', 'delivered', 'bounced')
          AND settled_at <= created_at + @longest_wait::interval
          AND settled_at <= statement_timestamp() - @time_to_verify::interval
    ) mailed, LATERAL (SELECT * FROM verifications o WHERE o.id = mailed.verification_id LIMIT 1) v
)
SELECT a.id, count(s.app_id)::integer AS signups, (count(*) FILTER (WHERE s.status = 'verified'))::integer AS verified
FROM apps a LEFT JOIN signups s ON s.app_id = a.id GROUP BY a.id ORDER BY a.id;
