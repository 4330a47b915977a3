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
9fb043d4-4180-4c09-91b4-9d1160b1dfa8	tests	all	\\xa1267d4fb4e381ea46be8b67dfca8b072fdb9ebf428f0b9463c9b50e6e4066bb	2027-01-04 11:57:25.608975+00	\N	54sf	1
cbfa32db-0ad7-4953-abb5-86ea513a67c7	tests	all	\\x4b2468e73118498ca097c30e67d5d244eda862ddbcf0b56a3b5b3ad0c1ad9e7f	2027-01-04 11:57:28.934773+00	\N	uimj	2
\.
COPY public.apps (id, slug, name, closed_at, public_url, expiries_until, experiment, trial_version, trial_share, expiry_events_from, expiries_until_token) FROM stdin;
2	shop	Shop	\N	\N	2027-01-04 11:57:28.640178+00	1	8	50	2027-01-04 11:57:28.640178+00	ffffffff-ffff-ffff-ffff-ffffffffffff
1	default	Default	\N	\N	2027-01-04 11:57:24.762749+00	\N	0	0	2027-01-04 11:57:30.552001+00	ffffffff-ffff-ffff-ffff-ffffffffffff
\.
COPY public.audit_log (id, actor, action, subject, reason, user_id, request_key, created_at, times) FROM stdin;
01a2e08f-b9b3-7bc3-91dd-5d76acac922d	command line	operator_add	support@example.com as support		\N	\N	2027-01-04 11:57:25.305907+00	1
01a2e08f-ba61-7369-9565-8ecd6a7ddc91	command line	operator_add	product@example.com as product		\N	\N	2027-01-04 11:57:25.473308+00	1
01a2e08f-bae7-7251-a3a7-66286b10295f	command line	operator_add	owner@example.com as owner		\N	\N	2027-01-04 11:57:25.607254+00	1
01a2e08f-baea-7b14-afd4-3ec9b97c7711	command line	api_key_create	tests (…54sf)		\N	\N	2027-01-04 11:57:25.610779+00	1
01a2e08f-c502-78cf-8e33-d69131cc6766	command line	settings_change	version 2: cooldown, return_urls, product_name, mail_subject_de		\N	\N	2027-01-04 11:57:28.195312+00	1
01a2e08f-c6c8-7217-a929-595c7a81afa4	command line	app_add	shop		\N	\N	2027-01-04 11:57:28.648849+00	1
01a2e08f-c76f-7675-9564-6448d357c412	command line	settings_change	version 4: remind_after, public_signup, mail_footer, privacy_url, in the app shop		\N	\N	2027-01-04 11:57:28.819565+00	1
01a2e08f-c7e7-732d-ab92-c307bab4e657	command line	api_key_create	tests (…uimj), in the app shop		\N	\N	2027-01-04 11:57:28.935785+00	1
01a2e08f-c85f-7507-a9ed-c64b1f277fc2	command line	settings_change	version 5: wording_sw, in the app shop		\N	\N	2027-01-04 11:57:29.055738+00	1
01a2e08f-c8dc-737c-917f-930ea64562f5	command line	settings_change	version 6: stylesheet, in the app shop		\N	\N	2027-01-04 11:57:29.182934+00	1
01a2e08f-c9f7-78cb-87d6-f072c282dcbe	command line	settings_change	version 7: mail_layout, in the app shop		\N	\N	2027-01-04 11:57:29.468599+00	1
01a2e08f-ca8e-7d19-b09a-777c75acbd95	command line	experiment_start	experiment 1, on 50%: cooldown, in the app shop		\N	\N	2027-01-04 11:57:29.615221+00	1
01a2e08f-cbd7-78fa-afea-3160d127ad18	support@example.com	sign_in	by password, from 127.0.0.1		\N	\N	2027-01-04 11:57:29.944132+00	1
01a2e08f-ccdb-796c-bd99-6d61a1efdd00	support@example.com	second_factor_enrol	support@example.com		\N	\N	2027-01-04 11:57:30.203878+00	1
01a2e08f-ce38-7d34-a988-9c166ea0db41	command line	webhook_add	https://app.example.com/… (endpoint c8bda423)		\N	\N	2027-01-04 11:57:30.555368+00	1
01a2e08f-ce87-7ef7-85a5-e0d102167849	API key tests (…54sf)	erase	a person		\N	\N	2027-01-04 11:57:30.634414+00	1
\.
COPY public.blocks (address_hash, kind, verification_id, created_at, expires_at, by_operator, address, bounced_until) FROM stdin;
\\xeb83d36a61619041a471fd235905b000	hard_bounce	220a1665-b6d7-4630-8f7e-c103701ed909	2027-01-04 11:57:28.402361+00	2027-02-03 11:57:28.402361+00	f	\N	\N
\.
COPY public.browser_proofs (secret_hash, proven_id, verification_id, token_version, expires_at) FROM stdin;
\.
COPY public.command_replays (correlation_id, command_id, conflict, created_at) FROM stdin;
\.
COPY public.counted_people (user_id, started_at, settings_version, language, tag, provider, was_mailed, was_reminded, first_proof_at, drop_off, recount_at) FROM stdin;
becc0fa9-552d-07b4-88a5-e7dd668d60d5	2027-01-04 11:57:28.452568+00	2	en		other	t	f	\N		2027-01-05 11:57:28.452568+00
d530a69f-bae5-84d1-241b-3145f7f8b2e3	2027-01-04 11:57:28.33994+00	2	en		other	t	f	\N	bounced	2027-01-05 11:57:28.33994+00
64d690a3-d1ca-0d19-9e06-bf0047eca1fc	2027-01-04 11:57:28.413644+00	2	en		other	t	f	\N		2027-01-05 11:57:28.413644+00
509073b6-415e-4260-5fdc-90151badb2cf	2027-01-04 11:57:28.211257+00	2	en		other	t	f	2027-01-04 11:57:28.328955+00		\N
6c333e03-52cd-4cb1-4f26-f9e7bbb994c1	2027-01-04 11:57:29.63689+00	7	sw	frozen	other	t	f	\N		2027-01-05 11:57:29.63689+00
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
2027-01-04	started_by_side	1 current	1	2	verify
2027-01-04	started_by_tag	frozen	1	2	verify
2027-01-04	started_by_version	7	1	2	verify
2027-01-04	decisions	blocked	1	1	verify
2027-01-04	funnel	started	5	1	verify
2027-01-04	lost	no_mail	1	1	verify
2027-01-04	started_by_language	en	5	1	verify
2027-01-04	started_by_provider	other	5	1	verify
2027-01-04	started_by_version	2	5	1	verify
\.
COPY public.delivery_attempts (outbox_event_id, created_at, stage, trouble, reply, cause, relay, provider_message_id) FROM stdin;
01a2e08f-c518-7482-b1fe-0d3c6977499e	2027-01-04 11:57:28.251149+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:33229	
01a2e08f-c594-7405-a3fa-c528ebff95b3	2027-01-04 11:57:28.347511+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:33229	
01a2e08f-c5df-70ed-950f-3817b0279d11	2027-01-04 11:57:28.423979+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:33229	
01a2e08f-c604-7cbb-a6af-83ac5ad87c09	2027-01-04 11:57:28.478534+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:33229	
01a2e08f-c622-760e-89e6-ca24ce7005c9	2027-01-04 11:57:28.499382+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:33229	
01a2e08f-caa5-7d37-b645-998d8a139007	2027-01-04 11:57:29.664697+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:33229	
\.
COPY public.delivery_reports (outbox_event_id, kind, source, detail, created_at, cause) FROM stdin;
01a2e08f-c594-7405-a3fa-c528ebff95b3	hard_bounce	report	5.1.1 smtp; 550 5.1.1 No such user	2027-01-04 11:57:28.400533+00	no_such_mailbox
\.
COPY public.email_verification_tokens (verification_id, version, user_id, id, key_id, link_hash, wrong_guesses, issued_at, expires_at, code_expires_at, consumed_at, revoked_at, app_id, paused_at, unpaused_expires_at) FROM stdin;
f47f76e7-60e6-418c-b49c-579801c5d681	1	509073b6-415e-4260-5fdc-90151badb2cf	eb8acc57-a8d2-46de-b337-f7c2a0ed0b7c	60cd2987	\\xf07100ee24e9b154bf9ecc49704f1435bc6cc6ed74c59dc7a5aca39484fb9c7f	0	2027-01-04 11:57:28.211257+00	2027-01-05 11:57:28.211257+00	2027-01-04 12:27:28.211257+00	2027-01-04 11:57:28.328955+00	\N	1	\N	\N
220a1665-b6d7-4630-8f7e-c103701ed909	1	d530a69f-bae5-84d1-241b-3145f7f8b2e3	5ca83e44-d7c7-477d-aa5f-ea31d7e05920	60cd2987	\\xa4ce9830a5385aca3dfb736cbed6ad3363bfa1d36bbbf5331c45fc5f63b56353	0	2027-01-04 11:57:28.33994+00	2027-01-05 11:57:28.33994+00	2027-01-04 12:27:28.33994+00	\N	\N	1	\N	\N
f5124dba-13e7-4248-9a3a-ad218363c518	1	64d690a3-d1ca-0d19-9e06-bf0047eca1fc	44b3861e-26e5-4ee8-8a38-5aff8df53559	60cd2987	\\x8635243bdbc2c234708479b354620b276df8c3e187de23c5bef8723ebe40ccef	0	2027-01-04 11:57:28.413644+00	2027-01-05 11:57:28.413644+00	2027-01-04 12:27:28.413644+00	\N	\N	1	\N	\N
5a7b91d4-4dbd-428c-83b0-f8b6609f68cd	1	becc0fa9-552d-07b4-88a5-e7dd668d60d5	7eb638fd-98af-4429-b70d-b07948766f7f	60cd2987	\\x47c423b1d9f1df8f8a8ef32c037b5e3725318718b634081adde6aff866878a73	0	2027-01-04 11:57:28.452568+00	2027-01-05 11:57:28.452568+00	2027-01-04 12:27:28.452568+00	\N	\N	1	\N	\N
e77b24c8-fbcc-4811-b4e9-49dcadcaa803	1	54bff560-8384-4020-0631-493451117cf6	664e7579-3645-481d-abcd-7530245b3e39	60cd2987	\\xad414383c4c48ed57ce9d61b377992f9a9b1661275ef7ed648ef1dc820488116	0	2027-01-04 11:57:28.482132+00	2027-01-04 12:07:28.482132+00	2027-01-04 12:07:28.482132+00	\N	\N	1	\N	\N
4ba97aef-bcfd-4c6c-89b6-319339fe07c5	1	6c333e03-52cd-4cb1-4f26-f9e7bbb994c1	7cd7b73d-3974-442a-8265-412fb9ab5446	60cd2987	\\xc363f19e73dadb8355ea31be8d5853e7db44940ca1f3e5915692eec5292fa0a2	0	2027-01-04 11:57:29.63689+00	2027-01-05 11:57:29.63689+00	2027-01-04 12:27:29.63689+00	\N	\N	2	\N	\N
90933e29-7146-426b-ae83-eec23a4ea3a0	1	925088e0-ed1b-43e1-393c-eec9d2bf84fd	85cc30e3-b8ac-4359-bcea-b81a6a203937	60cd2987	\\xb490c0298f1f14d5f92549c339822ed996b755ad83d10fed99919b3fdc9b6a48	0	2027-01-04 11:57:30.588624+00	2027-01-05 11:57:30.588624+00	2027-01-04 12:27:30.588624+00	\N	\N	1	\N	\N
\.
COPY public.experiment_sides (experiment, in_trial, people, verified, mails, bounced, complained) FROM stdin;
\.
COPY public.experiments (id, app_id, current_values, trial_values, share, difference, planned, time_to_verify, author, note, started_at, ended_at, kept, counted_until, counted_user) FROM stdin;
1	2	{"cooldown": "60s"}	{"cooldown": "5m"}	50	5	3130	26:00:00	command line		2027-01-04 11:57:29.611815+00	\N	f	1970-01-01 00:00:00+00	00000000-0000-0000-0000-000000000000
\.
COPY public.form_outcomes (id, operator_id, claimed_until, done, sealed, expires_at, created_at) FROM stdin;
7309d83e-60a1-23bd-fb22-baa026444e9b	cafe7ef4-9c8e-42ce-9b01-3aaac2ba8d12	2027-01-04 11:57:30.210301+00	t	\\x15f3a12b28a6baeae858a229f255f88fa53ebbd86ebbc7b0b4b635def410005a703b244f002be87f34393ff287c7f738570e2c2505432e842ca4cdd7a82e9cc2bace67ec1993eade2add62487ca1f71b1724852171d548be600d79e6a3aa9d7c792ad2465b390648359193bc0007a7df694d47bdec913e75789df94807da98b86af4f69c540382c47ef6c377884c6d62bec0911d785e95f68e9266fc191168303ad287a5a72fdbd2677e75e608c135128550f6656c81ee7ab7531c35fac9847181724ce116779a76da44e1d016c0bcf8062608f263103ff16530af040d97ca91fa14e1ab12512cf84ab29f222d9f33aeb0417782d8dfc86cdee2cfffacd7b4ecebb60c4d6e026e19d54487ff3f165ec23e0e3ce1e05d92f8eb00f62f373741a8dd7fb9fb617f267852bb404bdf02776e85ada6056082957bde4a80dfe19e7b425003fa8c2d54b543064f18da719deb51fd7c7246ca6aca0d0b4d51c3eb2ddfc4738fe54b398cb4f433331a5a15a5af0ac0157c00ac66dc15ba27161d8e0ed3aeab145d4dd9167955ced55c5850f4869974ae92bc416ff8ccb5bbf3	2027-01-04 12:07:30.210301+00	2027-01-04 11:57:30.074952+00
\.
COPY public.goose_db_version (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2027-01-04 11:57:24.039483
2	1	t	2027-01-04 11:57:24.228928
3	2	t	2027-01-04 11:57:24.231284
4	3	t	2027-01-04 11:57:24.416107
5	4	t	2027-01-04 11:57:24.470341
6	5	t	2027-01-04 11:57:24.555643
7	6	t	2027-01-04 11:57:24.612431
8	7	t	2027-01-04 11:57:24.699244
9	8	t	2027-01-04 11:57:24.721251
10	9	t	2027-01-04 11:57:24.747809
11	10	t	2027-01-04 11:57:24.833704
12	11	t	2027-01-04 11:57:24.851813
13	12	t	2027-01-04 11:57:24.931176
14	13	t	2027-01-04 11:57:24.935192
15	14	t	2027-01-04 11:57:24.955232
16	15	t	2027-01-04 11:57:24.95921
17	16	t	2027-01-04 11:57:24.981249
18	17	t	2027-01-04 11:57:25.003359
19	18	t	2027-01-04 11:57:25.040881
20	19	t	2027-01-04 11:57:25.055269
21	20	t	2027-01-04 11:57:25.071305
22	21	t	2027-01-04 11:57:25.075238
23	22	t	2027-01-04 11:57:25.099265
24	23	t	2027-01-04 11:57:25.107228
25	24	t	2027-01-04 11:57:25.114432
26	25	t	2027-01-04 11:57:25.123257
27	26	t	2027-01-04 11:57:25.135282
28	27	t	2027-01-04 11:57:25.143229
29	28	t	2027-01-04 11:57:25.155257
\.
COPY public.hash_key (only_row, sealed) FROM stdin;
t	\\x2cab5c5f78aa5bc62f8889476e743b80ab82a75b6736aacd5d17db6d45633abfc5fde95eac43a3b0c4c6c373484e80defc9856f81c1aa3841984c949
\.
COPY public.ledger_changes (user_id, kind, row_id) FROM stdin;
925088e0-ed1b-43e1-393c-eec9d2bf84fd	receipt	01a2e08f-ce5d-75db-b0c7-8da54fd5fd77
\.
COPY public.nonces (nonce_hash, created_at) FROM stdin;
\.
COPY public.operators (id, email, role, password_hash, session_epoch, created_at, sso_issuer, sso_subject, password_session_epoch) FROM stdin;
aabd2593-f9c9-4dca-8d85-f40af02d1862	product@example.com	product	$argon2id$v=19$m=19456,t=2,p=1$Byu9pzGNwBEl0vM4PU2SEw$ioo7Yr+t5PCYIIpYN+OOQ2xJJkMAT9ECWP1Z1F9v8Lk	1	2027-01-04 11:57:25.473058+00	\N	\N	0
6964ae38-c306-40be-b6b9-0b37c44bc69a	owner@example.com	owner	$argon2id$v=19$m=19456,t=2,p=1$LsL2kEf3RhJpRkPc0qlHDw$VWCKF/3oMHF2RqEy46iwKqLr9WbHNPg3P6AX9ZiNsnQ	1	2027-01-04 11:57:25.603319+00	\N	\N	0
cafe7ef4-9c8e-42ce-9b01-3aaac2ba8d12	support@example.com	support	$argon2id$v=19$m=19456,t=2,p=1$mqVD9fWTmq11hSFRvovT5Q$63u+TEgy6qkxqqI1s9jZrxJ1ZrMAxT5d+q7B/9Frvxg	2	2027-01-04 11:57:25.299121+00	\N	\N	0
\.
COPY public.outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, state, trouble, created_at, settled_at, without_code, cause, carried_by, is_reminder, class) FROM stdin;
01a2e08f-c518-7482-b1fe-0d3c6977499e	01a2e08f-c518-7481-bf08-cb21781885f0	f47f76e7-60e6-418c-b49c-579801c5d681	1	3e0342c1-93e9-435b-b677-483867b30e5c		2	accepted	\N	2027-01-04 11:57:28.211257+00	2027-01-04 11:57:28.296991+00	f	\N	\N	f	normal
01a2e08f-c594-7405-a3fa-c528ebff95b3	01a2e08f-c594-7404-a1a9-563fbac02df3	220a1665-b6d7-4630-8f7e-c103701ed909	1	cdf5af44-d5e2-4621-9bae-d1f811361d00		2	bounced	hard_bounce	2027-01-04 11:57:28.33994+00	2027-01-04 11:57:28.379045+00	f	no_such_mailbox	\N	f	normal
01a2e08f-c5df-70ed-950f-3817b0279d11	01a2e08f-c5df-70eb-a76e-9ecfd101e98e	f5124dba-13e7-4248-9a3a-ad218363c518	1	a530a14e-6cdc-4e42-940c-218da8d4f086		2	accepted	\N	2027-01-04 11:57:28.413644+00	2027-01-04 11:57:28.46344+00	f	\N	\N	f	normal
01a2e08f-c604-7cbb-a6af-83ac5ad87c09	01a2e08f-c604-7cba-830f-fe0c2605682e	5a7b91d4-4dbd-428c-83b0-f8b6609f68cd	1	d6fef1ef-e081-4291-ae6b-1d3baec750cb		2	accepted	\N	2027-01-04 11:57:28.452568+00	2027-01-04 11:57:28.510228+00	f	\N	\N	f	hosted
01a2e08f-c622-760e-89e6-ca24ce7005c9	01a2e08f-c622-760c-bb45-514fd3a7dd52	e77b24c8-fbcc-4811-b4e9-49dcadcaa803	1	e367e533-1383-4d23-9ac4-494d99b81185		2	accepted	\N	2027-01-04 11:57:28.482132+00	2027-01-04 11:57:28.510228+00	f	\N	\N	f	awaited
01a2e08f-caa5-7d37-b645-998d8a139007	01a2e08f-caa5-7d35-be3b-09044e2019bd	4ba97aef-bcfd-4c6c-89b6-319339fe07c5	1	0c99846d-31e2-4c59-ae35-721ee692303c	sw	7	accepted	\N	2027-01-04 11:57:29.63689+00	2027-01-04 11:57:29.701784+00	f	\N	\N	f	normal
01a2e08f-ce5d-75dc-8a04-16e9ea6fc199	01a2e08f-ce5d-75db-b0c7-8da54fd5fd77	90933e29-7146-426b-ae83-eec23a4ea3a0	1	56ab9d77-53e2-47e1-b4ea-5f373283d530	de	2	queued	\N	2027-01-04 11:57:30.588624+00	\N	f	\N	\N	f	normal
\.
COPY public.proven_corrections (mistyped_id, corrected_id) FROM stdin;
\.
COPY public.public_urls (url, slug) FROM stdin;
http://127.0.0.1:21006	default
\.
COPY public.refusals (outbox_event_id, relay, fate, created_at, run_ended_at) FROM stdin;
\.
COPY public.relay_faults (relay, trouble, stage, reply, renewed_at) FROM stdin;
\.
COPY public.reminded_mailboxes (mailbox_hash, created_at) FROM stdin;
\.
COPY public.reminders (verification_id, due_at, then_at, app_id) FROM stdin;
4ba97aef-bcfd-4c6c-89b6-319339fe07c5	2027-01-04 13:57:29.63689+00	\N	2
\.
COPY public.replaced_webhook_secrets (id, endpoint_id, sealed_secret, expires_at) FROM stdin;
\.
COPY public.results (result_hash, verification_id, token_version, expires_at, redeemed_at, request_hash, proven_id) FROM stdin;
\.
COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
1	completed	1	10000	2027-01-04 11:57:28.230698+00	2027-01-04 11:57:28.207746+00	2027-01-04 11:57:28.298638+00	2027-01-04 11:57:28.207746+00	1	{"event_id": "01a2e08f-c518-7482-b1fe-0d3c6977499e"}	\N	\N	send_mail	{}	mail	{}	\N	\N
2	completed	1	10000	2027-01-04 11:57:28.343766+00	2027-01-04 11:57:28.339687+00	2027-01-04 11:57:28.380064+00	2027-01-04 11:57:28.339687+00	1	{"event_id": "01a2e08f-c594-7405-a3fa-c528ebff95b3"}	\N	\N	send_mail	{}	mail	{}	\N	\N
3	completed	1	10000	2027-01-04 11:57:28.419581+00	2027-01-04 11:57:28.413353+00	2027-01-04 11:57:28.470771+00	2027-01-04 11:57:28.413353+00	1	{"event_id": "01a2e08f-c5df-70ed-950f-3817b0279d11"}	\N	\N	send_mail	{}	mail	{}	\N	\N
4	completed	1	10000	2027-01-04 11:57:28.456933+00	2027-01-04 11:57:28.452302+00	2027-01-04 11:57:28.511968+00	2027-01-04 11:57:28.452302+00	1	{"event_id": "01a2e08f-c604-7cbb-a6af-83ac5ad87c09"}	\N	\N	send_mail	{}	mail_hosted	{}	\N	\N
5	completed	1	10000	2027-01-04 11:57:28.486672+00	2027-01-04 11:57:28.481891+00	2027-01-04 11:57:28.511993+00	2027-01-04 11:57:28.481891+00	1	{"event_id": "01a2e08f-c622-760e-89e6-ca24ce7005c9"}	\N	\N	send_mail	{}	mail_awaited	{}	\N	\N
6	completed	1	10000	2027-01-04 11:57:29.657264+00	2027-01-04 11:57:29.635178+00	2027-01-04 11:57:29.70287+00	2027-01-04 11:57:29.635178+00	1	{"event_id": "01a2e08f-caa5-7d37-b645-998d8a139007"}	\N	\N	send_mail	{}	mail	{}	\N	\N
7	available	0	10000	\N	2027-01-04 11:57:30.583123+00	\N	2027-01-04 11:57:30.583123+00	1	{"event_id": "01a2e08f-ce5d-75dc-8a04-16e9ea6fc199"}	\N	\N	send_mail	{}	mail	{}	\N	\N
8	available	0	11	\N	2027-01-04 11:57:30.609776+00	\N	2027-01-04 11:57:30.609776+00	1	{"message_id": "e9428c2d-a98d-4fcd-ad9a-e5bfd0ed1aa8"}	\N	\N	deliver_webhook	{}	webhooks-c8bda423-d227-4c92-ba71-7a79cfd7c846	{}	\N	\N
\.
COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.
COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2027-01-04 11:57:24.12339+00
main	2	2027-01-04 11:57:24.129567+00
main	3	2027-01-04 11:57:24.149654+00
main	4	2027-01-04 11:57:24.155247+00
main	5	2027-01-04 11:57:24.163265+00
main	6	2027-01-04 11:57:24.190652+00
main	7	2027-01-04 11:57:24.200778+00
main	8	2027-01-04 11:57:24.221739+00
\.
COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
mail_upkeep	2027-01-04 11:57:28.12954+00	{}	\N	2027-01-04 11:57:28.12954+00
tasks	2027-01-04 11:57:28.133359+00	{}	\N	2027-01-04 11:57:28.133359+00
mail_backlog	2027-01-04 11:57:28.134148+00	{}	\N	2027-01-04 11:57:28.134148+00
mail_reminders	2027-01-04 11:57:28.145803+00	{}	\N	2027-01-04 11:57:28.145803+00
mail_hosted_backlog	2027-01-04 11:57:28.149632+00	{}	\N	2027-01-04 11:57:28.149632+00
mail_hosted	2027-01-04 11:57:28.150915+00	{}	\N	2027-01-04 11:57:28.150915+00
mail_awaited	2027-01-04 11:57:28.154074+00	{}	\N	2027-01-04 11:57:28.154074+00
mail	2027-01-04 11:57:28.154625+00	{}	\N	2027-01-04 11:57:28.154625+00
webhook_upkeep	2027-01-04 11:57:28.15563+00	{}	\N	2027-01-04 11:57:28.15563+00
default	2027-01-04 11:57:28.15932+00	{}	\N	2027-01-04 11:57:28.15932+00
mail_awaited_backlog	2027-01-04 11:57:28.161481+00	{}	\N	2027-01-04 11:57:28.161481+00
\.
COPY public.second_factors (operator_id, sealed_secret, used_steps, recovery_hashes, last_use_hash, created_at) FROM stdin;
cafe7ef4-9c8e-42ce-9b01-3aaac2ba8d12	\\x87cd8f6b3f46bcfd618ee2a37cadeebb62ae6fa32de5d38e78d09780b7f8325d26c53aec2d14c6f09a3327ffb57c0ff3	{59968795}	{"\\\\xb59f19ef9a45860427e017c469734287","\\\\x35eebd9d50c7ec655a9c8d36af4a7f8d","\\\\x16af9561d42371a30263599b69579e3c","\\\\x5e0e5a9931cb7dde934bd5f5b4602cfa","\\\\x8fac8b602036584640a03546dfddb194","\\\\x95938b96f37ce24b6fab9c50d7f1a744","\\\\x32b37f18ca5f0d953a0ef987e9fbf3f2","\\\\xc89415975adedc9c72790f5e4fef194c","\\\\xf4738cdf548a03ec5cdf94344524ab04","\\\\x8dbd244c7120c3c2330ddc50aa509eba"}	\N	2027-01-04 11:57:30.20275+00
\.
COPY public.sends (mailbox_hash, address_hash, client_hash, origin, ordinal, created_at, app_id, purpose, verification_id, context_hash) FROM stdin;
\\x50cd091988af87176c95ceb86fb91375	\\x2b65cd7c2ce39163f3575e59a5daa42e	\N	api	1	2027-01-04 11:57:28.211257+00	1	verify	\N	\N
\\xf3ece7a5d3d428acf559fbf1044540f4	\\xeb83d36a61619041a471fd235905b000	\N	api	1	2027-01-04 11:57:28.33994+00	1	verify	\N	\N
\\xf4640f810cc05150e883bf49c6081027	\\xa952092a7c306ca4e07f4346f92ff13d	\N	api	1	2027-01-04 11:57:28.413644+00	1	verify	\N	\N
\\x3e4bd7658cfd664b66ab077352385e51	\\xfb494ea519585d8a7f5d113f23f64a68	\\xdb9382575b2614da5c0af194c59e3d8a	hosted	1	2027-01-04 11:57:28.452568+00	1	verify	\N	\N
\\xd9d8a1bad9954192441f802a0795c69d	\\xcc1ec94fbf09977da6ab263db6b57bfc	\N	api	1	2027-01-04 11:57:28.482132+00	1	approve	e77b24c8-fbcc-4811-b4e9-49dcadcaa803	\N
\\x7a667c337626b2a91c8ebc34d1f629d2	\\x5dd6c66573bc728b52584670138a0402	\N	api	1	2027-01-04 11:57:29.63689+00	2	verify	\N	\N
\\x9ef6a5814d4b9a3fc237386aa8f8f3d3	\\x0a9dcadc0957ebe74701196560cf8c6d	\N	api	1	2027-01-04 11:57:30.588624+00	1	verify	\N	\N
\.
COPY public.sessions (token_hash, data, expires_at) FROM stdin;
counterfoil_session FcxVf72lFibdoRbWPqM8reGjAP2qWUAWDy2DeXGuxRI	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c0110000071ff80010f010000000ee2d6baa81b1e4482ffff0103046f776e73075b5d75696e74380a1200105a7b91d44dbd428c83b0f8b6609f68cd05666f726d73075b5d75696e74380a12001064d2749dbf4c5db69b423b623e92fe8c0b636f6f6b69655f7061746806737472696e670c0300012f00	2027-01-11 11:57:28.454968+00
counterfoil_admin 5ICqNGxUjX9K-xCq6swpaUqdJXbtlAYDs5Zw3eUt7Es	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c01100000ff83ff80010f010000000ee2ce28e93893e671ffff01040662795f73736f04626f6f6c02020000086f70657261746f7206737472696e670c26002463616665376566342d396338652d343263652d396230312d3361616163326261386431320565706f636803696e74040200020e70617373776f72645f65706f636803696e740402000000	2027-01-04 11:58:30.205615+00
counterfoil_admin iIST8dEkx6SHbwkv58o0v-WODw8STrucDDNwG27M9G4	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c01100000ff83ff80010f010000000ee2ce28ea0c80e99effff0104086f70657261746f7206737472696e670c26002463616665376566342d396338652d343263652d396230312d3361616163326261386431320565706f636803696e74040200040e70617373776f72645f65706f636803696e74040200000662795f73736f04626f6f6c0202000000	2027-01-04 23:57:30.209775+00
\.
COPY public.settings_versions (version, content, author, note, created_at, app_id, experiment) FROM stdin;
1	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Counterfoil", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	Counterfoil	The defaults	2027-01-04 11:57:24.231284+00	1	\N
2	{"app_url": "", "cooldown": "45s,5m", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "https://app.example.com/verified", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Frozen Ltd", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "Bitte bestätigen", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 11:57:28.194155+00	1	\N
3	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "false", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line	The defaults	2027-01-04 11:57:28.64799+00	2	\N
4	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 11:57:28.813026+00	2	\N
5	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 11:57:29.055052+00	2	\N
6	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 11:57:29.179853+00	2	\N
7	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "mail_layout": "<!DOCTYPE html>\\n<html lang=\\"{language}\\" dir=\\"{direction}\\">\\n<head>\\n  <meta charset=\\"utf-8\\">\\n  <meta name=\\"viewport\\" content=\\"width=device-width,initial-scale=1\\">\\n  <title>{subject}</title>\\n</head>\\n<body style=\\"margin:0;background:#ffffff;color:#1d2422\\">\\n  <div dir=\\"{direction}\\" style=\\"max-width:480px;margin:0 auto;padding:24px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere\\">\\n    <p style=\\"font-size:18px;font-weight:700\\">{logo} {product}</p>\\n    <p>{opening}</p>\\n    {if_description}\\n    <blockquote style=\\"margin:16px 0;padding:12px 16px;background:#f4f2ed\\">{description}</blockquote>\\n    {end_description}\\n    {if_link}\\n    <p>\\n      <a ses:no-track href=\\"{link}\\" style=\\"display:inline-block;padding:12px 22px;background:{accent};color:{on_accent};text-decoration:none\\">{button}</a>\\n    </p>\\n    <p>{link_note}</p>\\n    {end_link}\\n    {if_code}\\n    <p>{code_lead}</p>\\n    <p style=\\"font:700 30px monospace\\"><span dir=\\"ltr\\">{code}</span></p>\\n    <p>{code_note}</p>\\n    {end_code}\\n    <hr>\\n    <p>{not_you} {if_decline}<a ses:no-track href=\\"{decline_link}\\">{decline}</a>{end_decline}</p>\\n    <p>{help}</p>\\n    <p dir=\\"auto\\">{footer}</p>\\n    <p>{privacy}</p>\\n  </div>\\n</body>\\n</html><p>Own layout</p>", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line		2027-01-04 11:57:29.457628+00	2	\N
8	{"app_url": "", "cooldown": "5m", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "mail_layout": "<!DOCTYPE html>\\n<html lang=\\"{language}\\" dir=\\"{direction}\\">\\n<head>\\n  <meta charset=\\"utf-8\\">\\n  <meta name=\\"viewport\\" content=\\"width=device-width,initial-scale=1\\">\\n  <title>{subject}</title>\\n</head>\\n<body style=\\"margin:0;background:#ffffff;color:#1d2422\\">\\n  <div dir=\\"{direction}\\" style=\\"max-width:480px;margin:0 auto;padding:24px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere\\">\\n    <p style=\\"font-size:18px;font-weight:700\\">{logo} {product}</p>\\n    <p>{opening}</p>\\n    {if_description}\\n    <blockquote style=\\"margin:16px 0;padding:12px 16px;background:#f4f2ed\\">{description}</blockquote>\\n    {end_description}\\n    {if_link}\\n    <p>\\n      <a ses:no-track href=\\"{link}\\" style=\\"display:inline-block;padding:12px 22px;background:{accent};color:{on_accent};text-decoration:none\\">{button}</a>\\n    </p>\\n    <p>{link_note}</p>\\n    {end_link}\\n    {if_code}\\n    <p>{code_lead}</p>\\n    <p style=\\"font:700 30px monospace\\"><span dir=\\"ltr\\">{code}</span></p>\\n    <p>{code_note}</p>\\n    {end_code}\\n    <hr>\\n    <p>{not_you} {if_decline}<a ses:no-track href=\\"{decline_link}\\">{decline}</a>{end_decline}</p>\\n    <p>{help}</p>\\n    <p dir=\\"auto\\">{footer}</p>\\n    <p>{privacy}</p>\\n  </div>\\n</body>\\n</html><p>Own layout</p>", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "reset_lifetime": "30m", "allowed_domains": "", "blocked_domains": "", "invite_lifetime": "7d", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "approve_lifetime": "10m", "block_disposable": "false", "sign_in_lifetime": "20m", "mails_per_client_hour": "30"}	command line	Experiment 1	2027-01-04 11:57:29.612763+00	2	1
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
01a2e08f-c581-730a-b392-47284b405e6b	f47f76e7-60e6-418c-b49c-579801c5d681	1	link	confirmed	\N	2027-01-04 11:57:28.328955+00
\.
COPY public.users (id, origin, external_id, verified_email, verified_at, created_at, successor_for, app_id, experiment, in_trial, revoked_at, signed_out_at) FROM stdin;
509073b6-415e-4260-5fdc-90151badb2cf	api	proven	proven@example.com	2027-01-04 11:57:28.328955+00	2027-01-04 11:57:28.211257+00	\N	1	\N	f	\N	\N
d530a69f-bae5-84d1-241b-3145f7f8b2e3	api	bounced	\N	\N	2027-01-04 11:57:28.33994+00	\N	1	\N	f	\N	\N
64d690a3-d1ca-0d19-9e06-bf0047eca1fc	api	pending	\N	\N	2027-01-04 11:57:28.413644+00	\N	1	\N	f	\N	\N
becc0fa9-552d-07b4-88a5-e7dd668d60d5	hosted	6222c928-16d2-4bfa-a63e-ce8e4ad4a0a6	\N	\N	2027-01-04 11:57:28.452568+00	\N	1	\N	f	\N	\N
54bff560-8384-4020-0631-493451117cf6	api	approver	\N	\N	2027-01-04 11:57:28.482132+00	\N	1	\N	f	\N	\N
6c333e03-52cd-4cb1-4f26-f9e7bbb994c1	api	pending	\N	\N	2027-01-04 11:57:29.63689+00	\N	2	1	f	\N	\N
925088e0-ed1b-43e1-393c-eec9d2bf84fd	api	queued	\N	\N	2027-01-04 11:57:30.588624+00	\N	1	\N	f	\N	\N
\.
COPY public.verification_commands (id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at, app_id) FROM stdin;
01a2e08f-c518-7481-bf08-cb21781885f0	509073b6-415e-4260-5fdc-90151badb2cf	2REWN3VJIDJEHETSV2FUKVEWB6	\\xac0f9b0738e0079bdd5ce317db2fabdc	sent	{"command_id":"01a2e08f-c518-7481-bf08-cb21781885f0","verification_id":"f47f76e7-60e6-418c-b49c-579801c5d681","page_url":"http://127.0.0.1:21006/verifications/f47f76e7-60e6-418c-b49c-579801c5d681","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-c518-7482-b1fe-0d3c6977499e","cooldown_bucket":"2027-01-04T11:57:28.211257Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:13.211257Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T11:57:28.211257Z","suggested_email":null}	201	01a2e08f-c505-7de5-9667-2d185537a51d	2027-01-04 11:57:28.211257+00	1
01a2e08f-c594-7404-a1a9-563fbac02df3	d530a69f-bae5-84d1-241b-3145f7f8b2e3	4BCA2R7LGOEMOWSNKWKNCMGA6Z	\\x51c5db55edbf877513752dcb725c40ac	sent	{"command_id":"01a2e08f-c594-7404-a1a9-563fbac02df3","verification_id":"220a1665-b6d7-4630-8f7e-c103701ed909","page_url":"http://127.0.0.1:21006/verifications/220a1665-b6d7-4630-8f7e-c103701ed909","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-c594-7405-a3fa-c528ebff95b3","cooldown_bucket":"2027-01-04T11:57:28.33994Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:13.33994Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T11:57:28.33994Z","suggested_email":null}	201	01a2e08f-c593-7558-bcb8-c699a556c7d5	2027-01-04 11:57:28.33994+00	1
01a2e08f-c5df-70eb-a76e-9ecfd101e98e	64d690a3-d1ca-0d19-9e06-bf0047eca1fc	stored-key	\\xb876c3d7969fbd056a9dbdb28110a2d8	sent	{"command_id":"01a2e08f-c5df-70eb-a76e-9ecfd101e98e","verification_id":"f5124dba-13e7-4248-9a3a-ad218363c518","page_url":"http://127.0.0.1:21006/verifications/f5124dba-13e7-4248-9a3a-ad218363c518","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-c5df-70ed-950f-3817b0279d11","cooldown_bucket":"2027-01-04T11:57:28.413644Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:13.413644Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T11:57:28.413644Z","suggested_email":null}	201	01a2e08f-c5dc-7e25-a7fd-a3cac7740469	2027-01-04 11:57:28.413644+00	1
01a2e08f-c604-7cba-830f-fe0c2605682e	becc0fa9-552d-07b4-88a5-e7dd668d60d5	e7c4f51cb4f8e74bc1bbdbe44ab5d35a	\\x7a1708016a6335e9b03bff100898ab34	sent	{"command_id":"01a2e08f-c604-7cba-830f-fe0c2605682e","verification_id":"5a7b91d4-4dbd-428c-83b0-f8b6609f68cd","page_url":"http://127.0.0.1:21006/verifications/5a7b91d4-4dbd-428c-83b0-f8b6609f68cd","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-c604-7cbb-a6af-83ac5ad87c09","cooldown_bucket":"2027-01-04T11:57:28.452568Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:13.452568Z","entry_point":"signup","settings_version":2,"created_at":"2027-01-04T11:57:28.452568Z","suggested_email":null}	202	01a2e08f-c602-7e3a-afee-1435c3fd9afc	2027-01-04 11:57:28.452568+00	1
01a2e08f-c622-760c-bb45-514fd3a7dd52	54bff560-8384-4020-0631-493451117cf6	stored-key	\\x1a7fe24efba088e5a5005401b7d723ba	sent	{"command_id":"01a2e08f-c622-760c-bb45-514fd3a7dd52","verification_id":"e77b24c8-fbcc-4811-b4e9-49dcadcaa803","page_url":"http://127.0.0.1:21006/verifications/e77b24c8-fbcc-4811-b4e9-49dcadcaa803","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-c622-760e-89e6-ca24ce7005c9","cooldown_bucket":"2027-01-04T11:57:28.482132Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:13.482132Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T11:57:28.482132Z","suggested_email":null}	201	01a2e08f-c621-788e-b313-e70eb0a101e3	2027-01-04 11:57:28.482132+00	1
01a2e08f-caa5-7d35-be3b-09044e2019bd	6c333e03-52cd-4cb1-4f26-f9e7bbb994c1	EWJKRRY55QGJ4DXDRFBSMJJTL5	\\xd373777f29829e3680dc2d0777774c9e	sent	{"command_id":"01a2e08f-caa5-7d35-be3b-09044e2019bd","verification_id":"4ba97aef-bcfd-4c6c-89b6-319339fe07c5","page_url":"http://127.0.0.1:21006/verifications/4ba97aef-bcfd-4c6c-89b6-319339fe07c5","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-caa5-7d37-b645-998d8a139007","cooldown_bucket":"2027-01-04T11:57:29.63689Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:29.63689Z","entry_point":"api_create","settings_version":7,"created_at":"2027-01-04T11:57:29.63689Z","suggested_email":null}	201	01a2e08f-ca9d-761e-b867-5965ec05ae2b	2027-01-04 11:57:29.63689+00	2
01a2e08f-ce5d-75db-b0c7-8da54fd5fd77	925088e0-ed1b-43e1-393c-eec9d2bf84fd	2BN5VDFW6QRGBBDMAMCZHFXBN2	\\xbe5f801e110bc76c99b93cc4b588b01f	started	{"command_id":"01a2e08f-ce5d-75db-b0c7-8da54fd5fd77","verification_id":"90933e29-7146-426b-ae83-eec23a4ea3a0","page_url":"http://127.0.0.1:21006/verifications/90933e29-7146-426b-ae83-eec23a4ea3a0","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2e08f-ce5d-75dc-8a04-16e9ea6fc199","cooldown_bucket":"2027-01-04T11:57:30.588624Z","cooldown_overridden":false,"retry_at":"2027-01-04T11:58:15.588624Z","entry_point":"api_create","settings_version":2,"created_at":"2027-01-04T11:57:30.588624Z","suggested_email":null}	201	01a2e08f-ce53-7bb5-bc5f-c41698416f35	2027-01-04 11:57:30.588624+00	1
\.
COPY public.verification_resend_receipts (command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden, cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at, had_no_limits) FROM stdin;
01a2e08f-c518-7481-bf08-cb21781885f0	509073b6-415e-4260-5fdc-90151badb2cf	2REWN3VJIDJEHETSV2FUKVEWB6	f47f76e7-60e6-418c-b49c-579801c5d681	api_create	sent	\N	f	2027-01-04 11:57:28.211257+00	2027-01-04 11:58:13.211257+00	1	issued	01a2e08f-c518-7482-b1fe-0d3c6977499e	2	2027-01-04 11:57:28.211257+00	f
01a2e08f-c594-7404-a1a9-563fbac02df3	d530a69f-bae5-84d1-241b-3145f7f8b2e3	4BCA2R7LGOEMOWSNKWKNCMGA6Z	220a1665-b6d7-4630-8f7e-c103701ed909	api_create	sent	\N	f	2027-01-04 11:57:28.33994+00	2027-01-04 11:58:13.33994+00	1	issued	01a2e08f-c594-7405-a3fa-c528ebff95b3	2	2027-01-04 11:57:28.33994+00	f
01a2e08f-c5df-70eb-a76e-9ecfd101e98e	64d690a3-d1ca-0d19-9e06-bf0047eca1fc	stored-key	f5124dba-13e7-4248-9a3a-ad218363c518	api_create	sent	\N	f	2027-01-04 11:57:28.413644+00	2027-01-04 11:58:13.413644+00	1	issued	01a2e08f-c5df-70ed-950f-3817b0279d11	2	2027-01-04 11:57:28.413644+00	f
01a2e08f-c604-7cba-830f-fe0c2605682e	becc0fa9-552d-07b4-88a5-e7dd668d60d5	e7c4f51cb4f8e74bc1bbdbe44ab5d35a	5a7b91d4-4dbd-428c-83b0-f8b6609f68cd	signup	sent	\N	f	2027-01-04 11:57:28.452568+00	2027-01-04 11:58:13.452568+00	1	issued	01a2e08f-c604-7cbb-a6af-83ac5ad87c09	2	2027-01-04 11:57:28.452568+00	f
01a2e08f-c622-760c-bb45-514fd3a7dd52	54bff560-8384-4020-0631-493451117cf6	stored-key	e77b24c8-fbcc-4811-b4e9-49dcadcaa803	api_create	sent	\N	f	2027-01-04 11:57:28.482132+00	2027-01-04 11:58:13.482132+00	1	issued	01a2e08f-c622-760e-89e6-ca24ce7005c9	2	2027-01-04 11:57:28.482132+00	f
01a2e08f-caa5-7d35-be3b-09044e2019bd	6c333e03-52cd-4cb1-4f26-f9e7bbb994c1	EWJKRRY55QGJ4DXDRFBSMJJTL5	4ba97aef-bcfd-4c6c-89b6-319339fe07c5	api_create	sent	\N	f	2027-01-04 11:57:29.63689+00	2027-01-04 11:58:29.63689+00	1	issued	01a2e08f-caa5-7d37-b645-998d8a139007	7	2027-01-04 11:57:29.63689+00	f
01a2e08f-ce5d-75db-b0c7-8da54fd5fd77	925088e0-ed1b-43e1-393c-eec9d2bf84fd	2BN5VDFW6QRGBBDMAMCZHFXBN2	90933e29-7146-426b-ae83-eec23a4ea3a0	api_create	sent	\N	f	2027-01-04 11:57:30.588624+00	2027-01-04 11:58:15.588624+00	1	issued	01a2e08f-ce5d-75dc-8a04-16e9ea6fc199	2	2027-01-04 11:57:30.588624+00	f
\.
COPY public.verifications (id, user_id, email, address, address_hash, mailbox_hash, status, method, cancel_cause, locale, return_url, state, created_at, verified_at, cancelled_at, continue_url, corrected_to, app_id, is_change, tag, first_tag, purpose, context, description, methods, is_spent) FROM stdin;
f47f76e7-60e6-418c-b49c-579801c5d681	509073b6-415e-4260-5fdc-90151badb2cf	proven@example.com	proven@example.com	\\x2b65cd7c2ce39163f3575e59a5daa42e	\\x50cd091988af87176c95ceb86fb91375	verified	link	\N				2027-01-04 11:57:28.211257+00	2027-01-04 11:57:28.328955+00	\N		\N	1	f		\N	verify			both	f
220a1665-b6d7-4630-8f7e-c103701ed909	d530a69f-bae5-84d1-241b-3145f7f8b2e3	bounced@example.com	bounced@example.com	\\xeb83d36a61619041a471fd235905b000	\\xf3ece7a5d3d428acf559fbf1044540f4	pending	\N	\N				2027-01-04 11:57:28.33994+00	\N	\N		\N	1	f		\N	verify			both	f
f5124dba-13e7-4248-9a3a-ad218363c518	64d690a3-d1ca-0d19-9e06-bf0047eca1fc	Pending@example.com	pending@example.com	\\xa952092a7c306ca4e07f4346f92ff13d	\\xf4640f810cc05150e883bf49c6081027	pending	\N	\N		https://app.example.com/verified	s	2027-01-04 11:57:28.413644+00	\N	\N		\N	1	f		\N	verify			both	f
5a7b91d4-4dbd-428c-83b0-f8b6609f68cd	becc0fa9-552d-07b4-88a5-e7dd668d60d5	hosted@example.com	hosted@example.com	\\xfb494ea519585d8a7f5d113f23f64a68	\\x3e4bd7658cfd664b66ab077352385e51	pending	\N	\N				2027-01-04 11:57:28.452568+00	\N	\N		\N	1	f		\N	verify			both	f
e77b24c8-fbcc-4811-b4e9-49dcadcaa803	54bff560-8384-4020-0631-493451117cf6	approver@example.com	approver@example.com	\\xcc1ec94fbf09977da6ab263db6b57bfc	\\xd9d8a1bad9954192441f802a0795c69d	pending	\N	\N				2027-01-04 11:57:28.482132+00	\N	\N		\N	1	f		\N	approve	delete:17	Delete project 17	code	f
4ba97aef-bcfd-4c6c-89b6-319339fe07c5	6c333e03-52cd-4cb1-4f26-f9e7bbb994c1	shopper@example.com	shopper@example.com	\\x5dd6c66573bc728b52584670138a0402	\\x7a667c337626b2a91c8ebc34d1f629d2	pending	\N	\N	sw			2027-01-04 11:57:29.63689+00	\N	\N		\N	2	f	frozen	\N	verify			both	f
90933e29-7146-426b-ae83-eec23a4ea3a0	925088e0-ed1b-43e1-393c-eec9d2bf84fd	queued@example.com	queued@example.com	\\x0a9dcadc0957ebe74701196560cf8c6d	\\x9ef6a5814d4b9a3fc237386aa8f8f3d3	pending	\N	\N	de			2027-01-04 11:57:30.588624+00	\N	\N		\N	1	f		\N	verify			both	f
\.
COPY public.webhook_attempts (message_id, created_at, answer) FROM stdin;
\.
COPY public.webhook_endpoints (id, url, sealed_secret, created_at, disabled_at, app_id, events) FROM stdin;
c8bda423-d227-4c92-ba71-7a79cfd7c846	https://app.example.com/webhook	\\xd3f218bce54ec5f9564d1b1e20166c35e633a0be5b0d1799c51d2bfff38cc4f0bf6661d94eee42c5c79195701a1673f194e82ffa76a55619481fd7ab	2027-01-04 11:57:30.552352+00	\N	1	{verification.verified,mail.bounced,mail.failed,user.erased}
\.
COPY public.webhook_messages (id, endpoint_id, user_id, type, body, state, created_at) FROM stdin;
e9428c2d-a98d-4fcd-ad9a-e5bfd0ed1aa8	c8bda423-d227-4c92-ba71-7a79cfd7c846	\N	user.erased	{"type":"user.erased","timestamp":"2027-01-04T11:57:30.647378Z","data":{"user_id":"erased"}}	pending	2027-01-04 11:57:30.652882+00
\.
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 29, true);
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
CREATE INDEX task_items_task_id_outcome_since_verification_id_idx ON public.task_items USING btree (task_id, outcome, since, verification_id);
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
