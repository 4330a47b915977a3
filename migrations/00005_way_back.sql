-- Nodes keep serving while this runs. So each statement commits by itself, locks one table for a
-- moment, and can be run again after a failure. One that must wait for a table gives up
-- soon, as requests queue behind it, and the step is tried again.
-- +goose NO TRANSACTION
-- +goose Up

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE verifications
    ADD COLUMN IF NOT EXISTS continue_url text NOT NULL DEFAULT '',
    -- The signup that a mistyped one became, after all corrections. Erasing that person reaches this attempt.
    ADD COLUMN IF NOT EXISTS corrected_to uuid REFERENCES verifications ON DELETE SET NULL;
-- +goose StatementEnd
DROP INDEX CONCURRENTLY IF EXISTS corrected_attempts;
CREATE INDEX CONCURRENTLY corrected_attempts ON verifications (corrected_to) WHERE corrected_to IS NOT NULL;

-- An address's first hosted user is found by its id. Once that person has moved to another address,
-- later signups belong to a successor, which is found by this hash of the address.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE users ADD COLUMN IF NOT EXISTS successor_for bytea;
-- +goose StatementEnd
DROP INDEX CONCURRENTLY IF EXISTS successors;
CREATE INDEX CONCURRENTLY successors ON users (successor_for) WHERE successor_for IS NOT NULL;

-- The mailbox's codes were locked when the mail was queued, so it offers only its link.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE outbox_events ADD COLUMN IF NOT EXISTS without_code boolean NOT NULL DEFAULT false;
-- +goose StatementEnd

-- The verification that a result stands for. Null means that of its token.
-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE results ADD COLUMN IF NOT EXISTS proven_id uuid;
-- +goose StatementEnd

-- A browser that presented a link or a code, and so may ask for a fresh result.
CREATE TABLE IF NOT EXISTS browser_proofs (
    secret_hash     bytea PRIMARY KEY, -- of a random value in the browser's cookie
    -- What the browser proved. It is not the token's verification if the code came from another signup's mail.
    proven_id       uuid NOT NULL,
    verification_id uuid NOT NULL,
    token_version   integer NOT NULL,
    expires_at      timestamptz NOT NULL,
    FOREIGN KEY (verification_id, token_version) REFERENCES email_verification_tokens ON DELETE CASCADE
);
CREATE INDEX IF NOT EXISTS browser_proofs_by_token ON browser_proofs (verification_id, token_version);
CREATE INDEX IF NOT EXISTS browser_proofs_by_proven ON browser_proofs (proven_id);

-- Right and wrong codes that were typed on a signup's page. The signup may have no token to count them on.
CREATE TABLE IF NOT EXISTS signup_guesses (
    correlation_id  uuid PRIMARY KEY,
    verification_id uuid NOT NULL REFERENCES verifications ON DELETE CASCADE,
    token_version   integer NOT NULL, -- the signup's newest token at the time, or 0
    outcome         outcome NOT NULL CHECK (outcome IN ('confirmed', 'wrong_code')),
    request_hash    bytea,
    created_at      timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS signup_guesses_by_verification ON signup_guesses (verification_id, token_version);
