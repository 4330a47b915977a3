-- A query that takes "since" goes on from the time at which its previous batch ended. One that began at the oldest row each time would
-- pass again over all the rows that it has deleted or kept.
--
-- OFFSET 0 makes the planner look each row up by its key. In a join, it may read a whole table instead, above all one that pruning has
-- just emptied: the statistics then say that it has no rows, while an open snapshot keeps every one of them.

-- name: PruneLockCommands :many
-- Returns the next old, finished commands, and tries to lock their users without waiting.
SELECT old.id, old.user_id, old.created_at,
    (SELECT r.verification_id FROM verification_resend_receipts r WHERE r.command_id = old.id)::uuid AS verification_id,
    pg_try_advisory_xact_lock(1, uuid_hash(old.user_id))::boolean AS is_held
FROM (
    SELECT c.id, c.user_id, c.created_at FROM verification_commands c
    WHERE c.created_at >= @since AND c.created_at < @cutoff AND c.app_id = @app_id AND c.status <> 'started'
    ORDER BY c.created_at LIMIT @most::integer
) old ORDER BY old.created_at;

-- name: PruneLockTokens :many
-- Returns the next old tokens whose mails are gone, and tries to lock their users without waiting.
SELECT old.verification_id, old.version, old.user_id, old.expires_at,
    pg_try_advisory_xact_lock(1, uuid_hash(old.user_id))::boolean AS is_held
FROM (
    SELECT t.verification_id, t.version, t.user_id, t.expires_at FROM email_verification_tokens t
    WHERE t.expires_at >= @since AND t.expires_at < @cutoff AND t.app_id = @app_id
      AND NOT EXISTS (SELECT FROM outbox_events e WHERE e.verification_id = t.verification_id AND e.token_version = t.version OFFSET 0)
    ORDER BY t.expires_at LIMIT @most::integer
) old ORDER BY old.expires_at;

-- name: PruneLockProofs :many
-- Returns a closed app's next verifications that have no receipts or tokens left, and tries to lock their users without waiting.
SELECT old.id, old.user_id, old.purpose, old.created_at, pg_try_advisory_xact_lock(1, uuid_hash(old.user_id))::boolean AS is_held
FROM (
    SELECT v.id, v.user_id, v.purpose, v.created_at FROM verifications v
    WHERE v.app_id = @app_id AND (v.purpose, v.created_at) >= (@since_purpose::text, @since::timestamptz)
      AND v.created_at < 'infinity' -- This is always true, and selects the partial index verifications_by_purpose.
      AND NOT EXISTS (SELECT FROM verification_resend_receipts r WHERE r.verification_id = v.id OFFSET 0)
      AND NOT EXISTS (SELECT FROM email_verification_tokens t WHERE t.verification_id = v.id OFFSET 0)
    ORDER BY v.purpose, v.created_at LIMIT @most::integer
) old ORDER BY old.purpose, old.created_at;

-- name: PruneTokenUses :execrows
-- Deletes a batch of these tokens' uses. The use that confirmed a token is kept until the token is deleted.
DELETE FROM token_uses WHERE correlation_id = ANY (ARRAY(
    SELECT u.correlation_id FROM (SELECT unnest(@verification_ids::uuid[]) AS id, unnest(@versions::integer[]) AS version) token
    JOIN token_uses u ON u.verification_id = token.id AND u.token_version = token.version
    WHERE u.outcome <> 'confirmed' LIMIT @most::integer
));

-- name: PruneCommands :one
-- Deletes commands with their receipts and mails, and returns how many. Replays and delivery attempts are deleted by cascade. A command
-- with the status 'started' is kept, because its mail is still queued.
WITH receipts AS (
    DELETE FROM verification_resend_receipts r USING verification_commands c
    WHERE r.command_id = ANY (@ids::uuid[]) AND c.id = r.command_id AND c.status <> 'started'
    RETURNING r.command_id, r.outbox_event_id
), events AS (
    DELETE FROM outbox_events e USING receipts WHERE e.id = receipts.outbox_event_id
), commands AS (
    DELETE FROM verification_commands c USING receipts WHERE c.id = receipts.command_id
)
SELECT count(*)::integer FROM receipts;

-- name: PruneTokens :execrows
-- Deletes the tokens that PruneLockTokens chose. They need no second check under the lock, because an expired token gets no new mail.
DELETE FROM email_verification_tokens t
USING (SELECT unnest(@verification_ids::uuid[]) AS id, unnest(@versions::integer[]) AS version) token
WHERE t.verification_id = token.id AND t.version = token.version;

-- name: PruneAbandoned :one
-- Deletes those verifications that have no receipts or tokens left. The proof of an address is kept, unless with_proofs is set.
WITH gone AS (
    DELETE FROM verifications v
    WHERE v.id = ANY (@ids::uuid[]) AND (v.status <> 'verified' OR v.purpose <> 'verify' OR @with_proofs::boolean)
      AND NOT EXISTS (SELECT FROM verification_resend_receipts r WHERE r.verification_id = v.id OFFSET 0)
      AND NOT EXISTS (SELECT FROM email_verification_tokens t WHERE t.verification_id = v.id OFFSET 0)
    RETURNING 1
)
SELECT count(*)::integer FROM gone;

-- name: PruneEmptyUsers :exec
WITH empty AS (
    SELECT u.id FROM users u WHERE u.id = ANY (@user_ids::uuid[]) AND NOT EXISTS (SELECT FROM verifications v WHERE v.user_id = u.id)
), scrubbed AS (
    UPDATE audit_log a SET reason = CASE a.reason WHEN '' THEN '' ELSE '(erased)' END, user_id = NULL
    WHERE a.user_id = ANY (ARRAY(SELECT id FROM empty))
)
DELETE FROM users USING empty WHERE users.id = empty.id;

-- name: PruneWebhooks :many
DELETE FROM webhook_messages WHERE ctid = ANY (ARRAY(
    SELECT m.ctid FROM webhook_messages m
    WHERE m.created_at >= @since AND m.created_at < @cutoff
      AND m.endpoint_id = ANY (ARRAY(SELECT e.id FROM webhook_endpoints e WHERE e.app_id = @app_id))
    ORDER BY m.created_at LIMIT @most::integer
)) RETURNING created_at;

-- name: PruneBlocks :many
DELETE FROM blocks WHERE ctid = ANY (ARRAY(
    SELECT b.ctid FROM blocks b WHERE b.created_at >= @since AND b.created_at < @yesterday AND b.expires_at < @yesterday
    ORDER BY b.created_at LIMIT @most::integer
)) RETURNING created_at;

-- name: PruneSessions :many
DELETE FROM sessions WHERE ctid = ANY (ARRAY(
    SELECT s.ctid FROM sessions s WHERE s.expires_at >= @since AND s.expires_at < now() ORDER BY s.expires_at LIMIT @most::integer
)) RETURNING expires_at;

-- name: PruneSends :many
DELETE FROM sends WHERE ctid = ANY (ARRAY(
    SELECT s.ctid FROM sends s WHERE s.created_at >= @since AND s.created_at < @yesterday ORDER BY s.created_at LIMIT @most::integer
)) RETURNING created_at;

-- name: PruneStrikes :many
DELETE FROM strikes WHERE ctid = ANY (ARRAY(
    SELECT s.ctid FROM strikes s WHERE s.created_at >= @since AND s.created_at < @yesterday ORDER BY s.created_at LIMIT @most::integer
)) RETURNING created_at;

-- name: PruneNonces :many
DELETE FROM nonces WHERE ctid = ANY (ARRAY(
    SELECT n.ctid FROM nonces n WHERE n.created_at >= @since AND n.created_at < @yesterday ORDER BY n.created_at LIMIT @most::integer
)) RETURNING created_at;

-- name: PruneRemindedMailboxes :many
DELETE FROM reminded_mailboxes WHERE ctid = ANY (ARRAY(
    SELECT r.ctid FROM reminded_mailboxes r
    WHERE r.created_at >= @since AND r.created_at < statement_timestamp() - @reminder_period::interval
    ORDER BY r.created_at LIMIT @most::integer
)) RETURNING created_at;

-- name: PruneConsoleRecords :one
-- Deletes a batch of expired form outcomes and of old counted audit entries, and returns the total. Both are too few to need a cursor.
WITH old_outcomes AS (
    DELETE FROM form_outcomes WHERE ctid = ANY (ARRAY(
        SELECT o.ctid FROM form_outcomes o WHERE o.expires_at < statement_timestamp() LIMIT @most::integer
    )) RETURNING 1
), old_views AS (
    DELETE FROM audit_log WHERE ctid = ANY (ARRAY(
        SELECT a.ctid FROM audit_log a WHERE a.action = ANY (@counted_actions::text[]) AND a.created_at < @cutoff LIMIT @most::integer
    )) RETURNING 1
)
SELECT ((SELECT count(*) FROM old_outcomes) + (SELECT count(*) FROM old_views))::integer;
