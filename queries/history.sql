-- For a history that is too long for one transaction. See internal/verification/long_history.go.

-- name: HistoryCount :one
-- Counts the rows that anyone can add to these users' records, and stops at the most.
WITH own AS (
    SELECT v.id FROM verifications v WHERE v.user_id = ANY (@user_ids::uuid[]) LIMIT @most::integer
), attempts AS (
    SELECT own.id FROM own
    UNION ALL
    SELECT mistyped.id FROM own JOIN verifications mistyped ON mistyped.corrected_to = own.id
), presses AS (
    SELECT r.command_id FROM attempts JOIN verification_resend_receipts r ON r.verification_id = attempts.id
)
SELECT count(*)::integer FROM (
    SELECT FROM attempts
    UNION ALL SELECT FROM presses
    UNION ALL SELECT FROM presses JOIN command_replays p ON p.command_id = presses.command_id
    UNION ALL SELECT FROM attempts JOIN token_uses u ON u.verification_id = attempts.id
    LIMIT @most::integer
) counted;

-- name: HistoryPage :many
-- A user's verifications, the newest first.
SELECT id, status, created_at FROM verifications
WHERE user_id = @user_id AND created_at <= @before_time AND (created_at, id) < (@before_time, @before_id::uuid)
ORDER BY created_at DESC, id DESC LIMIT @most::integer;

-- name: HistoryCorrectedAttempts :many
SELECT * FROM verifications WHERE corrected_to = ANY (@verification_ids::uuid[]) LIMIT @most::integer;

-- name: HistorySuppressedCommands :many
SELECT command_id FROM verification_resend_receipts
WHERE verification_id = ANY (@verification_ids::uuid[]) AND outbox_event_id IS NULL LIMIT @most::integer;

-- name: HistoryMailedCommands :many
-- The budgets keep these few.
SELECT command_id FROM outbox_events WHERE verification_id = ANY (@verification_ids::uuid[]);

-- name: HistoryUnmailed :many
SELECT * FROM verifications v WHERE v.id = ANY (@verification_ids::uuid[]) AND v.status <> 'verified'
  AND NOT EXISTS (SELECT FROM email_verification_tokens t WHERE t.verification_id = v.id);

-- name: HistoryDeleteReplays :execrows
DELETE FROM command_replays WHERE correlation_id = ANY (ARRAY(
    SELECT p.correlation_id FROM command_replays p WHERE p.command_id = ANY (@command_ids::uuid[]) LIMIT @most::integer
));

-- name: HistoryDeleteCommands :exec
DELETE FROM verification_commands WHERE id = ANY (@ids::uuid[]);

-- name: HistoryDeleteUses :execrows
-- A token's winner stays for as long as the token does.
DELETE FROM token_uses WHERE correlation_id = ANY (ARRAY(
    SELECT u.correlation_id FROM token_uses u
    WHERE u.verification_id = ANY (@verification_ids::uuid[]) AND u.outcome <> 'confirmed' LIMIT @most::integer
));

-- name: HistoryUnlinkCorrections :execrows
-- What deleting these verifications would do to all their mistyped attempts at once.
UPDATE verifications SET corrected_to = NULL WHERE id = ANY (ARRAY(
    SELECT m.id FROM verifications m WHERE m.corrected_to = ANY (@verification_ids::uuid[]) LIMIT @most::integer
));
