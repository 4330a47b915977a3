-- Where people are lost, reminders and experiments.
--
-- Nodes keep serving while this runs. So each statement commits by itself, locks one table for a
-- moment, and can be run again after a failure. One that must wait for a table gives up
-- soon, as requests queue behind it, and the step is tried again.
-- +goose NO TRANSACTION
-- +goose Up

ALTER TYPE entry_point ADD VALUE IF NOT EXISTS 'reminder';

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE users
    -- What the person began with. The language is null for those whom 0.1.0 counted, who are in none of these counts.
    ADD COLUMN IF NOT EXISTS language text,
    ADD COLUMN IF NOT EXISTS tag text NOT NULL DEFAULT '',
    -- Under which loss the overview has them, if any.
    ADD COLUMN IF NOT EXISTS loss text NOT NULL DEFAULT '',
    ADD COLUMN IF NOT EXISTS reminded boolean NOT NULL DEFAULT false,
    -- The experiment that ran when they began, and whether they got its proposed values.
    ADD COLUMN IF NOT EXISTS experiment integer,
    ADD COLUMN IF NOT EXISTS in_trial boolean NOT NULL DEFAULT false;
-- +goose StatementEnd
DROP INDEX CONCURRENTLY IF EXISTS users_by_experiment;
CREATE INDEX CONCURRENTLY users_by_experiment ON users (experiment, created_at, id) WHERE experiment IS NOT NULL;

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE outbox_events ADD COLUMN IF NOT EXISTS is_reminder boolean NOT NULL DEFAULT false;
-- +goose StatementEnd

-- Set for an experiment's proposed side. Such a version is never the app's newest.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE settings_versions ADD COLUMN IF NOT EXISTS experiment integer;
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE apps
    -- The experiment that is running. Every send reads this row, so it has what a send needs of that.
    ADD COLUMN IF NOT EXISTS experiment integer,
    ADD COLUMN IF NOT EXISTS trial_version integer NOT NULL DEFAULT 0,
    ADD COLUMN IF NOT EXISTS trial_share integer NOT NULL DEFAULT 0,
    -- Since when an endpoint has asked for the event of an expiry.
    ADD COLUMN IF NOT EXISTS expiry_events_from timestamptz NOT NULL DEFAULT now();
-- +goose StatementEnd

-- A verification's next reminder, and the one after that.
CREATE TABLE IF NOT EXISTS reminders (
    verification_id uuid PRIMARY KEY REFERENCES verifications ON DELETE CASCADE,
    due_at          timestamptz NOT NULL,
    then_at         timestamptz
);
CREATE INDEX IF NOT EXISTS reminders_by_time ON reminders (due_at);

-- The last 30 days' reminders. Keyed hashes only, so erasure resets no limit.
CREATE TABLE IF NOT EXISTS reminded_mailboxes (
    mailbox_hash bytea NOT NULL,
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (mailbox_hash, created_at)
);
CREATE INDEX IF NOT EXISTS reminded_by_time ON reminded_mailboxes (created_at);

-- The tags that an app's counts have had in a month, so that their number has a bound.
CREATE TABLE IF NOT EXISTS counted_tags (
    app_id integer NOT NULL,
    month  date NOT NULL,
    tag    text NOT NULL,
    PRIMARY KEY (app_id, month, tag)
);

CREATE TABLE IF NOT EXISTS experiments (
    id             integer PRIMARY KEY,
    app_id         integer NOT NULL,
    -- The settings that differ, by name, as each side has them.
    current_values jsonb NOT NULL,
    trial_values   jsonb NOT NULL,
    share          integer NOT NULL CHECK (share BETWEEN 1 AND 99),
    -- The plan: so many people, each with so long to verify, to see a difference of so many points.
    difference     double precision NOT NULL,
    planned        integer NOT NULL,
    time_to_verify interval NOT NULL,
    author         text NOT NULL,
    note           text NOT NULL,
    started_at     timestamptz NOT NULL,
    ended_at       timestamptz,
    kept           boolean NOT NULL DEFAULT false,
    -- The last person who is in experiment_sides, in the order of their starts.
    counted_until  timestamptz NOT NULL,
    counted_user   uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000'
);
CREATE UNIQUE INDEX IF NOT EXISTS one_running_experiment ON experiments (app_id) WHERE ended_at IS NULL;

-- Sums over those whose time to verify has passed. They name nobody, and so outlive erasure and retention.
CREATE TABLE IF NOT EXISTS experiment_sides (
    experiment integer NOT NULL REFERENCES experiments,
    in_trial   boolean NOT NULL,
    people     integer NOT NULL,
    verified   integer NOT NULL,
    mails      integer NOT NULL,
    bounced    integer NOT NULL,
    complained integer NOT NULL,
    PRIMARY KEY (experiment, in_trial)
);
