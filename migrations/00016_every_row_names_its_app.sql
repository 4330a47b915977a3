-- +goose Up

-- Release 0.2.0 added app_id to these two keys only when a second app was added. They keep their names, by which
-- ON CONFLICT knows them. Both tables are small, so it costs nothing to rebuild a key that has app_id already.
ALTER TABLE daily_counts
    DROP CONSTRAINT daily_counts_pkey,
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (app_id, day, metric, label);
ALTER TABLE webhook_endpoints
    DROP CONSTRAINT webhook_endpoints_url_key,
    ADD CONSTRAINT webhook_endpoints_url_key UNIQUE (app_id, url);

-- An insert that forgets its app must fail, and not give the row to the default app. Existing rows keep their value.
ALTER TABLE api_keys ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE daily_counts ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE email_verification_tokens ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE sends ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE settings_versions ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE tallies ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE users ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE verification_commands ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE verifications ALTER COLUMN app_id DROP DEFAULT;
ALTER TABLE webhook_endpoints ALTER COLUMN app_id DROP DEFAULT;

-- Experiments are now counted in the default queue. These jobs are periodic, so nothing is lost with them.
DELETE FROM river_job WHERE queue = 'experiments';
