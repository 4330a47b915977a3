-- name: SessionFind :one
SELECT data FROM sessions WHERE token_hash = @token_hash AND expires_at > now();

-- name: SessionFindForPage :one
-- Returns a public page's session data (NULL if there is no session), its app, and that app's settings versions. The app is that of the
-- verification or the link, or else the app with the slug. It returns no row if no app is found.
SELECT (SELECT s.data FROM sessions s WHERE s.token_hash = @session_key AND s.expires_at > now())::bytea AS data,
    a.id, a.slug, a.name, a.closed_at, a.public_url,
    (SELECT max(n.version) FROM settings_versions n WHERE n.app_id = a.id AND n.experiment IS NULL)::integer AS settings_version,
    a.experiment, a.trial_version, a.trial_share,
    u.origin, v.address, u.experiment AS user_experiment, (u.in_trial IS TRUE)::boolean AS user_is_treatment,
    coalesce(v.purpose, 'verify')::text AS purpose
FROM (SELECT) request
LEFT JOIN verifications v ON v.id = coalesce(
    (SELECT asked.id FROM verifications asked WHERE asked.id = @verification_id),
    (SELECT t.verification_id FROM email_verification_tokens t WHERE t.link_hash = @link_hash)
)
LEFT JOIN users u ON u.id = v.user_id
JOIN apps a ON a.id = coalesce(u.app_id, (SELECT named.id FROM apps named WHERE named.slug = @slug));

-- name: SessionUpsert :exec
INSERT INTO sessions (token_hash, data, expires_at) VALUES (@token_hash, @data, @expires_at)
ON CONFLICT (token_hash) DO UPDATE SET data = excluded.data, expires_at = excluded.expires_at;

-- name: SessionShorten :exec
UPDATE sessions SET expires_at = least(expires_at, now() + @grace::interval) WHERE token_hash = @token_hash;

-- name: SessionDelete :exec
DELETE FROM sessions WHERE token_hash = @token_hash;
