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
    'declined'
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
CREATE TYPE public.method AS ENUM (
    'link',
    'code',
    'manual'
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
    app_id integer DEFAULT 1 NOT NULL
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
    expiry_events_from timestamp with time zone DEFAULT now() NOT NULL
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
CREATE TABLE public.counted_tags (
    app_id integer NOT NULL,
    month date NOT NULL,
    tag text NOT NULL
);
CREATE TABLE public.daily_counts (
    day date NOT NULL,
    metric text NOT NULL,
    label text NOT NULL,
    total bigint NOT NULL,
    app_id integer DEFAULT 1 NOT NULL
);
CREATE TABLE public.delivery_attempts (
    outbox_event_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    stage text NOT NULL,
    trouble public.trouble,
    reply text NOT NULL,
    cause text,
    relay text DEFAULT ''::text NOT NULL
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
    token_hash bytea NOT NULL,
    wrong_guesses integer DEFAULT 0 NOT NULL,
    issued_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    code_expires_at timestamp with time zone NOT NULL,
    consumed_at timestamp with time zone,
    revoked_at timestamp with time zone,
    app_id integer DEFAULT 1 NOT NULL,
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
    created_at timestamp with time zone NOT NULL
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
    CONSTRAINT outbox_events_check CHECK (((state = 'queued'::public.delivery) = (settled_at IS NULL)))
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
    then_at timestamp with time zone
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
    app_id integer DEFAULT 1 NOT NULL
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
    app_id integer DEFAULT 1 NOT NULL,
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
CREATE TABLE public.tallies (
    day date NOT NULL,
    metric text NOT NULL,
    label text NOT NULL,
    app_id integer DEFAULT 1 NOT NULL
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
    settings_version integer NOT NULL,
    provider text NOT NULL,
    mailed boolean DEFAULT false NOT NULL,
    proofs integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone NOT NULL,
    successor_for bytea,
    counted boolean DEFAULT true NOT NULL,
    app_id integer DEFAULT 1 NOT NULL,
    language text,
    tag text DEFAULT ''::text NOT NULL,
    loss text DEFAULT ''::text NOT NULL,
    reminded boolean DEFAULT false NOT NULL,
    experiment integer,
    in_trial boolean DEFAULT false NOT NULL,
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
    app_id integer DEFAULT 1 NOT NULL
);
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
    app_id integer DEFAULT 1 NOT NULL,
    is_change boolean DEFAULT false NOT NULL,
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
    app_id integer DEFAULT 1 NOT NULL,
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
bbaf5d5e-7a8c-416b-89fe-6fcb217185c0	tests	all	\\x17289f626f8054e58e3349c6c7238c0387231ce1081ef660410ee33f1eeff590	2026-12-30 02:22:38.789322+00	\N	exca	1
7690de37-fd17-4774-a339-06e960630013	tests	all	\\x8b2181e27a74dfbb6d745d3ae14055a81ca063882922c2f30dc6b8da675aee06	2026-12-30 02:22:55.454504+00	\N	4y6w	2
\.
COPY public.apps (id, slug, name, closed_at, public_url, expiries_until, experiment, trial_version, trial_share, expiry_events_from) FROM stdin;
2	shop	Shop	\N	\N	2026-12-30 02:22:54.938714+00	1	8	50	2026-12-30 02:22:54.938714+00
1	default	Default	\N	\N	2026-12-30 02:22:49.907789+00	\N	0	0	2026-12-30 02:22:59.681994+00
\.
COPY public.audit_log (id, actor, action, subject, reason, user_id, request_key, created_at, times) FROM stdin;
01a2c4c1-b0ad-71a2-84bc-7b31a33743b4	command line	operator_add	support@example.com as support		\N	\N	2026-12-30 02:22:37.742184+00	1
01a2c4c1-b2a8-70e8-8b33-7e4cf5005561	command line	operator_add	product@example.com as product		\N	\N	2026-12-30 02:22:38.24866+00	1
01a2c4c1-b4b4-7228-b453-bfd85d557e9f	command line	operator_add	owner@example.com as owner		\N	\N	2026-12-30 02:22:38.772209+00	1
01a2c4c1-b4c7-773b-a2c8-9f7809872a65	command line	api_key_create	tests (…exca)		\N	\N	2026-12-30 02:22:38.791552+00	1
01a2c4c1-f0d0-7daf-b913-ab1ada651fd4	command line	settings_change	version 2: cooldown, return_urls, product_name, mail_subject_de		\N	\N	2026-12-30 02:22:54.162023+00	1
01a2c4c1-f3e7-7455-b40f-1ee9f5cbed79	command line	app_add	shop		\N	\N	2026-12-30 02:22:54.952168+00	1
01a2c4c1-f4a4-7f30-a0d0-ff2f4123d49a	command line	settings_change	version 4: remind_after, mail_footer, privacy_url, in the app shop		\N	\N	2026-12-30 02:22:55.142076+00	1
01a2c4c1-f5df-7dba-aa17-4ec6c915cab6	command line	api_key_create	tests (…4y6w), in the app shop		\N	\N	2026-12-30 02:22:55.457101+00	1
01a2c4c1-f66a-71ad-9015-4531d142559b	command line	settings_change	version 5: wording_sw, in the app shop		\N	\N	2026-12-30 02:22:55.594864+00	1
01a2c4c1-f773-76d6-a5ed-6cb6a23bb4e4	command line	settings_change	version 6: stylesheet, in the app shop		\N	\N	2026-12-30 02:22:55.861833+00	1
01a2c4c1-fb74-730f-8da2-5ea1a3b91424	command line	settings_change	version 7: mail_layout, in the app shop		\N	\N	2026-12-30 02:22:56.886801+00	1
01a2c4c1-ff14-7ac5-af19-2d6e4eeee642	command line	experiment_start	experiment 1, on 50%: cooldown, in the app shop		\N	\N	2026-12-30 02:22:57.817381+00	1
01a2c4c2-016e-7931-8034-abb2471dd771	support@example.com	sign_in	by password, from 127.0.0.1		\N	\N	2026-12-30 02:22:58.4158+00	1
01a2c4c2-01cb-73ad-859d-ba68aea9147b	support@example.com	second_factor_enrol	support@example.com		\N	\N	2026-12-30 02:22:58.507297+00	1
01a2c4c2-066a-7326-acbc-6ff0857a1f5b	command line	webhook_add	https://app.example.com/… (endpoint e264998a)		\N	\N	2026-12-30 02:22:59.691495+00	1
01a2c4c2-074d-7d66-bb94-56d195a1b52a	API key tests (…exca)	erase	a person		\N	\N	2026-12-30 02:22:59.918979+00	1
\.
COPY public.blocks (address_hash, kind, verification_id, created_at, expires_at, by_operator, address) FROM stdin;
\\x07ed37b494ad8085670ddc2720df34a4	hard_bounce	2902b0b1-da1f-4d95-8ad6-1a674c9e02a7	2026-12-30 02:22:54.503332+00	2027-01-29 02:22:54.503332+00	f	\N
\.
COPY public.browser_proofs (secret_hash, proven_id, verification_id, token_version, expires_at) FROM stdin;
\.
COPY public.command_replays (correlation_id, command_id, conflict, created_at) FROM stdin;
\.
COPY public.counted_tags (app_id, month, tag) FROM stdin;
2	2026-12-01	frozen
\.
COPY public.daily_counts (day, metric, label, total, app_id) FROM stdin;
2026-12-30	decisions	sent	4	1
2026-12-30	funnel	accepted	4	1
2026-12-30	funnel	started	4	1
2026-12-30	funnel	verified	1	1
2026-12-30	lost	bounced	1	1
2026-12-30	mails	accepted	4	1
2026-12-30	methods	link	1	1
2026-12-30	started_by_language	en	4	1
2026-12-30	started_by_provider	other	4	1
2026-12-30	started_by_version	2	4	1
2026-12-30	time_to_verify	0	1	1
2026-12-30	verified_by_language	en	1	1
2026-12-30	verified_by_provider	other	1	1
2026-12-30	verified_by_version	2	1	1
\.
COPY public.delivery_attempts (outbox_event_id, created_at, stage, trouble, reply, cause, relay) FROM stdin;
01a2c4c1-f110-7ce6-b696-aed715887ca8	2026-12-30 02:22:54.325666+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:44609
01a2c4c1-f1d0-7b85-ade9-b16d09c4e7f8	2026-12-30 02:22:54.437033+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:44609
01a2c4c1-f23d-7639-962f-aa9d46c8eb33	2026-12-30 02:22:54.543838+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:44609
01a2c4c1-f277-7865-981e-1475fa1b56a9	2026-12-30 02:22:54.601543+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:44609
01a2c4c1-ff74-7efb-b980-4ec8e0324fb3	2026-12-30 02:22:57.957283+00	end of data	\N	250 2.0.0 OK: queued	\N	127.0.0.1:44609
\.
COPY public.delivery_reports (outbox_event_id, kind, source, detail, created_at, cause) FROM stdin;
01a2c4c1-f1d0-7b85-ade9-b16d09c4e7f8	hard_bounce	report	5.1.1 smtp; 550 5.1.1 No such user	2026-12-30 02:22:54.485097+00	no_such_mailbox
\.
COPY public.email_verification_tokens (verification_id, version, user_id, id, key_id, token_hash, wrong_guesses, issued_at, expires_at, code_expires_at, consumed_at, revoked_at, app_id) FROM stdin;
63a7e9fc-4233-465a-a1be-b6e361cd3974	1	b327ef28-88be-bad6-ae5f-343b6e120b63	bdc7ae3b-44d1-4942-998d-1e20617e3a77	d14cc925	\\x192bd975962d60d4f4854856ea615c67fc002cc828d49d5bd1c66091815be2e5	0	2026-12-30 02:22:54.206864+00	2026-12-31 02:22:54.206864+00	2026-12-30 02:52:54.206864+00	2026-12-30 02:22:54.406684+00	\N	1
2902b0b1-da1f-4d95-8ad6-1a674c9e02a7	1	24300273-684a-90c9-c5db-fcc72d0d2dfe	89bedb89-18f6-4295-8313-03168ba92f05	d14cc925	\\x98aa9b91417eeb34d401f96f38955d1fa730d4cfdb1373a4a3bd4addf6340e58	0	2026-12-30 02:22:54.415998+00	2026-12-31 02:22:54.415998+00	2026-12-30 02:52:54.415998+00	\N	\N	1
568e7fde-be97-4270-a2cc-c743005cf17b	1	85ca63a5-37c0-f5e5-87a0-4c55eb024b3f	b65a4a1e-8595-44a1-a6e3-6274842cf1d1	d14cc925	\\x988f3806b621cb4c0800153a248b73f9713eb8f7dab419933109693a983ca145	0	2026-12-30 02:22:54.521728+00	2026-12-31 02:22:54.521728+00	2026-12-30 02:52:54.521728+00	\N	\N	1
bb674d74-29bd-4493-8a49-91851f647677	1	a892836d-341f-6a98-3b08-bbff294d0d2f	649f2565-fa5b-4193-80bb-6cc37ce0df79	d14cc925	\\x93f70bb7fc3be322e3d4681a685c828b23926cd71ced92e0a6c9e374f99eaca7	0	2026-12-30 02:22:54.583198+00	2026-12-31 02:22:54.583198+00	2026-12-30 02:52:54.583198+00	\N	\N	1
506cfdf4-5b45-4180-9a83-476c945fb669	1	62370c64-bdfb-9cf4-7e0e-0e255d9d6bda	a72bf044-773b-457a-add8-031d9e96c58d	d14cc925	\\x7b4220d00071907d2df12ff5f7553f8e3a5b8d451a3b47c0b80455c0ec519a41	0	2026-12-30 02:22:57.906209+00	2026-12-31 02:22:57.906209+00	2026-12-30 02:52:57.906209+00	\N	\N	2
9ab4e37f-132c-4ac6-a8b0-65c3d8c98b2a	1	4b24241e-a973-1097-65c1-ffcca4bc2a28	e787df27-0c81-4abb-989a-3035c6160d9f	d14cc925	\\xf4f3c5e9b5f16d47399a74647406404b9e6406fc55f74292dcf310941f7f260e	0	2026-12-30 02:22:59.830846+00	2026-12-31 02:22:59.830846+00	2026-12-30 02:52:59.830846+00	\N	\N	1
\.
COPY public.experiment_sides (experiment, in_trial, people, verified, mails, bounced, complained) FROM stdin;
\.
COPY public.experiments (id, app_id, current_values, trial_values, share, difference, planned, time_to_verify, author, note, started_at, ended_at, kept, counted_until, counted_user) FROM stdin;
1	2	{"cooldown": "60s"}	{"cooldown": "5m"}	50	5	3130	26:00:00	command line		2026-12-30 02:22:57.777395+00	\N	f	1970-01-01 00:00:00+00	00000000-0000-0000-0000-000000000000
\.
COPY public.form_outcomes (id, operator_id, claimed_until, done, sealed, expires_at, created_at) FROM stdin;
b6373b31-0c21-5689-9169-9b0d6e83001f	8388b313-bc9e-4233-a303-d2242a3d1d16	2026-12-30 02:22:58.528536+00	t	\\xf795eb50203158f3f2b7f54b7a75021ce4fae747937bb718d32b2495a4b5c1f79bf9bf068a3cbbec123a701532e2c3174a025f230733f08a81f0bb1c520160ef1f059bb8a30acb628faafbc5a29183c9cfa6c26f81109466f86314c4da536c1a66c9c0342ef111ba6a2a5aaa046325fa307899b9dfd26baee82f58f3d6c8e8876fa6af66fb62208569517e362ff3cd3cf32e00d3610fb1ca2c6a9f263dd0f4e699ce90f6bc4f7c9a3c372abb644b54a67de2b3fffd4ed79061cf6036e70a6fe2801a67431ed68c624b77f1dd6045424f1a8a4e882315efcccf2060efc8f918fe4955d106dceb20c9552feb4bac3168d8ae5e9f804f327cd62d8670dd70bb12297874a38ee98cb9656441c1c55e51bf11012162666c4feb865b20ad7ae0f757fb9fce6a16ce40af86ac04aa7af2581765c0e10fc937f343cdcb9cc8a14b668b8cd41546f47ec3408ad4d4e6ef33299780cfa5f0b7c538bcd7ab1f29abd57841f797b0f4c6d45c64f75a655fa2d1e8cde5883a53f68b5e6cc1cf2b2f1c1b806d13b4fc571e17ed637b034532294d68b84212f7f7c13008000f289182	2026-12-30 02:32:58.528536+00	2026-12-30 02:22:58.484079+00
\.
COPY public.goose_db_version (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-30 02:22:35.916135
2	1	t	2026-12-30 02:22:36.291168
3	2	t	2026-12-30 02:22:36.293815
4	3	t	2026-12-30 02:22:36.975916
5	4	t	2026-12-30 02:22:37.025212
6	5	t	2026-12-30 02:22:37.166855
7	6	t	2026-12-30 02:22:37.180142
8	7	t	2026-12-30 02:22:37.20744
9	8	t	2026-12-30 02:22:37.238709
10	9	t	2026-12-30 02:22:37.27388
11	10	t	2026-12-30 02:22:37.31922
12	11	t	2026-12-30 02:22:37.327482
13	12	t	2026-12-30 02:22:37.375116
\.
COPY public.hash_key (only_row, sealed) FROM stdin;
t	\\x02f93f46286e91b3384c8b9078919387e86bf62c52faad3c225bd5990c3a7c7fdc832346b8bcc65cff62a1d3cb988980d7f40b46baa13d0e40006976
\.
COPY public.nonces (nonce_hash, created_at) FROM stdin;
\.
COPY public.operators (id, email, role, password_hash, session_epoch, created_at) FROM stdin;
d310c228-84ae-4926-983b-11a37b94ac38	product@example.com	product	$argon2id$v=19$m=19456,t=2,p=1$QzZVVFdYRVo1S0NKWVBSTjdMU0pNR1FDSEg$ztiYz2bZSx2Xu9zt1m+bkPNb2MxSsO55++ehCvzOFFg	1	2026-12-30 02:22:38.220287+00
47df15f3-c7a1-4498-9368-ca9377f65716	owner@example.com	owner	$argon2id$v=19$m=19456,t=2,p=1$TEROWUo0TjU2V1A1M01LTEQ2N0RRNk9PSFA$ulGHaXEM88XDPYLfRApoo0qYkMu6WudBaI7BbSBPQsY	1	2026-12-30 02:22:38.772006+00
8388b313-bc9e-4233-a303-d2242a3d1d16	support@example.com	support	$argon2id$v=19$m=19456,t=2,p=1$M0JUM1JINlNPSkhUN01FQTVWUjYzRDRESkU$mt6UVT7vaD7oTK6UgKuzF17dW2BVtWyXAiPnSvftIyE	2	2026-12-30 02:22:37.740647+00
\.
COPY public.outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, state, trouble, created_at, settled_at, without_code, cause, carried_by, is_reminder) FROM stdin;
01a2c4c1-f110-7ce6-b696-aed715887ca8	01a2c4c1-f110-7ce5-b607-cb70a511d7a1	63a7e9fc-4233-465a-a1be-b6e361cd3974	1	ae680f5b-e62d-468f-b60b-d4ae7387b6ae		2	accepted	\N	2026-12-30 02:22:54.206864+00	2026-12-30 02:22:54.381028+00	f	\N	\N	f
01a2c4c1-f1d0-7b85-ade9-b16d09c4e7f8	01a2c4c1-f1d0-7b84-8b1f-b082c6eed149	2902b0b1-da1f-4d95-8ad6-1a674c9e02a7	1	d9a8b2e4-d328-4965-bad6-06fae7371e7c		2	bounced	hard_bounce	2026-12-30 02:22:54.415998+00	2026-12-30 02:22:54.470042+00	f	no_such_mailbox	\N	f
01a2c4c1-f23d-7639-962f-aa9d46c8eb33	01a2c4c1-f23d-7636-9636-509cad15688e	568e7fde-be97-4270-a2cc-c743005cf17b	1	28855e3c-11f1-404a-8b54-e725df462798		2	accepted	\N	2026-12-30 02:22:54.521728+00	2026-12-30 02:22:54.637127+00	f	\N	\N	f
01a2c4c1-f277-7865-981e-1475fa1b56a9	01a2c4c1-f277-7864-aeeb-60288e0ac5ec	bb674d74-29bd-4493-8a49-91851f647677	1	20500b4d-e2f2-41c6-93f9-0ed40d30a4bc		2	accepted	\N	2026-12-30 02:22:54.583198+00	2026-12-30 02:22:54.649701+00	f	\N	\N	f
01a2c4c1-ff74-7efb-b980-4ec8e0324fb3	01a2c4c1-ff74-7efa-83f2-7d812dd4854b	506cfdf4-5b45-4180-9a83-476c945fb669	1	f34a271b-3204-435c-8124-4281aa5bb891	sw	8	accepted	\N	2026-12-30 02:22:57.906209+00	2026-12-30 02:22:57.99292+00	f	\N	\N	f
01a2c4c2-06f8-7587-878c-73d67ce892a5	01a2c4c2-06f8-7584-be42-d61c8dc2a4bd	9ab4e37f-132c-4ac6-a8b0-65c3d8c98b2a	1	48225c8e-cd22-4531-a2d3-68ce6d131295	de	2	queued	\N	2026-12-30 02:22:59.830846+00	\N	f	\N	\N	f
\.
COPY public.refusals (outbox_event_id, relay, fate, created_at, run_ended_at) FROM stdin;
\.
COPY public.relay_faults (relay, trouble, stage, reply, renewed_at) FROM stdin;
\.
COPY public.reminded_mailboxes (mailbox_hash, created_at) FROM stdin;
\.
COPY public.reminders (verification_id, due_at, then_at) FROM stdin;
506cfdf4-5b45-4180-9a83-476c945fb669	2026-12-30 04:22:57.906209+00	\N
\.
COPY public.results (result_hash, verification_id, token_version, expires_at, redeemed_at, request_hash, proven_id) FROM stdin;
\.
COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
1	completed	1	10000	2026-12-30 02:22:54.248045+00	2026-12-30 02:22:54.195817+00	2026-12-30 02:22:54.383538+00	2026-12-30 02:22:54.195817+00	1	{"event_id": "01a2c4c1-f110-7ce6-b696-aed715887ca8"}	\N	\N	send_mail	{}	mail	{}	\N	\N
2	completed	1	10000	2026-12-30 02:22:54.426684+00	2026-12-30 02:22:54.415601+00	2026-12-30 02:22:54.47182+00	2026-12-30 02:22:54.415601+00	1	{"event_id": "01a2c4c1-f1d0-7b85-ade9-b16d09c4e7f8"}	\N	\N	send_mail	{}	mail	{}	\N	\N
3	completed	1	10000	2026-12-30 02:22:54.534069+00	2026-12-30 02:22:54.521014+00	2026-12-30 02:22:54.639979+00	2026-12-30 02:22:54.521014+00	1	{"event_id": "01a2c4c1-f23d-7639-962f-aa9d46c8eb33"}	\N	\N	send_mail	{}	mail	{}	\N	\N
4	completed	1	10000	2026-12-30 02:22:54.587058+00	2026-12-30 02:22:54.582881+00	2026-12-30 02:22:54.654079+00	2026-12-30 02:22:54.582881+00	1	{"event_id": "01a2c4c1-f277-7865-981e-1475fa1b56a9"}	\N	\N	send_mail	{}	mail	{}	\N	\N
5	completed	1	3	2026-12-30 02:22:54.784145+00	2026-12-30 02:22:54.746946+00	2026-12-30 02:22:54.930926+00	2026-12-30 02:22:54.746946+00	1	{}	\N	\N	prune	{"periodic": true}	default	{}	\N	\N
6	completed	1	3	2026-12-30 02:22:54.784145+00	2026-12-30 02:22:54.746974+00	2026-12-30 02:22:54.809489+00	2026-12-30 02:22:54.746974+00	1	{}	\N	\N	fold_tallies	{"periodic": true}	default	{}	\N	\N
10	completed	1	3	2026-12-30 02:22:54.785348+00	2026-12-30 02:22:54.747004+00	2026-12-30 02:22:54.920401+00	2026-12-30 02:22:54.747004+00	1	{}	\N	\N	sweep_mail	{"periodic": true}	mail_upkeep	{}	\N	\N
7	completed	1	3	2026-12-30 02:22:54.784291+00	2026-12-30 02:22:54.746981+00	2026-12-30 02:22:54.813762+00	2026-12-30 02:22:54.746981+00	1	{}	\N	\N	sweep_webhooks	{"periodic": true}	webhook_upkeep	{}	\N	\N
9	completed	1	3	2026-12-30 02:22:54.791884+00	2026-12-30 02:22:54.746997+00	2026-12-30 02:22:54.86518+00	2026-12-30 02:22:54.746997+00	1	{}	\N	\N	count_experiments	{"periodic": true}	experiments	{}	\N	\N
8	completed	1	3	2026-12-30 02:22:54.813771+00	2026-12-30 02:22:54.74699+00	2026-12-30 02:22:54.926627+00	2026-12-30 02:22:54.74699+00	1	{}	\N	\N	announce_expiries	{"periodic": true}	webhook_upkeep	{}	\N	\N
11	completed	1	10000	2026-12-30 02:22:57.918202+00	2026-12-30 02:22:57.905779+00	2026-12-30 02:22:57.994785+00	2026-12-30 02:22:57.905779+00	1	{"event_id": "01a2c4c1-ff74-7efb-b980-4ec8e0324fb3"}	\N	\N	send_mail	{}	mail	{}	\N	\N
12	available	0	10000	\N	2026-12-30 02:22:59.825583+00	\N	2026-12-30 02:22:59.825583+00	1	{"event_id": "01a2c4c2-06f8-7587-878c-73d67ce892a5"}	\N	\N	send_mail	{}	mail	{}	\N	\N
13	available	0	11	\N	2026-12-30 02:22:59.994875+00	\N	2026-12-30 02:22:59.994875+00	1	{"message_id": "2835ca24-f9ef-4595-a4d3-27c922f60b41"}	\N	\N	deliver_webhook	{}	webhooks-e264998a-2d10-4ca4-ad13-7167553ac1a8	{}	\N	\N
\.
COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.
COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2026-12-30 02:22:36.039344+00
main	2	2026-12-30 02:22:36.057836+00
main	3	2026-12-30 02:22:36.134193+00
main	4	2026-12-30 02:22:36.164972+00
main	5	2026-12-30 02:22:36.186794+00
main	6	2026-12-30 02:22:36.226985+00
main	7	2026-12-30 02:22:36.239693+00
main	8	2026-12-30 02:22:36.273876+00
\.
COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
mail	2026-12-30 02:22:53.960044+00	{}	\N	2026-12-30 02:22:53.960044+00
mail_backlog	2026-12-30 02:22:53.983934+00	{}	\N	2026-12-30 02:22:53.983934+00
mail_reminders	2026-12-30 02:22:53.986359+00	{}	\N	2026-12-30 02:22:53.986359+00
experiments	2026-12-30 02:22:53.987741+00	{}	\N	2026-12-30 02:22:53.987741+00
mail_upkeep	2026-12-30 02:22:53.992889+00	{}	\N	2026-12-30 02:22:53.992889+00
webhooks	2026-12-30 02:22:53.998801+00	{}	\N	2026-12-30 02:22:53.998801+00
webhook_upkeep	2026-12-30 02:22:53.999697+00	{}	\N	2026-12-30 02:22:53.999697+00
default	2026-12-30 02:22:54.000988+00	{}	\N	2026-12-30 02:22:54.000988+00
\.
COPY public.second_factors (operator_id, sealed_secret, used_steps, recovery_hashes, last_use_hash, created_at) FROM stdin;
8388b313-bc9e-4233-a303-d2242a3d1d16	\\x2bfe6f77f04543157d4111302fac4cfa51bc4b63016ed72847c25f9c030ba6b4c418cf73655fa9e33c3da587e1e046e8	{59953245}	{"\\\\x912bd35f066919ef04604c64e9319c9b","\\\\x71f89a67a586f57fe9fc0d8aa4d6277e","\\\\x263cf37411d4b91b000fc7faa4428558","\\\\xbfb127f6ed45429aa5811dce7e920b8f","\\\\x1545aff130cdbc13885d9fe15c9dcca7","\\\\x350c5d8e5cdef9b45fa7d888ba418def","\\\\xbd84e810c8198169b0b4d50e42a7e4c1","\\\\x536fe47b785fb641439ea892834a5141","\\\\xce6d4605c2c26411eaef912766bd88d3","\\\\x71fc940f81e8c30a8d5554736c16de93"}	\N	2026-12-30 02:22:58.505869+00
\.
COPY public.sends (mailbox_hash, address_hash, client_hash, origin, ordinal, created_at, app_id) FROM stdin;
\\xfffc496881799821f91e58b038926b0e	\\x1a621341c64fe2e76d3aa476ea070e65	\N	api	1	2026-12-30 02:22:54.206864+00	1
\\x82357e713b005c2a29bbfddacf0e5ce8	\\x07ed37b494ad8085670ddc2720df34a4	\N	api	1	2026-12-30 02:22:54.415998+00	1
\\xfc7865104ee9a55b9eeb540a87e4c558	\\x366a5aeafcb1549deb15733e7551faa1	\N	api	1	2026-12-30 02:22:54.521728+00	1
\\xccc022236d5947c011ef3415131d5c13	\\xa7d810124417b26b5d771b570e1f5f15	\\x7c504685214fda3df4eddb296cb260ea	hosted	1	2026-12-30 02:22:54.583198+00	1
\\xda96e7df643a9698c5402e14a76776e1	\\xc8055d6c5babd9c2fe6c2c2d7e17765a	\N	api	1	2026-12-30 02:22:57.906209+00	2
\\x855453aacbc7151e3f925146b64b351e	\\xf99392622f9a7ec8f45685a62ed73304	\N	api	1	2026-12-30 02:22:59.830846+00	1
\.
COPY public.sessions (token_hash, data, expires_at) FROM stdin;
counterfoil_session b4XQKP68kK3kYNdJXgoBCvMMcXu5GDRnCp0bovmZRHk	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c0110000037ff80010f010000000ee2cf9c7e22ff3e67ffff0101046f776e73075b5d75696e74380a120010bb674d7429bd44938a4991851f64767700	2027-01-06 02:22:54.587152+00
counterfoil_admin WjUOqxgl5aJlvWxPMc4RABKose15hBVysGyxDKiDH1A	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c011000006cff80010f010000000ee2c70ac218ee0ca3ffff0103086f70657261746f7206737472696e670c26002438333838623331332d626339652d343233332d613330332d6432323432613364316431360565706f636803696e74040200020662795f73736f04626f6f6c0202000000	2026-12-30 02:23:58.517499+00
counterfoil_admin Xq-uDCDrjBmox036DtsyiHs5CfjqtUZOu5UX0a8P--s	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c011000006cff80010f010000000ee2c70ac21f77b93effff0103086f70657261746f7206737472696e670c26002438333838623331332d626339652d343233332d613330332d6432323432613364316431360565706f636803696e74040200040662795f73736f04626f6f6c0202000000	2026-12-30 14:22:58.527939+00
\.
COPY public.settings_versions (version, content, author, note, created_at, app_id, experiment) FROM stdin;
1	{}	Counterfoil	The defaults	2026-12-30 02:22:36.293815+00	1	\N
2	{"app_url": "", "cooldown": "45s,5m", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "https://app.example.com/verified", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Frozen Ltd", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "Bitte bestätigen", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-30 02:22:54.131236+00	1	\N
3	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "", "privacy_url": "", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line	The defaults	2026-12-30 02:22:54.943636+00	2	\N
4	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-30 02:22:55.122813+00	2	\N
5	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-30 02:22:55.593159+00	2	\N
6	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-30 02:22:55.856376+00	2	\N
7	{"app_url": "", "cooldown": "60s", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "mail_layout": "<!DOCTYPE html>\\n<html lang=\\"{language}\\" dir=\\"{direction}\\">\\n<head>\\n  <meta charset=\\"utf-8\\">\\n  <meta name=\\"viewport\\" content=\\"width=device-width,initial-scale=1\\">\\n  <title>{subject}</title>\\n</head>\\n<body style=\\"margin:0;background:#ffffff;color:#1d2422\\">\\n  <div dir=\\"{direction}\\" style=\\"max-width:480px;margin:0 auto;padding:24px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere\\">\\n    <p style=\\"font-size:18px;font-weight:700\\">{logo} {product}</p>\\n    <p>{opening}</p>\\n    <p>\\n      <a ses:no-track href=\\"{link}\\" style=\\"display:inline-block;padding:12px 22px;background:{accent};color:{on_accent};text-decoration:none\\">{button}</a>\\n    </p>\\n    <p>{link_note}</p>\\n    <p>{code_lead}</p>\\n    <p style=\\"font:700 30px monospace\\"><span dir=\\"ltr\\">{code}</span></p>\\n    <p>{code_note}</p>\\n    <hr>\\n    <p>{not_you} <a ses:no-track href=\\"{decline_link}\\">{decline}</a></p>\\n    <p>{help}</p>\\n    <p dir=\\"auto\\">{footer}</p>\\n    <p>{privacy}</p>\\n  </div>\\n</body>\\n</html><p>Own layout</p>", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-30 02:22:56.872548+00	2	\N
8	{"app_url": "", "cooldown": "5m", "link_url": "", "logo_url": "", "mail_from": "", "retention": "90d", "public_url": "", "stylesheet": ".card { border-radius: 0 }", "wording_sw": "mail_reminder_subject = \\"Kumbusho la {product}\\"\\n", "mail_footer": "Shop Ltd", "mail_layout": "<!DOCTYPE html>\\n<html lang=\\"{language}\\" dir=\\"{direction}\\">\\n<head>\\n  <meta charset=\\"utf-8\\">\\n  <meta name=\\"viewport\\" content=\\"width=device-width,initial-scale=1\\">\\n  <title>{subject}</title>\\n</head>\\n<body style=\\"margin:0;background:#ffffff;color:#1d2422\\">\\n  <div dir=\\"{direction}\\" style=\\"max-width:480px;margin:0 auto;padding:24px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere\\">\\n    <p style=\\"font-size:18px;font-weight:700\\">{logo} {product}</p>\\n    <p>{opening}</p>\\n    <p>\\n      <a ses:no-track href=\\"{link}\\" style=\\"display:inline-block;padding:12px 22px;background:{accent};color:{on_accent};text-decoration:none\\">{button}</a>\\n    </p>\\n    <p>{link_note}</p>\\n    <p>{code_lead}</p>\\n    <p style=\\"font:700 30px monospace\\"><span dir=\\"ltr\\">{code}</span></p>\\n    <p>{code_note}</p>\\n    <hr>\\n    <p>{not_you} <a ses:no-track href=\\"{decline_link}\\">{decline}</a></p>\\n    <p>{help}</p>\\n    <p dir=\\"auto\\">{footer}</p>\\n    <p>{privacy}</p>\\n  </div>\\n</body>\\n</html><p>Own layout</p>", "privacy_url": "https://shop.example.com/privacy", "return_urls": "", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Shop", "remind_after": "2h", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line	Experiment 1	2026-12-30 02:22:57.796202+00	2	1
\.
COPY public.signup_guesses (correlation_id, verification_id, token_version, outcome, request_hash, created_at) FROM stdin;
\.
COPY public.strikes (subject_hash, created_at) FROM stdin;
\.
COPY public.tallies (day, metric, label, app_id) FROM stdin;
2026-12-30	decisions	sent	2
2026-12-30	funnel	started	2
2026-12-30	started_by_version	8	2
2026-12-30	started_by_provider	other	2
2026-12-30	started_by_language	sw	2
2026-12-30	started_by_tag	frozen	2
2026-12-30	started_by_side	1 proposed	2
2026-12-30	mails	accepted	2
2026-12-30	funnel	accepted	2
2026-12-30	decisions	sent	1
2026-12-30	funnel	started	1
2026-12-30	started_by_version	2	1
2026-12-30	started_by_provider	other	1
2026-12-30	started_by_language	de	1
2026-12-30	decisions	blocked	1
2026-12-30	funnel	started	1
2026-12-30	started_by_version	2	1
2026-12-30	started_by_provider	other	1
2026-12-30	started_by_language	en	1
2026-12-30	lost	no_mail	1
\.
COPY public.token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at) FROM stdin;
01a2c4c1-f1c3-7d60-b017-c9ce2cb4ea61	63a7e9fc-4233-465a-a1be-b6e361cd3974	1	link	confirmed	\N	2026-12-30 02:22:54.406684+00
\.
COPY public.users (id, origin, external_id, verified_email, verified_at, settings_version, provider, mailed, proofs, created_at, successor_for, counted, app_id, language, tag, loss, reminded, experiment, in_trial) FROM stdin;
b327ef28-88be-bad6-ae5f-343b6e120b63	api	proven	proven@example.com	2026-12-30 02:22:54.406684+00	2	other	t	1	2026-12-30 02:22:54.206864+00	\N	t	1	en			f	\N	f
24300273-684a-90c9-c5db-fcc72d0d2dfe	api	bounced	\N	\N	2	other	t	0	2026-12-30 02:22:54.415998+00	\N	t	1	en		bounced	f	\N	f
85ca63a5-37c0-f5e5-87a0-4c55eb024b3f	api	pending	\N	\N	2	other	t	0	2026-12-30 02:22:54.521728+00	\N	t	1	en			f	\N	f
a892836d-341f-6a98-3b08-bbff294d0d2f	hosted	9ace9da0-0c11-4dda-9994-105f994332cb	\N	\N	2	other	t	0	2026-12-30 02:22:54.583198+00	\N	t	1	en			f	\N	f
62370c64-bdfb-9cf4-7e0e-0e255d9d6bda	api	pending	\N	\N	8	other	t	0	2026-12-30 02:22:57.906209+00	\N	t	2	sw	frozen		f	1	t
4b24241e-a973-1097-65c1-ffcca4bc2a28	api	queued	\N	\N	2	other	f	0	2026-12-30 02:22:59.830846+00	\N	t	1	de			f	\N	f
\.
COPY public.verification_commands (id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at, app_id) FROM stdin;
01a2c4c1-f110-7ce5-b607-cb70a511d7a1	b327ef28-88be-bad6-ae5f-343b6e120b63	DF7YYOGXV6K7WGRZ4NFZ6KK3E7	\\x0eff784ccefcfa962777a5654480f9c0	sent	{"command_id":"01a2c4c1-f110-7ce5-b607-cb70a511d7a1","verification_id":"63a7e9fc-4233-465a-a1be-b6e361cd3974","page_url":"http://127.0.0.1:21012/verifications/63a7e9fc-4233-465a-a1be-b6e361cd3974","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2c4c1-f110-7ce6-b696-aed715887ca8","cooldown_bucket":"2026-12-30T02:22:54.206864Z","cooldown_overridden":false,"retry_at":"2026-12-30T02:23:39.206864Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-30T02:22:54.206864Z","suggested_email":null}	201	01a2c4c1-f0dd-7a18-96ef-dcf739672280	2026-12-30 02:22:54.206864+00	1
01a2c4c1-f1d0-7b84-8b1f-b082c6eed149	24300273-684a-90c9-c5db-fcc72d0d2dfe	JORRSNV5D7ZQLAVSJS5U6JMF44	\\x7302124b3e2b217ab06019742474b2c5	sent	{"command_id":"01a2c4c1-f1d0-7b84-8b1f-b082c6eed149","verification_id":"2902b0b1-da1f-4d95-8ad6-1a674c9e02a7","page_url":"http://127.0.0.1:21012/verifications/2902b0b1-da1f-4d95-8ad6-1a674c9e02a7","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2c4c1-f1d0-7b85-ade9-b16d09c4e7f8","cooldown_bucket":"2026-12-30T02:22:54.415998Z","cooldown_overridden":false,"retry_at":"2026-12-30T02:23:39.415998Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-30T02:22:54.415998Z","suggested_email":null}	201	01a2c4c1-f1ce-7299-b990-e5bc46bac656	2026-12-30 02:22:54.415998+00	1
01a2c4c1-f23d-7636-9636-509cad15688e	85ca63a5-37c0-f5e5-87a0-4c55eb024b3f	stored-key	\\x103959f7f1f264c8eeda3787ab13f535	sent	{"command_id":"01a2c4c1-f23d-7636-9636-509cad15688e","verification_id":"568e7fde-be97-4270-a2cc-c743005cf17b","page_url":"http://127.0.0.1:21012/verifications/568e7fde-be97-4270-a2cc-c743005cf17b","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2c4c1-f23d-7639-962f-aa9d46c8eb33","cooldown_bucket":"2026-12-30T02:22:54.521728Z","cooldown_overridden":false,"retry_at":"2026-12-30T02:23:39.521728Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-30T02:22:54.521728Z","suggested_email":null}	201	01a2c4c1-f238-7819-8ad9-6d3ad825660f	2026-12-30 02:22:54.521728+00	1
01a2c4c1-f277-7864-aeeb-60288e0ac5ec	a892836d-341f-6a98-3b08-bbff294d0d2f	KNN2ZG6FSXE7XNQOXYQ4XJHEMO	\\x8f722b1f6b0302d7bbab62a06925bc38	sent	{"command_id":"01a2c4c1-f277-7864-aeeb-60288e0ac5ec","verification_id":"bb674d74-29bd-4493-8a49-91851f647677","page_url":"http://127.0.0.1:21012/verifications/bb674d74-29bd-4493-8a49-91851f647677","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2c4c1-f277-7865-981e-1475fa1b56a9","cooldown_bucket":"2026-12-30T02:22:54.583198Z","cooldown_overridden":false,"retry_at":"2026-12-30T02:23:39.583198Z","entry_point":"signup","settings_version":2,"created_at":"2026-12-30T02:22:54.583198Z","suggested_email":null}	202	01a2c4c1-f26d-7cb7-aef5-77ff00436722	2026-12-30 02:22:54.583198+00	1
01a2c4c1-ff74-7efa-83f2-7d812dd4854b	62370c64-bdfb-9cf4-7e0e-0e255d9d6bda	APJIBPEVSFTR7CMOKMI37PHJOZ	\\x14ae82b917152380cca85feb2b893fc7	sent	{"command_id":"01a2c4c1-ff74-7efa-83f2-7d812dd4854b","verification_id":"506cfdf4-5b45-4180-9a83-476c945fb669","page_url":"http://127.0.0.1:21012/verifications/506cfdf4-5b45-4180-9a83-476c945fb669","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2c4c1-ff74-7efb-b980-4ec8e0324fb3","cooldown_bucket":"2026-12-30T02:22:57.906209Z","cooldown_overridden":false,"retry_at":"2026-12-30T02:27:57.906209Z","entry_point":"api_create","settings_version":8,"created_at":"2026-12-30T02:22:57.906209Z","suggested_email":null}	201	01a2c4c1-ff6e-7255-a6e5-d9d5b909f199	2026-12-30 02:22:57.906209+00	2
01a2c4c2-06f8-7584-be42-d61c8dc2a4bd	4b24241e-a973-1097-65c1-ffcca4bc2a28	XS7F2ZW5LWUVTAJT2PROMAPSOA	\\xf348858b852b0428263745a568969083	started	{"command_id":"01a2c4c2-06f8-7584-be42-d61c8dc2a4bd","verification_id":"9ab4e37f-132c-4ac6-a8b0-65c3d8c98b2a","page_url":"http://127.0.0.1:21012/verifications/9ab4e37f-132c-4ac6-a8b0-65c3d8c98b2a","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2c4c2-06f8-7587-878c-73d67ce892a5","cooldown_bucket":"2026-12-30T02:22:59.830846Z","cooldown_overridden":false,"retry_at":"2026-12-30T02:23:44.830846Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-30T02:22:59.830846Z","suggested_email":null}	201	01a2c4c2-06eb-719d-9bde-13f7f8c4b5de	2026-12-30 02:22:59.830846+00	1
\.
COPY public.verification_resend_receipts (command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden, cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at) FROM stdin;
01a2c4c1-f110-7ce5-b607-cb70a511d7a1	b327ef28-88be-bad6-ae5f-343b6e120b63	DF7YYOGXV6K7WGRZ4NFZ6KK3E7	63a7e9fc-4233-465a-a1be-b6e361cd3974	api_create	sent	\N	f	2026-12-30 02:22:54.206864+00	2026-12-30 02:23:39.206864+00	1	issued	01a2c4c1-f110-7ce6-b696-aed715887ca8	2	2026-12-30 02:22:54.206864+00
01a2c4c1-f1d0-7b84-8b1f-b082c6eed149	24300273-684a-90c9-c5db-fcc72d0d2dfe	JORRSNV5D7ZQLAVSJS5U6JMF44	2902b0b1-da1f-4d95-8ad6-1a674c9e02a7	api_create	sent	\N	f	2026-12-30 02:22:54.415998+00	2026-12-30 02:23:39.415998+00	1	issued	01a2c4c1-f1d0-7b85-ade9-b16d09c4e7f8	2	2026-12-30 02:22:54.415998+00
01a2c4c1-f23d-7636-9636-509cad15688e	85ca63a5-37c0-f5e5-87a0-4c55eb024b3f	stored-key	568e7fde-be97-4270-a2cc-c743005cf17b	api_create	sent	\N	f	2026-12-30 02:22:54.521728+00	2026-12-30 02:23:39.521728+00	1	issued	01a2c4c1-f23d-7639-962f-aa9d46c8eb33	2	2026-12-30 02:22:54.521728+00
01a2c4c1-f277-7864-aeeb-60288e0ac5ec	a892836d-341f-6a98-3b08-bbff294d0d2f	KNN2ZG6FSXE7XNQOXYQ4XJHEMO	bb674d74-29bd-4493-8a49-91851f647677	signup	sent	\N	f	2026-12-30 02:22:54.583198+00	2026-12-30 02:23:39.583198+00	1	issued	01a2c4c1-f277-7865-981e-1475fa1b56a9	2	2026-12-30 02:22:54.583198+00
01a2c4c1-ff74-7efa-83f2-7d812dd4854b	62370c64-bdfb-9cf4-7e0e-0e255d9d6bda	APJIBPEVSFTR7CMOKMI37PHJOZ	506cfdf4-5b45-4180-9a83-476c945fb669	api_create	sent	\N	f	2026-12-30 02:22:57.906209+00	2026-12-30 02:27:57.906209+00	1	issued	01a2c4c1-ff74-7efb-b980-4ec8e0324fb3	8	2026-12-30 02:22:57.906209+00
01a2c4c2-06f8-7584-be42-d61c8dc2a4bd	4b24241e-a973-1097-65c1-ffcca4bc2a28	XS7F2ZW5LWUVTAJT2PROMAPSOA	9ab4e37f-132c-4ac6-a8b0-65c3d8c98b2a	api_create	sent	\N	f	2026-12-30 02:22:59.830846+00	2026-12-30 02:23:44.830846+00	1	issued	01a2c4c2-06f8-7587-878c-73d67ce892a5	2	2026-12-30 02:22:59.830846+00
\.
COPY public.verifications (id, user_id, email, address, address_hash, mailbox_hash, status, method, cancel_cause, locale, return_url, state, created_at, verified_at, cancelled_at, continue_url, corrected_to, app_id, is_change) FROM stdin;
63a7e9fc-4233-465a-a1be-b6e361cd3974	b327ef28-88be-bad6-ae5f-343b6e120b63	proven@example.com	proven@example.com	\\x1a621341c64fe2e76d3aa476ea070e65	\\xfffc496881799821f91e58b038926b0e	verified	link	\N				2026-12-30 02:22:54.206864+00	2026-12-30 02:22:54.406684+00	\N		\N	1	f
2902b0b1-da1f-4d95-8ad6-1a674c9e02a7	24300273-684a-90c9-c5db-fcc72d0d2dfe	bounced@example.com	bounced@example.com	\\x07ed37b494ad8085670ddc2720df34a4	\\x82357e713b005c2a29bbfddacf0e5ce8	pending	\N	\N				2026-12-30 02:22:54.415998+00	\N	\N		\N	1	f
568e7fde-be97-4270-a2cc-c743005cf17b	85ca63a5-37c0-f5e5-87a0-4c55eb024b3f	Pending@example.com	pending@example.com	\\x366a5aeafcb1549deb15733e7551faa1	\\xfc7865104ee9a55b9eeb540a87e4c558	pending	\N	\N		https://app.example.com/verified	s	2026-12-30 02:22:54.521728+00	\N	\N		\N	1	f
bb674d74-29bd-4493-8a49-91851f647677	a892836d-341f-6a98-3b08-bbff294d0d2f	hosted@example.com	hosted@example.com	\\xa7d810124417b26b5d771b570e1f5f15	\\xccc022236d5947c011ef3415131d5c13	pending	\N	\N				2026-12-30 02:22:54.583198+00	\N	\N		\N	1	f
506cfdf4-5b45-4180-9a83-476c945fb669	62370c64-bdfb-9cf4-7e0e-0e255d9d6bda	shopper@example.com	shopper@example.com	\\xc8055d6c5babd9c2fe6c2c2d7e17765a	\\xda96e7df643a9698c5402e14a76776e1	pending	\N	\N	sw			2026-12-30 02:22:57.906209+00	\N	\N		\N	2	f
9ab4e37f-132c-4ac6-a8b0-65c3d8c98b2a	4b24241e-a973-1097-65c1-ffcca4bc2a28	queued@example.com	queued@example.com	\\xf99392622f9a7ec8f45685a62ed73304	\\x855453aacbc7151e3f925146b64b351e	pending	\N	\N	de			2026-12-30 02:22:59.830846+00	\N	\N		\N	1	f
\.
COPY public.webhook_attempts (message_id, created_at, answer) FROM stdin;
\.
COPY public.webhook_endpoints (id, url, sealed_secret, created_at, disabled_at, app_id, events) FROM stdin;
e264998a-2d10-4ca4-ad13-7167553ac1a8	https://app.example.com/webhook	\\x0bd3204b1bac1ccbcdd246e67a69feb73073658e513c845cd4c01e24db0ecdaf5c7f318c69831db84391d11d5c66a8920b72d3da98423bbdf06587a5	2026-12-30 02:22:59.688935+00	\N	1	{verification.verified,mail.bounced,mail.failed,user.erased}
\.
COPY public.webhook_messages (id, endpoint_id, user_id, type, body, state, created_at) FROM stdin;
2835ca24-f9ef-4595-a4d3-27c922f60b41	e264998a-2d10-4ca4-ad13-7167553ac1a8	\N	user.erased	{"type":"user.erased","timestamp":"2026-12-30T02:22:59.987286Z","data":{"user_id":"erased"}}	pending	2026-12-30 02:22:59.98782+00
\.
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 13, true);
SELECT pg_catalog.setval('public.river_job_id_seq', 13, true);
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
ALTER TABLE ONLY public.counted_tags
    ADD CONSTRAINT counted_tags_pkey PRIMARY KEY (app_id, month, tag);
ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (app_id, day, metric, label);
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_pkey PRIMARY KEY (outbox_event_id, created_at);
ALTER TABLE ONLY public.delivery_reports
    ADD CONSTRAINT delivery_reports_pkey PRIMARY KEY (outbox_event_id, kind);
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_pkey PRIMARY KEY (verification_id, version);
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_token_hash_key UNIQUE (token_hash);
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
ALTER TABLE ONLY public.refusals
    ADD CONSTRAINT refusals_pkey PRIMARY KEY (outbox_event_id);
ALTER TABLE ONLY public.relay_faults
    ADD CONSTRAINT relay_faults_pkey PRIMARY KEY (relay);
ALTER TABLE ONLY public.reminded_mailboxes
    ADD CONSTRAINT reminded_mailboxes_pkey PRIMARY KEY (mailbox_hash, created_at);
ALTER TABLE ONLY public.reminders
    ADD CONSTRAINT reminders_pkey PRIMARY KEY (verification_id);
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
CREATE INDEX audit_by_action ON public.audit_log USING btree (action, created_at);
CREATE INDEX audit_log_created_at_idx ON public.audit_log USING btree (created_at);
CREATE INDEX audit_log_user_id_idx ON public.audit_log USING btree (user_id) WHERE (user_id IS NOT NULL);
CREATE INDEX blocks_created_at_idx ON public.blocks USING btree (created_at);
CREATE INDEX blocks_verification_id_idx ON public.blocks USING btree (verification_id);
CREATE INDEX browser_proofs_by_proven ON public.browser_proofs USING btree (proven_id);
CREATE INDEX browser_proofs_by_token ON public.browser_proofs USING btree (verification_id, token_version);
CREATE INDEX commands_by_time ON public.verification_commands USING btree (created_at, app_id);
CREATE INDEX corrected_attempts ON public.verifications USING btree (corrected_to) WHERE (corrected_to IS NOT NULL);
CREATE INDEX email_verification_tokens_issued_at_expires_at_idx ON public.email_verification_tokens USING btree (issued_at, expires_at);
CREATE INDEX failed_commands ON public.verification_commands USING btree (created_at) WHERE (status = 'failed'::public.command_status);
CREATE INDEX form_outcomes_by_operator ON public.form_outcomes USING btree (operator_id, created_at);
CREATE INDEX mails_by_user ON public.verification_resend_receipts USING btree (user_id, created_at) WHERE ((decision = 'sent'::public.decision) AND (entry_point <> 'api_create'::public.entry_point));
CREATE INDEX nonces_created_at_idx ON public.nonces USING btree (created_at);
CREATE UNIQUE INDEX one_open_token ON public.email_verification_tokens USING btree (verification_id) WHERE (COALESCE(consumed_at, revoked_at) IS NULL);
CREATE UNIQUE INDEX one_running_experiment ON public.experiments USING btree (app_id) WHERE (ended_at IS NULL);
CREATE INDEX open_refusals ON public.refusals USING btree (relay) WHERE (run_ended_at IS NULL);
CREATE INDEX outbox_events_verification_id_created_at_idx ON public.outbox_events USING btree (verification_id, created_at);
CREATE INDEX queued_events ON public.outbox_events USING btree (created_at) WHERE (settled_at IS NULL);
CREATE INDEX reminded_by_time ON public.reminded_mailboxes USING btree (created_at);
CREATE INDEX reminders_by_time ON public.reminders USING btree (due_at);
CREATE INDEX replays_by_command ON public.command_replays USING btree (command_id, created_at);
CREATE INDEX revoked_tokens ON public.email_verification_tokens USING btree (issued_at) WHERE (revoked_at IS NOT NULL);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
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
CREATE INDEX strikes_created_at_idx ON public.strikes USING btree (created_at);
CREATE INDEX successors ON public.users USING btree (successor_for) WHERE (successor_for IS NOT NULL);
CREATE INDEX tokens_by_expiry ON public.email_verification_tokens USING btree (expires_at, app_id);
CREATE INDEX troubled_events ON public.outbox_events USING btree (created_at) WHERE (trouble IS NOT NULL);
CREATE INDEX uncancelled_by_user ON public.verifications USING btree (user_id, created_at) WHERE (cancelled_at IS NULL);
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
CREATE INDEX verifications_by_app ON public.verifications USING btree (app_id, created_at, id) WHERE (created_at < 'infinity'::timestamp with time zone);
CREATE INDEX verifications_by_user ON public.verifications USING btree (user_id, created_at);
CREATE INDEX webhook_messages_created_at_idx ON public.webhook_messages USING btree (created_at);
CREATE INDEX webhook_messages_user_id_idx ON public.webhook_messages USING btree (user_id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.browser_proofs
    ADD CONSTRAINT browser_proofs_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.command_replays
    ADD CONSTRAINT command_replays_command_id_fkey FOREIGN KEY (command_id) REFERENCES public.verification_commands(id) ON DELETE CASCADE;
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
ALTER TABLE ONLY public.refusals
    ADD CONSTRAINT refusals_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.reminders
    ADD CONSTRAINT reminders_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.second_factors
    ADD CONSTRAINT second_factors_operator_id_fkey FOREIGN KEY (operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.signup_guesses
    ADD CONSTRAINT signup_guesses_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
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
