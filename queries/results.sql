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
UPDATE results r SET redeemed_at = statement_timestamp(), request_hash = @request_hash
WHERE r.result_hash = @result_hash AND r.redeemed_at IS NULL AND r.expires_at > statement_timestamp()
  AND EXISTS (SELECT FROM verifications v WHERE v.id = r.verification_id AND v.app_id = @app_id OFFSET 0) -- keeps this a look-up by key
RETURNING coalesce(r.proven_id, r.verification_id)::uuid;

-- name: ResultGet :one
SELECT coalesce(r.proven_id, r.verification_id)::uuid AS proven_id, r.redeemed_at, r.request_hash
FROM results r
WHERE r.result_hash = @result_hash AND EXISTS (SELECT FROM verifications v WHERE v.id = r.verification_id AND v.app_id = @app_id OFFSET 0);
