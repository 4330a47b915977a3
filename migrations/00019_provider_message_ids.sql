-- +goose Up

-- The id that a provider's HTTPS API gave the mail when it accepted it. The provider's later events name the mail by it.
ALTER TABLE delivery_attempts ADD COLUMN provider_message_id text NOT NULL DEFAULT '';
CREATE INDEX attempts_by_provider_id ON delivery_attempts (provider_message_id) WHERE provider_message_id <> '';
