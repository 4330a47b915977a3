-- +goose Up

CREATE TYPE origin AS ENUM ('api', 'hosted');
CREATE TYPE status AS ENUM ('pending', 'verified', 'cancelled', 'expired');
CREATE TYPE method AS ENUM ('link', 'code', 'manual');
CREATE TYPE cancel_cause AS ENUM ('api', 'address_change', 'correction', 'declined');
CREATE TYPE command_status AS ENUM ('started', 'sent', 'failed', 'completed');
CREATE TYPE decision AS ENUM ('sent', 'suppressed');
CREATE TYPE reason AS ENUM ('already_verified', 'blocked', 'cooldown', 'mailbox_limit', 'client_limit');
CREATE TYPE token_action AS ENUM ('issued', 'reused', 'rotated');
CREATE TYPE entry_point AS ENUM ('signup', 'page', 'dead_link', 'api_create', 'api_resend', 'console');
CREATE TYPE use_kind AS ENUM ('visit', 'link', 'code', 'decline');
CREATE TYPE outcome AS ENUM (
    'live', 'confirmed', 'declined', 'replayed',
    'wrong_code', 'code_locked', 'token_used', 'token_expired', 'token_revoked'
);
CREATE TYPE delivery AS ENUM ('queued', 'accepted', 'delivered', 'bounced', 'failed', 'cancelled');
CREATE TYPE trouble AS ENUM (
    'relay_unreachable', 'relay_refused', 'deferred', 'uncertain',
    'no_such_mailbox', 'rejected', 'needs_smtputf8', 'link_expired', 'token_dead',
    'hard_bounce', 'soft_bounce'
);
CREATE TYPE report_kind AS ENUM ('delivered', 'soft_bounce', 'hard_bounce', 'complaint');

CREATE TABLE settings_versions (
    version    integer PRIMARY KEY,
    content    jsonb NOT NULL,
    author     text NOT NULL,
    note       text NOT NULL,
    created_at timestamptz NOT NULL
);
INSERT INTO settings_versions VALUES (1, '{}', 'Counterfoil', 'The defaults', now());

-- The permanent key of fingerprints and look-up hashes, sealed under a server key.
CREATE TABLE hash_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    sealed   bytea NOT NULL
);

CREATE TABLE users (
    -- A keyed hash of the API's user_id or of the hosted address, so it can be locked before it exists.
    id               uuid PRIMARY KEY,
    origin           origin NOT NULL,
    external_id      text NOT NULL,
    verified_email   text,
    verified_at      timestamptz,
    -- The funnel counts each person once, under the settings and mailbox provider that they began with.
    settings_version integer NOT NULL,
    provider         text NOT NULL,
    mailed           boolean NOT NULL DEFAULT false,
    proofs           integer NOT NULL DEFAULT 0,
    created_at       timestamptz NOT NULL,
    UNIQUE (external_id, origin),
    CHECK ((verified_email IS NULL) = (verified_at IS NULL))
) WITH (fillfactor = 85);

CREATE TABLE verifications (
    id           uuid PRIMARY KEY,
    user_id      uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    email        text NOT NULL,             -- as mailed
    address      text COLLATE "C" NOT NULL, -- as compared
    address_hash bytea NOT NULL,
    mailbox_hash bytea NOT NULL,
    -- Expiry is read from the newest token, so that no sweep can be late.
    status       status NOT NULL DEFAULT 'pending' CHECK (status <> 'expired'),
    method       method,
    cancel_cause cancel_cause,
    locale       text NOT NULL,
    return_url   text NOT NULL,
    state        text NOT NULL,
    created_at   timestamptz NOT NULL,
    verified_at  timestamptz,
    cancelled_at timestamptz,
    CHECK ((status = 'verified') = (verified_at IS NOT NULL) AND (status = 'verified') = (method IS NOT NULL)),
    CHECK ((status = 'cancelled') = (cancelled_at IS NOT NULL) AND (status = 'cancelled') = (cancel_cause IS NOT NULL))
) WITH (fillfactor = 85);
CREATE INDEX ON verifications (user_id);
CREATE INDEX ON verifications (address);

CREATE TABLE email_verification_tokens (
    verification_id uuid NOT NULL REFERENCES verifications ON DELETE CASCADE,
    version         integer NOT NULL,
    user_id         uuid NOT NULL, -- the verification's, so that a link finds its lock in one step
    id              uuid NOT NULL, -- random; with the server key it yields the link and the code
    key_id          text NOT NULL,
    token_hash      bytea NOT NULL UNIQUE,
    wrong_guesses   integer NOT NULL DEFAULT 0,
    issued_at       timestamptz NOT NULL,
    expires_at      timestamptz NOT NULL,
    code_expires_at timestamptz NOT NULL,
    consumed_at     timestamptz,
    revoked_at      timestamptz,
    PRIMARY KEY (verification_id, version),
    CHECK (consumed_at IS NULL OR revoked_at IS NULL)
);
-- Written with coalesce so that the planner can't choose it for the consuming update, and scan it.
CREATE UNIQUE INDEX one_open_token ON email_verification_tokens (verification_id)
    WHERE coalesce(consumed_at, revoked_at) IS NULL;
CREATE INDEX ON email_verification_tokens (expires_at);
CREATE INDEX ON email_verification_tokens (issued_at, expires_at); -- the list of expired ones skips the rest in the index
CREATE INDEX revoked_tokens ON email_verification_tokens (issued_at) WHERE revoked_at IS NOT NULL;

CREATE TABLE token_uses (
    correlation_id  uuid PRIMARY KEY,
    verification_id uuid NOT NULL,
    token_version   integer NOT NULL,
    kind            use_kind NOT NULL,
    outcome         outcome NOT NULL,
    request_hash    bytea, -- of the request's key and its credential
    created_at      timestamptz NOT NULL,
    FOREIGN KEY (verification_id, token_version) REFERENCES email_verification_tokens ON DELETE CASCADE
);
CREATE INDEX ON token_uses (verification_id, token_version);

CREATE TABLE results (
    result_hash     bytea PRIMARY KEY,
    verification_id uuid NOT NULL,
    token_version   integer NOT NULL,
    expires_at      timestamptz NOT NULL,
    redeemed_at     timestamptz,
    request_hash    bytea,
    UNIQUE (verification_id, token_version),
    FOREIGN KEY (verification_id, token_version) REFERENCES email_verification_tokens ON DELETE CASCADE
);

CREATE TABLE outbox_events (
    id               uuid PRIMARY KEY, -- ordered by time
    command_id       uuid NOT NULL,
    verification_id  uuid NOT NULL,
    token_version    integer NOT NULL,
    message_id       uuid NOT NULL UNIQUE, -- random and in no receipt: a bounce report must quote it
    locale           text NOT NULL,
    settings_version integer NOT NULL,
    state            delivery NOT NULL DEFAULT 'queued',
    trouble          trouble,
    created_at       timestamptz NOT NULL,
    settled_at       timestamptz,
    CHECK ((state = 'queued') = (settled_at IS NULL)),
    FOREIGN KEY (verification_id, token_version) REFERENCES email_verification_tokens ON DELETE CASCADE
);
CREATE INDEX ON outbox_events (verification_id, created_at);
-- Not on state, which the updates name: the planner would scan this index for them.
CREATE INDEX queued_events ON outbox_events (created_at) WHERE settled_at IS NULL;

CREATE TABLE delivery_attempts (
    outbox_event_id uuid NOT NULL REFERENCES outbox_events ON DELETE CASCADE,
    created_at      timestamptz NOT NULL,
    stage           text NOT NULL,
    trouble         trouble, -- null when the relay took the mail
    reply           text NOT NULL,
    PRIMARY KEY (outbox_event_id, created_at)
);

CREATE TABLE delivery_reports (
    outbox_event_id uuid NOT NULL REFERENCES outbox_events ON DELETE CASCADE,
    kind            report_kind NOT NULL,
    source          text NOT NULL,
    detail          text NOT NULL,
    created_at      timestamptz NOT NULL,
    PRIMARY KEY (outbox_event_id, kind)
);

CREATE TABLE verification_commands (
    id              uuid PRIMARY KEY,
    user_id         uuid NOT NULL,
    idempotency_key text COLLATE "C" NOT NULL,
    fingerprint     bytea NOT NULL,
    status          command_status NOT NULL,
    response        text NOT NULL,
    response_code   integer NOT NULL,
    correlation_id  uuid NOT NULL,
    created_at      timestamptz NOT NULL,
    UNIQUE (idempotency_key, user_id)
);
CREATE INDEX ON verification_commands (correlation_id);
CREATE INDEX ON verification_commands (created_at);
CREATE INDEX failed_commands ON verification_commands (created_at) WHERE status = 'failed';

CREATE TABLE command_replays (
    correlation_id uuid PRIMARY KEY,
    command_id     uuid NOT NULL REFERENCES verification_commands ON DELETE CASCADE,
    conflict       boolean NOT NULL,
    created_at     timestamptz NOT NULL
);
CREATE INDEX ON command_replays (command_id);

-- One per command, and so one per user and request key.
CREATE TABLE verification_resend_receipts (
    command_id          uuid PRIMARY KEY REFERENCES verification_commands ON DELETE CASCADE,
    user_id             uuid NOT NULL,
    request_key         text NOT NULL,
    verification_id     uuid NOT NULL REFERENCES verifications,
    entry_point         entry_point NOT NULL,
    decision            decision NOT NULL,
    reason              reason,
    cooldown_overridden boolean NOT NULL,
    cooldown_bucket     timestamptz NOT NULL,
    retry_at            timestamptz,
    token_version       integer,
    token_action        token_action,
    outbox_event_id     uuid REFERENCES outbox_events,
    settings_version    integer NOT NULL,
    created_at          timestamptz NOT NULL,
    CHECK ((decision = 'sent') = (reason IS NULL)),
    CHECK (num_nonnulls(token_version, token_action, outbox_event_id) = CASE decision WHEN 'sent' THEN 3 ELSE 0 END),
    CHECK (NOT cooldown_overridden OR entry_point = 'console')
);
CREATE UNIQUE INDEX ON verification_resend_receipts (outbox_event_id) WHERE outbox_event_id IS NOT NULL;
CREATE INDEX ON verification_resend_receipts (verification_id, created_at);
CREATE INDEX ON verification_resend_receipts (created_at);
CREATE INDEX ON verification_resend_receipts (reason, created_at) WHERE reason IS NOT NULL;

-- The last day's mails, for cooldowns and budgets. Keyed hashes only, so erasure resets no limit.
CREATE TABLE sends (
    mailbox_hash bytea NOT NULL,
    address_hash bytea NOT NULL,
    client_hash  bytea,
    origin       origin NOT NULL,
    ordinal      integer NOT NULL, -- this was its verification's Nth mail
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (mailbox_hash, created_at)
);
CREATE INDEX ON sends (client_hash, created_at) WHERE client_hash IS NOT NULL;
CREATE INDEX ON sends (created_at);

-- The last day's wrong codes, by mailbox, and failed sign-ins, by operator and by client.
CREATE TABLE strikes (
    subject_hash bytea NOT NULL,
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (subject_hash, created_at)
);
CREATE INDEX ON strikes (created_at);

CREATE TABLE blocks (
    address_hash    bytea PRIMARY KEY,
    kind            report_kind NOT NULL CHECK (kind IN ('hard_bounce', 'complaint')),
    verification_id uuid REFERENCES verifications ON DELETE SET NULL,
    created_at      timestamptz NOT NULL,
    expires_at      timestamptz,
    CHECK ((kind = 'complaint') = (expires_at IS NULL))
);
CREATE INDEX ON blocks (verification_id);
CREATE INDEX ON blocks (created_at);

-- Signature tokens of a provider whose signature doesn't cover the event.
CREATE TABLE nonces (
    nonce_hash bytea PRIMARY KEY,
    created_at timestamptz NOT NULL
);
CREATE INDEX ON nonces (created_at);

-- Transactions append here, where they wait for no one; a worker folds the rows into daily_counts.
CREATE TABLE tallies (
    day    date NOT NULL,
    metric text NOT NULL,
    label  text NOT NULL
);

CREATE TABLE daily_counts (
    day    date NOT NULL,
    metric text NOT NULL,
    label  text NOT NULL,
    total  bigint NOT NULL,
    PRIMARY KEY (day, metric, label)
);
