-- name: UserInsert :exec
INSERT INTO users (id, origin, external_id, settings_version, provider, mailed, proofs, successor_for, created_at)
VALUES (@id, @origin, @external_id, @settings_version, @provider, @mailed, @proofs, @successor_for, @created_at);

-- name: UserGet :one
SELECT * FROM users WHERE id = @id;

-- name: UsersByExternalID :many
-- One person's rows: the API's, a hosted one, or both. The API's comes first.
SELECT * FROM users WHERE external_id = @external_id ORDER BY origin;

-- name: UserHostedNewest :one
-- The newest hosted user of an address, with the address that the app has since verified for them, if any.
SELECT h.id, h.external_id, api_user.verified_email AS api_email
FROM users h LEFT JOIN users api_user ON api_user.external_id = h.external_id AND api_user.origin = 'api'
WHERE h.id IN (SELECT @first_id::uuid UNION ALL SELECT s.id FROM users s WHERE s.successor_for = @address_hash)
ORDER BY h.created_at DESC LIMIT 1;

-- name: UsersHostedOfAddress :many
SELECT u.id FROM users u WHERE u.id = @first_id UNION ALL SELECT s.id FROM users s WHERE s.successor_for = @address_hash;

-- name: UsersMarkMailed :exec
-- Tallies in the same statement, so that a person counts once however many mails they get.
WITH first AS (UPDATE users SET mailed = true WHERE id = ANY (@ids::uuid[]) AND NOT mailed RETURNING created_at)
INSERT INTO tallies (day, metric, label) SELECT (created_at AT TIME ZONE 'UTC')::date, 'funnel', 'accepted' FROM first;

-- name: UserDelete :exec
DELETE FROM users WHERE id = @id;
