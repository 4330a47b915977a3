-- The step before has a longer index for each of these. They go only now, so that running that step again leaves no gap.
-- +goose NO TRANSACTION
-- +goose Up

DROP INDEX CONCURRENTLY IF EXISTS verifications_user_id_idx;
DROP INDEX CONCURRENTLY IF EXISTS verifications_address_idx;
DROP INDEX CONCURRENTLY IF EXISTS token_uses_verification_id_token_version_idx;
DROP INDEX CONCURRENTLY IF EXISTS command_replays_command_id_idx;
