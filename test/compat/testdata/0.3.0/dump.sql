SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.cancel_cause AS ENUM (
    'api',
    'address_change',
    'correction',
    'declined',
    'operator',
    'superseded'
);
CREATE TYPE public.command_status AS ENUM (
    'started',
    'sent',
    'failed',
    'completed'
);
CREATE TYPE public.decision AS ENUM (
    'sent',
    'suppressed'
);
CREATE TYPE public.delivery AS ENUM (
    'queued',
    'accepted',
    'delivered',
    'bounced',
    'failed',
    'cancelled'
);
CREATE TYPE public.entry_point AS ENUM (
    'signup',
    'page',
    'dead_link',
    'api_create',
    'api_resend',
    'console',
    'reminder'
);
CREATE TYPE public.mail_class AS ENUM (
    'awaited',
    'hosted',
    'normal',
    'bulk'
);
CREATE TYPE public.method AS ENUM (
    'link',
    'code',
    'manual'
);
CREATE TYPE public.method_set AS ENUM (
    'both',
    'link',
    'code'
);
CREATE TYPE public.origin AS ENUM (
    'api',
    'hosted'
);
CREATE TYPE public.outcome AS ENUM (
    'live',
    'confirmed',
    'declined',
    'replayed',
    'wrong_code',
    'code_locked',
    'token_used',
    'token_expired',
    'token_revoked'
);
CREATE TYPE public.reason AS ENUM (
    'already_verified',
    'blocked',
    'cooldown',
    'mailbox_limit',
    'client_limit'
);
CREATE TYPE public.report_kind AS ENUM (
    'delivered',
    'soft_bounce',
    'hard_bounce',
    'complaint'
);
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE TYPE public.role AS ENUM (
    'support',
    'product',
    'owner'
);
CREATE TYPE public.scope AS ENUM (
    'all',
    'bounces',
    'read'
);
CREATE TYPE public.status AS ENUM (
    'pending',
    'verified',
    'cancelled',
    'expired'
);
CREATE TYPE public.token_action AS ENUM (
    'issued',
    'reused',
    'rotated'
);
CREATE TYPE public.trouble AS ENUM (
    'relay_unreachable',
    'relay_refused',
    'deferred',
    'uncertain',
    'no_such_mailbox',
    'rejected',
    'needs_smtputf8',
    'link_expired',
    'token_dead',
    'hard_bounce',
    'soft_bounce'
);
CREATE TYPE public.use_kind AS ENUM (
    'visit',
    'link',
    'code',
    'decline'
);
CREATE TYPE public.webhook_state AS ENUM (
    'pending',
    'delivered',
    'failed'
);
CREATE FUNCTION public.log_delivery() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO ledger_changes SELECT v.user_id, CASE NEW.state WHEN 'delivered' THEN 'delivered' ELSE 'bounced' END, NEW.id
    FROM verifications v WHERE v.id = NEW.verification_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.log_ledger_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    change_kind text := 'other';
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'verification_resend_receipts' THEN
        INSERT INTO ledger_changes VALUES (NEW.user_id, 'receipt', NEW.command_id);
    WHEN 'verifications' THEN
        IF NEW.status = 'verified' THEN
            INSERT INTO ledger_changes VALUES (NEW.user_id, 'proof', NEW.id);
        ELSIF NEW.purpose = 'verify' THEN
            INSERT INTO ledger_changes VALUES (NEW.user_id, 'other', NEW.id);
        END IF;
    WHEN 'outbox_events' THEN
        IF OLD.state IN ('queued', 'failed', 'cancelled') AND NEW.state IN ('accepted', 'delivered', 'bounced') AND NEW.carried_by IS NULL THEN
            change_kind := 'mail_left';
        END IF;
        INSERT INTO ledger_changes SELECT v.user_id, change_kind, NEW.id
        FROM verifications v WHERE v.id = NEW.verification_id AND (v.purpose = 'verify' OR change_kind <> 'other');
    ELSE
        INSERT INTO ledger_changes SELECT v.user_id, 'other' FROM verifications v WHERE v.id = NEW.verification_id AND v.purpose = 'verify';
    END CASE;
    RETURN NULL;
END $$;
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.api_keys (
    id uuid NOT NULL,
    name text NOT NULL,
    scope public.scope NOT NULL,
    key_hash bytea NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    ending text DEFAULT ''::text NOT NULL,
    app_id integer NOT NULL
);
CREATE TABLE public.apps (
    id integer NOT NULL,
    slug text NOT NULL,
    name text NOT NULL,
    closed_at timestamp with time zone,
    public_url text,
    expiries_until timestamp with time zone DEFAULT now() NOT NULL,
    experiment integer,
    trial_version integer DEFAULT 0 NOT NULL,
    trial_share integer DEFAULT 0 NOT NULL,
    expiry_events_from timestamp with time zone DEFAULT now() NOT NULL,
    expiries_until_token uuid DEFAULT 'ffffffff-ffff-ffff-ffff-ffffffffffff'::uuid NOT NULL
);
CREATE TABLE public.audit_log (
    id uuid NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    reason text NOT NULL,
    user_id uuid,
    request_key text,
    created_at timestamp with time zone NOT NULL,
    times integer DEFAULT 1 NOT NULL
);
CREATE TABLE public.blocks (
    address_hash bytea NOT NULL,
    kind public.report_kind NOT NULL,
    verification_id uuid,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    by_operator boolean DEFAULT false NOT NULL,
    address text,
    bounced_until timestamp with time zone,
    CONSTRAINT blocks_check CHECK (((kind = 'complaint'::public.report_kind) = (expires_at IS NULL))),
    CONSTRAINT blocks_kind_check CHECK ((kind = ANY (ARRAY['hard_bounce'::public.report_kind, 'complaint'::public.report_kind])))
);
CREATE TABLE public.browser_proofs (
    secret_hash bytea NOT NULL,
    proven_id uuid NOT NULL,
    verification_id uuid NOT NULL,
    token_version integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.command_replays (
    correlation_id uuid NOT NULL,
    command_id uuid NOT NULL,
    conflict boolean NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.counted_people (
    user_id uuid NOT NULL,
    started_at timestamp with time zone NOT NULL,
    settings_version integer NOT NULL,
    language text NOT NULL,
    tag text NOT NULL,
    provider text NOT NULL,
    was_mailed boolean NOT NULL,
    was_reminded boolean NOT NULL,
    first_proof_at timestamp with time zone,
    drop_off text NOT NULL,
    recount_at timestamp with time zone
)
WITH (fillfactor='85');
CREATE TABLE public.daily_counts (
    day date NOT NULL,
    metric text NOT NULL,
    label text NOT NULL,
    total bigint NOT NULL,
    app_id integer NOT NULL,
    purpose text DEFAULT 'verify'::text NOT NULL
);
CREATE TABLE public.delivery_attempts (
    outbox_event_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    stage text NOT NULL,
    trouble public.trouble,
    reply text NOT NULL,
    cause text,
    relay text DEFAULT ''::text NOT NULL,
    provider_message_id text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.delivery_reports (
    outbox_event_id uuid NOT NULL,
    kind public.report_kind NOT NULL,
    source text NOT NULL,
    detail text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    cause text
);
CREATE TABLE public.email_verification_tokens (
    verification_id uuid NOT NULL,
    version integer NOT NULL,
    user_id uuid NOT NULL,
    id uuid NOT NULL,
    key_id text NOT NULL,
    link_hash bytea NOT NULL,
    wrong_guesses integer DEFAULT 0 NOT NULL,
    issued_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    code_expires_at timestamp with time zone NOT NULL,
    consumed_at timestamp with time zone,
    revoked_at timestamp with time zone,
    app_id integer NOT NULL,
    paused_at timestamp with time zone,
    unpaused_expires_at timestamp with time zone,
    CONSTRAINT email_verification_tokens_check CHECK (((consumed_at IS NULL) OR (revoked_at IS NULL)))
);
CREATE TABLE public.experiment_sides (
    experiment integer NOT NULL,
    in_trial boolean NOT NULL,
    people integer NOT NULL,
    verified integer NOT NULL,
    mails integer NOT NULL,
    bounced integer NOT NULL,
    complained integer NOT NULL
);
CREATE TABLE public.experiments (
    id integer NOT NULL,
    app_id integer NOT NULL,
    current_values jsonb NOT NULL,
    trial_values jsonb NOT NULL,
    share integer NOT NULL,
    difference double precision NOT NULL,
    planned integer NOT NULL,
    time_to_verify interval NOT NULL,
    author text NOT NULL,
    note text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    kept boolean DEFAULT false NOT NULL,
    counted_until timestamp with time zone NOT NULL,
    counted_user uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL,
    CONSTRAINT experiments_share_check CHECK (((share >= 1) AND (share <= 99)))
);
CREATE TABLE public.form_outcomes (
    id uuid NOT NULL,
    operator_id uuid NOT NULL,
    claimed_until timestamp with time zone NOT NULL,
    done boolean DEFAULT false NOT NULL,
    sealed bytea,
    expires_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
COMMENT ON TABLE public.goose_db_version IS 'Counterfoil';
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.hash_key (
    only_row boolean DEFAULT true NOT NULL,
    sealed bytea NOT NULL,
    CONSTRAINT hash_key_only_row_check CHECK (only_row)
);
CREATE TABLE public.ledger_changes (
    user_id uuid NOT NULL,
    kind text NOT NULL,
    row_id uuid
);
CREATE TABLE public.nonces (
    nonce_hash bytea NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.operators (
    id uuid NOT NULL,
    email text NOT NULL,
    role public.role NOT NULL,
    password_hash text NOT NULL,
    session_epoch integer DEFAULT 1 NOT NULL,
    created_at timestamp with time zone NOT NULL,
    sso_issuer text,
    sso_subject text,
    password_session_epoch integer DEFAULT 0 NOT NULL,
    CONSTRAINT operators_check CHECK (((sso_issuer IS NULL) = (sso_subject IS NULL)))
);
CREATE TABLE public.outbox_events (
    id uuid NOT NULL,
    command_id uuid NOT NULL,
    verification_id uuid NOT NULL,
    token_version integer NOT NULL,
    message_id uuid NOT NULL,
    locale text NOT NULL,
    settings_version integer NOT NULL,
    state public.delivery DEFAULT 'queued'::public.delivery NOT NULL,
    trouble public.trouble,
    created_at timestamp with time zone NOT NULL,
    settled_at timestamp with time zone,
    without_code boolean DEFAULT false NOT NULL,
    cause text,
    carried_by uuid,
    is_reminder boolean DEFAULT false NOT NULL,
    class public.mail_class DEFAULT 'normal'::public.mail_class NOT NULL,
    CONSTRAINT outbox_events_check CHECK (((state = 'queued'::public.delivery) = (settled_at IS NULL)))
);
CREATE TABLE public.proven_corrections (
    mistyped_id uuid NOT NULL,
    corrected_id uuid NOT NULL
);
CREATE TABLE public.public_urls (
    url text NOT NULL,
    slug text NOT NULL
);
CREATE TABLE public.refusals (
    outbox_event_id uuid NOT NULL,
    relay text NOT NULL,
    fate text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_ended_at timestamp with time zone,
    CONSTRAINT refusals_fate_check CHECK ((fate = ANY (ARRAY['failed'::text, 'held'::text, 'retried'::text])))
);
CREATE TABLE public.relay_faults (
    relay text NOT NULL,
    trouble public.trouble NOT NULL,
    stage text NOT NULL,
    reply text NOT NULL,
    renewed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.reminded_mailboxes (
    mailbox_hash bytea NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.reminders (
    verification_id uuid NOT NULL,
    due_at timestamp with time zone NOT NULL,
    then_at timestamp with time zone,
    app_id integer NOT NULL
);
CREATE TABLE public.replaced_webhook_secrets (
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    sealed_secret bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.results (
    result_hash bytea NOT NULL,
    verification_id uuid NOT NULL,
    token_version integer NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    redeemed_at timestamp with time zone,
    request_hash bytea,
    proven_id uuid
);
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.second_factors (
    operator_id uuid NOT NULL,
    sealed_secret bytea NOT NULL,
    used_steps bigint[] NOT NULL,
    recovery_hashes bytea[] NOT NULL,
    last_use_hash bytea,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sends (
    mailbox_hash bytea NOT NULL,
    address_hash bytea NOT NULL,
    client_hash bytea,
    origin public.origin NOT NULL,
    ordinal integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    app_id integer NOT NULL,
    purpose text DEFAULT 'verify'::text NOT NULL,
    verification_id uuid,
    context_hash bytea
);
CREATE TABLE public.sessions (
    token_hash text NOT NULL,
    data bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.settings_versions (
    version integer NOT NULL,
    content jsonb NOT NULL,
    author text NOT NULL,
    note text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    app_id integer NOT NULL,
    experiment integer
);
CREATE TABLE public.signup_guesses (
    correlation_id uuid NOT NULL,
    verification_id uuid NOT NULL,
    token_version integer NOT NULL,
    outcome public.outcome NOT NULL,
    request_hash bytea,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT signup_guesses_outcome_check CHECK ((outcome = ANY (ARRAY['confirmed'::public.outcome, 'wrong_code'::public.outcome])))
);
CREATE TABLE public.strikes (
    subject_hash bytea NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.task_items (
    verification_id uuid NOT NULL,
    task_id uuid NOT NULL,
    since timestamp with time zone NOT NULL,
    outcome text DEFAULT 'pending'::text NOT NULL
);
CREATE TABLE public.tasks (
    id uuid NOT NULL,
    kind text NOT NULL,
    actor text NOT NULL,
    params jsonb NOT NULL,
    "position" jsonb DEFAULT '{}'::jsonb NOT NULL,
    steps integer DEFAULT 0 NOT NULL,
    total integer NOT NULL,
    done integer DEFAULT 0 NOT NULL,
    counts jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL,
    attended_until timestamp with time zone,
    finished_at timestamp with time zone
);
CREATE TABLE public.token_uses (
    correlation_id uuid NOT NULL,
    verification_id uuid NOT NULL,
    token_version integer NOT NULL,
    kind public.use_kind NOT NULL,
    outcome public.outcome NOT NULL,
    request_hash bytea,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.users (
    id uuid NOT NULL,
    origin public.origin NOT NULL,
    external_id text NOT NULL,
    verified_email text,
    verified_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    successor_for bytea,
    app_id integer NOT NULL,
    experiment integer,
    in_trial boolean DEFAULT false NOT NULL,
    revoked_at timestamp with time zone,
    signed_out_at timestamp with time zone,
    CONSTRAINT users_check CHECK (((verified_email IS NULL) = (verified_at IS NULL)))
)
WITH (fillfactor='85');
CREATE TABLE public.verification_commands (
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    fingerprint bytea NOT NULL,
    status public.command_status NOT NULL,
    response text NOT NULL,
    response_code integer NOT NULL,
    correlation_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    app_id integer NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.verification_resend_receipts (
    command_id uuid NOT NULL,
    user_id uuid NOT NULL,
    request_key text NOT NULL,
    verification_id uuid NOT NULL,
    entry_point public.entry_point NOT NULL,
    decision public.decision NOT NULL,
    reason public.reason,
    cooldown_overridden boolean NOT NULL,
    cooldown_bucket timestamp with time zone NOT NULL,
    retry_at timestamp with time zone,
    token_version integer,
    token_action public.token_action,
    outbox_event_id uuid,
    settings_version integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    had_no_limits boolean DEFAULT false NOT NULL,
    CONSTRAINT verification_resend_receipts_check CHECK (((decision = 'sent'::public.decision) = (reason IS NULL))),
    CONSTRAINT verification_resend_receipts_check1 CHECK ((num_nonnulls(token_version, token_action, outbox_event_id) =
CASE decision
    WHEN 'sent'::public.decision THEN 3
    ELSE 0
END)),
    CONSTRAINT verification_resend_receipts_check2 CHECK (((NOT cooldown_overridden) OR (entry_point = 'console'::public.entry_point)))
);
CREATE TABLE public.verifications (
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    email text NOT NULL,
    address text NOT NULL COLLATE pg_catalog."C",
    address_hash bytea NOT NULL,
    mailbox_hash bytea NOT NULL,
    status public.status DEFAULT 'pending'::public.status NOT NULL,
    method public.method,
    cancel_cause public.cancel_cause,
    locale text NOT NULL,
    return_url text NOT NULL,
    state text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    verified_at timestamp with time zone,
    cancelled_at timestamp with time zone,
    continue_url text DEFAULT ''::text NOT NULL,
    corrected_to uuid,
    app_id integer NOT NULL,
    is_change boolean DEFAULT false NOT NULL,
    tag text DEFAULT ''::text NOT NULL,
    first_tag text,
    purpose text DEFAULT 'verify'::text NOT NULL,
    context text DEFAULT ''::text NOT NULL,
    description text DEFAULT ''::text NOT NULL,
    methods public.method_set DEFAULT 'both'::public.method_set NOT NULL,
    is_spent boolean DEFAULT false NOT NULL,
    CONSTRAINT verifications_check CHECK ((((status = 'verified'::public.status) = (verified_at IS NOT NULL)) AND ((status = 'verified'::public.status) = (method IS NOT NULL)))),
    CONSTRAINT verifications_check1 CHECK ((((status = 'cancelled'::public.status) = (cancelled_at IS NOT NULL)) AND ((status = 'cancelled'::public.status) = (cancel_cause IS NOT NULL)))),
    CONSTRAINT verifications_status_check CHECK ((status <> 'expired'::public.status))
)
WITH (fillfactor='85');
CREATE TABLE public.webhook_attempts (
    message_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    answer text NOT NULL
);
CREATE TABLE public.webhook_endpoints (
    id uuid NOT NULL,
    url text NOT NULL,
    sealed_secret bytea NOT NULL,
    created_at timestamp with time zone NOT NULL,
    disabled_at timestamp with time zone,
    app_id integer NOT NULL,
    events text[] DEFAULT '{verification.verified,mail.bounced,mail.failed,user.erased}'::text[] NOT NULL
);
CREATE TABLE public.webhook_messages (
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    user_id uuid,
    type text NOT NULL,
    body text,
    state public.webhook_state DEFAULT 'pending'::public.webhook_state NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
COPY public.api_keys (id, name, scope, key_hash, created_at, revoked_at, ending, app_id) FROM stdin;
4b5e5b12-a0c7-4ee0-a3f6-27c6d208e3a2	tests	all	\\x96fc6a0c35850c6d66ede72b0aa4389b3618dd9d54011438c9f94ce92283f3b9	2027-01-04 14:34:56.961806+00	\N	w35d	1
1dac614d-5c3c-47a9-b162-5ec39512a13c	tests	all	\\xeefcf71f7172b0d9e0a1e19d424905bbbed54b8aa6653413b6c73f9d7dacfe5f	2027-01-04 14:35:15.670061+00	\N	kdhw	2
\.
COPY public.apps (id, slug, name, closed_at, public_url, expiries_until, experiment, trial_version, trial_share, expiry_events_from, expiries_until_token) FROM stdin;
2	shop	Shop	\N	\N	2027-01-04 14:35:15.563176+00	1	8	50	2027-01-04 14:35:15.563176+00	ffffffff-ffff-ffff-ffff-ffffffffffff
1	default	Default	\N	\N	2027-01-04 14:34:56.712115+00	\N	0	0	2027-01-04 14:35:16.35883+00	ffffffff-ffff-ffff-ffff-ffffffffffff
\.
COPY public.audit_log (id, actor, action, subject, reason, user_id, request_key, created_at, times) FROM stdin;
01a2e11f-f206-7430-95c4-a0176327edf5	command line	operator_add	support@example.com as support		\N	\N	2027-01-04 14:34:56.903251+00	1
01a2e11f-f225-7812-9a72-0f70df02097b	command line	operator_add	product@example.com as product		\N	\N	2027-01-04 14:34:56.933589+00	1
01a2e11f-f240-7220-907f-c969b33c61f2	command line	operator_add	owner@example.com as owner		\N	\N	2027-01-04 14:34:56.96024+00	1
01a2e11f-f242-7956-82a3-b48ec3ca6e81	command line	api_key_create	tests (…w35d)		\N	\N	2027-01-04 14:34:56.962664+00	1
01a2e120-39c3-7f27-9371-cc8c74231747	command line	settings_change	version 2: cooldown, return_urls, product_name, mail_subject_de		\N	\N	2027-01-04 14:35:15.268665+00	1
01a2e120-3aee-7989-854b-1422a9b4f92d	command line	app_add	shop		\N	\N	2027-01-04 14:35:15.567455+00	1
01a2e120-3b28-7305-8ff3-0c57d7f51eb8	command line	settings_change	version 4: remind_after, public_signup, mail_footer, privacy_url, in the app shop		\N	\N	2027-01-04 14:35:15.625045+00	1
01a2e120-3b56-7bc9-8d2a-8ea1af2e9238	command line	api_key_create	tests (…kdhw), in the app shop		\N	\N	2027-01-04 14:35:15.671696+00	1
01a2e120-3b92-7812-8a15-49e6cec60180	command line	settings_change	version 5: wording_sw, in the app shop		\N	\N	2027-01-04 14:35:15.731382+00	1
01a2e120-3bd1-7332-afd8-2f0fa329d7a4	command line	settings_change	version 6: stylesheet, in the app shop		\N	\N	2027-01-04 14:35:15.794331+00	1
01a2e120-3c46-7095-aa48-d1b052d2335e	command line	settings_change	version 7: mail_layout, in the app shop		\N	\N	2027-01-04 14:35:15.910583+00	1
01a2e120-3c8f-7ce3-8654-b30beb918cd8	command line	experiment_start	experiment 1, on 50%: cooldown, in the app shop		\N	\N	2027-01-04 14:35:15.984226+00	1
01a2e120-3d12-7d93-a5c0-b78a0429cc67	support@example.com	sign_in	by password, from 127.0.0.1		\N	\N	2027-01-04 14:35:16.11524+00	1
01a2e120-3d61-79f2-a511-330f999d34be	support@example.com	second_factor_enrol	support@example.com		\N	\N	2027-01-04 14:35:16.194257+00	1
01a2e120-3e07-7eda-8f17-6146d08ee7d7	command line	webhook_add	https://app.example.com/… (endpoint 281bcfc1)		\N	\N	2027-01-04 14:35:16.360559+00	1
01a2e120-3e2e-7f08-a1a5-ba92bc336a93	API key tests (…w35d)	erase	a person		\N	\N	2027-01-04 14:35:16.399303+00	1
\.
COPY public.blocks (address_hash, kind, verification_id, created_at, expires_at, by_operator, address, bounced_until) FROM stdin;
\\x2feec9edf1340a0f290e5b9a6b8333e0	hard_bounce	6c80b0ec-296a-4dd0-a126-3bdcf4343d5a	2027-01-04 14:35:15.426622+00	2027-02-03 14:35:15.426622+00	f	\N	\N
\.
COPY public.browser_proofs (secret_hash, proven_id, verification_id, token_version, expires_at) FROM stdin;
\.
COPY public.command_replays (correlation_id, command_id, conflict, created_at) FROM stdin;
\.
COPY public.counted_people (user_id, started_at, settings_version, language, tag, provider, was_mailed, was_reminded, first_proof_at, drop_off, recount_at) FROM stdin;
66a2532c-8a82-8290-a51c-91b0edce668f	2027-01-04 14:35:15.361507+00	2	en		other	t	f	\N	bounced	2027-01-05 14:35:15.361507+00
9e0e0dc3-b8c9-1998-96a0-8c56804b203a	2027-01-04 14:35:15.462359+00	2	en		other	t	f	\N		2027-01-05 14:35:15.462359+00
a5023593-ea57-4042-4c46-7d57be4e809f	2027-01-04 14:35:15.429101+00	2	en		other	t	f	\N		2027-01-05 14:35:15.429101+00
b9b38a9b-1970-b539-0690-a5bb9e9217e6	2027-01-04 14:35:15.276067+00	2	en		other	t	f	2027-01-04 14:35:15.356715+00		\N
4c770017-90b1-7928-a910-67d7c2af6591	2027-01-04 14:35:15.99256+00	8	sw	frozen	other	t	f	\N		2027-01-05 14:35:15.99256+00
\.
COPY public.daily_counts (day, metric, label, total, app_id, purpose) FROM stdin;
2027-01-04	decisions	sent	1	1	approve
2027-01-04	decisions	sent	4	1	verify
2027-01-04	deliveries	bounced	1	1	verify
2027-01-04	funnel	accepted	4	1	verify
2027-01-04	funnel	verified	1	1	verify
2027-01-04	lost	bounced	1	1	verify
2027-01-04	mails	accepted	1	1	approve
2027-01-04	mails	accepted	4	1	verify
2027-01-04	methods	link	1	1	verify
2027-01-04	time_to_verify	0	1	1	verify
2027-01-04	verified_by_language	en	1	1	verify
2027-01-04	verified_by_provider	other	1	1	verify
2027-01-04	verified_by_version	2	1	1	verify
2027-01-04	decisions	sent	1	2	verify
2027-01-04	funnel	accepted	1	2	verify
2027-01-04	funnel	started	1	2	verify
2027-01-04	mails	accepted	1	2	verify
2027-01-04	started_by_language	sw	1	2	verify
2027-01-04	started_by_provider	other	1	2	verify
2027-01-04	started_by_side	1 proposed	1	2	verify
2027-01-04	started_by_tag	frozen	1	2	verify
2027-01-04	started_by_version	8	1	2	verify
2027-01-04	decisions	blocked	1	1	verify
2027-01-04	funnel	started	5	1	verify
2027-01-04	lost	no_mail	1	1	verify
2027-01-04	started_by_language	en	5	1	verify
2027-01-04	started_by_provider	other	5	1	verify
2027-01-04	started_by_version	2	5	1	verify
\.
COPY public.delivery_attempts (outbox_event_id, created_at, stage, trouble, reply, cause, relay, provider_message_id) FROM stdin;
01a2e120-39cc-7ec3-a04d-b6b7ab64de09	2027-01-04 14:35:15.296872+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:36261	
01a2e120-3a21-7c12-9604-e7b11f4a5fbd	2027-01-04 14:35:15.37199+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:36261	
01a2e120-3a65-75b9-8b5f-4f872f489a93	2027-01-04 14:35:15.435156+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:36261	
01a2e120-3a86-7a18-8e15-26865690838e	2027-01-04 14:35:15.472944+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:36261	
01a2e120-3a9e-7c21-92ba-78073a23054e	2027-01-04 14:35:15.4979+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:36261	
01a2e120-3c99-7974-9730-41f69bb61bfe	2027-01-04 14:35:16.001381+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:36261	
\.
COPY public.delivery_reports (outbox_event_id, kind, source, detail, created_at, cause) FROM stdin;
01a2e120-3a21-7c12-9604-e7b11f4a5fbd	hard_bounce	report	5.1.1 smtp; 550 5.1.1 No such user	2027-01-04 14:35:15.424649+00	no_such_mailbox
\.
COPY public.email_verification_tokens (verification_id, version, user_id, id, key_id, link_hash, wrong_guesses, issued_at, expires_at, code_expires_at, consumed_at, revoked_at, app_id, paused_at, unpaused_expires_at) FROM stdin;
6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab	1	b9b38a9b-1970-b539-0690-a5bb9e9217e6	1bc3a1f2-e22f-4b92-a45a-2bec21f7c754	f2e6b7f0	\\x3fe52600be61bb7e87358314c1e6443d9710b073f4b2c62be8db83d59feb2b8d	0	2027-01-04 14:35:15.276067+00	2027-01-05 14:35:15.276067+00	2027-01-04 15:05:15.276067+00	2027-01-04 14:35:15.356715+00	\N	1	\N	\N
6c80b0ec-296a-4dd0-a126-3bdcf4343d5a	1	66a2532c-8a82-8290-a51c-91b0edce668f	ba8c6db8-6ff4-4914-bd29-89f1d4e3a088	f2e6b7f0	\\xf18e097c097665b8180e4e3dd7b7388edc72aa978caaf843438fbe987b1b3806	0	2027-01-04 14:35:15.361507+00	2027-01-05 14:35:15.361507+00	2027-01-04 15:05:15.361507+00	\N	\N	1	\N	\N
7014c57c-b8f9-4a6f-acde-7999469442a3	1	a5023593-ea57-4042-4c46-7d57be4e809f	41c9061a-aa14-451d-b220-b6e28f78ade0	f2e6b7f0	\\x561c748a260b467b27978b2f76775df1c2ff9f8cd8bb6d77c5cb2aabbad330a7	0	2027-01-04 14:35:15.429101+00	2027-01-05 14:35:15.429101+00	2027-01-04 15:05:15.429101+00	\N	\N	1	\N	\N
007007c3-9757-4b15-961d-683d510e2014	1	9e0e0dc3-b8c9-1998-96a0-8c56804b203a	8b68369e-0368-4448-988c-5bcff6714769	f2e6b7f0	\\xa088baae3bb44f9db764dc3c0741a706612c5f3c228880304b53354ff7611067	0	2027-01-04 14:35:15.462359+00	2027-01-05 14:35:15.462359+00	2027-01-04 15:05:15.462359+00	\N	\N	1	\N	\N
d457e010-e63b-441f-8290-894555f340a6	1	883ef352-297b-1ea3-ebbe-9319308ca37c	52d0954b-13c7-447b-86d4-8ac3f13e5982	f2e6b7f0	\\xadc7000ba2018449b06f68fe2f44f121710e5c255ea56d6b71490cca30550268	0	2027-01-04 14:35:15.486596+00	2027-01-04 14:45:15.486596+00	2027-01-04 14:45:15.486596+00	\N	\N	1	\N	\N
ccd3271e-2e43-42a6-b33b-a63da5c8e87f	1	4c770017-90b1-7928-a910-67d7c2af6591	7a82e753-189b-42a9-be83-6e19b285bc30	f2e6b7f0	\\xf4bea3b7e8eb55b469667464a1e2ca75965059fdb360a45f95cfbd982ad4bd1e	0	2027-01-04 14:35:15.99256+00	2027-01-05 14:35:15.99256+00	2027-01-04 15:05:15.99256+00	\N	\N	2	\N	\N
0470bd29-b791-40e7-ac3b-ec8d2273ab9e	1	ef32c77d-c8f3-275e-38ae-7505595c1b6f	c0447de6-3356-478a-9b52-2f9d191b1487	f2e6b7f0	\\xe8a2cb3bd758171dced3e8d3903d0d9acabdf2638e1d6afd0c0a660856627250	0	2027-01-04 14:35:16.376371+00	2027-01-05 14:35:16.376371+00	2027-01-04 15:05:16.376371+00	\N	\N	1	\N	\N
\.
COPY public.experiment_sides (experiment, in_trial, people, verified, mails, bounced, complained) FROM stdin;
\.
COPY public.experiments (id, app_id, current_values, trial_values, share, difference, planned, time_to_verify, author, note, started_at, ended_at, kept, counted_until, counted_user) FROM stdin;
1	2	{"cooldown": "60s"}	{"cooldown": "5m"}	50	5	3130	26:00:00	command line		2027-01-04 14:35:15.982029+00	\N	f	1970-01-01 00:00:00+00	00000000-0000-0000-0000-000000000000
\.
COPY public.form_outcomes (id, operator_id, claimed_until, done, sealed, expires_at, created_at) FROM stdin;
64465511-5040-5826-2cb6-6e7f8ee49fc9	d7931024-b96d-4b39-8978-fc7ef8103065	2027-01-04 14:35:16.197885+00	t	\\x60a703fdf53e47543d905b0508f6ec65168f875921da609dee3a777e573d4dc234123ecf4ced71e14921059ba86549506bccad8a8775c09d294d4b7bede445a6000c032e9782010ba46a5da67b8061b9c884d6e31906a43d7c4a2d24f589b032f068a032a967fe99672aa220e68046dba7695ea38fc2a0a7d8bee3248af1211e5788f2a323d9a66fc2618cc8a7a47b4284cfe6543ff03a6feeb18ba5bca036576a78f610f9c6efa891f21bac8ff5b19ad95f57bf849618e2e4f40c60e1d842da104efc9d039e8a1e4e3b19195c43303c4950fab4fce8258fdf0741d4e9b210275a90eed9933f91fe9e4029eff67106ccb3607f38eb1675f1a72450f127fd2a88933294ce4660f62fa13f1292a07a7dcf0a1f54648cdbc2bf12657bdd8fb0416ccdbbb8dfb467708c2a7b9acbe2c29685f651a72c684b3b2e36d76661cc2b0eed96baead9daa73329961d506f7f38fbe394dae622c268b1ff1f5ee9440af02864cdf413d5e5c5e90808d070f62c9f9e4b18c7da694b7e9370ca5f6ae4fe2e65a9ae6413ce6074f89b05f37c6ce7d20e49aa98cbd957ae4ff09e966a	2027-01-04 14:45:16.197885+00	2027-01-04 14:35:16.15464+00
\.
COPY public.goose_db_version (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2027-01-04 14:34:56.462595
2	1	t	2027-01-04 14:34:56.532044
3	2	t	2027-01-04 14:34:56.532872
4	3	t	2027-01-04 14:34:56.620857
5	4	t	2027-01-04 14:34:56.641379
6	5	t	2027-01-04 14:34:56.66596
7	6	t	2027-01-04 14:34:56.677656
8	7	t	2027-01-04 14:34:56.692532
9	8	t	2027-01-04 14:34:56.696752
10	9	t	2027-01-04 14:34:56.706836
11	10	t	2027-01-04 14:34:56.72705
12	11	t	2027-01-04 14:34:56.729825
13	12	t	2027-01-04 14:34:56.748718
14	13	t	2027-01-04 14:34:56.74912
15	14	t	2027-01-04 14:34:56.757442
16	15	t	2027-01-04 14:34:56.758656
17	16	t	2027-01-04 14:34:56.771581
18	17	t	2027-01-04 14:34:56.77825
19	18	t	2027-01-04 14:34:56.794321
20	19	t	2027-01-04 14:34:56.79565
21	20	t	2027-01-04 14:34:56.797938
22	21	t	2027-01-04 14:34:56.800522
23	22	t	2027-01-04 14:34:56.810054
24	23	t	2027-01-04 14:34:56.813328
25	24	t	2027-01-04 14:34:56.818716
26	25	t	2027-01-04 14:34:56.822268
27	26	t	2027-01-04 14:34:56.824794
28	27	t	2027-01-04 14:34:56.82562
29	28	t	2027-01-04 14:34:56.828962
30	29	t	2027-01-04 14:34:56.829952
\.
COPY public.hash_key (only_row, sealed) FROM stdin;
t	\\x4755c848afd5cb1cc956815e78a45f898aa5a0f37e621445446d09bfb2857a4a157faff8c7ca69b09c4e421ba0b8a4b6b774f0f5026d8fc93e87d053
\.
COPY public.ledger_changes (user_id, kind, row_id) FROM stdin;
ef32c77d-c8f3-275e-38ae-7505595c1b6f	receipt	01a2e120-3e19-7521-a018-038fa12b2f71
\.
COPY public.nonces (nonce_hash, created_at) FROM stdin;
\.
COPY public.operators (id, email, role, password_hash, session_epoch, created_at, sso_issuer, sso_subject, password_session_epoch) FROM stdin;
e836230f-f80f-4e09-a31e-c598e78c8846	product@example.com	product	$argon2id$v=19$m=19456,t=2,p=1$ufryQ4lYdT6O0vqZh1fX/w$MNgwZfBVxgCFoLml7KLU5+tVYvacsY8mmUXrDYF+QfY	1	2027-01-04 14:34:56.933359+00	\N	\N	0
3f4dff7e-b692-4a6c-914b-b8f729dd7976	owner@example.com	owner	$argon2id$v=19$m=19456,t=2,p=1$eKtnA20b4u9za6PIF+ShjQ$iip1KBVLUB+yDyCxtHLwTqWt0vCDVDTZ13qQezZZg+U	1	2027-01-04 14:34:56.959952+00	\N	\N	0
d7931024-b96d-4b39-8978-fc7ef8103065	support@example.com	support	$argon2id$v=19$m=19456,t=2,p=1$ee2W8wGInCr52KKUoJnjtg$ilMZazRUvix0MW5QfuQYqIw4gjgcl5jsJd4LFUZlGQk	2	2027-01-04 14:34:56.901894+00	\N	\N	0
\.
COPY public.outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, state, trouble, created_at, settled_at, without_code, cause, carried_by, is_reminder, class) FROM stdin;
01a2e120-39cc-7ec3-a04d-b6b7ab64de09	01a2e120-39cc-7ec2-af88-0ba1b73148dd	6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab	1	c4276632-202c-422d-972c-2f59d30b8950		2	accepted	\N	2027-01-04 14:35:15.276067+00	2027-01-04 14:35:15.333233+00	f	\N	\N	f	normal
01a2e120-3a21-7c12-9604-e7b11f4a5fbd	01a2e120-3a21-7c10-a8e2-b56f2df4776c	6c80b0ec-296a-4dd0-a126-3bdcf4343d5a	1	e7e9a96d-7bdf-4e75-9a46-01cc7ac11c3a		2	bounced	hard_bounce	2027-01-04 14:35:15.361507+00	2027-01-04 14:35:15.404313+00	f	no_such_mailbox	\N	f	normal
01a2e120-3a65-75b9-8b5f-4f872f489a93	01a2e120-3a65-75b8-9103-621f8f6a56ce	7014c57c-b8f9-4a6f-acde-7999469442a3	1	25e8cb41-128d-41b9-ba5e-37b4c7706e07		2	accepted	\N	2027-01-04 14:35:15.429101+00	2027-01-04 14:35:15.47265+00	f	\N	\N	f	normal
01a2e120-3a86-7a18-8e15-26865690838e	01a2e120-3a86-7a17-8e71-63219e9d4096	007007c3-9757-4b15-961d-683d510e2014	1	2f98e4b1-8791-4d83-95e8-1765b9bae9b2		2	accepted	\N	2027-01-04 14:35:15.462359+00	2027-01-04 14:35:15.507005+00	f	\N	\N	f	hosted
01a2e120-3a9e-7c21-92ba-78073a23054e	01a2e120-3a9e-7c20-9776-bbf485807126	d457e010-e63b-441f-8290-894555f340a6	1	e43c8527-2d78-462a-a445-4935af0bfcb3		2	accepted	\N	2027-01-04 14:35:15.486596+00	2027-01-04 14:35:15.507005+00	f	\N	\N	f	awaited
01a2e120-3c99-7974-9730-41f69bb61bfe	01a2e120-3c99-7971-b68c-95e3fa64e0d5	ccd3271e-2e43-42a6-b33b-a63da5c8e87f	1	2c8a8aad-a79b-4b06-8f01-8a4b905b146f	sw	8	accepted	\N	2027-01-04 14:35:15.99256+00	2027-01-04 14:35:16.033887+00	f	\N	\N	f	normal
01a2e120-3e19-7522-8c24-09313b8eb4f9	01a2e120-3e19-7521-a018-038fa12b2f71	0470bd29-b791-40e7-ac3b-ec8d2273ab9e	1	e6d8cc8c-4b09-4ffd-93ab-9aa57d0287c3	de	2	queued	\N	2027-01-04 14:35:16.376371+00	\N	f	\N	\N	f	normal
\.
COPY public.proven_corrections (mistyped_id, corrected_id) FROM stdin;
\.
COPY public.public_urls (url, slug) FROM stdin;
http://127.0.0.1:21000	default
\.
COPY public.refusals (outbox_event_id, relay, fate, created_at, run_ended_at) FROM stdin;
\.
COPY public.relay_faults (relay, trouble, stage, reply, renewed_at) FROM stdin;
\.
COPY public.reminded_mailboxes (mailbox_hash, created_at) FROM stdin;
\.
COPY public.reminders (verification_id, due_at, then_at, app_id) FROM stdin;
ccd3271e-2e43-42a6-b33b-a63da5c8e87f	2027-01-04 16:35:15.99256+00	\N	2
\.
COPY public.replaced_webhook_secrets (id, endpoint_id, sealed_secret, expires_at) FROM stdin;
\.
COPY public.results (result_hash, verification_id, token_version, expires_at, redeemed_at, request_hash, proven_id) FROM stdin;
\.
COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
1	completed	1	10000	2027-01-04 14:35:15.286282+00	2027-01-04 14:35:15.27356+00	2027-01-04 14:35:15.334817+00	2027-01-04 14:35:15.27356+00	1	{"event_id": "01a2e120-39cc-7ec3-a04d-b6b7ab64de09"}	\N	\N	send_mail	{}	mail	{}	\N	\N
2	completed	1	10000	2027-01-04 14:35:15.364774+00	2027-01-04 14:35:15.361224+00	2027-01-04 14:35:15.405232+00	2027-01-04 14:35:15.361224+00	1	{"event_id": "01a2e120-3a21-7c12-9604-e7b11f4a5fbd"}	\N	\N	send_mail	{}	mail	{}	\N	\N
3	completed	1	10000	2027-01-04 14:35:15.431384+00	2027-01-04 14:35:15.428861+00	2027-01-04 14:35:15.475844+00	2027-01-04 14:35:15.428861+00	1	{"event_id": "01a2e120-3a65-75b9-8b5f-4f872f489a93"}	\N	\N	send_mail	{}	mail	{}	\N	\N
4	completed	1	10000	2027-01-04 14:35:15.465641+00	2027-01-04 14:35:15.461978+00	2027-01-04 14:35:15.508666+00	2027-01-04 14:35:15.461978+00	1	{"event_id": "01a2e120-3a86-7a18-8e15-26865690838e"}	\N	\N	send_mail	{}	mail_hosted	{}	\N	\N
5	completed	1	10000	2027-01-04 14:35:15.492942+00	2027-01-04 14:35:15.486411+00	2027-01-04 14:35:15.508685+00	2027-01-04 14:35:15.486411+00	1	{"event_id": "01a2e120-3a9e-7c21-92ba-78073a23054e"}	\N	\N	send_mail	{}	mail_awaited	{}	\N	\N
6	completed	1	10000	2027-01-04 14:35:15.997658+00	2027-01-04 14:35:15.992234+00	2027-01-04 14:35:16.034815+00	2027-01-04 14:35:15.992234+00	1	{"event_id": "01a2e120-3c99-7974-9730-41f69bb61bfe"}	\N	\N	send_mail	{}	mail	{}	\N	\N
7	available	0	10000	\N	2027-01-04 14:35:16.373974+00	\N	2027-01-04 14:35:16.373974+00	1	{"event_id": "01a2e120-3e19-7522-8c24-09313b8eb4f9"}	\N	\N	send_mail	{}	mail	{}	\N	\N
8	available	0	11	\N	2027-01-04 14:35:16.388931+00	\N	2027-01-04 14:35:16.388931+00	1	{"message_id": "ce2d7ef0-e2a2-4f5f-a193-535249d18399"}	\N	\N	deliver_webhook	{}	webhooks-281bcfc1-42e2-47a8-973a-7da52f9ae75b	{}	\N	\N
\.
COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.
COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2027-01-04 14:34:56.478178+00
main	2	2027-01-04 14:34:56.483365+00
main	3	2027-01-04 14:34:56.496347+00
main	4	2027-01-04 14:34:56.497992+00
main	5	2027-01-04 14:34:56.503655+00
main	6	2027-01-04 14:34:56.516946+00
main	7	2027-01-04 14:34:56.519712+00
main	8	2027-01-04 14:34:56.526984+00
\.
COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
default	2027-01-04 14:35:15.221992+00	{}	\N	2027-01-04 14:35:15.221992+00
mail_hosted	2027-01-04 14:35:15.223545+00	{}	\N	2027-01-04 14:35:15.223545+00
mail_awaited	2027-01-04 14:35:15.224313+00	{}	\N	2027-01-04 14:35:15.224313+00
mail	2027-01-04 14:35:15.226445+00	{}	\N	2027-01-04 14:35:15.226445+00
mail_upkeep	2027-01-04 14:35:15.229739+00	{}	\N	2027-01-04 14:35:15.229739+00
mail_reminders	2027-01-04 14:35:15.230659+00	{}	\N	2027-01-04 14:35:15.230659+00
tasks	2027-01-04 14:35:15.232669+00	{}	\N	2027-01-04 14:35:15.232669+00
mail_hosted_backlog	2027-01-04 14:35:15.233355+00	{}	\N	2027-01-04 14:35:15.233355+00
webhook_upkeep	2027-01-04 14:35:15.23445+00	{}	\N	2027-01-04 14:35:15.23445+00
mail_awaited_backlog	2027-01-04 14:35:15.236493+00	{}	\N	2027-01-04 14:35:15.236493+00
mail_backlog	2027-01-04 14:35:15.238908+00	{}	\N	2027-01-04 14:35:15.238908+00
\.
COPY public.second_factors (operator_id, sealed_secret, used_steps, recovery_hashes, last_use_hash, created_at) FROM stdin;
d7931024-b96d-4b39-8978-fc7ef8103065	\\x6ecfb63e4e1c34b0d5977e8987955a88774e9d67154757ed463904e9916d6544805f253ac864cf5abef3984202171b56	{59969110}	{"\\\\xac60245a642af5cd45b847b1e8a6b3f7","\\\\xcc9702843f7a903bb07da971936ce5a0","\\\\x740d5b7cb7f1a875b6f616c2128d0b6a","\\\\x49c39a063e427d798278f4211b2e5261","\\\\x531bfd983de2a0e2b76a9ca97c11f174","\\\\x572ceb8ef7c875f4e753fca680d41b9c","\\\\x8f4ef5bbc81ffe655bee5b7699665704","\\\\x18bd1e34fe50806845fc2ab5f71117f2","\\\\x365ebb43f69862f6a4adb584afd170b0","\\\\x4ad46ad6ca0e73947ae1908291af9d48"}	\N	2027-01-04 14:35:16.192994+00
\.
COPY public.sends (mailbox_hash, address_hash, client_hash, origin, ordinal, created_at, app_id, purpose, verification_id, context_hash) FROM stdin;
\\xf9aa3f8b6b8e95d94d6b9248cde99d70	\\xca757d09e928fa81641a4002a52e1135	\N	api	1	2027-01-04 14:35:15.276067+00	1	verify	\N	\N
\\x15f17e05fabb5594c70ead1b9608416f	\\x2feec9edf1340a0f290e5b9a6b8333e0	\N	api	1	2027-01-04 14:35:15.361507+00	1	verify	\N	\N
\\xa88d9ab52febb95e1fb6bd5dfd40ee68	\\x88ad59056c6ad9130192060181c31fa7	\N	api	1	2027-01-04 14:35:15.429101+00	1	verify	\N	\N
\\x625f18c0b414915274a5bcf6eee8d6a4	\\x23aac315e2bc92ded8d6e16e5ddebe17	\\xcf62156d7695190a3c3249466526154b	hosted	1	2027-01-04 14:35:15.462359+00	1	verify	\N	\N
\\x2616fc0457070d46161e4e30e48df7fa	\\x594d105f309c2b2b94c724b7a6ab330a	\N	api	1	2027-01-04 14:35:15.486596+00	1	approve	d457e010-e63b-441f-8290-894555f340a6	\N
\\x745e9db949ff98740f1883fbfd5b49de	\\x976694025721146050e101d05119b3e9	\N	api	1	2027-01-04 14:35:15.99256+00	2	verify	\N	\N
\\xb4d961e1798cbc982ba62dbc9627e93a	\\x3b4aefd889b79dbdb5db21d775ddec08	\N	api	1	2027-01-04 14:35:16.376371+00	1	verify	\N	\N
\.
COPY public.sessions (token_hash, data, expires_at) FROM stdin;
counterfoil_session d30aJzrmcufJhGxb1uen0rvCCeSTYx-v0xMy8kCUxZw	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c0110000071ff80010f010000000ee2d6dfa31bb47ddbffff01030b636f6f6b69655f7061746806737472696e670c0300012f046f776e73075b5d75696e74380a120010007007c397574b15961d683d510e201405666f726d73075b5d75696e74380a1200106d5d6013ed305557974b9a55aa17c77300	2027-01-11 14:35:15.464813+00
counterfoil_admin D2yJyW3awt6ju7HyDBxq2XIYz-h6l600RGwbwRUp4vE	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c01100000ff83ff80010f010000000ee2ce4de406e78934ffff01040662795f73736f04626f6f6c02020000086f70657261746f7206737472696e670c26002464373933313032342d623936642d346233392d383937382d6663376566383130333036350565706f636803696e74040200020e70617373776f72645f65706f636803696e740402000000	2027-01-04 14:36:16.196643+00
counterfoil_admin kQB5bwqjVTt3ZvESx-xSveUZzLeAWhwgt21yXy2nD-k	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c01100000ff83ff80010f010000000ee2ce4de40bc068bdffff0104086f70657261746f7206737472696e670c26002464373933313032342d623936642d346233392d383937382d6663376566383130333036350565706f636803696e74040200040e70617373776f72645f65706f636803696e74040200000662795f73736f04626f6f6c0202000000	2027-01-05 02:35:16.197159+00
\.
COPY public.settings_versions (version, content, author, note, created_at, app_id, experiment) FROM stdin;
1	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Counterfoil", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	Counterfoil	The defaults	2027-01-04 14:34:56.532872+00	1	\N
2	{"app_url": "", "cooldown": "45s,5m", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "https://app.example.com/verified", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Frozen Ltd", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "Bitte bestätigen", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 14:35:15.267494+00	1	\N
3	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "false", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line	The defaults	2027-01-04 14:35:15.566494+00	2	\N
4	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 14:35:15.623568+00	2	\N
5	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 14:35:15.730083+00	2	\N
6	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 14:35:15.79215+00	2	\N
7	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "mail_layout": "<!DOCTYPE html>\\n<html lang=\\"{language}\\" dir=\\"{direction}\\">\\n<head>\\n  <meta charset=\\"utf-8\\">\\n  <meta name=\\"viewport\\" content=\\"width=device-width,initial-scale=1\\">\\n  <title>{subject}</title>\\n</head>\\n<body style=\\"margin:0;background:#ffffff;color:#1d2422\\">\\n  <div dir=\\"{direction}\\" style=\\"max-width:480px;margin:0 auto;padding:24px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere\\">\\n    <p style=\\"font-size:18px;font-weight:700\\">{logo} {product}</p>\\n    <p>{opening}</p>\\n    {if_description}\\n    <blockquote style=\\"margin:16px 0;padding:12px 16px;background:#f4f2ed\\">{description}</blockquote>\\n    {end_description}\\n    {if_link}\\n    <p>\\n      <a ses:no-track href=\\"{link}\\" style=\\"display:inline-block;padding:12px 22px;background:{accent};color:{on_accent};text-decoration:none\\">{button}</a>\\n    </p>\\n    <p>{link_note}</p>\\n    {end_link}\\n    {if_code}\\n    <p>{code_lead}</p>\\n    <p style=\\"font:700 30px monospace\\"><span dir=\\"ltr\\">{code}</span></p>\\n    <p>{code_note}</p>\\n    {end_code}\\n    <hr>\\n    <p>{not_you} {if_decline}<a ses:no-track href=\\"{decline_link}\\">{decline}</a>{end_decline}</p>\\n    <p>{help}</p>\\n    <p dir=\\"auto\\">{footer}</p>\\n    <p>{privacy}</p>\\n  </div>\\n</body>\\n</html><p>Own layout</p>", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 14:35:15.909578+00	2	\N
8	{"app_url": "", "cooldown": "5m", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "mail_layout": "<!DOCTYPE html>\\n<html lang=\\"{language}\\" dir=\\"{direction}\\">\\n<head>\\n  <meta charset=\\"utf-8\\">\\n  <meta name=\\"viewport\\" content=\\"width=device-width,initial-scale=1\\">\\n  <title>{subject}</title>\\n</head>\\n<body style=\\"margin:0;background:#ffffff;color:#1d2422\\">\\n  <div dir=\\"{direction}\\" style=\\"max-width:480px;margin:0 auto;padding:24px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere\\">\\n    <p style=\\"font-size:18px;font-weight:700\\">{logo} {product}</p>\\n    <p>{opening}</p>\\n    {if_description}\\n    <blockquote style=\\"margin:16px 0;padding:12px 16px;background:#f4f2ed\\">{description}</blockquote>\\n    {end_description}\\n    {if_link}\\n    <p>\\n      <a ses:no-track href=\\"{link}\\" style=\\"display:inline-block;padding:12px 22px;background:{accent};color:{on_accent};text-decoration:none\\">{button}</a>\\n    </p>\\n    <p>{link_note}</p>\\n    {end_link}\\n    {if_code}\\n    <p>{code_lead}</p>\\n    <p style=\\"font:700 30px monospace\\"><span dir=\\"ltr\\">{code}</span></p>\\n    <p>{code_note}</p>\\n    {end_code}\\n    <hr>\\n    <p>{not_you} {if_decline}<a ses:no-track href=\\"{decline_link}\\">{decline}</a>{end_decline}</p>\\n    <p>{help}</p>\\n    <p dir=\\"auto\\">{footer}</p>\\n    <p>{privacy}</p>\\n  </div>\\n</body>\\n</html><p>Own layout</p>", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line	Experiment 1	2027-01-04 14:35:15.982746+00	2	1
\.
COPY public.signup_guesses (correlation_id, verification_id, token_version, outcome, request_hash, created_at) FROM stdin;
\.
COPY public.strikes (subject_hash, created_at) FROM stdin;
\.
COPY public.task_items (verification_id, task_id, since, outcome) FROM stdin;
\.
COPY public.tasks (id, kind, actor, params, "position", steps, total, done, counts, created_at, attended_until, finished_at) FROM stdin;
\.
COPY public.token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at) FROM stdin;
01a2e120-3a19-71c8-9bdf-b078e7b753dc	6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab	1	link	confirmed	\N	2027-01-04 14:35:15.356715+00
\.
COPY public.users (id, origin, external_id, verified_email, verified_at, created_at, successor_for, app_id, experiment, in_trial, revoked_at, signed_out_at) FROM stdin;
b9b38a9b-1970-b539-0690-a5bb9e9217e6	api	proven	proven@example.com	2027-01-04 14:35:15.356715+00	2027-01-04 14:35:15.276067+00	\N	1	\N	f	\N	\N
66a2532c-8a82-8290-a51c-91b0edce668f	api	bounced	\N	\N	2027-01-04 14:35:15.361507+00	\N	1	\N	f	\N	\N
a5023593-ea57-4042-4c46-7d57be4e809f	api	pending	\N	\N	2027-01-04 14:35:15.429101+00	\N	1	\N	f	\N	\N
9e0e0dc3-b8c9-1998-96a0-8c56804b203a	hosted	f2f8f344-7a85-4163-8c56-8b82d65755d3	\N	\N	2027-01-04 14:35:15.462359+00	\N	1	\N	f	\N	\N
883ef352-297b-1ea3-ebbe-9319308ca37c	api	approver	\N	\N	2027-01-04 14:35:15.486596+00	\N	1	\N	f	\N	\N
4c770017-90b1-7928-a910-67d7c2af6591	api	pending	\N	\N	2027-01-04 14:35:15.99256+00	\N	2	1	t	\N	\N
ef32c77d-c8f3-275e-38ae-7505595c1b6f	api	queued	\N	\N	2027-01-04 14:35:16.376371+00	\N	1	\N	f	\N	\N
\.
COPY public.verification_commands (id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at, app_id) FROM stdin;
01a2e120-39cc-7ec2-af88-0ba1b73148dd	b9b38a9b-1970-b539-0690-a5bb9e9217e6	IFI5ZRFXTY5WV4VAW6ZN2QR6OP	\\x5362b91aa8e34608874eee79d8a0fb2f	sent	{"command_id":"01a2e120-39cc-7ec2-af88-0ba1b73148dd","verification_id":"6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab","page_url":"http://127.0.0.1:21000/verifications/6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-39cc-7ec3-a04d-b6b7ab64de09","cooldown_bucket":"2027-01-04T14:35:15.276067Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:36:00.276067Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T14:35:15.276067Z","suggested_email":null}	201	01a2e120-39c6-764f-b762-cbb2f8f949b6	2027-01-04 14:35:15.276067+00	1
01a2e120-3a21-7c10-a8e2-b56f2df4776c	66a2532c-8a82-8290-a51c-91b0edce668f	E5CC23LFODZ5TQ3MBI6BNMJF6X	\\xfc12407413fed544567a58b4b2ab9e34	sent	{"command_id":"01a2e120-3a21-7c10-a8e2-b56f2df4776c","verification_id":"6c80b0ec-296a-4dd0-a126-3bdcf4343d5a","page_url":"http://127.0.0.1:21000/verifications/6c80b0ec-296a-4dd0-a126-3bdcf4343d5a","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-3a21-7c12-9604-e7b11f4a5fbd","cooldown_bucket":"2027-01-04T14:35:15.361507Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:36:00.361507Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T14:35:15.361507Z","suggested_email":null}	201	01a2e120-3a20-7d63-9dc3-a4acf14e437b	2027-01-04 14:35:15.361507+00	1
01a2e120-3a65-75b8-9103-621f8f6a56ce	a5023593-ea57-4042-4c46-7d57be4e809f	stored-key	\\xef373a2b00c6d895aa70084806bef181	sent	{"command_id":"01a2e120-3a65-75b8-9103-621f8f6a56ce","verification_id":"7014c57c-b8f9-4a6f-acde-7999469442a3","page_url":"http://127.0.0.1:21000/verifications/7014c57c-b8f9-4a6f-acde-7999469442a3","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-3a65-75b9-8b5f-4f872f489a93","cooldown_bucket":"2027-01-04T14:35:15.429101Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:36:00.429101Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T14:35:15.429101Z","suggested_email":null}	201	01a2e120-3a64-7980-8544-b202a65fe26c	2027-01-04 14:35:15.429101+00	1
01a2e120-3a86-7a17-8e71-63219e9d4096	9e0e0dc3-b8c9-1998-96a0-8c56804b203a	6bfe0851603eba2df52dae90bfb723bd	\\xf2695c5b7d985ffd8c1e333db85a46c9	sent	{"command_id":"01a2e120-3a86-7a17-8e71-63219e9d4096","verification_id":"007007c3-9757-4b15-961d-683d510e2014","page_url":"http://127.0.0.1:21000/verifications/007007c3-9757-4b15-961d-683d510e2014","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-3a86-7a18-8e15-26865690838e","cooldown_bucket":"2027-01-04T14:35:15.462359Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:36:00.462359Z","entry_point":"signup","settings_version":2,"created_at":"2027-01-04T14:35:15.462359Z","suggested_email":null}	202	01a2e120-3a84-7406-b224-0ae8a95641be	2027-01-04 14:35:15.462359+00	1
01a2e120-3a9e-7c20-9776-bbf485807126	883ef352-297b-1ea3-ebbe-9319308ca37c	stored-key	\\x88fa44fbf26bae8891bdaa93bb9de44f	sent	{"command_id":"01a2e120-3a9e-7c20-9776-bbf485807126","verification_id":"d457e010-e63b-441f-8290-894555f340a6","page_url":"http://127.0.0.1:21000/verifications/d457e010-e63b-441f-8290-894555f340a6","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-3a9e-7c21-92ba-78073a23054e","cooldown_bucket":"2027-01-04T14:35:15.486596Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:36:00.486596Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T14:35:15.486596Z","suggested_email":null}	201	01a2e120-3a9d-7bd6-b53d-ca132d7ca4ab	2027-01-04 14:35:15.486596+00	1
01a2e120-3c99-7971-b68c-95e3fa64e0d5	4c770017-90b1-7928-a910-67d7c2af6591	D437GBNVQNXAMTRUXJYWLJBJKC	\\x22ff1ee3179d0c41d4c87e12d3b37cf7	sent	{"command_id":"01a2e120-3c99-7971-b68c-95e3fa64e0d5","verification_id":"ccd3271e-2e43-42a6-b33b-a63da5c8e87f","page_url":"http://127.0.0.1:21000/verifications/ccd3271e-2e43-42a6-b33b-a63da5c8e87f","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-3c99-7974-9730-41f69bb61bfe","cooldown_bucket":"2027-01-04T14:35:15.99256Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:40:15.99256Z","entry_point":"api_create","settings_version":8,"created_at":"2027-01-04T14:35:15.99256Z","suggested_email":null}	201	01a2e120-3c94-7e09-a8fc-2262ebf85469	2027-01-04 14:35:15.99256+00	2
01a2e120-3e19-7521-a018-038fa12b2f71	ef32c77d-c8f3-275e-38ae-7505595c1b6f	NSSWM7452UPDO4AKU4KRPON4SP	\\x3458772f4212ce26f0a5386e5a837545	started	{"command_id":"01a2e120-3e19-7521-a018-038fa12b2f71","verification_id":"0470bd29-b791-40e7-ac3b-ec8d2273ab9e","page_url":"http://127.0.0.1:21000/verifications/0470bd29-b791-40e7-ac3b-ec8d2273ab9e","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e120-3e19-7522-8c24-09313b8eb4f9","cooldown_bucket":"2027-01-04T14:35:16.376371Z","cooldown_overridden":false,"retry_at":"2027-01-04T14:36:01.376371Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T14:35:16.376371Z","suggested_email":null}	201	01a2e120-3e11-7ad6-8c19-db383736f542	2027-01-04 14:35:16.376371+00	1
\.
COPY public.verification_resend_receipts (command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden, cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at, had_no_limits) FROM stdin;
01a2e120-39cc-7ec2-af88-0ba1b73148dd	b9b38a9b-1970-b539-0690-a5bb9e9217e6	IFI5ZRFXTY5WV4VAW6ZN2QR6OP	6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab	api_create	sent	\N	f	2027-01-04 14:35:15.276067+00	2027-01-04 14:36:00.276067+00	1	issued	01a2e120-39cc-7ec3-a04d-b6b7ab64de09	2	2027-01-04 14:35:15.276067+00	f
01a2e120-3a21-7c10-a8e2-b56f2df4776c	66a2532c-8a82-8290-a51c-91b0edce668f	E5CC23LFODZ5TQ3MBI6BNMJF6X	6c80b0ec-296a-4dd0-a126-3bdcf4343d5a	api_create	sent	\N	f	2027-01-04 14:35:15.361507+00	2027-01-04 14:36:00.361507+00	1	issued	01a2e120-3a21-7c12-9604-e7b11f4a5fbd	2	2027-01-04 14:35:15.361507+00	f
01a2e120-3a65-75b8-9103-621f8f6a56ce	a5023593-ea57-4042-4c46-7d57be4e809f	stored-key	7014c57c-b8f9-4a6f-acde-7999469442a3	api_create	sent	\N	f	2027-01-04 14:35:15.429101+00	2027-01-04 14:36:00.429101+00	1	issued	01a2e120-3a65-75b9-8b5f-4f872f489a93	2	2027-01-04 14:35:15.429101+00	f
01a2e120-3a86-7a17-8e71-63219e9d4096	9e0e0dc3-b8c9-1998-96a0-8c56804b203a	6bfe0851603eba2df52dae90bfb723bd	007007c3-9757-4b15-961d-683d510e2014	signup	sent	\N	f	2027-01-04 14:35:15.462359+00	2027-01-04 14:36:00.462359+00	1	issued	01a2e120-3a86-7a18-8e15-26865690838e	2	2027-01-04 14:35:15.462359+00	f
01a2e120-3a9e-7c20-9776-bbf485807126	883ef352-297b-1ea3-ebbe-9319308ca37c	stored-key	d457e010-e63b-441f-8290-894555f340a6	api_create	sent	\N	f	2027-01-04 14:35:15.486596+00	2027-01-04 14:36:00.486596+00	1	issued	01a2e120-3a9e-7c21-92ba-78073a23054e	2	2027-01-04 14:35:15.486596+00	f
01a2e120-3c99-7971-b68c-95e3fa64e0d5	4c770017-90b1-7928-a910-67d7c2af6591	D437GBNVQNXAMTRUXJYWLJBJKC	ccd3271e-2e43-42a6-b33b-a63da5c8e87f	api_create	sent	\N	f	2027-01-04 14:35:15.99256+00	2027-01-04 14:40:15.99256+00	1	issued	01a2e120-3c99-7974-9730-41f69bb61bfe	8	2027-01-04 14:35:15.99256+00	f
01a2e120-3e19-7521-a018-038fa12b2f71	ef32c77d-c8f3-275e-38ae-7505595c1b6f	NSSWM7452UPDO4AKU4KRPON4SP	0470bd29-b791-40e7-ac3b-ec8d2273ab9e	api_create	sent	\N	f	2027-01-04 14:35:16.376371+00	2027-01-04 14:36:01.376371+00	1	issued	01a2e120-3e19-7522-8c24-09313b8eb4f9	2	2027-01-04 14:35:16.376371+00	f
\.
COPY public.verifications (id, user_id, email, address, address_hash, mailbox_hash, status, method, cancel_cause, locale, return_url, state, created_at, verified_at, cancelled_at, continue_url, corrected_to, app_id, is_change, tag, first_tag, purpose, context, description, methods, is_spent) FROM stdin;
6b6dfcb4-b52e-4d2b-83f0-1ac35885ccab	b9b38a9b-1970-b539-0690-a5bb9e9217e6	proven@example.com	proven@example.com	\\xca757d09e928fa81641a4002a52e1135	\\xf9aa3f8b6b8e95d94d6b9248cde99d70	verified	link	\N				2027-01-04 14:35:15.276067+00	2027-01-04 14:35:15.356715+00	\N		\N	1	f		\N	verify			both	f
6c80b0ec-296a-4dd0-a126-3bdcf4343d5a	66a2532c-8a82-8290-a51c-91b0edce668f	bounced@example.com	bounced@example.com	\\x2feec9edf1340a0f290e5b9a6b8333e0	\\x15f17e05fabb5594c70ead1b9608416f	pending	\N	\N				2027-01-04 14:35:15.361507+00	\N	\N		\N	1	f		\N	verify			both	f
7014c57c-b8f9-4a6f-acde-7999469442a3	a5023593-ea57-4042-4c46-7d57be4e809f	Pending@example.com	pending@example.com	\\x88ad59056c6ad9130192060181c31fa7	\\xa88d9ab52febb95e1fb6bd5dfd40ee68	pending	\N	\N		https://app.example.com/verified	s	2027-01-04 14:35:15.429101+00	\N	\N		\N	1	f		\N	verify			both	f
007007c3-9757-4b15-961d-683d510e2014	9e0e0dc3-b8c9-1998-96a0-8c56804b203a	hosted@example.com	hosted@example.com	\\x23aac315e2bc92ded8d6e16e5ddebe17	\\x625f18c0b414915274a5bcf6eee8d6a4	pending	\N	\N				2027-01-04 14:35:15.462359+00	\N	\N		\N	1	f		\N	verify			both	f
d457e010-e63b-441f-8290-894555f340a6	883ef352-297b-1ea3-ebbe-9319308ca37c	approver@example.com	approver@example.com	\\x594d105f309c2b2b94c724b7a6ab330a	\\x2616fc0457070d46161e4e30e48df7fa	pending	\N	\N				2027-01-04 14:35:15.486596+00	\N	\N		\N	1	f		\N	approve	delete:17	Delete project 17	code	f
ccd3271e-2e43-42a6-b33b-a63da5c8e87f	4c770017-90b1-7928-a910-67d7c2af6591	shopper@example.com	shopper@example.com	\\x976694025721146050e101d05119b3e9	\\x745e9db949ff98740f1883fbfd5b49de	pending	\N	\N	sw			2027-01-04 14:35:15.99256+00	\N	\N		\N	2	f	frozen	\N	verify			both	f
0470bd29-b791-40e7-ac3b-ec8d2273ab9e	ef32c77d-c8f3-275e-38ae-7505595c1b6f	queued@example.com	queued@example.com	\\x3b4aefd889b79dbdb5db21d775ddec08	\\xb4d961e1798cbc982ba62dbc9627e93a	pending	\N	\N	de			2027-01-04 14:35:16.376371+00	\N	\N		\N	1	f		\N	verify			both	f
\.
COPY public.webhook_attempts (message_id, created_at, answer) FROM stdin;
\.
COPY public.webhook_endpoints (id, url, sealed_secret, created_at, disabled_at, app_id, events) FROM stdin;
281bcfc1-42e2-47a8-973a-7da52f9ae75b	https://app.example.com/webhook	\\xaa3644d3313047e2c6faf1f780f11f086ac11b154ceeaa12c50258a83858e5675661eaeefbda52716e8f24d037782b431fc39466e0249d4ab54edd8d	2027-01-04 14:35:16.359373+00	\N	1	{verification.verified,mail.bounced,mail.failed,user.erased}
\.
COPY public.webhook_messages (id, endpoint_id, user_id, type, body, state, created_at) FROM stdin;
ce2d7ef0-e2a2-4f5f-a193-535249d18399	281bcfc1-42e2-47a8-973a-7da52f9ae75b	\N	user.erased	{"type":"user.erased","timestamp":"2027-01-04T14:35:16.403552Z","data":{"user_id":"erased"}}	pending	2027-01-04 14:35:16.40422+00
\.
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 30, true);
SELECT pg_catalog.setval('public.river_job_id_seq', 8, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_key_hash_key UNIQUE (key_hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.apps
    ADD CONSTRAINT apps_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.apps
    ADD CONSTRAINT apps_public_url_key UNIQUE (public_url);
ALTER TABLE ONLY public.apps
    ADD CONSTRAINT apps_slug_key UNIQUE (slug);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_request_key_actor_key UNIQUE (request_key, actor);
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (address_hash);
ALTER TABLE ONLY public.browser_proofs
    ADD CONSTRAINT browser_proofs_pkey PRIMARY KEY (secret_hash);
ALTER TABLE ONLY public.command_replays
    ADD CONSTRAINT command_replays_pkey PRIMARY KEY (correlation_id);
ALTER TABLE ONLY public.counted_people
    ADD CONSTRAINT counted_people_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (app_id, day, metric, label, purpose);
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_pkey PRIMARY KEY (outbox_event_id, created_at);
ALTER TABLE ONLY public.delivery_reports
    ADD CONSTRAINT delivery_reports_pkey PRIMARY KEY (outbox_event_id, kind);
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_pkey PRIMARY KEY (verification_id, version);
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_token_hash_key UNIQUE (link_hash);
ALTER TABLE ONLY public.experiment_sides
    ADD CONSTRAINT experiment_sides_pkey PRIMARY KEY (experiment, in_trial);
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.form_outcomes
    ADD CONSTRAINT form_outcomes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hash_key
    ADD CONSTRAINT hash_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.nonces
    ADD CONSTRAINT nonces_pkey PRIMARY KEY (nonce_hash);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_email_key UNIQUE (email);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox_events
    ADD CONSTRAINT outbox_events_message_id_key UNIQUE (message_id);
ALTER TABLE ONLY public.outbox_events
    ADD CONSTRAINT outbox_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.proven_corrections
    ADD CONSTRAINT proven_corrections_pkey PRIMARY KEY (mistyped_id);
ALTER TABLE ONLY public.public_urls
    ADD CONSTRAINT public_urls_pkey PRIMARY KEY (url);
ALTER TABLE ONLY public.refusals
    ADD CONSTRAINT refusals_pkey PRIMARY KEY (outbox_event_id);
ALTER TABLE ONLY public.relay_faults
    ADD CONSTRAINT relay_faults_pkey PRIMARY KEY (relay);
ALTER TABLE ONLY public.reminded_mailboxes
    ADD CONSTRAINT reminded_mailboxes_pkey PRIMARY KEY (mailbox_hash, created_at);
ALTER TABLE ONLY public.reminders
    ADD CONSTRAINT reminders_pkey PRIMARY KEY (verification_id);
ALTER TABLE ONLY public.replaced_webhook_secrets
    ADD CONSTRAINT replaced_webhook_secrets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (result_hash);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_verification_id_token_version_key UNIQUE (verification_id, token_version);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.second_factors
    ADD CONSTRAINT second_factors_pkey PRIMARY KEY (operator_id);
ALTER TABLE ONLY public.sends
    ADD CONSTRAINT sends_pkey PRIMARY KEY (mailbox_hash, created_at);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.settings_versions
    ADD CONSTRAINT settings_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.signup_guesses
    ADD CONSTRAINT signup_guesses_pkey PRIMARY KEY (correlation_id);
ALTER TABLE ONLY public.strikes
    ADD CONSTRAINT strikes_pkey PRIMARY KEY (subject_hash, created_at);
ALTER TABLE ONLY public.task_items
    ADD CONSTRAINT task_items_pkey PRIMARY KEY (verification_id, task_id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.token_uses
    ADD CONSTRAINT token_uses_pkey PRIMARY KEY (correlation_id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.verification_commands
    ADD CONSTRAINT verification_commands_idempotency_key_user_id_key UNIQUE (idempotency_key, user_id);
ALTER TABLE ONLY public.verification_commands
    ADD CONSTRAINT verification_commands_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_pkey PRIMARY KEY (command_id);
ALTER TABLE ONLY public.verifications
    ADD CONSTRAINT verifications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_attempts
    ADD CONSTRAINT webhook_attempts_pkey PRIMARY KEY (message_id, created_at);
ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_url_key UNIQUE (app_id, url);
ALTER TABLE ONLY public.webhook_messages
    ADD CONSTRAINT webhook_messages_pkey PRIMARY KEY (id);
CREATE INDEX attempts_by_provider_id ON public.delivery_attempts USING btree (provider_message_id) WHERE (provider_message_id <> ''::text);
CREATE INDEX audit_by_action ON public.audit_log USING btree (action, created_at);
CREATE INDEX audit_log_created_at_idx ON public.audit_log USING btree (created_at);
CREATE INDEX audit_log_user_id_idx ON public.audit_log USING btree (user_id) WHERE (user_id IS NOT NULL);
CREATE INDEX blocks_created_at_idx ON public.blocks USING btree (created_at);
CREATE INDEX blocks_verification_id_idx ON public.blocks USING btree (verification_id);
CREATE INDEX browser_proofs_by_proven ON public.browser_proofs USING btree (proven_id);
CREATE INDEX browser_proofs_by_token ON public.browser_proofs USING btree (verification_id, token_version);
CREATE INDEX changes_by_user ON public.ledger_changes USING btree (user_id);
CREATE INDEX commands_by_time ON public.verification_commands USING btree (created_at, app_id);
CREATE INDEX corrected_attempts ON public.verifications USING btree (corrected_to) WHERE (corrected_to IS NOT NULL);
CREATE INDEX current_by_user ON public.verifications USING btree (user_id, created_at) WHERE ((cancelled_at IS NULL) AND (NOT is_spent));
CREATE INDEX email_verification_tokens_issued_at_expires_at_idx ON public.email_verification_tokens USING btree (issued_at, expires_at);
CREATE INDEX form_outcomes_by_operator ON public.form_outcomes USING btree (operator_id, created_at);
CREATE INDEX mails_by_user ON public.verification_resend_receipts USING btree (user_id, created_at) WHERE ((decision = 'sent'::public.decision) AND (entry_point <> 'api_create'::public.entry_point));
CREATE INDEX nonces_created_at_idx ON public.nonces USING btree (created_at);
CREATE UNIQUE INDEX one_open_token ON public.email_verification_tokens USING btree (verification_id) WHERE (COALESCE(consumed_at, revoked_at) IS NULL);
CREATE UNIQUE INDEX one_running_experiment ON public.experiments USING btree (app_id) WHERE (ended_at IS NULL);
CREATE INDEX open_refusals ON public.refusals USING btree (relay) WHERE (run_ended_at IS NULL);
CREATE INDEX outbox_events_verification_id_created_at_idx ON public.outbox_events USING btree (verification_id, created_at);
CREATE INDEX people_to_recount ON public.counted_people USING btree (recount_at) WHERE (recount_at IS NOT NULL);
CREATE INDEX queued_events ON public.outbox_events USING btree (created_at) WHERE (settled_at IS NULL);
CREATE INDEX queued_urgent_events ON public.outbox_events USING btree (created_at) WHERE ((settled_at IS NULL) AND (class <> 'bulk'::public.mail_class));
CREATE INDEX reasons_with_addresses ON public.audit_log USING btree (id) WHERE (reason ~ '@|%40'::text);
CREATE INDEX reminded_by_time ON public.reminded_mailboxes USING btree (created_at);
CREATE INDEX reminders_by_app ON public.reminders USING btree (app_id, due_at);
CREATE INDEX replaced_secrets_by_endpoint ON public.replaced_webhook_secrets USING btree (endpoint_id);
CREATE INDEX replays_by_command ON public.command_replays USING btree (command_id, created_at);
CREATE INDEX revoked_tokens ON public.email_verification_tokens USING btree (issued_at) WHERE (revoked_at IS NOT NULL);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE INDEX sends_client_hash_created_at_idx ON public.sends USING btree (client_hash, created_at) WHERE (client_hash IS NOT NULL);
CREATE INDEX sends_created_at_idx ON public.sends USING btree (created_at);
CREATE INDEX sessions_expires_at_idx ON public.sessions USING btree (expires_at);
CREATE INDEX settings_by_app ON public.settings_versions USING btree (app_id, version);
CREATE INDEX signup_guesses_by_verification ON public.signup_guesses USING btree (verification_id, token_version);
CREATE INDEX spent_by_user ON public.verifications USING btree (user_id, address_hash) WHERE is_spent;
CREATE INDEX strikes_created_at_idx ON public.strikes USING btree (created_at);
CREATE INDEX successors ON public.users USING btree (successor_for) WHERE (successor_for IS NOT NULL);
CREATE INDEX task_items_in_order ON public.task_items USING btree (task_id, outcome, since, verification_id) WHERE (task_id IS NOT NULL);
CREATE INDEX tasks_created_at_idx ON public.tasks USING btree (created_at);
CREATE INDEX tokens_by_expiry ON public.email_verification_tokens USING btree (expires_at, app_id);
CREATE INDEX troubled_events ON public.outbox_events USING btree (created_at) WHERE (trouble IS NOT NULL);
CREATE INDEX undelivered_webhooks ON public.webhook_messages USING btree (endpoint_id, state, created_at) WHERE (state <> 'delivered'::public.webhook_state);
CREATE INDEX users_by_experiment ON public.users USING btree (experiment, created_at, id) WHERE (experiment IS NOT NULL);
CREATE UNIQUE INDEX users_by_external_id ON public.users USING btree (external_id, app_id, origin);
CREATE INDEX uses_by_request ON public.token_uses USING btree (request_hash, verification_id, created_at) WHERE (request_hash IS NOT NULL);
CREATE INDEX uses_by_verification ON public.token_uses USING btree (verification_id, created_at);
CREATE INDEX verification_commands_correlation_id_idx ON public.verification_commands USING btree (correlation_id);
CREATE INDEX verification_resend_receipts_created_at_idx ON public.verification_resend_receipts USING btree (created_at);
CREATE UNIQUE INDEX verification_resend_receipts_outbox_event_id_idx ON public.verification_resend_receipts USING btree (outbox_event_id) WHERE (outbox_event_id IS NOT NULL);
CREATE INDEX verification_resend_receipts_reason_created_at_idx ON public.verification_resend_receipts USING btree (reason, created_at) WHERE (reason IS NOT NULL);
CREATE INDEX verification_resend_receipts_verification_id_created_at_idx ON public.verification_resend_receipts USING btree (verification_id, created_at);
CREATE INDEX verifications_by_address ON public.verifications USING btree (address, created_at);
CREATE INDEX verifications_by_purpose ON public.verifications USING btree (app_id, purpose, created_at, id) WHERE (created_at < 'infinity'::timestamp with time zone);
CREATE INDEX verifications_by_tag ON public.verifications USING btree (app_id, tag, created_at, id) WHERE (tag <> ''::text);
CREATE INDEX verifications_by_user ON public.verifications USING btree (user_id, created_at);
CREATE INDEX webhook_messages_created_at_idx ON public.webhook_messages USING btree (created_at);
CREATE INDEX webhook_messages_user_id_idx ON public.webhook_messages USING btree (user_id);
CREATE TRIGGER log_change AFTER UPDATE OF revoked_at ON public.email_verification_tokens FOR EACH ROW EXECUTE FUNCTION public.log_ledger_change();
CREATE TRIGGER log_change AFTER UPDATE OF state ON public.outbox_events FOR EACH ROW WHEN ((new.state <> old.state)) EXECUTE FUNCTION public.log_ledger_change();
CREATE TRIGGER log_change AFTER INSERT ON public.signup_guesses FOR EACH ROW EXECUTE FUNCTION public.log_ledger_change();
CREATE TRIGGER log_change AFTER INSERT ON public.token_uses FOR EACH ROW WHEN ((new.outcome <> 'confirmed'::public.outcome)) EXECUTE FUNCTION public.log_ledger_change();
CREATE TRIGGER log_change AFTER INSERT ON public.verification_resend_receipts FOR EACH ROW EXECUTE FUNCTION public.log_ledger_change();
CREATE TRIGGER log_change AFTER UPDATE OF status ON public.verifications FOR EACH ROW WHEN ((new.status <> old.status)) EXECUTE FUNCTION public.log_ledger_change();
CREATE TRIGGER log_delivery AFTER UPDATE OF state ON public.outbox_events FOR EACH ROW WHEN (((new.state <> old.state) AND (new.carried_by IS NULL) AND ((new.state = ANY (ARRAY['delivered'::public.delivery, 'bounced'::public.delivery])) OR ((new.state = 'failed'::public.delivery) AND (new.trouble = 'no_such_mailbox'::public.trouble))))) EXECUTE FUNCTION public.log_delivery();
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.browser_proofs
    ADD CONSTRAINT browser_proofs_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.command_replays
    ADD CONSTRAINT command_replays_command_id_fkey FOREIGN KEY (command_id) REFERENCES public.verification_commands(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.counted_people
    ADD CONSTRAINT counted_people_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.delivery_reports
    ADD CONSTRAINT delivery_reports_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.experiment_sides
    ADD CONSTRAINT experiment_sides_experiment_fkey FOREIGN KEY (experiment) REFERENCES public.experiments(id);
ALTER TABLE ONLY public.outbox_events
    ADD CONSTRAINT outbox_events_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.proven_corrections
    ADD CONSTRAINT proven_corrections_mistyped_id_fkey FOREIGN KEY (mistyped_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.public_urls
    ADD CONSTRAINT public_urls_slug_fkey FOREIGN KEY (slug) REFERENCES public.apps(slug);
ALTER TABLE ONLY public.refusals
    ADD CONSTRAINT refusals_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.reminders
    ADD CONSTRAINT reminders_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.replaced_webhook_secrets
    ADD CONSTRAINT replaced_webhook_secrets_endpoint_id_fkey FOREIGN KEY (endpoint_id) REFERENCES public.webhook_endpoints(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.second_factors
    ADD CONSTRAINT second_factors_operator_id_fkey FOREIGN KEY (operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.signup_guesses
    ADD CONSTRAINT signup_guesses_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_items
    ADD CONSTRAINT task_items_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_items
    ADD CONSTRAINT task_items_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.token_uses
    ADD CONSTRAINT token_uses_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_command_id_fkey FOREIGN KEY (command_id) REFERENCES public.verification_commands(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id);
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id);
ALTER TABLE ONLY public.verifications
    ADD CONSTRAINT verifications_corrected_to_fkey FOREIGN KEY (corrected_to) REFERENCES public.verifications(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.verifications
    ADD CONSTRAINT verifications_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_attempts
    ADD CONSTRAINT webhook_attempts_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.webhook_messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_messages
    ADD CONSTRAINT webhook_messages_endpoint_id_fkey FOREIGN KEY (endpoint_id) REFERENCES public.webhook_endpoints(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_messages
    ADD CONSTRAINT webhook_messages_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
REVOKE ALL ON FUNCTION public.log_delivery() FROM PUBLIC;
REVOKE ALL ON FUNCTION public.log_ledger_change() FROM PUBLIC;
REVOKE ALL ON FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) FROM PUBLIC;
