-- These queries erase, in bounded steps, a person's history that is too long to erase in one transaction.

-- name: HistoryCount :one
-- Counts these users' verifications, receipts, replays and token uses, of which a stranger can add any number. It stops at the limit.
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
-- Returns a page of a user's verifications before a cursor, newest first.
SELECT id, status, created_at FROM verifications
WHERE user_id = @user_id AND created_at <= @before_time AND (created_at, id) < (@before_time, @before_id::uuid)
ORDER BY created_at DESC, id DESC LIMIT @most::integer;

-- name: HistoryCorrectedAttempts :many
SELECT * FROM verifications WHERE corrected_to = ANY (@verification_ids::uuid[]) LIMIT @most::integer;

-- name: HistorySuppressedCommands :many
SELECT command_id FROM verification_resend_receipts
WHERE verification_id = ANY (@verification_ids::uuid[]) AND outbox_event_id IS NULL LIMIT @most::integer;

-- name: HistoryMailedCommands :many
-- Returns the commands that sent these verifications' mails. It needs no limit, because the mail budgets keep their number small.
SELECT command_id FROM outbox_events WHERE verification_id = ANY (@verification_ids::uuid[]);

-- name: HistoryUnlimited :many
-- Returns those verifications whose number no mail budget limits: the single-use ones, and unverified ones that never had a mail.
SELECT * FROM verifications v WHERE v.id = ANY (@verification_ids::uuid[]) AND (
    v.purpose <> 'verify'
    OR v.status <> 'verified' AND NOT EXISTS (SELECT FROM email_verification_tokens t WHERE t.verification_id = v.id OFFSET 0)
);

-- name: HistoryDeleteVerifications :exec
-- Deletes these verifications, apart from any that is the proof of an address.
DELETE FROM verifications WHERE id = ANY (@ids::uuid[]) AND (status <> 'verified' OR purpose <> 'verify');

-- name: HistoryDeleteReplays :execrows
DELETE FROM command_replays WHERE correlation_id = ANY (ARRAY(
    SELECT p.correlation_id FROM command_replays p WHERE p.command_id = ANY (@command_ids::uuid[]) LIMIT @most::integer
));

-- name: HistoryDeleteCommands :exec
DELETE FROM verification_commands WHERE id = ANY (@ids::uuid[]);

-- name: HistoryDeleteUses :execrows
-- Deletes a batch of these verifications' token uses. The use that confirmed a token is kept until the token is deleted.
DELETE FROM token_uses WHERE correlation_id = ANY (ARRAY(
    SELECT u.correlation_id FROM token_uses u
    WHERE u.verification_id = ANY (@verification_ids::uuid[]) AND u.outcome <> 'confirmed' LIMIT @most::integer
));

-- name: HistoryUnlinkCorrections :execrows
-- Clears corrected_to on a batch of the typos that point to these verifications. Deleting those would otherwise clear all at once.
UPDATE verifications SET corrected_to = NULL WHERE id = ANY (ARRAY(
    SELECT m.id FROM verifications m WHERE m.corrected_to = ANY (@verification_ids::uuid[]) LIMIT @most::integer
));
