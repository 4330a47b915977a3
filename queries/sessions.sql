-- name: SessionFind :one
SELECT data FROM sessions WHERE token_hash = @token_hash AND expires_at > now();

-- name: SessionFindForPage :one
-- Returns a public page's session data (NULL if there is no session), its app, and that app's settings versions. The app is that of the
-- verification or the link, or else the app with the slug. It returns no row if no app is found.
SELECT (SELECT s.data FROM sessions s WHERE s.token_hash = @session_key AND s.expires_at > now())::bytea AS data,
    a.id, a.slug, a.name, a.closed_at, a.public_url,
    (SELECT max(n.version) FROM settings_versions n WHERE n.app_id = a.id AND n.experiment IS NULL)::integer AS settings_version,
    a.experiment, a.trial_version, a.trial_share
FROM apps a WHERE a.id = coalesce(
    (SELECT v.app_id FROM verifications v WHERE v.id = @verification_id),
    (SELECT t.app_id FROM email_verification_tokens t WHERE t.link_hash = @link_hash),
    (SELECT named.id FROM apps named WHERE named.slug = @slug)
);

-- name: SessionUpsert :exec
INSERT INTO sessions (token_hash, data, expires_at) VALUES (@token_hash, @data, @expires_at)
ON CONFLICT (token_hash) DO UPDATE SET data = excluded.data, expires_at = excluded.expires_at;

-- name: SessionShorten :exec
UPDATE sessions SET expires_at = least(expires_at, now() + @grace::interval) WHERE token_hash = @token_hash;

-- name: SessionDelete :exec
DELETE FROM sessions WHERE token_hash = @token_hash;
