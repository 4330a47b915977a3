-- Settings versions are numbered across all apps, so a number identifies a version without its app.

-- name: SettingsInForce :one
SELECT (SELECT max(s.version) FROM settings_versions s WHERE s.app_id = a.id AND s.experiment IS NULL)::integer AS newest,
    a.experiment, a.trial_version, a.trial_share
FROM apps a WHERE a.id = @id;

-- name: SettingsVersionBefore :one
-- Returns the app's previous settings version, ignoring those of experiments. For the app's first version, it returns that version.
SELECT coalesce(max(version), @version)::integer FROM settings_versions WHERE app_id = @app_id AND version < @version AND experiment IS NULL;

-- name: SettingsGet :one
SELECT * FROM settings_versions WHERE version = @version;

-- name: SettingsFillFirst :exec
UPDATE settings_versions SET content = @content WHERE version = 1 AND content = '{}';

-- name: SettingsInsert :one
-- Stores settings under the next version number. The caller must hold the settings lock, so that no two versions get the same number.
INSERT INTO settings_versions (version, app_id, content, author, note, experiment, created_at)
VALUES ((SELECT max(n.version) + 1 FROM settings_versions n), @app_id, @content, @author, @note, @experiment, statement_timestamp())
RETURNING version;
