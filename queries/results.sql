-- name: ResultInsert :exec
INSERT INTO results (result_hash, verification_id, token_version, expires_at)
VALUES (@result_hash, @verification_id, @token_version, @expires_at);

-- name: ResultRedeem :one
-- No row means that the caller lost: the result is unknown, redeemed or expired.
UPDATE results SET redeemed_at = statement_timestamp(), request_hash = @request_hash
WHERE result_hash = @result_hash AND redeemed_at IS NULL AND expires_at > statement_timestamp()
RETURNING verification_id;

-- name: ResultGet :one
SELECT * FROM results WHERE result_hash = @result_hash;
