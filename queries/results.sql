-- name: ResultReplace :one
-- A token has one result row, so a fresh result voids the earlier one. No row means that it was redeemed.
INSERT INTO results (result_hash, verification_id, token_version, proven_id, expires_at)
VALUES (@result_hash, @verification_id, @token_version, @proven_id::uuid, statement_timestamp() + @lifetime::interval)
ON CONFLICT (verification_id, token_version) DO UPDATE
SET result_hash = excluded.result_hash, expires_at = excluded.expires_at
WHERE results.redeemed_at IS NULL
RETURNING expires_at;

-- name: ResultRedeem :one
-- No row means that the caller lost: the result is unknown, redeemed or expired.
UPDATE results SET redeemed_at = statement_timestamp(), request_hash = @request_hash
WHERE result_hash = @result_hash AND redeemed_at IS NULL AND expires_at > statement_timestamp()
RETURNING coalesce(proven_id, verification_id)::uuid;

-- name: ResultGet :one
SELECT coalesce(proven_id, verification_id)::uuid AS proven_id, redeemed_at, request_hash
FROM results WHERE result_hash = @result_hash;
