-- What fill.sql leaves out so that 0.1.0 can take it: languages, tags, losses, reminders and sides.
SET session_replication_role = replica;
SET synchronous_commit = off;

UPDATE users SET language = ('{en,en,de,ja,ar,zh-Hans}'::text[])[1 + abs(uuid_hash(id) % 6)], tag = 'campaign-' || abs(uuid_hash(id) % 41),
    loss = CASE WHEN proofs = 0 THEN 'unopened' ELSE '' END, reminded = uuid_hash(id) % 7 = 0;

INSERT INTO daily_counts (day, metric, label, total, app_id)
SELECT created_at::date, counted.metric, counted.label, count(*), 1 FROM users, LATERAL (VALUES
    ('started_by_language', language, true), ('verified_by_language', language, proofs > 0),
    ('started_by_tag', tag, true), ('verified_by_tag', tag, proofs > 0),
    ('started_by_provider', provider, true), ('verified_by_provider', provider, proofs > 0),
    ('started_by_version', '1', true), ('verified_by_version', '1', proofs > 0),
    ('lost', loss, loss <> ''), ('reminders', 'people', reminded), ('reminders', 'won_back', reminded AND proofs > 0)
) counted (metric, label, counts) WHERE counted.counts GROUP BY 1, 2, 3;

-- The experiment that the benchmark has started takes in the last week's people.
UPDATE experiments SET started_at = now() - interval '7 days', counted_until = now() - interval '7 days';
UPDATE users SET experiment = 1, in_trial = uuid_hash(id) % 2 = 0 WHERE created_at > now() - interval '7 days';
UPDATE users SET settings_version = 2 WHERE in_trial;
UPDATE verification_resend_receipts r SET settings_version = 2 FROM users u WHERE u.id = r.user_id AND u.in_trial;

VACUUM ANALYZE;
CHECKPOINT;
