-- name: APIKeyInsert :exec
INSERT INTO api_keys (id, app_id, name, scope, key_hash, ending, created_at)
VALUES (@id, @app_id, @name, @scope, @key_hash, @ending, statement_timestamp());

-- name: APIKeyByHash :one
SELECT id, app_id, name, scope, ending, created_at, revoked_at FROM api_keys WHERE key_hash = ANY (@key_hashes::bytea[]) AND revoked_at IS NULL;

-- name: APIKeysList :many
SELECT id, app_id, name, scope, ending, created_at, revoked_at FROM api_keys WHERE app_id = @app_id
ORDER BY revoked_at DESC NULLS FIRST, created_at DESC;

-- name: APIKeyRevoke :many
UPDATE api_keys SET revoked_at = statement_timestamp()
WHERE app_id = @app_id AND (id::text = @id_or_name::text OR name = @id_or_name::text) AND revoked_at IS NULL
RETURNING id, app_id, name, scope, ending, created_at, revoked_at;

-- name: APIKeyEverByHash :one
-- Returns the key with one of these hashes, even if it was revoked.
SELECT id, app_id, name, scope, ending, created_at, revoked_at FROM api_keys WHERE key_hash = ANY (@key_hashes::bytea[]);
