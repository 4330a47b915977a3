-- name: CommandByKey :one
SELECT * FROM verification_commands WHERE idempotency_key = @idempotency_key AND user_id = @user_id;

-- name: CommandGet :one
SELECT * FROM verification_commands WHERE id = @id AND app_id = @app_id;

-- name: CommandReplayInsert :exec
INSERT INTO command_replays (correlation_id, command_id, conflict, created_at)
VALUES (@correlation_id, @command_id, @conflict, statement_timestamp());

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
