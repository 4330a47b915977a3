-- The queries of internal/analytics.

-- name: UsersToCount :one
-- Returns users who have uncounted changes or are due for a recount, possibly with duplicates. Each ORDER BY makes the planner use an
-- index scan, which learns to skip the dead rows that earlier runs have left behind.
SELECT array_cat(
    ARRAY(SELECT c.user_id FROM ledger_changes c ORDER BY c.user_id LIMIT @most::integer),
    ARRAY(SELECT p.user_id FROM counted_people p WHERE p.recount_at <= statement_timestamp() ORDER BY p.recount_at LIMIT @most::integer)
)::uuid[];

-- name: LockCountsOfPeople :exec
-- Locks the counts of these users' people, in sorted order to avoid deadlocks. Sends and confirmations never take these locks.
SELECT pg_advisory_xact_lock(5, lock) FROM (SELECT hashtext(u.external_id) AS lock FROM users u WHERE u.id = ANY (@user_ids::uuid[]) ORDER BY 1) locks;

-- name: ChangesTake :many
-- Deletes each person's uncounted changes, up to most_each for each user row, and returns them with the facts needed to count them.
WITH taken AS (
    DELETE FROM ledger_changes WHERE ctid = ANY (ARRAY(
        SELECT change.ctid FROM (
            SELECT unnest(@user_ids::uuid[]) AS id
            UNION SELECT other.id FROM users u JOIN users other ON other.external_id = u.external_id AND other.app_id = u.app_id
            WHERE u.id = ANY (@user_ids::uuid[])
        ) person, LATERAL (SELECT c.ctid FROM ledger_changes c WHERE c.user_id = person.id LIMIT @most_each::integer) change
    ))
    RETURNING user_id, kind, row_id
)
SELECT taken.user_id, taken.kind, coalesce(v.app_id, 0)::integer AS app,
    -- A change of the kind 'other' has no verification here, and only verify logs such changes.
    coalesce(v.purpose, 'verify')::text AS purpose, v.created_at AS started_at, v.verified_at, v.method,
    r.created_at AS requested_at, r.entry_point, r.decision, r.reason, e.created_at AS mail_queued_at, e.settled_at AS mail_settled_at,
    -- A request is the second if the only one before it is the request that began the verification.
    coalesce(ARRAY[v.created_at] = ARRAY(
        SELECT earlier.created_at FROM verification_resend_receipts earlier
        WHERE earlier.verification_id = r.verification_id AND earlier.created_at < r.created_at AND earlier.entry_point <> 'reminder' LIMIT 2
    ), false)::boolean AS is_second_request,
    -- is_own_proof is false if the proof was copied from an earlier signup, or from the signup whose code was typed. OFFSET 0 keeps the
    -- planner from reading all tokens into a hash table.
    coalesce(taken.kind = 'proof' AND v.verified_at >= v.created_at AND (v.method = 'manual' OR EXISTS (
        SELECT FROM email_verification_tokens t WHERE t.verification_id = v.id AND t.consumed_at IS NOT NULL OFFSET 0
    )), false)::boolean AS is_own_proof
FROM taken
LEFT JOIN verification_resend_receipts r ON r.command_id = CASE taken.kind WHEN 'receipt' THEN taken.row_id END
LEFT JOIN outbox_events e ON e.id = CASE WHEN taken.kind IN ('mail_left', 'delivered', 'bounced') THEN taken.row_id END
LEFT JOIN verifications v ON v.id = CASE taken.kind WHEN 'proof' THEN taken.row_id ELSE coalesce(r.verification_id, e.verification_id) END;

-- name: UsersOfPeople :many
SELECT sqlc.embed(u), statement_timestamp()::timestamptz AS now
FROM (SELECT DISTINCT named.external_id, named.app_id FROM users named WHERE named.id = ANY (@user_ids::uuid[])) person
JOIN users u ON u.external_id = person.external_id AND u.app_id = person.app_id
ORDER BY u.app_id, u.external_id;

-- name: CountedPeopleRead :many
SELECT * FROM counted_people WHERE user_id = ANY (@user_ids::uuid[]);

-- name: VerificationsToCountRead :many
-- Returns the users' recent verifications with the purpose verify, oldest first, with a summary of their mails and tokens.
SELECT v.user_id, v.address, coalesce(v.first_tag, v.tag)::text AS tag, v.cancel_cause, v.created_at, v.verified_at, v.cancelled_at,
    -- The first mail has the language of the first request. The person may have chosen another since.
    coalesce(mails.locales[1], v.locale)::text AS locale,
    coalesce((
        SELECT r.settings_version FROM verification_resend_receipts r WHERE r.verification_id = v.id ORDER BY r.created_at LIMIT 1
    ), 0)::integer AS settings_version,
    t.issued_at AS link_issued_at, t.expires_at AS link_expires_at, t.revoked_at AS link_revoked_at,
    -- In the times below, the zero time stands for null.
    coalesce(mails.last_at, '0001-01-01 00:00:00+00')::timestamptz AS last_mail_at,
    ((mails.last_at = mails.last_failed_at) IS TRUE)::boolean AS last_mail_failed,
    (mails.any_left IS TRUE)::boolean AS any_mail_left,
    (mails.has_reminder IS TRUE)::boolean AS has_reminder,
    coalesce(mails.reminded_at, '0001-01-01 00:00:00+00')::timestamptz AS reminded_at,
    coalesce(last_use.created_at, '0001-01-01 00:00:00+00')::timestamptz AS last_use_at,
    (last_use.by_code IS TRUE)::boolean AS last_use_was_code
FROM unnest(@user_ids::uuid[]) AS owner (id)
CROSS JOIN LATERAL (
    -- A stranger can start any number of signups for an address, so read only the 20 newest, and those of the 20 newest mails.
    (SELECT n.id FROM verifications n WHERE n.user_id = owner.id AND n.purpose = 'verify' ORDER BY n.created_at DESC LIMIT 20)
    UNION (
        SELECT r.verification_id FROM verification_resend_receipts r
        WHERE r.user_id = owner.id AND r.decision = 'sent' AND r.entry_point <> 'api_create' ORDER BY r.created_at DESC LIMIT 20
    )
) recent
JOIN verifications v ON v.id = recent.id AND v.purpose = 'verify'
LEFT JOIN email_verification_tokens t ON t.verification_id = v.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = v.id)
CROSS JOIN LATERAL (
    SELECT array_agg(e.locale ORDER BY e.created_at) AS locales,
        -- Reminders count here only if they bounced. Other failures don't explain why the person ignored the earlier mail.
        max(e.created_at) FILTER (WHERE NOT e.is_reminder OR e.state = 'bounced') AS last_at,
        max(e.created_at) FILTER (WHERE e.state = 'bounced' OR NOT e.is_reminder AND e.state = 'failed' AND e.trouble <> 'uncertain') AS last_failed_at,
        bool_or(e.state IN ('accepted', 'delivered', 'bounced')) AS any_left,
        bool_or(e.is_reminder) AS has_reminder,
        min(coalesce(
            (SELECT min(a.created_at) FROM delivery_attempts a WHERE a.outbox_event_id = e.id AND a.trouble IS NULL), e.settled_at
        )) FILTER (WHERE e.is_reminder AND e.state IN ('accepted', 'delivered') AND e.carried_by IS NULL) AS reminded_at
    FROM outbox_events e WHERE e.verification_id = v.id
) mails
LEFT JOIN LATERAL (
    (SELECT s.created_at, s.kind = 'code' AS by_code FROM token_uses s
     WHERE s.verification_id = v.id AND s.kind <> 'decline' ORDER BY s.created_at DESC LIMIT 1)
    UNION ALL
    SELECT g.created_at, true FROM signup_guesses g WHERE g.verification_id = v.id
    ORDER BY 1 DESC LIMIT 1
) last_use ON true
ORDER BY v.created_at;

-- name: TagsOfMonths :many
-- Returns the tags that have been counted in each pair of an app and a month.
SELECT tags.app_id, wanted.month::date AS month, tags.label
FROM (SELECT DISTINCT unnest(@apps::integer[]) AS app_id, unnest(@months::date[]) AS month) wanted
CROSS JOIN LATERAL (
    SELECT DISTINCT c.app_id, c.label FROM daily_counts c
    WHERE c.app_id = wanted.app_id AND c.day >= wanted.month AND c.day < wanted.month + interval '1 month' AND c.metric = 'started_by_tag'
) tags;

-- name: CountedPeopleWrite :exec
-- Inserts or updates what each person is counted as. sqlc's arrays cannot hold NULL, so the zero time is stored as NULL.
INSERT INTO counted_people (
    user_id, started_at, settings_version, language, tag, provider, was_mailed, was_reminded, first_proof_at, drop_off, recount_at
)
SELECT unnest(@user_ids::uuid[]), unnest(@started_at::timestamptz[]), unnest(@settings_versions::integer[]),
    unnest(@languages::text[]), unnest(@tags::text[]), unnest(@providers::text[]), unnest(@was_mailed::boolean[]),
    unnest(@was_reminded::boolean[]), nullif(unnest(@first_proof_at::timestamptz[]), '0001-01-01 00:00:00+00'),
    unnest(@drop_offs::text[]), nullif(unnest(@recount_at::timestamptz[]), '0001-01-01 00:00:00+00')
ON CONFLICT (user_id) DO UPDATE SET
    provider = excluded.provider, was_mailed = excluded.was_mailed, was_reminded = excluded.was_reminded,
    first_proof_at = excluded.first_proof_at, drop_off = excluded.drop_off, recount_at = excluded.recount_at;

-- name: CountedPeopleDelete :exec
DELETE FROM counted_people WHERE user_id = ANY (@user_ids::uuid[]);

-- name: CountsAdd :exec
-- Adds the given amounts to the daily counters. Rows are written in key order, so that two transactions cannot deadlock.
INSERT INTO daily_counts (app_id, day, metric, label, purpose, total)
SELECT unnest(@apps::integer[]), unnest(@days::date[]), unnest(@metrics::text[]), unnest(@labels::text[]), unnest(@purposes::text[]),
    unnest(@totals::integer[])
ORDER BY 1, 2, 3, 4, 5
ON CONFLICT ON CONSTRAINT daily_counts_pkey DO UPDATE SET total = daily_counts.total + excluded.total;

-- name: CountsByLabelSince :many
SELECT label, sum(total)::integer AS total, min(day)::date AS first_day FROM daily_counts
WHERE app_id = @app_id AND metric = @metric AND day >= @since::date AND purpose = 'verify' GROUP BY label;
