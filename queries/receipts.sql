-- name: ReceiptsOfVerification :many
-- The newest first.
SELECT * FROM verification_resend_receipts WHERE verification_id = @verification_id
ORDER BY created_at DESC LIMIT @most::integer;

-- name: ReceiptsExist :one
SELECT EXISTS (SELECT FROM verification_resend_receipts);
