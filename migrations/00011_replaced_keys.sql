-- The step before has a longer index for each of these. They go only now, so that running that step again leaves no gap.
-- +goose NO TRANSACTION
-- +goose Up

-- +goose StatementBegin
SET LOCAL lock_timeout = '200ms';
ALTER TABLE users DROP CONSTRAINT IF EXISTS users_external_id_origin_key;
-- +goose StatementEnd
DROP INDEX CONCURRENTLY IF EXISTS verification_commands_created_at_idx;
DROP INDEX CONCURRENTLY IF EXISTS email_verification_tokens_expires_at_idx;
