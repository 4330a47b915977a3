-- name: ReceiptInsert :exec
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

-- name: ReceiptsExist :one
SELECT EXISTS (SELECT FROM verification_resend_receipts);
