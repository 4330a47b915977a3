-- +goose Up

CREATE TYPE role AS ENUM ('support', 'product', 'owner');
CREATE TYPE scope AS ENUM ('all', 'bounces');

CREATE TABLE sessions (
    token_hash text PRIMARY KEY,
    data       bytea NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON sessions (expires_at);

CREATE TABLE operators (
    id            uuid PRIMARY KEY,
    email         text NOT NULL UNIQUE,
    role          role NOT NULL,
    password_hash text NOT NULL,
    -- A session holds while this matches, so a new password signs every browser out.
    session_epoch integer NOT NULL DEFAULT 1,
    created_at    timestamptz NOT NULL
);

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    scope      scope NOT NULL,
    key_hash   bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz
);

CREATE TABLE audit_log (
    id          uuid PRIMARY KEY,
    actor       text NOT NULL,
    action      text NOT NULL,
    subject     text NOT NULL, -- never a user's address or id: user_id stands for them
    reason      text NOT NULL,
    user_id     uuid REFERENCES users ON DELETE SET NULL,
    request_key text,
    created_at  timestamptz NOT NULL,
    UNIQUE (request_key, actor)
);
CREATE INDEX ON audit_log (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX ON audit_log (created_at);
