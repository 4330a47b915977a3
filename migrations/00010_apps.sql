-- Nodes keep serving while this runs. So each statement commits by itself, locks one table for a
-- moment, and can be run again after a failure. One that must wait for a table gives up
-- soon, as requests queue behind it, and the step is tried again.
-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS apps (
    id             integer PRIMARY KEY,
    slug           text NOT NULL UNIQUE,
    name           text NOT NULL,
    closed_at      timestamptz,
    -- A copy of the app's newest setting, so that no two apps can have the same.
    public_url     text UNIQUE,
    -- The sweep has dealt with each token that expired until then.
    expiries_until timestamptz NOT NULL DEFAULT now()
);
INSERT INTO apps (id, slug, name) VALUES (1, 'default', 'Default') ON CONFLICT DO NOTHING;

-- A constant default rewrites no row, and makes all that a 0.1.0 node writes the first app's. There is no
-- foreign key: each insert would lock its app's row, and no app is ever deleted.
--
-- The keys of daily_counts and webhook_endpoints stay as they are, since 0.1.0 names their columns in
-- ON CONFLICT. They gain app_id when a second app is added: see queries/apps.sql.

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE users ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE verifications
    ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1,
    -- The person had another address verified when this began.
    ADD COLUMN IF NOT EXISTS is_change boolean NOT NULL DEFAULT false;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE email_verification_tokens ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE verification_commands ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE sends ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE tallies ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE daily_counts ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE api_keys ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE settings_versions ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE webhook_endpoints
    ADD COLUMN IF NOT EXISTS app_id integer NOT NULL DEFAULT 1,
    ADD COLUMN IF NOT EXISTS events text[] NOT NULL DEFAULT '{verification.verified,mail.bounced,mail.failed,user.erased}';
-- +goose StatementEnd

ALTER TYPE scope ADD VALUE IF NOT EXISTS 'read';

DROP INDEX CONCURRENTLY IF EXISTS users_by_external_id;
CREATE UNIQUE INDEX CONCURRENTLY users_by_external_id ON users (external_id, app_id, origin);

-- The condition holds for every row, and a query that wants this index repeats it. Without it, the planner
-- may walk all of an app's rows here to find one by its id.
DROP INDEX CONCURRENTLY IF EXISTS verifications_by_app;
CREATE INDEX CONCURRENTLY verifications_by_app ON verifications (app_id, created_at, id) WHERE created_at < 'infinity';

-- The time comes first in these two, so that they also serve a 0.1.0 node.
DROP INDEX CONCURRENTLY IF EXISTS commands_by_time;
CREATE INDEX CONCURRENTLY commands_by_time ON verification_commands (created_at, app_id);
DROP INDEX CONCURRENTLY IF EXISTS tokens_by_expiry;
CREATE INDEX CONCURRENTLY tokens_by_expiry ON email_verification_tokens (expires_at, app_id);

DROP INDEX CONCURRENTLY IF EXISTS settings_by_app;
CREATE INDEX CONCURRENTLY settings_by_app ON settings_versions (app_id, version);
