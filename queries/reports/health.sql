-- name: QueueAge :one
-- Returns the age of the oldest queued mail. Bulk mail is left out, because it is meant to wait.
SELECT coalesce(statement_timestamp() - min(created_at), '0')::interval FROM outbox_events WHERE settled_at IS NULL AND class <> 'bulk';

-- name: QueueByTrouble :many
-- Counts the queued mails by the reason for their last failure. It reads the whole queue. oldest_age leaves out bulk mail.
SELECT trouble, count(*)::integer AS mails, min(created_at)::timestamptz AS oldest_at,
    count(*) FILTER (WHERE class = 'bulk')::integer AS bulk,
    coalesce(statement_timestamp() - min(created_at) FILTER (WHERE class <> 'bulk'), '0')::interval AS oldest_age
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

-- name: RelayRejection :one
-- Returns the latest reply in which a relay refused us, and not the recipient, among the 50 oldest queued mails.
SELECT a.relay, a.stage, a.reply
FROM (SELECT id, trouble FROM outbox_events WHERE settled_at IS NULL ORDER BY created_at LIMIT 50) e
JOIN delivery_attempts a ON a.outbox_event_id = e.id
WHERE e.trouble = 'relay_refused' AND a.trouble = 'relay_refused' ORDER BY a.created_at DESC LIMIT 1;

-- name: WebhookBacklogs :many
SELECT endpoint_id, (count(*) FILTER (WHERE state = 'pending'))::integer AS pending,
    (count(*) FILTER (WHERE state = 'failed'))::integer AS missed,
    coalesce(statement_timestamp() - min(created_at) FILTER (WHERE state = 'pending'), '0')::interval AS oldest_pending
FROM webhook_messages WHERE state <> 'delivered' GROUP BY endpoint_id;
