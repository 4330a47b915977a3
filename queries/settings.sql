-- name: SettingsNewestVersion :one
SELECT max(version)::integer FROM settings_versions;

-- name: SettingsGet :one
SELECT * FROM settings_versions WHERE version = @version;

-- name: SettingsHistory :many
SELECT * FROM settings_versions WHERE version <= @newest ORDER BY version DESC LIMIT @most::integer;

-- name: SettingsInsert :exec
INSERT INTO settings_versions (version, content, author, note, created_at)
VALUES (@version, @content, @author, @note, statement_timestamp());
