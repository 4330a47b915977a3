-- name: OperatorInsert :one
-- No row means that the address is taken.
INSERT INTO operators (id, email, role, password_hash, created_at) VALUES (@id, @email, @role, @password_hash, statement_timestamp())
ON CONFLICT (email) DO NOTHING RETURNING id;

-- name: OperatorGet :one
SELECT id, email, role, session_epoch, created_at FROM operators WHERE id = @id;

-- name: OperatorByEmail :one
SELECT id, email, role, session_epoch, created_at FROM operators WHERE email = @email;

-- name: OperatorPasswordHash :one
-- With the epoch of the same moment, so that a sign-in with an old password doesn't outlive its change.
SELECT id, email, role, session_epoch, created_at, password_hash FROM operators WHERE email = @email;

-- name: OperatorsList :many
SELECT id, email, role, session_epoch, created_at FROM operators ORDER BY email;

-- name: OperatorsCountOwners :one
SELECT count(*)::integer FROM operators WHERE role = 'owner';

-- name: OperatorSetPassword :one
UPDATE operators SET password_hash = @password_hash, session_epoch = session_epoch + 1 WHERE email = @email
RETURNING id, email, role, session_epoch, created_at;

-- name: OperatorDelete :one
DELETE FROM operators WHERE email = @email RETURNING role;
