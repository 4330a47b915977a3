-- The statements of internal/bulk. Each handles a whole set of rows.

-- name: TaskItemsInsert :exec
-- Adds verifications to a task. One that is named twice keeps its latest time, and one that the task already has is left as it is.
-- FOR KEY SHARE skips a verification that is being erased, whose foreign key would fail.
INSERT INTO task_items (task_id, verification_id, since)
SELECT @task_id, v.id, chosen.since
FROM (
    SELECT named.id, max(named.since) AS since
    FROM (SELECT unnest(@verification_ids::uuid[]) AS id, unnest(@times::timestamptz[]) AS since) named GROUP BY named.id
) chosen JOIN verifications v ON v.id = chosen.id
FOR KEY SHARE OF v
ON CONFLICT DO NOTHING;

-- name: TaskItemsPending :many
SELECT verification_id FROM task_items WHERE task_id = @task_id AND outcome = 'pending'
ORDER BY since DESC, verification_id DESC LIMIT @most::integer;

-- name: TaskItemsToResend :many
-- Returns a task's next pending verifications, newest first, with what decides whether each is skipped. The receipt is the one that
-- this task has already got for the user, if any.
SELECT v.id, v.app_id, v.user_id, v.status,
    coalesce(v.purpose = 'verify' AND u.verified_at >= v.created_at, false)::boolean AS user_has_verified,
    receipt.verification_id AS receipt_verification_id, receipt.reason AS receipt_reason,
    (EXISTS (
        SELECT FROM outbox_events e
        WHERE e.verification_id = v.id AND e.created_at > i.since AND e.state IN ('queued', 'accepted', 'delivered')
    ) OR u.origin = 'hosted' AND EXISTS (
        -- A person who signs up again gets a new verification, so the mails of their other signups count too.
        SELECT FROM verification_resend_receipts r
        WHERE r.user_id = v.user_id AND r.decision = 'sent' AND r.entry_point <> 'api_create' AND (r.created_at > i.since) IS TRUE
          AND (SELECT e.state FROM outbox_events e WHERE e.id = r.outbox_event_id) IN ('queued', 'accepted', 'delivered')
    ) OR v.purpose <> 'verify' AND v.status = 'pending' AND EXISTS (
        -- Each single-use request is a verification of its own, so the mails of the user's later requests for the same thing count too.
        SELECT FROM verifications n JOIN outbox_events e ON e.verification_id = n.id
        WHERE n.user_id = v.user_id AND n.cancelled_at IS NULL AND NOT n.is_spent AND n.created_at > v.created_at
          AND ((n.purpose, n.context, n.address) = (v.purpose, v.context, v.address)) IS TRUE
          AND e.state IN ('queued', 'accepted', 'delivered')
    ))::boolean AS has_newer_mail
FROM (
    SELECT p.verification_id, p.since FROM task_items p WHERE p.task_id = @task_id AND p.outcome = 'pending'
    ORDER BY p.since DESC, p.verification_id DESC LIMIT @most::integer
) i
JOIN verifications v ON v.id = i.verification_id
JOIN users u ON u.id = v.user_id
LEFT JOIN verification_resend_receipts receipt ON receipt.command_id = (
    SELECT c.id FROM verification_commands c WHERE c.idempotency_key = @request_key AND c.user_id = v.user_id
)
ORDER BY i.since DESC, i.verification_id DESC;

-- name: TaskItemsSettle :exec
-- Stores the outcomes of existing items. As an UPDATE, it could be planned to read all of a task's items, while ON CONFLICT always
-- goes through the primary key. The join skips a verification that has been erased together with its item.
INSERT INTO task_items (task_id, verification_id, since, outcome)
SELECT @task_id, v.id, statement_timestamp(), settled.outcome
FROM (SELECT unnest(@verification_ids::uuid[]) AS id, unnest(@outcomes::text[]) AS outcome) settled
JOIN verifications v ON v.id = settled.id
FOR KEY SHARE OF v
ON CONFLICT (verification_id, task_id) DO UPDATE SET outcome = excluded.outcome WHERE task_items.outcome = 'pending';

-- name: TaskItemsWithOutcome :many
SELECT v.id, v.user_id, v.email, i.since
FROM (
    SELECT p.verification_id, p.since FROM task_items p
    WHERE p.task_id = @task_id AND p.outcome = @outcome AND (p.since, p.verification_id) < (@before_time::timestamptz, @before_id::uuid)
    ORDER BY p.since DESC, p.verification_id DESC LIMIT @most::integer
) i JOIN verifications v ON v.id = i.verification_id
ORDER BY i.since DESC, i.verification_id DESC;

-- name: VerificationAddress :one
SELECT address FROM verifications WHERE id = @id;

-- name: VerificationStatuses :many
SELECT id, user_id, status FROM verifications WHERE id = ANY (@ids::uuid[]);

-- name: VerificationsNewestOfAddresses :many
-- Returns each address's newest verification with the purpose verify in each app.
SELECT DISTINCT ON (address, app_id) id, address FROM verifications WHERE address = ANY (@addresses::text[]) AND purpose = 'verify'
ORDER BY address, app_id, created_at DESC;

-- name: AuditInsertMany :exec
-- Is AuditInsert for one action on many users. A user id that is nil, or that has been erased, is stored as NULL.
INSERT INTO audit_log (id, actor, action, subject, reason, user_id, created_at)
SELECT entry.id, @actor, @action, entry.subject, @reason, (SELECT u.id FROM users u WHERE u.id = entry.user_id FOR KEY SHARE), statement_timestamp()
FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@subjects::text[]) AS subject, unnest(@user_ids::uuid[]) AS user_id) entry;
