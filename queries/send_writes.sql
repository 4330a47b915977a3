-- The rows that a batch of sends adds. Each statement takes one array for each column, so it inserts any number of rows.
-- sqlc's arrays cannot hold a null, so the zero value of a type stands for it.

-- name: UsersInsert :exec
INSERT INTO users (id, app_id, origin, external_id, successor_for, experiment, in_trial, created_at)
SELECT unnest(@ids::uuid[]), unnest(@apps::integer[]), unnest(@origins::text[])::origin, unnest(@external_ids::text[]),
    unnest(@successors_for::bytea[]), nullif(unnest(@experiments::integer[]), 0), unnest(@in_trial::boolean[]),
    unnest(@created_at::timestamptz[]);

-- name: VerificationsInsert :exec
INSERT INTO verifications (
    id, app_id, user_id, email, address, address_hash, mailbox_hash, locale, return_url, continue_url, state, is_change, tag, created_at
)
SELECT unnest(@ids::uuid[]), unnest(@apps::integer[]), unnest(@user_ids::uuid[]), unnest(@emails::text[]), unnest(@addresses::text[]),
    unnest(@address_hashes::bytea[]), unnest(@mailbox_hashes::bytea[]), unnest(@locales::text[]), unnest(@return_urls::text[]),
    unnest(@continue_urls::text[]), unnest(@states::text[]), unnest(@is_change::boolean[]), unnest(@tags::text[]),
    unnest(@created_at::timestamptz[]);

-- name: RemindersInsert :exec
INSERT INTO reminders (verification_id, due_at, then_at)
SELECT unnest(@verification_ids::uuid[]), unnest(@due_at::timestamptz[]), nullif(unnest(@then_at::timestamptz[]), '0001-01-01 00:00:00+00');

-- name: TokensInsert :exec
INSERT INTO email_verification_tokens (verification_id, version, app_id, user_id, id, key_id, link_hash, issued_at, expires_at, code_expires_at)
SELECT unnest(@verification_ids::uuid[]), unnest(@versions::integer[]), unnest(@apps::integer[]), unnest(@user_ids::uuid[]),
    unnest(@ids::uuid[]), unnest(@key_ids::text[]), unnest(@link_hashes::bytea[]), unnest(@issued_at::timestamptz[]),
    unnest(@expires_at::timestamptz[]), unnest(@code_expires_at::timestamptz[]);

-- name: MailsInsert :exec
INSERT INTO outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, without_code, is_reminder, created_at)
SELECT unnest(@ids::uuid[]), unnest(@command_ids::uuid[]), unnest(@verification_ids::uuid[]), unnest(@token_versions::integer[]),
    unnest(@message_ids::uuid[]), unnest(@locales::text[]), unnest(@settings_versions::integer[]), unnest(@without_code::boolean[]),
    unnest(@is_reminder::boolean[]), unnest(@created_at::timestamptz[]);

-- name: SendsInsert :exec
-- Counts each mail against the cooldown and the budgets.
INSERT INTO sends (app_id, mailbox_hash, address_hash, client_hash, origin, ordinal, created_at)
SELECT unnest(@apps::integer[]), unnest(@mailbox_hashes::bytea[]), unnest(@address_hashes::bytea[]), unnest(@client_hashes::bytea[]),
    unnest(@origins::text[])::origin, unnest(@ordinals::integer[]), unnest(@created_at::timestamptz[]);

-- name: CommandsInsert :exec
INSERT INTO verification_commands (id, app_id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at)
SELECT unnest(@ids::uuid[]), unnest(@apps::integer[]), unnest(@user_ids::uuid[]), unnest(@idempotency_keys::text[]),
    unnest(@fingerprints::bytea[]), unnest(@statuses::text[])::command_status, unnest(@responses::text[]),
    unnest(@response_codes::integer[]), unnest(@correlation_ids::uuid[]), unnest(@created_at::timestamptz[]);

-- name: ReceiptsInsert :exec
INSERT INTO verification_resend_receipts (
    command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden,
    cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at
)
SELECT unnest(@command_ids::uuid[]), unnest(@user_ids::uuid[]), unnest(@request_keys::text[]), unnest(@verification_ids::uuid[]),
    unnest(@entry_points::text[])::entry_point, unnest(@decisions::text[])::decision, nullif(unnest(@reasons::text[]), '')::reason,
    unnest(@cooldown_overridden::boolean[]), unnest(@cooldown_buckets::timestamptz[]),
    nullif(unnest(@retry_at::timestamptz[]), '0001-01-01 00:00:00+00'), nullif(unnest(@token_versions::integer[]), 0),
    nullif(unnest(@token_actions::text[]), '')::token_action, nullif(unnest(@mail_ids::uuid[]), '00000000-0000-0000-0000-000000000000'),
    unnest(@settings_versions::integer[]), unnest(@created_at::timestamptz[]);
