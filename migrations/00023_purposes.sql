-- +goose Up

-- The purposes are listed in internal/ledger/purpose.go.
CREATE TYPE method_set AS ENUM ('both', 'link', 'code');
ALTER TABLE verifications
    ADD COLUMN purpose text NOT NULL DEFAULT 'verify',
    ADD COLUMN context text NOT NULL DEFAULT '',
    ADD COLUMN description text NOT NULL DEFAULT '',
    ADD COLUMN methods method_set NOT NULL DEFAULT 'both',
    -- True once a single-use verification is proven. The status says so too, but an index on the status would make every
    -- confirmation of an address write to all of the table's indexes.
    ADD COLUMN is_spent boolean NOT NULL DEFAULT false;

-- A user may have signed in any number of times, and no request should have to read those rows.
DROP INDEX uncancelled_by_user;
CREATE INDEX current_by_user ON verifications (user_id, created_at) WHERE cancelled_at IS NULL AND NOT is_spent;
CREATE INDEX spent_by_user ON verifications (user_id, address_hash) WHERE is_spent;

ALTER TYPE cancel_cause ADD VALUE 'superseded';

-- Each purpose has its own cooldown and budgets. The other two columns are set only for a single-use verification.
ALTER TABLE sends
    ADD COLUMN purpose text NOT NULL DEFAULT 'verify',
    ADD COLUMN verification_id uuid,
    ADD COLUMN context_hash bytea;

-- A complaint does not stop every purpose, so a complaint's row also says until when a hard bounce stops the others.
ALTER TABLE blocks ADD COLUMN bounced_until timestamptz;
