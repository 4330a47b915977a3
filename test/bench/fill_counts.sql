-- What fill.sql leaves out so that 0.1.0 can take it: languages, tags, drop-off stages, reminders and variants.
SET session_replication_role = replica;
SET synchronous_commit = off;

UPDATE counted_people SET language = ('{en,en,de,ja,ar,zh-Hans}'::text[])[1 + abs(uuid_hash(user_id) % 6)],
    tag = 'campaign-' || abs(uuid_hash(user_id) % 41),
    drop_off = CASE WHEN first_proof_at IS NULL THEN 'unopened' ELSE '' END, was_reminded = uuid_hash(user_id) % 7 = 0;

INSERT INTO daily_counts (day, metric, label, total, app_id)
SELECT started_at::date, counted.metric, counted.label, count(*), 1 FROM counted_people, LATERAL (VALUES
    ('started_by_language', language, true), ('verified_by_language', language, first_proof_at IS NOT NULL),
    ('started_by_tag', tag, true), ('verified_by_tag', tag, first_proof_at IS NOT NULL),
    ('started_by_provider', provider, true), ('verified_by_provider', provider, first_proof_at IS NOT NULL),
    ('started_by_version', '1', true), ('verified_by_version', '1', first_proof_at IS NOT NULL),
    ('lost', drop_off, drop_off <> ''), ('reminders', 'people', was_reminded), ('reminders', 'won_back', was_reminded AND first_proof_at IS NOT NULL)
) counted (metric, label, counts) WHERE counted.counts GROUP BY 1, 2, 3;

-- The experiment that the benchmark has started takes in the last week's people.
UPDATE experiments SET started_at = now() - interval '7 days', counted_until = now() - interval '7 days';
UPDATE users SET experiment = 1, in_trial = uuid_hash(id) % 2 = 0 WHERE created_at > now() - interval '7 days';
UPDATE counted_people p SET settings_version = 2 FROM users u WHERE u.id = p.user_id AND u.in_trial;
UPDATE verification_resend_receipts r SET settings_version = 2 FROM users u WHERE u.id = r.user_id AND u.in_trial;

VACUUM ANALYZE;
CHECKPOINT;
