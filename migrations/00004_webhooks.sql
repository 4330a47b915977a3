-- +goose Up

CREATE TYPE webhook_state AS ENUM ('pending', 'delivered', 'failed');

CREATE TABLE webhook_endpoints (
    id            uuid PRIMARY KEY,
    url           text NOT NULL UNIQUE,
    sealed_secret bytea NOT NULL,
    created_at    timestamptz NOT NULL,
    disabled_at   timestamptz
);

-- One row per event and endpoint. Its id is the webhook-id header.
CREATE TABLE webhook_messages (
    id          uuid PRIMARY KEY,
    endpoint_id uuid NOT NULL REFERENCES webhook_endpoints ON DELETE CASCADE,
    user_id     uuid REFERENCES users ON DELETE CASCADE,
    type        text NOT NULL,
    body        text, -- null once a user.erased message is delivered
    state       webhook_state NOT NULL DEFAULT 'pending',
    created_at  timestamptz NOT NULL
);
CREATE INDEX ON webhook_messages (user_id);
CREATE INDEX ON webhook_messages (created_at);

CREATE TABLE webhook_attempts (
    message_id uuid NOT NULL REFERENCES webhook_messages ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    answer     text NOT NULL, -- a status or a network error, never the receiver's body
    PRIMARY KEY (message_id, created_at)
);
