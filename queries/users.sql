-- name: UserInsert :exec
INSERT INTO users (id, origin, external_id, settings_version, provider, created_at)
VALUES (@id, @origin, @external_id, @settings_version, @provider, @created_at);

-- name: UserGet :one
SELECT * FROM users WHERE id = @id;

-- name: UsersByExternalID :many
-- An app may pass a hosted user's id to the API, which makes a second user. The API's comes first.
SELECT sqlc.embed(u), coalesce((
    SELECT v.email FROM verifications v WHERE v.user_id = u.id AND v.status = 'pending' ORDER BY v.created_at DESC LIMIT 1
), '')::text AS pending_email
FROM users u WHERE u.external_id = @external_id ORDER BY u.origin;

-- name: UsersMarkMailed :exec
-- Tallies in the same statement, so that a person counts once however many mails they get.
WITH first AS (UPDATE users SET mailed = true WHERE id = ANY (@ids::uuid[]) AND NOT mailed RETURNING created_at)
INSERT INTO tallies (day, metric, label) SELECT (created_at AT TIME ZONE 'UTC')::date, 'funnel', 'accepted' FROM first;

-- name: UserDelete :exec
DELETE FROM users WHERE id = @id;
