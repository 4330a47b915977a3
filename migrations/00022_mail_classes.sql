-- +goose Up

-- A mail's class says who is waiting for it. The values are in order of urgency, so that min() finds the most urgent.
CREATE TYPE mail_class AS ENUM ('awaited', 'hosted', 'normal', 'bulk');
ALTER TABLE outbox_events ADD COLUMN class mail_class NOT NULL DEFAULT 'normal';
UPDATE outbox_events SET class = 'bulk' WHERE settled_at IS NULL AND is_reminder;

-- Every console page asks for the oldest mail that should have left by now, and must not read a long bulk queue to find it.
CREATE INDEX queued_urgent_events ON outbox_events (created_at) WHERE settled_at IS NULL AND class <> 'bulk';

-- A token's lifetimes are paused while its bulk mail waits for its turn. See TokensPause in queries/tokens.sql.
ALTER TABLE email_verification_tokens ADD COLUMN paused_at timestamptz, ADD COLUMN unpaused_expires_at timestamptz;
