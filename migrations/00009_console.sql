-- Nodes keep serving while this runs. So each statement commits by itself, locks one table for a
-- moment, and can be run again after a failure. One that must wait for a table gives up
-- soon, as requests queue behind it, and the step is tried again.
-- +goose NO TRANSACTION
-- +goose Up

-- False once all of a signup's attempts were corrected to another address, under which the person counts.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE users ADD COLUMN IF NOT EXISTS counted boolean NOT NULL DEFAULT true;
-- +goose StatementEnd

-- The key's last characters, which tell it from another of the same name. Empty for a key that 0.1.0 made.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE api_keys ADD COLUMN IF NOT EXISTS ending text NOT NULL DEFAULT '';
-- +goose StatementEnd

-- Views and failed sign-ins share one row for each hour.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE audit_log ADD COLUMN IF NOT EXISTS times integer NOT NULL DEFAULT 1;
-- +goose StatementEnd
DROP INDEX CONCURRENTLY IF EXISTS audit_by_action;
CREATE INDEX CONCURRENTLY audit_by_action ON audit_log (action, created_at);

CREATE TABLE IF NOT EXISTS second_factors (
    operator_id     uuid PRIMARY KEY REFERENCES operators ON DELETE CASCADE,
    sealed_secret   bytea NOT NULL,
    -- The recent steps of 30 s whose codes were used.
    used_steps      bigint[] NOT NULL,
    -- Keyed hashes of the recovery codes that are still unused.
    recovery_hashes bytea[] NOT NULL,
    -- Of the last code and the sign-in that used it, so that both halves of a double click get in.
    last_use_hash   bytea,
    created_at      timestamptz NOT NULL
);

-- What came of each form that was sent to the console. See internal/outcome.
CREATE TABLE IF NOT EXISTS form_outcomes (
    id            uuid PRIMARY KEY, -- a keyed hash of the operator and all that they sent
    operator_id   uuid NOT NULL,    -- no foreign key, as an owner's form may remove that owner
    claimed_until timestamptz NOT NULL,
    done          boolean NOT NULL DEFAULT false,
    sealed        bytea,
    expires_at    timestamptz NOT NULL,
    created_at    timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS form_outcomes_by_operator ON form_outcomes (operator_id, created_at);
