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
    'console'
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
    'bounces'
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
    revoked_at timestamp with time zone
);
CREATE TABLE public.audit_log (
    id uuid NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    reason text NOT NULL,
    user_id uuid,
    request_key text,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.blocks (
    address_hash bytea NOT NULL,
    kind public.report_kind NOT NULL,
    verification_id uuid,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    CONSTRAINT blocks_check CHECK (((kind = 'complaint'::public.report_kind) = (expires_at IS NULL))),
    CONSTRAINT blocks_kind_check CHECK ((kind = ANY (ARRAY['hard_bounce'::public.report_kind, 'complaint'::public.report_kind])))
);
CREATE TABLE public.command_replays (
    correlation_id uuid NOT NULL,
    command_id uuid NOT NULL,
    conflict boolean NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.daily_counts (
    day date NOT NULL,
    metric text NOT NULL,
    label text NOT NULL,
    total bigint NOT NULL
);
CREATE TABLE public.delivery_attempts (
    outbox_event_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    stage text NOT NULL,
    trouble public.trouble,
    reply text NOT NULL
);
CREATE TABLE public.delivery_reports (
    outbox_event_id uuid NOT NULL,
    kind public.report_kind NOT NULL,
    source text NOT NULL,
    detail text NOT NULL,
    created_at timestamp with time zone NOT NULL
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
    CONSTRAINT email_verification_tokens_check CHECK (((consumed_at IS NULL) OR (revoked_at IS NULL)))
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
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
    CONSTRAINT outbox_events_check CHECK (((state = 'queued'::public.delivery) = (settled_at IS NULL)))
);
CREATE TABLE public.results (
    result_hash bytea NOT NULL,
    verification_id uuid NOT NULL,
    token_version integer NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    redeemed_at timestamp with time zone,
    request_hash bytea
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
CREATE TABLE public.sends (
    mailbox_hash bytea NOT NULL,
    address_hash bytea NOT NULL,
    client_hash bytea,
    origin public.origin NOT NULL,
    ordinal integer NOT NULL,
    created_at timestamp with time zone NOT NULL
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
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.strikes (
    subject_hash bytea NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tallies (
    day date NOT NULL,
    metric text NOT NULL,
    label text NOT NULL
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
    created_at timestamp with time zone NOT NULL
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
    disabled_at timestamp with time zone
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
COPY public.api_keys (id, name, scope, key_hash, created_at, revoked_at) FROM stdin;
9e2a7d72-cbd9-4aed-b801-fba8b07da584	tests	all	\\x8336237494ef4ebb92cbc600d6e3f6731d45a6ee7153ed1361316ef2bfc8607c	2026-12-26 04:27:45.476388+00	\N
\.
COPY public.audit_log (id, actor, action, subject, reason, user_id, request_key, created_at) FROM stdin;
01a2b09a-cf60-7c31-a6ed-00922b6371de	command line	operator_add	support@example.com as support		\N	\N	2026-12-26 04:27:45.377061+00
01a2b09a-cf95-71e8-9d97-eb2d2e652371	command line	operator_add	product@example.com as product		\N	\N	2026-12-26 04:27:45.429203+00
01a2b09a-cfc3-7314-9a68-9268b3e46ad0	command line	operator_add	owner@example.com as owner		\N	\N	2026-12-26 04:27:45.475295+00
01a2b09a-cfc4-7008-8993-5cff2f495a5b	command line	api_key_create	tests		\N	\N	2026-12-26 04:27:45.476681+00
01a2b09a-d8d0-72cc-b068-bb7537e46430	command line	settings_change	version 2: cooldown, return_urls, product_name, mail_subject_de		\N	\N	2026-12-26 04:27:47.7929+00
01a2b09a-da18-77ab-867d-c7811b20ae08	command line	webhook_add	endpoint 32a00ce6-0359-40be-8391-434133db52fb		\N	\N	2026-12-26 04:27:48.120789+00
\.
COPY public.blocks (address_hash, kind, verification_id, created_at, expires_at) FROM stdin;
\\xb9b1f337dd7e7f67f3233b4b5e13feb6	hard_bounce	d7836a72-4d89-41a5-8844-aec545a5137d	2026-12-26 04:27:47.944343+00	2027-01-25 04:27:47.944343+00
\.
COPY public.command_replays (correlation_id, command_id, conflict, created_at) FROM stdin;
\.
COPY public.daily_counts (day, metric, label, total) FROM stdin;
\.
COPY public.delivery_attempts (outbox_event_id, created_at, stage, trouble, reply) FROM stdin;
01a2b09a-d8da-77d6-92ac-978455c30b9f	2026-12-26 04:27:47.819763+00	end of data	\N	250 2.0.0 OK: queued
01a2b09a-d92a-7d31-a7ba-52322e401696	2026-12-26 04:27:47.890204+00	end of data	\N	250 2.0.0 OK: queued
01a2b09a-d96c-776c-9d53-b3b314849835	2026-12-26 04:27:47.956236+00	end of data	\N	250 2.0.0 OK: queued
01a2b09a-d98f-73fa-8322-be881ba22d0f	2026-12-26 04:27:47.99101+00	end of data	\N	250 2.0.0 OK: queued
\.
COPY public.delivery_reports (outbox_event_id, kind, source, detail, created_at) FROM stdin;
01a2b09a-d92a-7d31-a7ba-52322e401696	hard_bounce	report	5.1.1 smtp; 550 5.1.1 No such user	2026-12-26 04:27:47.942454+00
\.
COPY public.email_verification_tokens (verification_id, version, user_id, id, key_id, token_hash, wrong_guesses, issued_at, expires_at, code_expires_at, consumed_at, revoked_at) FROM stdin;
4734a88f-ea8c-47b8-a1c3-510c8378734b	1	dc2f538b-a3aa-0238-d573-bcb5850c1464	8aedce69-6287-4c9d-8e82-ed2e63c4cb16	27cda427	\\xce97c002b16fd54b8d8739dba2596310a790692d5369a2f68e8d26e137773e32	0	2026-12-26 04:27:47.801435+00	2026-12-27 04:27:47.801435+00	2026-12-26 04:57:47.801435+00	2026-12-26 04:27:47.879261+00	\N
d7836a72-4d89-41a5-8844-aec545a5137d	1	c43ea7fa-318a-8be6-d634-1a4580bb9239	347c6c21-4ac8-45aa-87bb-057a9734aea3	27cda427	\\xfe077820b692a922b8a93e6574343589635bc963f0b4522c72fa430fe134cf5c	0	2026-12-26 04:27:47.882604+00	2026-12-27 04:27:47.882604+00	2026-12-26 04:57:47.882604+00	\N	\N
024ca4dd-9e95-4d0a-bdec-add87940a18d	1	47121e72-ffe2-1735-65b7-a7e58f35f7d4	39d32fea-7305-433e-a2ef-49a531f49de1	27cda427	\\xf409fd08a000460939446f2b8e4820ef83d4602f677a894e1ba5be569fccad6a	0	2026-12-26 04:27:47.947688+00	2026-12-27 04:27:47.947688+00	2026-12-26 04:57:47.947688+00	\N	\N
f0eda785-bf11-4ce3-9b49-96a40503fa95	1	77b1fecc-5511-2d11-155f-ada15aa91d8e	4a014017-e3c5-48c9-a319-3f2b73d8f389	27cda427	\\x7730c2192d3663406110695d0c40b2039d6b8661dfdf1dd9fbd35b820638293f	0	2026-12-26 04:27:47.982894+00	2026-12-27 04:27:47.982894+00	2026-12-26 04:57:47.982894+00	\N	\N
83b666c6-f9d4-4e69-8fc7-43ac856831bb	1	ac77a12b-44a1-9055-343b-57974f399f91	a27f4cf7-9766-4ca8-8143-d477e135d480	27cda427	\\x9c0875e1b2b99af2b96eddfb42c10e1b21a840e8033cc3a8d3c00dd38375823a	0	2026-12-26 04:27:48.131219+00	2026-12-27 04:27:48.131219+00	2026-12-26 04:57:48.131219+00	\N	\N
\.
COPY public.goose_db_version (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-26 04:27:45.050446
2	1	t	2026-12-26 04:27:45.137531
3	2	t	2026-12-26 04:27:45.138888
4	3	t	2026-12-26 04:27:45.267279
5	4	t	2026-12-26 04:27:45.292137
\.
COPY public.hash_key (only_row, sealed) FROM stdin;
t	\\x0f531352c59b10c362a937f7b040c606954270f889a3d6c77de69d40747a2b09032eefca8cb8de1a4e57c314ece2bc6c52eef7e755be31a1be197cf9
\.
COPY public.nonces (nonce_hash, created_at) FROM stdin;
\.
COPY public.operators (id, email, role, password_hash, session_epoch, created_at) FROM stdin;
f47d3c15-6997-4250-ada7-397295a85918	support@example.com	support	$argon2id$v=19$m=19456,t=2,p=1$RVYzMjNYS1cyS1YyMkdCWldMS1hYVU1USTM$+ry0nMiqUsEG68iK7nbJlRqjS3GX4sT2v0ijy2wMmAM	1	2026-12-26 04:27:45.376411+00
7fe955cd-b002-4625-948f-1c61c3131959	product@example.com	product	$argon2id$v=19$m=19456,t=2,p=1$TEtYSlZRNVFYS0g0QjIyU1ZKNUlTSkYyTFI$p2RH4PPkGOFEmjbRGDlHBIt9Sx8KFfuugW4XwXzIQZI	1	2026-12-26 04:27:45.428882+00
9e271ded-4500-4cd4-9841-0cdc28c37647	owner@example.com	owner	$argon2id$v=19$m=19456,t=2,p=1$RVc3VlNHMldMQU03VjdYV0VNQUlPQ0NRVVg$jNYVDM9HWzcIHfjybqsYLWv8A2zQluutC4B/CAFZraA	1	2026-12-26 04:27:45.475007+00
\.
COPY public.outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, state, trouble, created_at, settled_at) FROM stdin;
01a2b09a-d8da-77d6-92ac-978455c30b9f	01a2b09a-d8da-778e-91f8-404c4fd9ac25	4734a88f-ea8c-47b8-a1c3-510c8378734b	1	fef5e12c-7637-4e89-acf7-8be793b4ddec		2	accepted	\N	2026-12-26 04:27:47.801435+00	2026-12-26 04:27:47.854223+00
01a2b09a-d92a-7d31-a7ba-52322e401696	01a2b09a-d92a-7cf8-9ef7-93d53d30e361	d7836a72-4d89-41a5-8844-aec545a5137d	1	278a3a69-7ea5-4371-a384-7f817418d1fe		2	bounced	hard_bounce	2026-12-26 04:27:47.882604+00	2026-12-26 04:27:47.922417+00
01a2b09a-d96c-776c-9d53-b3b314849835	01a2b09a-d96c-772b-ac1d-460095d161da	024ca4dd-9e95-4d0a-bdec-add87940a18d	1	77c3ba4a-11b4-42e7-9f09-9e29df6d6984		2	accepted	\N	2026-12-26 04:27:47.947688+00	2026-12-26 04:27:47.996328+00
01a2b09a-d98f-73fa-8322-be881ba22d0f	01a2b09a-d98f-7302-a5ab-733a461b2c19	f0eda785-bf11-4ce3-9b49-96a40503fa95	1	e4d8d67a-f735-41ba-b4be-854d736090e1		2	accepted	\N	2026-12-26 04:27:47.982894+00	2026-12-26 04:27:48.022669+00
01a2b09a-da24-76a9-9e9f-d43584529d9e	01a2b09a-da24-7645-83be-a8a263cb391e	83b666c6-f9d4-4e69-8fc7-43ac856831bb	1	d486ffdd-a7d3-4729-958c-c695db409665	de	2	queued	\N	2026-12-26 04:27:48.131219+00	\N
\.
COPY public.results (result_hash, verification_id, token_version, expires_at, redeemed_at, request_hash) FROM stdin;
\.
COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
1	completed	1	10000	2026-12-26 04:27:47.811224+00	2026-12-26 04:27:47.807002+00	2026-12-26 04:27:47.854632+00	2026-12-26 04:27:47.807002+00	1	{"event_id": "01a2b09a-d8da-77d6-92ac-978455c30b9f"}	\N	\N	send_mail	{}	mail	{}	\N	\N
2	completed	1	10000	2026-12-26 04:27:47.886299+00	2026-12-26 04:27:47.882927+00	2026-12-26 04:27:47.922791+00	2026-12-26 04:27:47.882927+00	1	{"event_id": "01a2b09a-d92a-7d31-a7ba-52322e401696"}	\N	\N	send_mail	{}	mail	{}	\N	\N
3	completed	1	10000	2026-12-26 04:27:47.952415+00	2026-12-26 04:27:47.948602+00	2026-12-26 04:27:47.996791+00	2026-12-26 04:27:47.948602+00	1	{"event_id": "01a2b09a-d96c-776c-9d53-b3b314849835"}	\N	\N	send_mail	{}	mail	{}	\N	\N
4	completed	1	10000	2026-12-26 04:27:47.985836+00	2026-12-26 04:27:47.983322+00	2026-12-26 04:27:48.023071+00	2026-12-26 04:27:47.983322+00	1	{"event_id": "01a2b09a-d98f-73fa-8322-be881ba22d0f"}	\N	\N	send_mail	{}	mail	{}	\N	\N
5	available	0	10000	\N	2026-12-26 04:27:48.135764+00	\N	2026-12-26 04:27:48.135764+00	1	{"event_id": "01a2b09a-da24-76a9-9e9f-d43584529d9e"}	\N	\N	send_mail	{}	mail	{}	\N	\N
6	available	0	11	\N	2026-12-26 04:27:48.150659+00	\N	2026-12-26 04:27:48.150659+00	1	{"message_id": "d01ac131-2787-4441-a15f-ce8d36cbd24a"}	\N	\N	deliver_webhook	{}	webhooks	{}	\N	\N
\.
COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.
COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2026-12-26 04:27:45.061256+00
main	2	2026-12-26 04:27:45.068289+00
main	3	2026-12-26 04:27:45.087019+00
main	4	2026-12-26 04:27:45.08893+00
main	5	2026-12-26 04:27:45.096147+00
main	6	2026-12-26 04:27:45.115014+00
main	7	2026-12-26 04:27:45.119016+00
main	8	2026-12-26 04:27:45.131103+00
\.
COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
webhooks	2026-12-26 04:27:47.77332+00	{}	\N	2026-12-26 04:27:47.77332+00
default	2026-12-26 04:27:47.775579+00	{}	\N	2026-12-26 04:27:47.775579+00
mail	2026-12-26 04:27:47.776556+00	{}	\N	2026-12-26 04:27:47.776556+00
\.
COPY public.sends (mailbox_hash, address_hash, client_hash, origin, ordinal, created_at) FROM stdin;
\\x29e4be7b4912c5270be8cb1b455e76a7	\\x78ad99568493932ec80187ac377df775	\N	api	1	2026-12-26 04:27:47.801435+00
\\x3d1a0d65de18d42896330e52396957e0	\\xb9b1f337dd7e7f67f3233b4b5e13feb6	\N	api	1	2026-12-26 04:27:47.882604+00
\\x521a460e00987c9bc97179fb54121b5d	\\xe2c0e8ecca6a65c41d76fee1e758574f	\N	api	1	2026-12-26 04:27:47.947688+00
\\xfdf5d51452d9368155ecffcca5bfdcad	\\x04aea83b58d20ed32647731fd77a97a8	\\xa763b3fbed21c667db80b96f30f60465	hosted	1	2026-12-26 04:27:47.982894+00
\\x8fc84c152867a4bcb19c980825816339	\\xec0055e3d12cdf857ea67a4390900535	\N	api	1	2026-12-26 04:27:48.131219+00
\.
COPY public.sessions (token_hash, data, expires_at) FROM stdin;
counterfoil_session WCwY0Mz0XXZbUlQHP1SwWgsQPDjo3mc47qaTaorDRoY	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c0110000037ff80010f010000000ee2ca73c33a899b3fffff0101046f776e73075b5d75696e74380a120010f0eda785bf114ce39b4996a40503fa9500	2027-01-02 04:27:47.982096+00
\.
COPY public.settings_versions (version, content, author, note, created_at) FROM stdin;
1	{}	Counterfoil	The defaults	2026-12-26 04:27:45.138888+00
2	{"cooldown": "45s,5m", "link_url": "", "logo_url": "", "retention": "90d", "return_urls": "https://app.example.com/verified", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Frozen Ltd", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "Bitte bestätigen", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-26 04:27:47.792765+00
\.
COPY public.strikes (subject_hash, created_at) FROM stdin;
\.
COPY public.tallies (day, metric, label) FROM stdin;
2026-12-26	funnel	started
2026-12-26	started_by_version	2
2026-12-26	started_by_provider	other
2026-12-26	decisions	sent
2026-12-26	funnel	accepted
2026-12-26	methods	link
2026-12-26	time_to_verify	0
2026-12-26	funnel	verified
2026-12-26	verified_by_version	2
2026-12-26	verified_by_provider	other
2026-12-26	funnel	started
2026-12-26	started_by_version	2
2026-12-26	started_by_provider	other
2026-12-26	decisions	sent
2026-12-26	funnel	accepted
2026-12-26	funnel	started
2026-12-26	started_by_version	2
2026-12-26	started_by_provider	other
2026-12-26	decisions	sent
2026-12-26	funnel	started
2026-12-26	started_by_version	2
2026-12-26	started_by_provider	other
2026-12-26	decisions	sent
2026-12-26	funnel	accepted
2026-12-26	funnel	accepted
2026-12-26	funnel	started
2026-12-26	started_by_version	2
2026-12-26	started_by_provider	other
2026-12-26	decisions	sent
2026-12-26	funnel	started
2026-12-26	started_by_version	2
2026-12-26	started_by_provider	other
2026-12-26	decisions	blocked
\.
COPY public.token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at) FROM stdin;
01a2b09a-d925-767f-aa37-9e1ceff711dd	4734a88f-ea8c-47b8-a1c3-510c8378734b	1	link	confirmed	\N	2026-12-26 04:27:47.879261+00
\.
COPY public.users (id, origin, external_id, verified_email, verified_at, settings_version, provider, mailed, proofs, created_at) FROM stdin;
dc2f538b-a3aa-0238-d573-bcb5850c1464	api	proven	proven@example.com	2026-12-26 04:27:47.879261+00	2	other	t	1	2026-12-26 04:27:47.801435+00
c43ea7fa-318a-8be6-d634-1a4580bb9239	api	bounced	\N	\N	2	other	t	0	2026-12-26 04:27:47.882604+00
47121e72-ffe2-1735-65b7-a7e58f35f7d4	api	pending	\N	\N	2	other	t	0	2026-12-26 04:27:47.947688+00
77b1fecc-5511-2d11-155f-ada15aa91d8e	hosted	f8a3f7e4-b26e-424e-a1a1-24c8ba4de234	\N	\N	2	other	t	0	2026-12-26 04:27:47.982894+00
ac77a12b-44a1-9055-343b-57974f399f91	api	queued	\N	\N	2	other	f	0	2026-12-26 04:27:48.131219+00
\.
COPY public.verification_commands (id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at) FROM stdin;
01a2b09a-d8da-778e-91f8-404c4fd9ac25	dc2f538b-a3aa-0238-d573-bcb5850c1464	FGPWCMBPTDRWWZBUXYUAZZ6DP6	\\xf378b01ccb89cb54d5409989940399ad	sent	{"command_id":"01a2b09a-d8da-778e-91f8-404c4fd9ac25","verification_id":"4734a88f-ea8c-47b8-a1c3-510c8378734b","page_url":"http://127.0.0.1:21000/verifications/4734a88f-ea8c-47b8-a1c3-510c8378734b","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2b09a-d8da-77d6-92ac-978455c30b9f","cooldown_bucket":"2026-12-26T04:27:47.801435Z","cooldown_overridden":false,"retry_at":"2026-12-26T04:28:32.801435Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-26T04:27:47.801435Z"}	201	01a2b09a-d8d3-7221-8244-c1c56c04fc03	2026-12-26 04:27:47.801435+00
01a2b09a-d92a-7cf8-9ef7-93d53d30e361	c43ea7fa-318a-8be6-d634-1a4580bb9239	63IOQO4PIHVALKQZVAGSNOMY6Z	\\x1e54a100dd4c469576cb2fee5e3a5fc1	sent	{"command_id":"01a2b09a-d92a-7cf8-9ef7-93d53d30e361","verification_id":"d7836a72-4d89-41a5-8844-aec545a5137d","page_url":"http://127.0.0.1:21000/verifications/d7836a72-4d89-41a5-8844-aec545a5137d","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2b09a-d92a-7d31-a7ba-52322e401696","cooldown_bucket":"2026-12-26T04:27:47.882604Z","cooldown_overridden":false,"retry_at":"2026-12-26T04:28:32.882604Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-26T04:27:47.882604Z"}	201	01a2b09a-d92a-73a0-b3db-6bdf16a70406	2026-12-26 04:27:47.882604+00
01a2b09a-d96c-772b-ac1d-460095d161da	47121e72-ffe2-1735-65b7-a7e58f35f7d4	stored-key	\\xb1d54e2ec0a8449e6dd1fc9fd704182c	sent	{"command_id":"01a2b09a-d96c-772b-ac1d-460095d161da","verification_id":"024ca4dd-9e95-4d0a-bdec-add87940a18d","page_url":"http://127.0.0.1:21000/verifications/024ca4dd-9e95-4d0a-bdec-add87940a18d","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2b09a-d96c-776c-9d53-b3b314849835","cooldown_bucket":"2026-12-26T04:27:47.947688Z","cooldown_overridden":false,"retry_at":"2026-12-26T04:28:32.947688Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-26T04:27:47.947688Z"}	201	01a2b09a-d96b-728c-98e3-1ced1e9aeb46	2026-12-26 04:27:47.947688+00
01a2b09a-d98f-7302-a5ab-733a461b2c19	77b1fecc-5511-2d11-155f-ada15aa91d8e	4XURMVC7JPHRXANFSRLCCSF5VQ	\\x148bc4b43b58475f05ec9cfe3a786abf	sent	{"command_id":"01a2b09a-d98f-7302-a5ab-733a461b2c19","verification_id":"f0eda785-bf11-4ce3-9b49-96a40503fa95","page_url":"http://127.0.0.1:21000/verifications/f0eda785-bf11-4ce3-9b49-96a40503fa95","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2b09a-d98f-73fa-8322-be881ba22d0f","cooldown_bucket":"2026-12-26T04:27:47.982894Z","cooldown_overridden":false,"retry_at":"2026-12-26T04:28:32.982894Z","entry_point":"signup","settings_version":2,"created_at":"2026-12-26T04:27:47.982894Z"}	202	01a2b09a-d98e-70a9-8c76-a8e6e115bc7e	2026-12-26 04:27:47.982894+00
01a2b09a-da24-7645-83be-a8a263cb391e	ac77a12b-44a1-9055-343b-57974f399f91	Z2VWNYOBE63QZNAH2PAH53IAZX	\\x3f228721729d8dc7a2382b6b759b0768	started	{"command_id":"01a2b09a-da24-7645-83be-a8a263cb391e","verification_id":"83b666c6-f9d4-4e69-8fc7-43ac856831bb","page_url":"http://127.0.0.1:21000/verifications/83b666c6-f9d4-4e69-8fc7-43ac856831bb","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2b09a-da24-76a9-9e9f-d43584529d9e","cooldown_bucket":"2026-12-26T04:27:48.131219Z","cooldown_overridden":false,"retry_at":"2026-12-26T04:28:33.131219Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-26T04:27:48.131219Z"}	201	01a2b09a-da1b-7c62-8f2b-db9166717174	2026-12-26 04:27:48.131219+00
\.
COPY public.verification_resend_receipts (command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden, cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at) FROM stdin;
01a2b09a-d8da-778e-91f8-404c4fd9ac25	dc2f538b-a3aa-0238-d573-bcb5850c1464	FGPWCMBPTDRWWZBUXYUAZZ6DP6	4734a88f-ea8c-47b8-a1c3-510c8378734b	api_create	sent	\N	f	2026-12-26 04:27:47.801435+00	2026-12-26 04:28:32.801435+00	1	issued	01a2b09a-d8da-77d6-92ac-978455c30b9f	2	2026-12-26 04:27:47.801435+00
01a2b09a-d92a-7cf8-9ef7-93d53d30e361	c43ea7fa-318a-8be6-d634-1a4580bb9239	63IOQO4PIHVALKQZVAGSNOMY6Z	d7836a72-4d89-41a5-8844-aec545a5137d	api_create	sent	\N	f	2026-12-26 04:27:47.882604+00	2026-12-26 04:28:32.882604+00	1	issued	01a2b09a-d92a-7d31-a7ba-52322e401696	2	2026-12-26 04:27:47.882604+00
01a2b09a-d96c-772b-ac1d-460095d161da	47121e72-ffe2-1735-65b7-a7e58f35f7d4	stored-key	024ca4dd-9e95-4d0a-bdec-add87940a18d	api_create	sent	\N	f	2026-12-26 04:27:47.947688+00	2026-12-26 04:28:32.947688+00	1	issued	01a2b09a-d96c-776c-9d53-b3b314849835	2	2026-12-26 04:27:47.947688+00
01a2b09a-d98f-7302-a5ab-733a461b2c19	77b1fecc-5511-2d11-155f-ada15aa91d8e	4XURMVC7JPHRXANFSRLCCSF5VQ	f0eda785-bf11-4ce3-9b49-96a40503fa95	signup	sent	\N	f	2026-12-26 04:27:47.982894+00	2026-12-26 04:28:32.982894+00	1	issued	01a2b09a-d98f-73fa-8322-be881ba22d0f	2	2026-12-26 04:27:47.982894+00
01a2b09a-da24-7645-83be-a8a263cb391e	ac77a12b-44a1-9055-343b-57974f399f91	Z2VWNYOBE63QZNAH2PAH53IAZX	83b666c6-f9d4-4e69-8fc7-43ac856831bb	api_create	sent	\N	f	2026-12-26 04:27:48.131219+00	2026-12-26 04:28:33.131219+00	1	issued	01a2b09a-da24-76a9-9e9f-d43584529d9e	2	2026-12-26 04:27:48.131219+00
\.
COPY public.verifications (id, user_id, email, address, address_hash, mailbox_hash, status, method, cancel_cause, locale, return_url, state, created_at, verified_at, cancelled_at) FROM stdin;
4734a88f-ea8c-47b8-a1c3-510c8378734b	dc2f538b-a3aa-0238-d573-bcb5850c1464	proven@example.com	proven@example.com	\\x78ad99568493932ec80187ac377df775	\\x29e4be7b4912c5270be8cb1b455e76a7	verified	link	\N				2026-12-26 04:27:47.801435+00	2026-12-26 04:27:47.879261+00	\N
d7836a72-4d89-41a5-8844-aec545a5137d	c43ea7fa-318a-8be6-d634-1a4580bb9239	bounced@example.com	bounced@example.com	\\xb9b1f337dd7e7f67f3233b4b5e13feb6	\\x3d1a0d65de18d42896330e52396957e0	pending	\N	\N				2026-12-26 04:27:47.882604+00	\N	\N
024ca4dd-9e95-4d0a-bdec-add87940a18d	47121e72-ffe2-1735-65b7-a7e58f35f7d4	Pending@example.com	pending@example.com	\\xe2c0e8ecca6a65c41d76fee1e758574f	\\x521a460e00987c9bc97179fb54121b5d	pending	\N	\N		https://app.example.com/verified	s	2026-12-26 04:27:47.947688+00	\N	\N
f0eda785-bf11-4ce3-9b49-96a40503fa95	77b1fecc-5511-2d11-155f-ada15aa91d8e	hosted@example.com	hosted@example.com	\\x04aea83b58d20ed32647731fd77a97a8	\\xfdf5d51452d9368155ecffcca5bfdcad	pending	\N	\N				2026-12-26 04:27:47.982894+00	\N	\N
83b666c6-f9d4-4e69-8fc7-43ac856831bb	ac77a12b-44a1-9055-343b-57974f399f91	queued@example.com	queued@example.com	\\xec0055e3d12cdf857ea67a4390900535	\\x8fc84c152867a4bcb19c980825816339	pending	\N	\N	de			2026-12-26 04:27:48.131219+00	\N	\N
\.
COPY public.webhook_attempts (message_id, created_at, answer) FROM stdin;
\.
COPY public.webhook_endpoints (id, url, sealed_secret, created_at, disabled_at) FROM stdin;
32a00ce6-0359-40be-8391-434133db52fb	https://app.example.com/webhook	\\x52901d8634bc02bfd588baeb686630bdebe55f66d0fd2387c5b1b301d717e44d970ec8c36a1eca71fcaa691f21e1696d4feb0634679f213d5dfcfb50	2026-12-26 04:27:48.120137+00	\N
\.
COPY public.webhook_messages (id, endpoint_id, user_id, type, body, state, created_at) FROM stdin;
d01ac131-2787-4441-a15f-ce8d36cbd24a	32a00ce6-0359-40be-8391-434133db52fb	\N	user.erased	{"type":"user.erased","timestamp":"2026-12-26T04:27:48.149406Z","data":{"user_id":"erased"}}	pending	2026-12-26 04:27:48.150015+00
\.
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 5, true);
SELECT pg_catalog.setval('public.river_job_id_seq', 6, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_key_hash_key UNIQUE (key_hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_request_key_actor_key UNIQUE (request_key, actor);
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (address_hash);
ALTER TABLE ONLY public.command_replays
    ADD CONSTRAINT command_replays_pkey PRIMARY KEY (correlation_id);
ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (day, metric, label);
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_pkey PRIMARY KEY (outbox_event_id, created_at);
ALTER TABLE ONLY public.delivery_reports
    ADD CONSTRAINT delivery_reports_pkey PRIMARY KEY (outbox_event_id, kind);
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_pkey PRIMARY KEY (verification_id, version);
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_token_hash_key UNIQUE (token_hash);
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
ALTER TABLE ONLY public.sends
    ADD CONSTRAINT sends_pkey PRIMARY KEY (mailbox_hash, created_at);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.settings_versions
    ADD CONSTRAINT settings_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.strikes
    ADD CONSTRAINT strikes_pkey PRIMARY KEY (subject_hash, created_at);
ALTER TABLE ONLY public.token_uses
    ADD CONSTRAINT token_uses_pkey PRIMARY KEY (correlation_id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_external_id_origin_key UNIQUE (external_id, origin);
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
    ADD CONSTRAINT webhook_endpoints_url_key UNIQUE (url);
ALTER TABLE ONLY public.webhook_messages
    ADD CONSTRAINT webhook_messages_pkey PRIMARY KEY (id);
CREATE INDEX audit_log_created_at_idx ON public.audit_log USING btree (created_at);
CREATE INDEX audit_log_user_id_idx ON public.audit_log USING btree (user_id) WHERE (user_id IS NOT NULL);
CREATE INDEX blocks_created_at_idx ON public.blocks USING btree (created_at);
CREATE INDEX blocks_verification_id_idx ON public.blocks USING btree (verification_id);
CREATE INDEX command_replays_command_id_idx ON public.command_replays USING btree (command_id);
CREATE INDEX email_verification_tokens_expires_at_idx ON public.email_verification_tokens USING btree (expires_at);
CREATE INDEX email_verification_tokens_issued_at_expires_at_idx ON public.email_verification_tokens USING btree (issued_at, expires_at);
CREATE INDEX failed_commands ON public.verification_commands USING btree (created_at) WHERE (status = 'failed'::public.command_status);
CREATE INDEX nonces_created_at_idx ON public.nonces USING btree (created_at);
CREATE UNIQUE INDEX one_open_token ON public.email_verification_tokens USING btree (verification_id) WHERE (COALESCE(consumed_at, revoked_at) IS NULL);
CREATE INDEX outbox_events_verification_id_created_at_idx ON public.outbox_events USING btree (verification_id, created_at);
CREATE INDEX queued_events ON public.outbox_events USING btree (created_at) WHERE (settled_at IS NULL);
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
CREATE INDEX strikes_created_at_idx ON public.strikes USING btree (created_at);
CREATE INDEX token_uses_verification_id_token_version_idx ON public.token_uses USING btree (verification_id, token_version);
CREATE INDEX verification_commands_correlation_id_idx ON public.verification_commands USING btree (correlation_id);
CREATE INDEX verification_commands_created_at_idx ON public.verification_commands USING btree (created_at);
CREATE INDEX verification_resend_receipts_created_at_idx ON public.verification_resend_receipts USING btree (created_at);
CREATE UNIQUE INDEX verification_resend_receipts_outbox_event_id_idx ON public.verification_resend_receipts USING btree (outbox_event_id) WHERE (outbox_event_id IS NOT NULL);
CREATE INDEX verification_resend_receipts_reason_created_at_idx ON public.verification_resend_receipts USING btree (reason, created_at) WHERE (reason IS NOT NULL);
CREATE INDEX verification_resend_receipts_verification_id_created_at_idx ON public.verification_resend_receipts USING btree (verification_id, created_at);
CREATE INDEX verifications_address_idx ON public.verifications USING btree (address);
CREATE INDEX verifications_user_id_idx ON public.verifications USING btree (user_id);
CREATE INDEX webhook_messages_created_at_idx ON public.webhook_messages USING btree (created_at);
CREATE INDEX webhook_messages_user_id_idx ON public.webhook_messages USING btree (user_id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.command_replays
    ADD CONSTRAINT command_replays_command_id_fkey FOREIGN KEY (command_id) REFERENCES public.verification_commands(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.delivery_reports
    ADD CONSTRAINT delivery_reports_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.email_verification_tokens
    ADD CONSTRAINT email_verification_tokens_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.outbox_events
    ADD CONSTRAINT outbox_events_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.token_uses
    ADD CONSTRAINT token_uses_verification_id_token_version_fkey FOREIGN KEY (verification_id, token_version) REFERENCES public.email_verification_tokens(verification_id, version) ON DELETE CASCADE;
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_command_id_fkey FOREIGN KEY (command_id) REFERENCES public.verification_commands(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_outbox_event_id_fkey FOREIGN KEY (outbox_event_id) REFERENCES public.outbox_events(id);
ALTER TABLE ONLY public.verification_resend_receipts
    ADD CONSTRAINT verification_resend_receipts_verification_id_fkey FOREIGN KEY (verification_id) REFERENCES public.verifications(id);
ALTER TABLE ONLY public.verifications
    ADD CONSTRAINT verifications_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_attempts
    ADD CONSTRAINT webhook_attempts_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.webhook_messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_messages
    ADD CONSTRAINT webhook_messages_endpoint_id_fkey FOREIGN KEY (endpoint_id) REFERENCES public.webhook_endpoints(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_messages
    ADD CONSTRAINT webhook_messages_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
