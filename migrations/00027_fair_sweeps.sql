-- +goose Up

-- Reminders are listed by app, so that one app's backlog does not delay another app's reminders.
-- The default spares the default app's rows from being rewritten.
ALTER TABLE reminders ADD COLUMN app_id integer NOT NULL DEFAULT 1;
DROP INDEX reminders_by_time;
UPDATE reminders m SET app_id = v.app_id FROM verifications v WHERE v.id = m.verification_id AND v.app_id <> 1;
ALTER TABLE reminders ALTER COLUMN app_id DROP DEFAULT;
CREATE INDEX reminders_by_app ON reminders (app_id, due_at);

-- Many tokens can expire at the same moment, so the expiry sweep's position is a time and a token's id. The highest id means that
-- the sweep has passed every token that expired at expiries_until.
ALTER TABLE apps ADD COLUMN expiries_until_token uuid NOT NULL DEFAULT 'ffffffff-ffff-ffff-ffff-ffffffffffff';
