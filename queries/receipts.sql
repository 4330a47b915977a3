-- name: ReceiptInsert :exec
-- With its command, as neither exists without the other.
WITH command AS (
    INSERT INTO verification_commands (id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at)
    VALUES (@command_id, @user_id, @request_key, @fingerprint, @status, @response, @response_code, @correlation_id, @created_at)
)
INSERT INTO verification_resend_receipts (
    command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden,
    cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at
) VALUES (
    @command_id, @user_id, @request_key, @verification_id, @entry_point, @decision, @reason, @cooldown_overridden,
    @cooldown_bucket, @retry_at, @token_version, @token_action, @outbox_event_id, @settings_version, @created_at
);

-- name: ReceiptsOfVerification :many
-- The newest first.
SELECT * FROM verification_resend_receipts WHERE verification_id = @verification_id
ORDER BY created_at DESC LIMIT @most::integer;

-- name: PressesAfter :many
-- History for the cooldown preview, oldest first.
SELECT sqlc.embed(r), v.address_hash, v.mailbox_hash, u.origin,
    (SELECT count(*) FROM outbox_events e WHERE e.verification_id = v.id AND e.created_at < r.created_at)::integer AS mails_before
FROM verification_resend_receipts r
JOIN verifications v ON v.id = r.verification_id
JOIN users u ON u.id = r.user_id
WHERE r.created_at >= @after_time AND (r.created_at, r.command_id) > (@after_time, @after_id::uuid)
ORDER BY r.created_at, r.command_id LIMIT @most::integer;
