-- Indexes that keep a request's cost the same however long one person's history is, or one endpoint's backlog.
--
-- Nodes keep serving while this runs. So each statement commits by itself, and can be run again after a failure.
-- +goose NO TRANSACTION
-- +goose Up

DROP INDEX CONCURRENTLY IF EXISTS verifications_by_user;
CREATE INDEX CONCURRENTLY verifications_by_user ON verifications (user_id, created_at);

-- Not on status: a confirmation changes that, and would then have to write to every index of the table.
DROP INDEX CONCURRENTLY IF EXISTS uncancelled_by_user;
CREATE INDEX CONCURRENTLY uncancelled_by_user ON verifications (user_id, created_at) WHERE cancelled_at IS NULL;

DROP INDEX CONCURRENTLY IF EXISTS verifications_by_address;
CREATE INDEX CONCURRENTLY verifications_by_address ON verifications (address, created_at);

-- A signup's mails. No API create is among them, so the most common send doesn't write here.
DROP INDEX CONCURRENTLY IF EXISTS mails_by_user;
CREATE INDEX CONCURRENTLY mails_by_user ON verification_resend_receipts (user_id, created_at)
    WHERE decision = 'sent' AND entry_point <> 'api_create';

DROP INDEX CONCURRENTLY IF EXISTS uses_by_verification;
CREATE INDEX CONCURRENTLY uses_by_verification ON token_uses (verification_id, created_at);

DROP INDEX CONCURRENTLY IF EXISTS uses_by_request;
CREATE INDEX CONCURRENTLY uses_by_request ON token_uses (request_hash, verification_id, created_at) WHERE request_hash IS NOT NULL;

DROP INDEX CONCURRENTLY IF EXISTS replays_by_command;
CREATE INDEX CONCURRENTLY replays_by_command ON command_replays (command_id, created_at);

DROP INDEX CONCURRENTLY IF EXISTS undelivered_webhooks;
CREATE INDEX CONCURRENTLY undelivered_webhooks ON webhook_messages (endpoint_id, state, created_at) WHERE state <> 'delivered';
