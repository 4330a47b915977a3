-- name: OperatorInsert :one
-- No row means that the address is taken. The hash is empty for an operator with no password.
INSERT INTO operators (id, email, role, password_hash, created_at) VALUES (@id, @email, @role, @password_hash, statement_timestamp())
ON CONFLICT (email) DO NOTHING RETURNING id;

-- name: OperatorGet :one
SELECT sqlc.embed(o), EXISTS (SELECT FROM second_factors f WHERE f.operator_id = o.id) AS has_second_factor
FROM operators o WHERE o.id = @id;

-- name: OperatorByEmail :one
-- The hash and the epoch are of one moment, so that a sign-in with an old password doesn't outlive its change.
SELECT sqlc.embed(o), EXISTS (SELECT FROM second_factors f WHERE f.operator_id = o.id) AS has_second_factor
FROM operators o WHERE o.email = @email;

-- name: OperatorsList :many
SELECT sqlc.embed(o), EXISTS (SELECT FROM second_factors f WHERE f.operator_id = o.id) AS has_second_factor
FROM operators o ORDER BY o.email;

-- name: OperatorsCountOwners :one
SELECT count(*)::integer FROM operators WHERE role = 'owner';

-- name: OperatorSetPassword :exec
UPDATE operators SET password_hash = @password_hash WHERE id = @id;

-- name: OperatorEndSessions :one
UPDATE operators SET session_epoch = session_epoch + 1 WHERE id = @id RETURNING session_epoch;

-- name: OperatorSetRole :exec
UPDATE operators SET role = @role WHERE id = @id;

-- name: OperatorDelete :exec
DELETE FROM operators WHERE id = @id;
