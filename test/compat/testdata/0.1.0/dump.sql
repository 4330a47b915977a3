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
ffbf6b52-eeee-466b-a141-59418637dd80	tests	all	\\x277c2577fc8495f09afc0b722067a5418a2b1d4282df016e676e7fef442d3a9a	2026-12-25 23:07:07.224881+00	\N
\.
COPY public.audit_log (id, actor, action, subject, reason, user_id, request_key, created_at) FROM stdin;
01a2af75-41e7-7053-9a7f-315e9764a1cc	command line	operator_add	support@example.com as support		\N	\N	2026-12-25 23:07:07.111228+00
01a2af75-4220-7e62-9315-f59cb9db1800	command line	operator_add	product@example.com as product		\N	\N	2026-12-25 23:07:07.168996+00
01a2af75-4258-7049-bccc-407f0adb951f	command line	operator_add	owner@example.com as owner		\N	\N	2026-12-25 23:07:07.224051+00
01a2af75-4258-78b9-9023-99b077965966	command line	api_key_create	tests		\N	\N	2026-12-25 23:07:07.225264+00
01a2af75-55f0-7e24-8df7-4d2f3849d60f	command line	settings_change	version 2: cooldown, return_urls, product_name, mail_subject_de		\N	\N	2026-12-25 23:07:12.241583+00
01a2af75-576f-7744-8a21-05568f6cf737	command line	webhook_add	endpoint de03125e-6b07-4a9c-b18a-89020b2f250c		\N	\N	2026-12-25 23:07:12.623779+00
\.
COPY public.blocks (address_hash, kind, verification_id, created_at, expires_at) FROM stdin;
\\x55820f707ac76cbb620786d316eba18c	hard_bounce	e8379dfe-d464-435f-8848-3294b13ec707	2026-12-25 23:07:12.384134+00	2027-01-24 23:07:12.384134+00
\.
COPY public.command_replays (correlation_id, command_id, conflict, created_at) FROM stdin;
\.
COPY public.daily_counts (day, metric, label, total) FROM stdin;
\.
COPY public.delivery_attempts (outbox_event_id, created_at, stage, trouble, reply) FROM stdin;
01a2af75-55fd-7067-a5bd-89e9d8d4aa41	2026-12-25 23:07:12.276309+00	end of data	\N	250 2.0.0 OK: queued
01a2af75-5642-7384-9339-4ad93772a15a	2026-12-25 23:07:12.33566+00	end of data	\N	250 2.0.0 OK: queued
01a2af75-5687-713a-a2fa-aaef8896bac6	2026-12-25 23:07:12.399678+00	end of data	\N	250 2.0.0 OK: queued
01a2af75-56a6-72b4-8196-caca6ecf0c07	2026-12-25 23:07:12.439754+00	end of data	\N	250 2.0.0 OK: queued
\.
COPY public.delivery_reports (outbox_event_id, kind, source, detail, created_at) FROM stdin;
01a2af75-5642-7384-9339-4ad93772a15a	hard_bounce	report	5.1.1 smtp; 550 5.1.1 No such user	2026-12-25 23:07:12.382232+00
\.
COPY public.email_verification_tokens (verification_id, version, user_id, id, key_id, token_hash, wrong_guesses, issued_at, expires_at, code_expires_at, consumed_at, revoked_at) FROM stdin;
e362ad64-6fee-4026-af03-9237e14f6c64	1	0033c777-6224-0208-4a3a-be78bcce4d7c	fa4f4ad9-92e9-4fe4-bc39-9c284f7c387f	2890c0ea	\\x608db713ebd7bd92d3154b3318483310b70b0859a71452413f2898b4e2280d64	0	2026-12-25 23:07:12.252156+00	2026-12-26 23:07:12.252156+00	2026-12-25 23:37:12.252156+00	2026-12-25 23:07:12.316787+00	\N
e8379dfe-d464-435f-8848-3294b13ec707	1	257424e4-e050-0bef-bc60-c0802b50bcc0	eee70871-668d-457a-a801-aa3af24cfa2f	2890c0ea	\\x512360bb6fdc02221ecdcc86c62be1267a1771b2ae06ae79eb29e44a8c8a6056	0	2026-12-25 23:07:12.321983+00	2026-12-26 23:07:12.321983+00	2026-12-25 23:37:12.321983+00	\N	\N
bbbc755d-affb-46c6-a680-afc69609c4bc	1	f2fcfb8d-cfa2-38a7-d42d-d23aa343385a	842322fb-d724-4944-8329-a0e4e688f5e4	2890c0ea	\\xd47311a3cd45a690f8f8aa4b402b7dc3004d3873a42c735a9a797540973c8703	0	2026-12-25 23:07:12.390816+00	2026-12-26 23:07:12.390816+00	2026-12-25 23:37:12.390816+00	\N	\N
35455c85-cbf7-4623-86b8-e40e50d83182	1	3d4f154f-7291-7fa6-85cb-2ab4b06406a6	0725b890-1da6-4eda-8793-72574f317ffb	2890c0ea	\\x76e88e810980ec33c05d390fc2a5778ada3e53cf092ae61bcbdae44c25690797	0	2026-12-25 23:07:12.421968+00	2026-12-26 23:07:12.421968+00	2026-12-25 23:37:12.421968+00	\N	\N
e43a8863-4ae4-4f6d-98c3-0ceceda67ab6	1	b1aafa42-ce79-09b0-3573-f953acc24141	c469216f-bb1a-4e3b-8656-5c43dad23c51	2890c0ea	\\xfd094008c2c850cf8a5f83c6a761c812a3aecae884cf1131eef6c9117e7f3289	0	2026-12-25 23:07:12.637506+00	2026-12-26 23:07:12.637506+00	2026-12-25 23:37:12.637506+00	\N	\N
\.
COPY public.goose_db_version (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-25 23:07:06.861212
2	1	t	2026-12-25 23:07:06.935008
3	2	t	2026-12-25 23:07:06.936065
4	3	t	2026-12-25 23:07:07.022491
5	4	t	2026-12-25 23:07:07.037426
\.
COPY public.hash_key (only_row, sealed) FROM stdin;
t	\\x43e7379eb47cdfcb8ee8a7d6477978b5d1e4c2b76ae3582c308ee135d27463e6208e13af5246df271b30525b5fe70fda88e8e2dbb1a5055335f6abd1
\.
COPY public.nonces (nonce_hash, created_at) FROM stdin;
\.
COPY public.operators (id, email, role, password_hash, session_epoch, created_at) FROM stdin;
ed2651c2-6d45-4048-846b-b544541ea3fd	support@example.com	support	$argon2id$v=19$m=19456,t=2,p=1$WDVHVlFDWjU1Rk41QjJaSkJCTU02TERJTlo$aiSXlhtX3+Vt2O+9u+G3XeKnT15DKtRG6pMwNgomin0	1	2026-12-25 23:07:07.110573+00
1d84f304-8b40-4983-8658-a45fa3c77b9c	product@example.com	product	$argon2id$v=19$m=19456,t=2,p=1$M0FFQ1Y3RUFBQkZYRU1WR0dQSVBJT05TSzQ$kFJ2JaOO55nCC1X+kGQUFs4OOL5GFrl/AMSlZZe8lOs	1	2026-12-25 23:07:07.1688+00
808b7cf3-cf8f-4d81-bbab-d927c82aa8c1	owner@example.com	owner	$argon2id$v=19$m=19456,t=2,p=1$WEFEQVRNQVhJNFhVUkE3V1RZSVVRSUxKTFI$89/a9Gse2hAYkYxUuAm2BXt55sSNBeH0ub24vPIx5X8	1	2026-12-25 23:07:07.223886+00
\.
COPY public.outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, state, trouble, created_at, settled_at) FROM stdin;
01a2af75-55fd-7067-a5bd-89e9d8d4aa41	01a2af75-55fd-7031-99d3-74e6da7dbd8e	e362ad64-6fee-4026-af03-9237e14f6c64	1	6b3e65bf-a381-4105-8327-404a10149b00		2	accepted	\N	2026-12-25 23:07:12.252156+00	2026-12-25 23:07:12.313645+00
01a2af75-5642-7384-9339-4ad93772a15a	01a2af75-5642-735f-b699-29604b89e686	e8379dfe-d464-435f-8848-3294b13ec707	1	190e6af2-4810-4711-8a51-5cb45bc4f2e8		2	bounced	hard_bounce	2026-12-25 23:07:12.321983+00	2026-12-25 23:07:12.367144+00
01a2af75-5687-713a-a2fa-aaef8896bac6	01a2af75-5687-7118-8aca-fab08d588cfe	bbbc755d-affb-46c6-a680-afc69609c4bc	1	78e6ad91-2722-49c4-8b9b-f26fde76e583		2	accepted	\N	2026-12-25 23:07:12.390816+00	2026-12-25 23:07:12.430783+00
01a2af75-56a6-72b4-8196-caca6ecf0c07	01a2af75-56a6-7294-b228-c1c2234df17c	35455c85-cbf7-4623-86b8-e40e50d83182	1	ca5b383e-96eb-4aaa-8732-65250555ec3e		2	accepted	\N	2026-12-25 23:07:12.421968+00	2026-12-25 23:07:12.472486+00
01a2af75-577e-75bf-8873-470537260a4e	01a2af75-577e-7585-b435-3d5ee31bc8c2	e43a8863-4ae4-4f6d-98c3-0ceceda67ab6	1	da9a1dc4-2dec-4cb2-b073-835f423516b7	de	2	queued	\N	2026-12-25 23:07:12.637506+00	\N
\.
COPY public.results (result_hash, verification_id, token_version, expires_at, redeemed_at, request_hash) FROM stdin;
\.
COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
1	completed	1	10000	2026-12-25 23:07:12.264704+00	2026-12-25 23:07:12.257022+00	2026-12-25 23:07:12.314019+00	2026-12-25 23:07:12.257022+00	1	{"event_id": "01a2af75-55fd-7067-a5bd-89e9d8d4aa41"}	{vm_2026_12_25T23_07_12_161608}	\N	send_mail	{}	mail	{}	\N	\N
2	completed	1	10000	2026-12-25 23:07:12.325088+00	2026-12-25 23:07:12.322279+00	2026-12-25 23:07:12.367387+00	2026-12-25 23:07:12.322279+00	1	{"event_id": "01a2af75-5642-7384-9339-4ad93772a15a"}	{vm_2026_12_25T23_07_12_161608}	\N	send_mail	{}	mail	{}	\N	\N
3	completed	1	10000	2026-12-25 23:07:12.392855+00	2026-12-25 23:07:12.391119+00	2026-12-25 23:07:12.430927+00	2026-12-25 23:07:12.391119+00	1	{"event_id": "01a2af75-5687-713a-a2fa-aaef8896bac6"}	{vm_2026_12_25T23_07_12_161608}	\N	send_mail	{}	mail	{}	\N	\N
4	completed	1	10000	2026-12-25 23:07:12.43642+00	2026-12-25 23:07:12.422216+00	2026-12-25 23:07:12.472785+00	2026-12-25 23:07:12.422216+00	1	{"event_id": "01a2af75-56a6-72b4-8196-caca6ecf0c07"}	{vm_2026_12_25T23_07_12_161608}	\N	send_mail	{}	mail	{}	\N	\N
5	available	0	10000	\N	2026-12-25 23:07:12.641393+00	\N	2026-12-25 23:07:12.641393+00	1	{"event_id": "01a2af75-577e-75bf-8873-470537260a4e"}	\N	\N	send_mail	{}	mail	{}	\N	\N
6	available	0	11	\N	2026-12-25 23:07:12.655146+00	\N	2026-12-25 23:07:12.655146+00	1	{"message_id": "449c0ea9-3a14-4b75-8a09-5167b97b84bb"}	\N	\N	deliver_webhook	{}	webhooks	{}	\N	\N
\.
COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.
COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2026-12-25 23:07:06.872805+00
main	2	2026-12-25 23:07:06.878605+00
main	3	2026-12-25 23:07:06.896706+00
main	4	2026-12-25 23:07:06.898344+00
main	5	2026-12-25 23:07:06.903735+00
main	6	2026-12-25 23:07:06.918591+00
main	7	2026-12-25 23:07:06.921551+00
main	8	2026-12-25 23:07:06.929547+00
\.
COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
webhooks	2026-12-25 23:07:12.182711+00	{}	\N	2026-12-25 23:07:12.182711+00
default	2026-12-25 23:07:12.190546+00	{}	\N	2026-12-25 23:07:12.190546+00
mail	2026-12-25 23:07:12.192332+00	{}	\N	2026-12-25 23:07:12.192332+00
\.
COPY public.sends (mailbox_hash, address_hash, client_hash, origin, ordinal, created_at) FROM stdin;
\\x622a45959d713aa550531ea4da85fef2	\\x6857ed79da164ffe7e284eb2a1e12ab4	\N	api	1	2026-12-25 23:07:12.252156+00
\\xb2efcb4d9c05244eded79082c3dbdf64	\\x55820f707ac76cbb620786d316eba18c	\N	api	1	2026-12-25 23:07:12.321983+00
\\x94091fed1e0a06893e5144e3683a27f4	\\x9a7d796d74461926bd2d3cd26975a394	\N	api	1	2026-12-25 23:07:12.390816+00
\\x359fda7c769138506b749fed69ae76c2	\\xe155a8e8617d827ed09bce845ca72263	\\x1ae280e6e0efd7ee60415de876f4e849	hosted	1	2026-12-25 23:07:12.421968+00
\\xa3591d0b8776f0f6e57260c5567ac2e5	\\x66dcd0334c7e549e7dbfdd9219ea4c81	\N	api	1	2026-12-25 23:07:12.637506+00
\.
COPY public.sessions (token_hash, data, expires_at) FROM stdin;
counterfoil_session j6MRnVD3aTGaNLUNaRlUXjupad6QVGi-EJhVDVV9CBE	\\x257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c0110000037ff80010f010000000ee2ca28a01920674cffff0101046f776e73075b5d75696e74380a12001035455c85cbf7462386b8e40e50d8318200	2027-01-01 23:07:12.421553+00
\.
COPY public.settings_versions (version, content, author, note, created_at) FROM stdin;
1	{}	Counterfoil	The defaults	2026-12-25 23:07:06.936065+00
2	{"cooldown": "45s,5m", "link_url": "", "logo_url": "", "retention": "90d", "return_urls": "https://app.example.com/verified", "accent_color": "#0f6b5c", "code_guesses": "5", "product_name": "Frozen Ltd", "reuse_window": "30m", "token_policy": "reuse", "code_lifetime": "30m", "link_lifetime": "24h", "mails_per_day": "10", "public_signup": "true", "mails_per_hour": "5", "mail_opening_de": "", "mail_opening_en": "", "mail_opening_es": "", "mail_opening_fr": "", "mail_opening_ja": "", "mail_opening_pt": "", "mail_subject_de": "Bitte bestätigen", "mail_subject_en": "", "mail_subject_es": "", "mail_subject_fr": "", "mail_subject_ja": "", "mail_subject_pt": "", "support_address": "", "block_disposable": "false", "mails_per_client_hour": "30"}	command line		2026-12-25 23:07:12.241457+00
\.
COPY public.strikes (subject_hash, created_at) FROM stdin;
\.
COPY public.tallies (day, metric, label) FROM stdin;
2026-12-25	funnel	started
2026-12-25	started_by_version	2
2026-12-25	started_by_provider	other
2026-12-25	decisions	sent
2026-12-25	funnel	accepted
2026-12-25	methods	link
2026-12-25	time_to_verify	0
2026-12-25	funnel	verified
2026-12-25	verified_by_version	2
2026-12-25	verified_by_provider	other
2026-12-25	funnel	started
2026-12-25	started_by_version	2
2026-12-25	started_by_provider	other
2026-12-25	decisions	sent
2026-12-25	funnel	accepted
2026-12-25	funnel	started
2026-12-25	started_by_version	2
2026-12-25	started_by_provider	other
2026-12-25	decisions	sent
2026-12-25	funnel	started
2026-12-25	started_by_version	2
2026-12-25	started_by_provider	other
2026-12-25	decisions	sent
2026-12-25	funnel	accepted
2026-12-25	funnel	accepted
2026-12-25	funnel	started
2026-12-25	started_by_version	2
2026-12-25	started_by_provider	other
2026-12-25	decisions	sent
2026-12-25	funnel	started
2026-12-25	started_by_version	2
2026-12-25	started_by_provider	other
2026-12-25	decisions	blocked
\.
COPY public.token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at) FROM stdin;
01a2af75-563b-747d-b0e7-8d1825917a26	e362ad64-6fee-4026-af03-9237e14f6c64	1	link	confirmed	\N	2026-12-25 23:07:12.316787+00
\.
COPY public.users (id, origin, external_id, verified_email, verified_at, settings_version, provider, mailed, proofs, created_at) FROM stdin;
0033c777-6224-0208-4a3a-be78bcce4d7c	api	proven	proven@example.com	2026-12-25 23:07:12.316787+00	2	other	t	1	2026-12-25 23:07:12.252156+00
257424e4-e050-0bef-bc60-c0802b50bcc0	api	bounced	\N	\N	2	other	t	0	2026-12-25 23:07:12.321983+00
f2fcfb8d-cfa2-38a7-d42d-d23aa343385a	api	pending	\N	\N	2	other	t	0	2026-12-25 23:07:12.390816+00
3d4f154f-7291-7fa6-85cb-2ab4b06406a6	hosted	628ceb5d-0598-494f-b794-929169b0b43c	\N	\N	2	other	t	0	2026-12-25 23:07:12.421968+00
b1aafa42-ce79-09b0-3573-f953acc24141	api	queued	\N	\N	2	other	f	0	2026-12-25 23:07:12.637506+00
\.
COPY public.verification_commands (id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at) FROM stdin;
01a2af75-55fd-7031-99d3-74e6da7dbd8e	0033c777-6224-0208-4a3a-be78bcce4d7c	PJBOVMMOTQMDY5YWINUWFVFCCV	\\x2aeed86329ded8e08631816e9e30f84b	sent	{"command_id":"01a2af75-55fd-7031-99d3-74e6da7dbd8e","verification_id":"e362ad64-6fee-4026-af03-9237e14f6c64","page_url":"http://127.0.0.1:21000/verifications/e362ad64-6fee-4026-af03-9237e14f6c64","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2af75-55fd-7067-a5bd-89e9d8d4aa41","cooldown_bucket":"2026-12-25T23:07:12.252156Z","cooldown_overridden":false,"retry_at":"2026-12-25T23:07:57.252156Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-25T23:07:12.252156Z"}	201	01a2af75-55f5-71cb-b9f4-4bbe25a3b51f	2026-12-25 23:07:12.252156+00
01a2af75-5642-735f-b699-29604b89e686	257424e4-e050-0bef-bc60-c0802b50bcc0	RPJXOH3HCRGSVTMAV2W65EAJFZ	\\x54c19fb1c21a16e73399b66780de98d9	sent	{"command_id":"01a2af75-5642-735f-b699-29604b89e686","verification_id":"e8379dfe-d464-435f-8848-3294b13ec707","page_url":"http://127.0.0.1:21000/verifications/e8379dfe-d464-435f-8848-3294b13ec707","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2af75-5642-7384-9339-4ad93772a15a","cooldown_bucket":"2026-12-25T23:07:12.321983Z","cooldown_overridden":false,"retry_at":"2026-12-25T23:07:57.321983Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-25T23:07:12.321983Z"}	201	01a2af75-5641-78a4-ac65-b2453ceb0014	2026-12-25 23:07:12.321983+00
01a2af75-5687-7118-8aca-fab08d588cfe	f2fcfb8d-cfa2-38a7-d42d-d23aa343385a	stored-key	\\x92412464c642c963b934e2ff280a03b2	sent	{"command_id":"01a2af75-5687-7118-8aca-fab08d588cfe","verification_id":"bbbc755d-affb-46c6-a680-afc69609c4bc","page_url":"http://127.0.0.1:21000/verifications/bbbc755d-affb-46c6-a680-afc69609c4bc","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2af75-5687-713a-a2fa-aaef8896bac6","cooldown_bucket":"2026-12-25T23:07:12.390816Z","cooldown_overridden":false,"retry_at":"2026-12-25T23:07:57.390816Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-25T23:07:12.390816Z"}	201	01a2af75-5686-77f0-8634-7189479257cd	2026-12-25 23:07:12.390816+00
01a2af75-56a6-7294-b228-c1c2234df17c	3d4f154f-7291-7fa6-85cb-2ab4b06406a6	JNUEWZ7DVKJMM2TTIO4XE7HHMT	\\x294d120c27bbe46a6140f49ee6ba9b3f	sent	{"command_id":"01a2af75-56a6-7294-b228-c1c2234df17c","verification_id":"35455c85-cbf7-4623-86b8-e40e50d83182","page_url":"http://127.0.0.1:21000/verifications/35455c85-cbf7-4623-86b8-e40e50d83182","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2af75-56a6-72b4-8196-caca6ecf0c07","cooldown_bucket":"2026-12-25T23:07:12.421968Z","cooldown_overridden":false,"retry_at":"2026-12-25T23:07:57.421968Z","entry_point":"signup","settings_version":2,"created_at":"2026-12-25T23:07:12.421968Z"}	202	01a2af75-56a5-782e-bfb4-c9de42bad2f2	2026-12-25 23:07:12.421968+00
01a2af75-577e-7585-b435-3d5ee31bc8c2	b1aafa42-ce79-09b0-3573-f953acc24141	CDLA6TTGHCOBA7V3DICT6B362I	\\x53b9d34f8669df7cbc01dfed08606a89	started	{"command_id":"01a2af75-577e-7585-b435-3d5ee31bc8c2","verification_id":"e43a8863-4ae4-4f6d-98c3-0ceceda67ab6","page_url":"http://127.0.0.1:21000/verifications/e43a8863-4ae4-4f6d-98c3-0ceceda67ab6","decision":"sent","reason":null,"token_version":1,"token_action":"issued","outbox_event_id":"01a2af75-577e-75bf-8873-470537260a4e","cooldown_bucket":"2026-12-25T23:07:12.637506Z","cooldown_overridden":false,"retry_at":"2026-12-25T23:07:57.637506Z","entry_point":"api_create","settings_version":2,"created_at":"2026-12-25T23:07:12.637506Z"}	201	01a2af75-5776-72e8-bb0c-bf7775c4f659	2026-12-25 23:07:12.637506+00
\.
COPY public.verification_resend_receipts (command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden, cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at) FROM stdin;
01a2af75-55fd-7031-99d3-74e6da7dbd8e	0033c777-6224-0208-4a3a-be78bcce4d7c	PJBOVMMOTQMDY5YWINUWFVFCCV	e362ad64-6fee-4026-af03-9237e14f6c64	api_create	sent	\N	f	2026-12-25 23:07:12.252156+00	2026-12-25 23:07:57.252156+00	1	issued	01a2af75-55fd-7067-a5bd-89e9d8d4aa41	2	2026-12-25 23:07:12.252156+00
01a2af75-5642-735f-b699-29604b89e686	257424e4-e050-0bef-bc60-c0802b50bcc0	RPJXOH3HCRGSVTMAV2W65EAJFZ	e8379dfe-d464-435f-8848-3294b13ec707	api_create	sent	\N	f	2026-12-25 23:07:12.321983+00	2026-12-25 23:07:57.321983+00	1	issued	01a2af75-5642-7384-9339-4ad93772a15a	2	2026-12-25 23:07:12.321983+00
01a2af75-5687-7118-8aca-fab08d588cfe	f2fcfb8d-cfa2-38a7-d42d-d23aa343385a	stored-key	bbbc755d-affb-46c6-a680-afc69609c4bc	api_create	sent	\N	f	2026-12-25 23:07:12.390816+00	2026-12-25 23:07:57.390816+00	1	issued	01a2af75-5687-713a-a2fa-aaef8896bac6	2	2026-12-25 23:07:12.390816+00
01a2af75-56a6-7294-b228-c1c2234df17c	3d4f154f-7291-7fa6-85cb-2ab4b06406a6	JNUEWZ7DVKJMM2TTIO4XE7HHMT	35455c85-cbf7-4623-86b8-e40e50d83182	signup	sent	\N	f	2026-12-25 23:07:12.421968+00	2026-12-25 23:07:57.421968+00	1	issued	01a2af75-56a6-72b4-8196-caca6ecf0c07	2	2026-12-25 23:07:12.421968+00
01a2af75-577e-7585-b435-3d5ee31bc8c2	b1aafa42-ce79-09b0-3573-f953acc24141	CDLA6TTGHCOBA7V3DICT6B362I	e43a8863-4ae4-4f6d-98c3-0ceceda67ab6	api_create	sent	\N	f	2026-12-25 23:07:12.637506+00	2026-12-25 23:07:57.637506+00	1	issued	01a2af75-577e-75bf-8873-470537260a4e	2	2026-12-25 23:07:12.637506+00
\.
COPY public.verifications (id, user_id, email, address, address_hash, mailbox_hash, status, method, cancel_cause, locale, return_url, state, created_at, verified_at, cancelled_at) FROM stdin;
e362ad64-6fee-4026-af03-9237e14f6c64	0033c777-6224-0208-4a3a-be78bcce4d7c	proven@example.com	proven@example.com	\\x6857ed79da164ffe7e284eb2a1e12ab4	\\x622a45959d713aa550531ea4da85fef2	verified	link	\N				2026-12-25 23:07:12.252156+00	2026-12-25 23:07:12.316787+00	\N
e8379dfe-d464-435f-8848-3294b13ec707	257424e4-e050-0bef-bc60-c0802b50bcc0	bounced@example.com	bounced@example.com	\\x55820f707ac76cbb620786d316eba18c	\\xb2efcb4d9c05244eded79082c3dbdf64	pending	\N	\N				2026-12-25 23:07:12.321983+00	\N	\N
bbbc755d-affb-46c6-a680-afc69609c4bc	f2fcfb8d-cfa2-38a7-d42d-d23aa343385a	Pending@example.com	pending@example.com	\\x9a7d796d74461926bd2d3cd26975a394	\\x94091fed1e0a06893e5144e3683a27f4	pending	\N	\N		https://app.example.com/verified	s	2026-12-25 23:07:12.390816+00	\N	\N
35455c85-cbf7-4623-86b8-e40e50d83182	3d4f154f-7291-7fa6-85cb-2ab4b06406a6	hosted@example.com	hosted@example.com	\\xe155a8e8617d827ed09bce845ca72263	\\x359fda7c769138506b749fed69ae76c2	pending	\N	\N				2026-12-25 23:07:12.421968+00	\N	\N
e43a8863-4ae4-4f6d-98c3-0ceceda67ab6	b1aafa42-ce79-09b0-3573-f953acc24141	queued@example.com	queued@example.com	\\x66dcd0334c7e549e7dbfdd9219ea4c81	\\xa3591d0b8776f0f6e57260c5567ac2e5	pending	\N	\N	de			2026-12-25 23:07:12.637506+00	\N	\N
\.
COPY public.webhook_attempts (message_id, created_at, answer) FROM stdin;
\.
COPY public.webhook_endpoints (id, url, sealed_secret, created_at, disabled_at) FROM stdin;
de03125e-6b07-4a9c-b18a-89020b2f250c	https://app.example.com/webhook	\\x9c1ba0ce76d0e3f2c7dae559931164cfec9a623b28f4d3d4d2d5e8ba7599edb916436ca3857eb2c5abee262636da073c4aa175e7094170ced56b47f0	2026-12-25 23:07:12.623044+00	\N
\.
COPY public.webhook_messages (id, endpoint_id, user_id, type, body, state, created_at) FROM stdin;
449c0ea9-3a14-4b75-8a09-5167b97b84bb	de03125e-6b07-4a9c-b18a-89020b2f250c	\N	user.erased	{"type":"user.erased","timestamp":"2026-12-25T23:07:12.654072Z","data":{"user_id":"erased"}}	pending	2026-12-25 23:07:12.654529+00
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
CREATE INDEX email_verification_tokens_issued_at_idx ON public.email_verification_tokens USING btree (issued_at);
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
