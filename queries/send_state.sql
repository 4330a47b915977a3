-- name: SendStatesRead :many
-- All that the send rule needs, in one snapshot, with a row for each request. A resend names its verification.
-- A start names a user and an address instead.
SELECT statement_timestamp()::timestamptz AS now,
    (SELECT max(n.version) FROM settings_versions n WHERE n.app_id = ask.app_id AND n.experiment IS NULL)::integer AS settings_version,
    a.experiment, a.trial_version, a.trial_share, (a.closed_at IS NOT NULL)::boolean AS app_closed,
    coalesce(v.user_id, ask.user_id)::uuid AS user_id,
    coalesce(u.origin, ask.origin)::origin AS origin,
    coalesce(v.address_hash, ask.address_hash)::bytea AS address_hash,
    coalesce(v.mailbox_hash, ask.mailbox_hash)::bytea AS mailbox_hash,
    (u.id IS NOT NULL)::boolean AS user_exists,
    u.verified_email, u.experiment AS user_experiment, (u.in_trial IS TRUE)::boolean AS user_is_treatment,
    EXISTS (
        -- Without OFFSET 0, the planner may read all hosted users into a hash table, as it expects 1,000 requests.
        SELECT FROM users h WHERE h.external_id = ask.api_user_id AND h.app_id = ask.app_id AND h.origin = 'hosted' OFFSET 0
    ) AS began_as_signup,
    v.id AS verification_id, v.address, v.status, v.locale, v.verified_at,
    b.created_at AS blocked_at, b.expires_at AS blocked_until,
    -- OFFSET 0 keeps this a subquery. As a join, the planner may look up the key alone, which thousands of users can share.
    EXISTS (SELECT FROM verification_commands c WHERE c.idempotency_key = ask.request_key AND c.user_id = u.id OFFSET 0) AS key_used,
    (
        -- With the time in WHERE, the planner may read everybody's recent rows through their index by time.
        SELECT count(*) FILTER (WHERE k.created_at > statement_timestamp() - @guess_period::interval)
        FROM strikes k WHERE k.subject_hash = coalesce(v.mailbox_hash, ask.mailbox_hash)
    )::integer AS mailbox_wrong_codes,
    -- The app's recent mails to the mailbox, as four arrays of one length.
    recent.times::timestamptz[] AS send_times, recent.ordinals::integer[] AS send_ordinals,
    recent.same_address::boolean[] AS send_same_address, recent.same_origin::boolean[] AS send_same_origin,
    ARRAY(
        -- The same here: only the client's index can compare this pair.
        SELECT s.created_at FROM sends s
        WHERE s.client_hash = ask.client_hash AND s.app_id = ask.app_id
          AND (s.client_hash, s.created_at) > (ask.client_hash, statement_timestamp() - interval '1 hour')
    )::timestamptz[] AS client_mails
FROM (
    SELECT generate_subscripts(@apps::integer[], 1) AS place, unnest(@apps::integer[]) AS app_id, unnest(@request_keys::text[]) AS request_key,
        unnest(@client_hashes::bytea[]) AS client_hash, unnest(@verification_ids::uuid[]) AS verification_id,
        unnest(@origins::text[])::origin AS origin, unnest(@user_ids::uuid[]) AS user_id, nullif(unnest(@api_user_ids::text[]), '') AS api_user_id,
        unnest(@address_hashes::bytea[]) AS address_hash, unnest(@mailbox_hashes::bytea[]) AS mailbox_hash
) ask
JOIN apps a ON a.id = ask.app_id
LEFT JOIN verifications v ON v.id = ask.verification_id AND v.app_id = ask.app_id
LEFT JOIN users u ON u.id = coalesce(v.user_id, ask.user_id)
LEFT JOIN blocks b ON b.address_hash = coalesce(v.address_hash, ask.address_hash)
CROSS JOIN LATERAL (
    SELECT array_agg(s.created_at) AS times, array_agg(s.ordinal) AS ordinals,
        array_agg(s.address_hash = coalesce(v.address_hash, ask.address_hash)) AS same_address,
        array_agg(s.origin = coalesce(u.origin, ask.origin)) AS same_origin
    FROM sends s WHERE s.mailbox_hash = coalesce(v.mailbox_hash, ask.mailbox_hash) AND s.app_id = ask.app_id
) recent
ORDER BY ask.place;

-- name: SendCandidatesRead :many
-- The verifications that a known user's start may continue or end, best first. An API user's are the
-- proof of the current address and the open ones. A signup's are the open ones of its own browser.
SELECT v.id, v.address_hash, v.status, v.locale, v.verified_at, v.return_url, v.continue_url, v.state
FROM verifications v
WHERE v.id = ANY (ARRAY(
    SELECT a.id FROM verifications a WHERE @origin::origin = 'api' AND a.user_id = @user_id AND a.cancelled_at IS NULL
      AND (a.status = 'pending' OR a.verified_at = (SELECT u.verified_at FROM users u WHERE u.id = @user_id))
    UNION ALL
    -- OFFSET 0 keeps the planner from going by the user, who may have any number of signups.
    SELECT owned.id FROM (SELECT o.id, o.user_id, o.status FROM verifications o WHERE o.id = ANY (@browser_owns::uuid[]) OFFSET 0) owned
    WHERE owned.user_id = @user_id AND owned.status = 'pending'
))
ORDER BY v.status = 'verified' DESC, v.created_at DESC;
