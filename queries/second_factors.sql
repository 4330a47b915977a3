-- name: SecondFactorInsert :exec
INSERT INTO second_factors (operator_id, sealed_secret, used_steps, recovery_hashes, created_at)
VALUES (@operator_id, @sealed_secret, @used_steps, @recovery_hashes, statement_timestamp());

-- name: SecondFactorLock :one
SELECT * FROM second_factors WHERE operator_id = @operator_id FOR UPDATE;

-- name: SecondFactorUpdate :exec
UPDATE second_factors SET used_steps = @used_steps, recovery_hashes = @recovery_hashes, last_use_hash = @last_use_hash
WHERE operator_id = @operator_id;

-- name: SecondFactorSetRecoveryHashes :execrows
UPDATE second_factors SET recovery_hashes = @recovery_hashes WHERE operator_id = @operator_id;

-- name: SecondFactorDelete :execrows
DELETE FROM second_factors WHERE operator_id = @operator_id;

-- name: SecondFactorsList :many
SELECT operator_id, sealed_secret FROM second_factors;

-- name: SecondFactorReseal :exec
-- The operator may have enrolled again since the secret was read.
UPDATE second_factors SET sealed_secret = @resealed WHERE operator_id = @operator_id AND sealed_secret = @sealed;
