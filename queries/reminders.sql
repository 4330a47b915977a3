-- name: RemindersDue :many
-- Returns the next due reminders, with the apps taking turns: every app's oldest, then every app's second oldest, and so on.
SELECT due.verification_id, due.app_id
FROM apps a CROSS JOIN LATERAL (
    SELECT m.verification_id, m.app_id, m.due_at FROM reminders m
    WHERE m.app_id = a.id AND m.due_at <= statement_timestamp() ORDER BY m.due_at LIMIT @most::integer
) due
ORDER BY row_number() OVER (PARTITION BY due.app_id ORDER BY due.due_at), due.due_at LIMIT @most::integer;

-- name: RemindersRead :many
-- Returns the verifications' due reminders. A verification has no row if none is due, as when another node has already handled it.
SELECT m.verification_id, m.due_at, m.then_at, u.verified_email, v.address,
    EXISTS (
        SELECT FROM (
            SELECT e.state, e.token_version, e.class, e.created_at, e.settled_at FROM outbox_events e
            WHERE e.verification_id = v.id ORDER BY e.created_at DESC LIMIT 1
        ) newest JOIN email_verification_tokens t ON t.verification_id = v.id AND t.version = newest.token_version
        WHERE newest.state IN ('accepted', 'delivered') AND t.revoked_at IS NULL
          -- A bulk mail, such as the first reminder, may leave very late. If it left closer to now than to its own time, drop this reminder.
          AND NOT (newest.class = 'bulk' AND newest.settled_at - newest.created_at > statement_timestamp() - newest.settled_at)
    ) AS mail_stands,
    -- With an ORDER BY, the planner may read every mailbox's reminders through the index by time.
    ARRAY(SELECT r.created_at FROM reminded_mailboxes r WHERE r.mailbox_hash = v.mailbox_hash)::timestamptz[] AS earlier
FROM reminders m JOIN verifications v ON v.id = m.verification_id JOIN users u ON u.id = v.user_id
-- IS TRUE keeps the planner from reading all due reminders.
WHERE m.verification_id = ANY (@verification_ids::uuid[]) AND (m.due_at <= statement_timestamp()) IS TRUE;

-- name: RemindersUnwanted :many
-- Returns the verifications whose reminder is no longer wanted: after a bounce or a block, or because of another verification of the
-- address. It is checked when the reminder is decided, and again before each delivery attempt. A sign-in or an invitation verifies no
-- address, so it stops no reminder. Without OFFSET 0, the planner may read all mails or blocks into a hash table.
SELECT v.id FROM verifications v JOIN users u ON u.id = v.user_id
WHERE v.id = ANY (@verification_ids::uuid[]) AND (
    EXISTS (SELECT FROM outbox_events e WHERE e.verification_id = v.id AND e.state = 'bounced' OFFSET 0)
    OR EXISTS (
        SELECT FROM blocks b
        WHERE b.address_hash = v.address_hash AND (b.expires_at IS NULL OR b.expires_at > statement_timestamp()) OFFSET 0
    )
    OR EXISTS (
        SELECT FROM (
            SELECT o.id, o.app_id, o.user_id, o.purpose, o.created_at, o.verified_at, o.cancelled_at, o.cancel_cause FROM verifications o
            WHERE o.address = v.address ORDER BY o.created_at DESC LIMIT 200
        ) other JOIN users theirs ON theirs.id = other.user_id
        WHERE other.app_id = v.app_id AND other.purpose = 'verify' AND (
            -- The address has since been verified or declined, under any user id: the app may know one person by several.
            other.verified_at >= v.created_at OR other.cancel_cause = 'declined' AND other.cancelled_at >= v.created_at
            -- Or the same person has a newer verification of the address, which got a mail or which the app cancelled.
            OR theirs.external_id = u.external_id AND other.created_at > v.created_at
                AND (other.cancel_cause = 'api'
                    OR EXISTS (SELECT FROM email_verification_tokens t WHERE t.verification_id = other.id OFFSET 0))
        )
    )
);

-- name: ReminderMoveOn :exec
UPDATE reminders SET due_at = then_at, then_at = NULL WHERE verification_id = @verification_id;

-- name: ReminderDelete :exec
DELETE FROM reminders WHERE verification_id = @verification_id;

-- name: ReminderNoteSent :exec
INSERT INTO reminded_mailboxes (mailbox_hash, created_at) VALUES (@mailbox_hash, @created_at);
