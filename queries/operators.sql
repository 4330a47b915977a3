-- name: OperatorInsert :one
-- Adds an operator, and returns no row if the address is taken. password_hash is empty for an operator with no password.
INSERT INTO operators (id, email, role, password_hash, created_at) VALUES (@id, @email, @role, @password_hash, statement_timestamp())
ON CONFLICT (email) DO NOTHING RETURNING id;

-- name: OperatorGet :one
SELECT sqlc.embed(o), (f.operator_id IS NOT NULL)::boolean AS has_second_factor, coalesce(cardinality(f.recovery_hashes), 0)::integer AS recovery_codes_left
FROM operators o LEFT JOIN second_factors f ON f.operator_id = o.id WHERE o.id = @id;

-- name: OperatorByEmail :one
-- Returns an operator. The password hash and the session epoch are read together, so that a sign-in that races with a password change
-- gets the old epoch, and its session ends with the others.
SELECT sqlc.embed(o), (f.operator_id IS NOT NULL)::boolean AS has_second_factor, coalesce(cardinality(f.recovery_hashes), 0)::integer AS recovery_codes_left
FROM operators o LEFT JOIN second_factors f ON f.operator_id = o.id WHERE o.email = @email;

-- name: OperatorsList :many
SELECT sqlc.embed(o), (f.operator_id IS NOT NULL)::boolean AS has_second_factor, coalesce(cardinality(f.recovery_hashes), 0)::integer AS recovery_codes_left
FROM operators o LEFT JOIN second_factors f ON f.operator_id = o.id ORDER BY o.email;

-- name: OperatorsCountOwners :one
SELECT count(*)::integer FROM operators WHERE role = 'owner';

-- name: OperatorSetPassword :exec
UPDATE operators SET password_hash = @password_hash WHERE id = @id;

-- name: OperatorLock :one
SELECT session_epoch FROM operators WHERE id = @id FOR UPDATE;

-- name: OperatorEndSessions :exec
UPDATE operators SET session_epoch = session_epoch + 1 WHERE id = @id;

-- name: OperatorsEndPasswordSessions :exec
UPDATE operators SET password_session_epoch = password_session_epoch + 1;

-- name: OperatorBindSSO :execrows
-- Binds an operator to a single sign-on account. It changes no row if the operator is already bound to a different account.
UPDATE operators SET sso_issuer = @issuer::text, sso_subject = @subject::text
WHERE id = @id AND (sso_subject IS NULL OR (sso_issuer = @issuer::text AND sso_subject = @subject::text));

-- name: OperatorUnbindSSO :exec
UPDATE operators SET sso_issuer = NULL, sso_subject = NULL WHERE id = @id;

-- name: OperatorSetRole :exec
UPDATE operators SET role = @role WHERE id = @id;

-- name: OperatorDelete :exec
DELETE FROM operators WHERE id = @id;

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
-- Replaces a secret with its re-encrypted form, unless the operator has enrolled a new secret since the old secret was read.
UPDATE second_factors SET sealed_secret = @resealed WHERE operator_id = @operator_id AND sealed_secret = @sealed;
