-- name: CommandGet :one
SELECT * FROM verification_commands WHERE id = @id AND app_id = @app_id;

-- name: CommandsDeleteOfVerifications :exec
DELETE FROM verification_commands WHERE id IN (
    SELECT r.command_id FROM verification_resend_receipts r WHERE r.verification_id = ANY (@verification_ids::uuid[])
);

-- name: ReceiptsOfVerification :many
-- Returns a verification's receipts, newest first.
SELECT * FROM verification_resend_receipts WHERE verification_id = @verification_id
ORDER BY created_at DESC LIMIT @most::integer;

-- name: ReceiptsExist :one
SELECT EXISTS (SELECT FROM verification_resend_receipts);
