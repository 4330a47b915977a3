-- name: QueueAge :one
SELECT coalesce(statement_timestamp() - min(created_at), '0')::interval FROM outbox_events WHERE settled_at IS NULL;

-- name: RecentDeliveryByDomain :many
-- Among the last hour's mails, the newest 500: enough to see a failing domain, at a fixed cost.
SELECT split_part((SELECT v.address FROM verifications v WHERE v.id = e.verification_id), '@', 2)::text AS domain,
    count(*)::integer AS mails,
    (count(*) FILTER (WHERE e.trouble IN ('deferred', 'no_such_mailbox', 'rejected', 'hard_bounce', 'soft_bounce')))::integer AS failing
FROM (SELECT * FROM outbox_events ORDER BY id DESC LIMIT 500) e
WHERE e.created_at > statement_timestamp() - interval '1 hour' AND e.state <> 'cancelled'
GROUP BY 1 ORDER BY failing DESC LIMIT 10;

-- name: RelayRejection :one
-- What the relay last said to one of the oldest mails that it refuses on our account.
SELECT a.stage, a.reply
FROM (SELECT id, trouble FROM outbox_events WHERE settled_at IS NULL ORDER BY created_at LIMIT 50) e
JOIN delivery_attempts a ON a.outbox_event_id = e.id
WHERE e.trouble = 'relay_refused' ORDER BY a.created_at DESC LIMIT 1;
