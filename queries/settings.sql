-- name: SettingsNewestVersion :one
SELECT max(version)::integer FROM settings_versions;

-- name: SettingsGet :one
SELECT * FROM settings_versions WHERE version = @version;

-- name: SettingsFillFirst :exec
UPDATE settings_versions SET content = @content WHERE version = 1 AND content = '{}';

-- name: SettingsInsert :exec
INSERT INTO settings_versions (version, content, author, note, created_at)
VALUES (@version, @content, @author, @note, statement_timestamp());
