-- name: SessionFind :one
SELECT data FROM sessions WHERE token_hash = @token_hash AND expires_at > now();

-- name: SessionFindForPage :one
-- Every public page also needs the newest settings' version. The data is null if there is no such session.
SELECT (SELECT s.data FROM sessions s WHERE s.token_hash = @token_hash AND s.expires_at > now())::bytea AS data,
    (SELECT max(version) FROM settings_versions)::integer AS settings_version;

-- name: SessionUpsert :exec
INSERT INTO sessions (token_hash, data, expires_at) VALUES (@token_hash, @data, @expires_at)
ON CONFLICT (token_hash) DO UPDATE SET data = excluded.data, expires_at = excluded.expires_at;

-- name: SessionShorten :exec
UPDATE sessions SET expires_at = least(expires_at, now() + @grace::interval) WHERE token_hash = @token_hash;

-- name: SessionDelete :exec
DELETE FROM sessions WHERE token_hash = @token_hash;
