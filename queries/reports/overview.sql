-- name: Now :one
SELECT statement_timestamp()::timestamptz;

-- name: CountsSince :many
-- Folded or not, each tally is counted once.
SELECT day, metric, label, sum(total)::integer AS total FROM (
    SELECT d.day, d.metric, d.label, d.total FROM daily_counts d WHERE d.app_id = @app_id AND d.day >= @since::date
    UNION ALL
    SELECT t.day, t.metric, t.label, 1 FROM tallies t WHERE t.app_id = @app_id AND t.day >= @since::date
) counts GROUP BY day, metric, label;

-- name: SettingsInForceSince :many
-- The last version before that time, and all that came after it. Today's comes first.
SELECT s.version FROM settings_versions s
WHERE s.app_id = @app_id AND s.experiment IS NULL AND (s.created_at >= @since OR s.version = (
    SELECT max(b.version) FROM settings_versions b WHERE b.app_id = @app_id AND b.created_at < @since AND b.experiment IS NULL
))
ORDER BY s.version DESC LIMIT 100;

-- name: CountsFirstDay :many
-- No row means that the metric has no count yet.
SELECT firsts.day FROM (
    (SELECT d.day FROM daily_counts d WHERE d.app_id = @app_id AND d.metric = @metric ORDER BY d.day LIMIT 1)
    UNION ALL
    (SELECT t.day FROM tallies t WHERE t.app_id = @app_id AND t.metric = @metric ORDER BY t.day LIMIT 1)
) firsts ORDER BY firsts.day LIMIT 1;

-- name: SettingsNotes :many
SELECT version, note FROM settings_versions WHERE version = ANY (@versions::integer[]);

-- name: PressesAfter :many
-- History for the cooldown preview, oldest first.
SELECT sqlc.embed(r), v.address_hash, v.mailbox_hash, u.origin, u.experiment, u.in_trial,
    (SELECT count(*) FROM outbox_events e WHERE e.verification_id = v.id AND e.created_at < r.created_at)::integer AS mails_before
FROM verification_resend_receipts r
JOIN verifications v ON v.id = r.verification_id
JOIN users u ON u.id = r.user_id
WHERE v.app_id = @app_id AND r.created_at >= @after_time AND (r.created_at, r.command_id) > (@after_time, @after_id::uuid)
ORDER BY r.created_at, r.command_id LIMIT @most::integer;
