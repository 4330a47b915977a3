-- name: ReminderInsert :exec
INSERT INTO reminders (verification_id, due_at, then_at) VALUES (@verification_id, @due_at, @then_at);

-- name: RemindersDue :many
SELECT m.verification_id, v.app_id FROM reminders m JOIN verifications v ON v.id = m.verification_id
WHERE m.due_at <= statement_timestamp() ORDER BY m.due_at LIMIT @most::integer;

-- name: ReminderRead :one
-- No row means that none is due, as when another node came first.
SELECT m.due_at, m.then_at, sqlc.embed(u), v.address,
    EXISTS (
        SELECT FROM (
            SELECT e.state, e.token_version FROM outbox_events e WHERE e.verification_id = v.id ORDER BY e.created_at DESC LIMIT 1
        ) newest JOIN email_verification_tokens t ON t.verification_id = v.id AND t.version = newest.token_version
        WHERE newest.state IN ('accepted', 'delivered') AND t.revoked_at IS NULL
    ) AS mail_stands,
    EXISTS (SELECT FROM outbox_events e WHERE e.verification_id = v.id AND e.state = 'bounced') AS has_bounced,
    -- The app may know one person under two user ids, or by a signup too.
    EXISTS (
        SELECT FROM (
            SELECT o.app_id, o.verified_at, o.cancelled_at, o.cancel_cause FROM verifications o
            WHERE o.address = v.address ORDER BY o.created_at DESC LIMIT 200
        ) other
        WHERE other.app_id = v.app_id
          AND (other.verified_at >= v.created_at OR other.cancel_cause = 'declined' AND other.cancelled_at >= v.created_at)
    ) AS answered_elsewhere,
    ARRAY(SELECT r.created_at FROM reminded_mailboxes r WHERE r.mailbox_hash = v.mailbox_hash ORDER BY r.created_at DESC)::timestamptz[] AS earlier
FROM reminders m JOIN verifications v ON v.id = m.verification_id JOIN users u ON u.id = v.user_id
WHERE m.verification_id = @verification_id AND m.due_at <= statement_timestamp();

-- name: ReminderMoveOn :exec
UPDATE reminders SET due_at = then_at, then_at = NULL WHERE verification_id = @verification_id;

-- name: ReminderDelete :exec
DELETE FROM reminders WHERE verification_id = @verification_id;

-- name: ReminderNoteSent :exec
WITH marked AS (UPDATE users SET reminded = true WHERE id = @user_id AND NOT reminded AND proofs = 0)
INSERT INTO reminded_mailboxes (mailbox_hash, created_at) VALUES (@mailbox_hash, @created_at);
