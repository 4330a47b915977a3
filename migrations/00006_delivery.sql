-- Nodes keep serving while this runs. So each statement commits by itself, locks one table for a
-- moment, and can be run again after a failure. One that must wait for a table gives up
-- soon, as requests queue behind it, and the step is tried again.
-- +goose NO TRANSACTION
-- +goose Up

-- A cause is a ledger.Cause. It is text, as the list will grow.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE outbox_events
    ADD COLUMN IF NOT EXISTS cause text,
    -- The newer mail with the same token that left in this one's place.
    ADD COLUMN IF NOT EXISTS carried_by uuid;
-- +goose StatementEnd
DROP INDEX CONCURRENTLY IF EXISTS troubled_events;
CREATE INDEX CONCURRENTLY troubled_events ON outbox_events (created_at) WHERE trouble IS NOT NULL;

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE delivery_attempts
    ADD COLUMN IF NOT EXISTS cause text,
    ADD COLUMN IF NOT EXISTS relay text NOT NULL DEFAULT '';
-- +goose StatementEnd

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE delivery_reports ADD COLUMN IF NOT EXISTS cause text;
-- +goose StatementEnd

-- An operator's block has the kind complaint, which every release keeps until it is lifted.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE blocks
    ADD COLUMN IF NOT EXISTS by_operator boolean NOT NULL DEFAULT false,
    -- Set only if no verification had the address when an operator blocked it. Erasure clears it.
    ADD COLUMN IF NOT EXISTS address text;
-- +goose StatementEnd

-- The mails that a relay has refused in a row. See internal/delivery/refusals.go.
CREATE TABLE IF NOT EXISTS refusals (
    outbox_event_id uuid PRIMARY KEY REFERENCES outbox_events ON DELETE CASCADE,
    relay           text NOT NULL,
    fate            text NOT NULL CHECK (fate IN ('failed', 'held', 'retried')),
    created_at      timestamptz NOT NULL,
    -- When a mail was next taken. The rows of one run share it, and from then on name the relay that took it.
    run_ended_at    timestamptz
);
CREATE INDEX IF NOT EXISTS open_refusals ON refusals (relay) WHERE run_ended_at IS NULL;

-- The relays that a worker has stopped using, for the console. The worker renews its row while that lasts.
CREATE TABLE IF NOT EXISTS relay_faults (
    relay      text PRIMARY KEY,
    trouble    trouble NOT NULL,
    stage      text NOT NULL,
    reply      text NOT NULL, -- with no address in it
    renewed_at timestamptz NOT NULL
);

-- The overview now counts the mails that a relay took. For earlier days, that is the mails that were
-- due, less those that the ledger shows never left.
INSERT INTO daily_counts (day, metric, label, total)
SELECT day, 'mails', 'accepted', greatest(sum(total), 0) FROM (
    SELECT day, total FROM daily_counts WHERE metric = 'decisions' AND label = 'sent'
    UNION ALL
    SELECT day, 1 FROM tallies WHERE metric = 'decisions' AND label = 'sent'
    UNION ALL
    SELECT (created_at AT TIME ZONE 'UTC')::date, -1 FROM outbox_events WHERE state IN ('queued', 'failed', 'cancelled')
) due GROUP BY day
ON CONFLICT DO NOTHING;
