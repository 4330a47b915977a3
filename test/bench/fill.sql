-- A ledger of :people verifications over 80 days: four in five verified, one in three with an early press.
-- The variable open_every changes how many are left open: with 1, all are.
\if :{?open_every}
\else
\set open_every 5
\endif
SET session_replication_role = replica; -- the rows agree by construction, and checking is most of the time
SET synchronous_commit = off;

-- Release 0.1.0 has no apps. In any later schema, each row names the default app.
SELECT CASE WHEN has_apps THEN ', app_id' ELSE '' END AS and_app_column, CASE WHEN has_apps THEN ', 1' ELSE '' END AS and_app,
    to_regclass('counted_people') IS NOT NULL AS has_counted_people
FROM (SELECT to_regclass('apps') IS NOT NULL AS has_apps) schema \gset

CREATE TEMP TABLE p AS
SELECT n, at, md5('u' || n)::uuid AS u, md5('v' || n)::uuid AS v, n % :open_every <> 0 AS proven,
    left(md5(n::text), 8) || '.' || n || '@example.com' AS email,
    (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5('e' || n), 19)) AS ordered
FROM generate_series(1, :people) n, LATERAL (SELECT now() - interval '80 days' * (1 - n / (:people + 1.0)) AS at) t;

CREATE TEMP TABLE c AS
SELECT p.*, k, (ordered || k)::uuid AS id, at + k * interval '1 s' AS pressed,
    (CASE k WHEN 0 THEN 'sent' ELSE 'suppressed' END)::decision AS decision
FROM p, generate_series(0, 1) k WHERE k = 0 OR n % 3 = 0;

-- Before release 0.3, a user's row also held what the overview counted for them.
\if :has_counted_people
INSERT INTO users (id, origin, external_id, verified_email, verified_at, created_at, app_id)
SELECT u, 'api', 'old-' || n, CASE WHEN proven THEN email END, CASE WHEN proven THEN at END, at, 1 FROM p;
INSERT INTO counted_people SELECT u, at, 1, '', '', 'other', true, false, CASE WHEN proven THEN at END, '', NULL FROM p;
\else
INSERT INTO users (id, origin, external_id, verified_email, verified_at, settings_version, provider, mailed, proofs, created_at :and_app_column)
SELECT u, 'api', 'old-' || n, CASE WHEN proven THEN email END, CASE WHEN proven THEN at END, 1, 'other', true, proven::int, at :and_app FROM p;
\endif

INSERT INTO verifications (id, user_id, email, address, address_hash, mailbox_hash, status, method, locale, return_url, state, created_at, verified_at :and_app_column)
SELECT v, u, email, email, uuid_send(v), uuid_send(u), (CASE WHEN proven THEN 'verified' ELSE 'pending' END)::status,
    CASE WHEN proven THEN 'link'::method END, '', '', '', at, CASE WHEN proven THEN at END :and_app FROM p;

INSERT INTO email_verification_tokens
SELECT v, 1, u, u, 'old', sha256(uuid_send(v)), 0, at, at + interval '1 day', at + interval '30 min',
    CASE WHEN proven THEN at END, NULL :and_app FROM p;

INSERT INTO token_uses SELECT (ordered || 'a')::uuid, v, 1, 'link', 'confirmed', NULL, at FROM p WHERE proven;

INSERT INTO outbox_events SELECT id, id, v, 1, u, '', 1, 'accepted', NULL, at, at FROM c WHERE k = 0;

INSERT INTO delivery_attempts SELECT id, at, 'end of data', NULL, '250 2.0.0 OK' FROM c WHERE k = 0;

INSERT INTO verification_commands
SELECT id, u, md5(id::text), uuid_send(id), (CASE k WHEN 0 THEN 'sent' ELSE 'completed' END)::command_status,
    rpad(json_build_object('command_id', id, 'decision', decision)::text, 500), 202, id, pressed :and_app FROM c;

INSERT INTO verification_resend_receipts
SELECT id, u, md5(id::text), v, 'api_create', decision, CASE k WHEN 1 THEN 'cooldown'::reason END, false, at, at + interval '1 min',
    CASE k WHEN 0 THEN 1 END, CASE k WHEN 0 THEN 'issued'::token_action END, CASE k WHEN 0 THEN id END, 1, pressed FROM c;

INSERT INTO sends SELECT uuid_send(u), uuid_send(v), NULL, 'api', 1, at :and_app FROM p WHERE at > now() - interval '23 hours';

INSERT INTO daily_counts
SELECT pressed::date, 'decisions', CASE k WHEN 0 THEN 'sent' ELSE 'cooldown' END, count(*) :and_app FROM c GROUP BY 1, 3
UNION ALL SELECT at::date, 'funnel', step, count(*) :and_app FROM p, unnest('{started,accepted,verified}'::text[]) step WHERE proven OR step <> 'verified' GROUP BY 1, 3;

VACUUM ANALYZE;
CHECKPOINT;
