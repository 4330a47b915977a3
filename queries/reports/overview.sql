-- name: Now :one
SELECT statement_timestamp()::timestamptz;

-- name: CountsSince :many
SELECT day, purpose, metric, label, total::integer FROM daily_counts
WHERE app_id = @app_id AND day >= @since::date AND total > 0 ORDER BY day, purpose COLLATE "C", metric COLLATE "C", label COLLATE "C";

-- name: SettingsInForceSince :many
-- Returns the settings versions that have been in force since a time, including the version in force then, newest first.
SELECT s.version FROM settings_versions s
WHERE s.app_id = @app_id AND s.experiment IS NULL AND (s.created_at >= @since OR s.version = (
    SELECT max(b.version) FROM settings_versions b WHERE b.app_id = @app_id AND b.created_at < @since AND b.experiment IS NULL
))
ORDER BY s.version DESC LIMIT 100;

-- name: CountsFirstDay :one
SELECT day FROM daily_counts WHERE app_id = @app_id AND metric = @metric ORDER BY day LIMIT 1;

-- name: SettingsNotes :many
SELECT version, note FROM settings_versions WHERE version = ANY (@versions::integer[]);

-- name: RequestsAfter :many
-- Returns a page of an app's past requests to verify an address after a cursor, oldest first, for the preview of new cooldown settings.
SELECT sqlc.embed(r), v.address_hash, v.mailbox_hash, u.origin, u.experiment, u.in_trial,
    (SELECT count(*) FROM outbox_events e WHERE e.verification_id = v.id AND e.created_at < r.created_at)::integer AS mails_before
FROM verification_resend_receipts r
JOIN verifications v ON v.id = r.verification_id
JOIN users u ON u.id = r.user_id
WHERE v.app_id = @app_id AND v.purpose = 'verify' AND r.created_at >= @after_time AND (r.created_at, r.command_id) > (@after_time, @after_id::uuid)
ORDER BY r.created_at, r.command_id LIMIT @most::integer;
