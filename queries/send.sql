-- The statements of the send transaction, in order: lock, read, insert. locks.sql explains the locks.

-- name: LockUserAndMailbox :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(@user_id::uuid)), pg_advisory_xact_lock(2, hashtext(encode(@mailbox_hash::bytea, 'hex')));

-- name: LockByVerification :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(user_id)), pg_advisory_xact_lock(2, hashtext(encode(mailbox_hash, 'hex')))
FROM verifications WHERE id = @id;

-- name: TryLocksForSends :many
-- Tries to lock each request's user and mailbox without waiting, and returns one row for each request, in the same
-- order. A resend gives only its verification's id, from which the user and the mailbox are looked up.
SELECT locks.user_lock::integer AS user_lock, locks.mailbox_lock::integer AS mailbox_lock,
    (pg_try_advisory_xact_lock(1, locks.user_lock) AND pg_try_advisory_xact_lock(2, locks.mailbox_lock))::boolean AS is_held
FROM (
    SELECT ask.place, uuid_hash(coalesce(v.user_id, ask.user_id)) AS user_lock,
        hashtext(encode(coalesce(v.mailbox_hash, ask.mailbox_hash, ''), 'hex')) AS mailbox_lock
    FROM (
        SELECT generate_subscripts(@user_ids::uuid[], 1) AS place, unnest(@user_ids::uuid[]) AS user_id,
            unnest(@mailbox_hashes::bytea[]) AS mailbox_hash, unnest(@verification_ids::uuid[]) AS verification_id
    ) ask LEFT JOIN verifications v ON v.id = ask.verification_id
) locks ORDER BY locks.place;

-- name: LockClients :exec
-- Locks the clients in a fixed order, so that two batches can't deadlock.
SELECT pg_advisory_xact_lock(4, lock) FROM (SELECT hashtext(encode(unnest(@client_hashes::bytea[]), 'hex')) AS lock ORDER BY 1) locks;

-- name: SendStatesRead :many
-- Reads everything that the send rule needs in one snapshot, and returns one row for each request, in the same
-- order. A resend gives its verification's id. A create request or a signup gives a user and an address instead.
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
    coalesce(v.purpose, ask.purpose)::text AS purpose,
    v.id AS verification_id, v.address, v.status, v.locale, v.verified_at, v.context, v.methods,
    b.created_at AS blocked_at, b.expires_at AS blocked_until, b.by_operator, b.bounced_until,
    -- OFFSET 0 keeps this a subquery. As a join, the planner may look up the key alone, which thousands of users can share.
    EXISTS (SELECT FROM verification_commands c WHERE c.idempotency_key = ask.request_key AND c.user_id = u.id OFFSET 0) AS key_used,
    ARRAY(
        SELECT k.created_at FROM strikes k WHERE k.subject_hash = coalesce(v.mailbox_hash, ask.mailbox_hash)
    )::timestamptz[] AS mailbox_wrong_codes,
    -- The app's recent mails of this purpose to the mailbox, as parallel arrays.
    recent.times::timestamptz[] AS send_times, recent.ordinals::integer[] AS send_ordinals, recent.context_hashes::bytea[] AS send_context_hashes,
    recent.same_address::boolean[] AS send_same_address, recent.same_origin::boolean[] AS send_same_origin,
    ARRAY(
        -- The row comparison makes the planner use the index by client, and not read all clients' recent rows through the index by time.
        SELECT s.created_at FROM sends s
        WHERE s.client_hash = ask.client_hash AND s.app_id = ask.app_id
          AND (s.client_hash, s.created_at) > (ask.client_hash, statement_timestamp() - interval '1 hour')
    )::timestamptz[] AS client_mails
FROM (
    SELECT generate_subscripts(@apps::integer[], 1) AS place, unnest(@apps::integer[]) AS app_id, unnest(@request_keys::text[]) AS request_key,
        unnest(@client_hashes::bytea[]) AS client_hash, unnest(@verification_ids::uuid[]) AS verification_id,
        unnest(@origins::text[])::origin AS origin, unnest(@user_ids::uuid[]) AS user_id, nullif(unnest(@api_user_ids::text[]), '') AS api_user_id,
        unnest(@address_hashes::bytea[]) AS address_hash, unnest(@mailbox_hashes::bytea[]) AS mailbox_hash, unnest(@purposes::text[]) AS purpose
) ask
JOIN apps a ON a.id = ask.app_id
LEFT JOIN verifications v ON v.id = ask.verification_id AND v.app_id = ask.app_id
LEFT JOIN users u ON u.id = coalesce(v.user_id, ask.user_id)
LEFT JOIN blocks b ON b.address_hash = coalesce(v.address_hash, ask.address_hash)
CROSS JOIN LATERAL (
    SELECT array_agg(s.created_at) AS times, array_agg(s.ordinal) AS ordinals, array_agg(s.context_hash) AS context_hashes,
        array_agg(s.address_hash = coalesce(v.address_hash, ask.address_hash)) AS same_address,
        array_agg(s.origin = coalesce(u.origin, ask.origin)) AS same_origin
    FROM sends s
    WHERE s.mailbox_hash = coalesce(v.mailbox_hash, ask.mailbox_hash) AND s.app_id = ask.app_id AND s.purpose = coalesce(v.purpose, ask.purpose)
) recent
ORDER BY ask.place;

-- name: SendLastLinkExpiry :one
-- Returns when the mailbox's last open token of a purpose expires, which is when a last-resort mail is due. With no such token, it
-- returns a time long past.
--
-- Which tokens count is a trade-off. If every spelling of the mailbox counted, a stranger's own account at name+tag@ could hold back
-- the owner's mail for ever. If only the user's own counted, a stranger could flood the mailbox through endless spellings. So a user who
-- has proven the address counts only their own tokens, the mailbox's one plain spelling counts only its own, and the rest count all.
WITH asker AS MATERIALIZED (
    SELECT @is_verified_address::boolean OR EXISTS (
        SELECT FROM verifications p WHERE p.user_id = @user_id AND p.address_hash = @address_hash AND p.is_spent
    ) AS has_proven
)
SELECT coalesce(max((
    SELECT t.expires_at FROM email_verification_tokens t
    WHERE t.verification_id = s.verification_id AND coalesce(t.consumed_at, t.revoked_at) IS NULL AND t.paused_at IS NULL
      AND (t.user_id = @user_id OR NOT asker.has_proven)
)), 'epoch')::timestamptz
FROM asker, sends s
WHERE s.mailbox_hash = @mailbox_hash AND s.app_id = @app_id AND s.purpose = @purpose
  AND (s.address_hash = @address_hash OR NOT (asker.has_proven OR @is_plain_spelling::boolean));

-- name: SendCandidatesRead :many
-- Returns an existing user's verifications that a verify create or a signup may continue or cancel: verified
-- first, then the newest. For an API user, these are the open verifications and the one that verified the current
-- address. For a signup, they are the open signups that the same browser began.
SELECT v.id, v.address_hash, v.status, v.locale, v.verified_at, v.return_url, v.continue_url, v.state, v.description, v.methods
FROM verifications v
WHERE v.id = ANY (ARRAY(
    SELECT a.id FROM verifications a
    WHERE @origin::origin = 'api' AND a.user_id = @user_id AND a.cancelled_at IS NULL AND NOT a.is_spent AND a.purpose = 'verify'
      AND (a.status = 'pending' OR a.verified_at = (SELECT u.verified_at FROM users u WHERE u.id = @user_id))
    UNION ALL
    -- OFFSET 0 makes the planner look these up by id, and not by the user, who may have any number of signups.
    SELECT owned.id FROM (SELECT o.id, o.user_id, o.status FROM verifications o WHERE o.id = ANY (@browser_owns::uuid[]) OFFSET 0) owned
    WHERE owned.user_id = @user_id AND owned.status = 'pending'
))
ORDER BY v.status = 'verified' DESC, v.created_at DESC;

-- name: SendTokensRead :many
-- Returns each verification's newest token, the number of its mails, and the class of its most urgent queued mail, or '' if none is queued.
SELECT sqlc.embed(t), mails.total::integer AS mails, coalesce(mails.queued_class::text, '')::text AS queued_class
FROM (SELECT unnest(@verification_ids::uuid[]) AS id) asked
JOIN email_verification_tokens t ON t.verification_id = asked.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = asked.id)
CROSS JOIN LATERAL (
    SELECT count(*) AS total, min(e.class) FILTER (WHERE e.state = 'queued') AS queued_class
    FROM outbox_events e WHERE e.verification_id = asked.id
) mails;

-- name: SendRenewalsRead :many
-- Returns what ledger.Verification.RenewalAt needs for each verification.
SELECT sqlc.embed(v), sqlc.embed(u), t.issued_at AS link_issued_at, t.expires_at AS link_expires_at
FROM verifications v
JOIN users u ON u.id = v.user_id
LEFT JOIN email_verification_tokens t ON t.verification_id = v.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = v.id)
WHERE v.id = ANY (@verification_ids::uuid[]);

-- name: CommandByKey :one
SELECT * FROM verification_commands WHERE idempotency_key = @idempotency_key AND user_id = @user_id;

-- name: CommandReplayInsert :exec
INSERT INTO command_replays (correlation_id, command_id, conflict, created_at)
VALUES (@correlation_id, @command_id, @conflict, statement_timestamp());

-- The statements below insert a batch's new rows. Each takes one array for each column, so it can insert any number of rows.
-- sqlc's arrays cannot hold a null, so Go passes the type's zero value instead, and nullif turns that value into a null.

-- name: UsersInsert :exec
INSERT INTO users (id, app_id, origin, external_id, successor_for, experiment, in_trial, created_at)
SELECT unnest(@ids::uuid[]), unnest(@apps::integer[]), unnest(@origins::text[])::origin, unnest(@external_ids::text[]),
    unnest(@successors_for::bytea[]), nullif(unnest(@experiments::integer[]), 0), unnest(@in_trial::boolean[]),
    unnest(@created_at::timestamptz[]);

-- name: VerificationsInsert :exec
INSERT INTO verifications (
    id, app_id, user_id, email, address, address_hash, mailbox_hash, locale, return_url, continue_url, state, is_change, tag, created_at,
    purpose, context, description, methods
)
SELECT unnest(@ids::uuid[]), unnest(@apps::integer[]), unnest(@user_ids::uuid[]), unnest(@emails::text[]), unnest(@addresses::text[]),
    unnest(@address_hashes::bytea[]), unnest(@mailbox_hashes::bytea[]), unnest(@locales::text[]), unnest(@return_urls::text[]),
    unnest(@continue_urls::text[]), unnest(@states::text[]), unnest(@is_change::boolean[]), unnest(@tags::text[]),
    unnest(@created_at::timestamptz[]), unnest(@purposes::text[]), unnest(@contexts::text[]), unnest(@descriptions::text[]),
    unnest(@methods::text[])::method_set;

-- name: RemindersInsert :exec
INSERT INTO reminders (verification_id, app_id, due_at, then_at)
SELECT unnest(@verification_ids::uuid[]), unnest(@apps::integer[]), unnest(@due_at::timestamptz[]),
    nullif(unnest(@then_at::timestamptz[]), '0001-01-01 00:00:00+00');

-- name: TokensInsert :exec
INSERT INTO email_verification_tokens (verification_id, version, app_id, user_id, id, key_id, link_hash, issued_at, expires_at, code_expires_at)
SELECT unnest(@verification_ids::uuid[]), unnest(@versions::integer[]), unnest(@apps::integer[]), unnest(@user_ids::uuid[]),
    unnest(@ids::uuid[]), unnest(@key_ids::text[]), unnest(@link_hashes::bytea[]), unnest(@issued_at::timestamptz[]),
    unnest(@expires_at::timestamptz[]), unnest(@code_expires_at::timestamptz[]);

-- name: MailsInsert :exec
INSERT INTO outbox_events (
    id, command_id, verification_id, token_version, message_id, locale, settings_version, without_code, is_reminder, class, created_at
)
SELECT unnest(@ids::uuid[]), unnest(@command_ids::uuid[]), unnest(@verification_ids::uuid[]), unnest(@token_versions::integer[]),
    unnest(@message_ids::uuid[]), unnest(@locales::text[]), unnest(@settings_versions::integer[]), unnest(@without_code::boolean[]),
    unnest(@is_reminder::boolean[]), unnest(@classes::text[])::mail_class, unnest(@created_at::timestamptz[]);

-- name: SendsInsert :exec
-- Counts each mail against the cooldown and the budgets.
INSERT INTO sends (app_id, mailbox_hash, address_hash, client_hash, origin, ordinal, created_at, purpose, verification_id, context_hash)
SELECT unnest(@apps::integer[]), unnest(@mailbox_hashes::bytea[]), unnest(@address_hashes::bytea[]), unnest(@client_hashes::bytea[]),
    unnest(@origins::text[])::origin, unnest(@ordinals::integer[]), unnest(@created_at::timestamptz[]), unnest(@purposes::text[]),
    nullif(unnest(@verification_ids::uuid[]), '00000000-0000-0000-0000-000000000000'), unnest(@context_hashes::bytea[]);

-- name: CommandsInsert :exec
INSERT INTO verification_commands (id, app_id, user_id, idempotency_key, fingerprint, status, response, response_code, correlation_id, created_at)
SELECT unnest(@ids::uuid[]), unnest(@apps::integer[]), unnest(@user_ids::uuid[]), unnest(@idempotency_keys::text[]),
    unnest(@fingerprints::bytea[]), unnest(@statuses::text[])::command_status, unnest(@responses::text[]),
    unnest(@response_codes::integer[]), unnest(@correlation_ids::uuid[]), unnest(@created_at::timestamptz[]);

-- name: ReceiptsInsert :exec
INSERT INTO verification_resend_receipts (
    command_id, user_id, request_key, verification_id, entry_point, decision, reason, cooldown_overridden,
    cooldown_bucket, retry_at, token_version, token_action, outbox_event_id, settings_version, created_at, had_no_limits
)
SELECT unnest(@command_ids::uuid[]), unnest(@user_ids::uuid[]), unnest(@request_keys::text[]), unnest(@verification_ids::uuid[]),
    unnest(@entry_points::text[])::entry_point, unnest(@decisions::text[])::decision, nullif(unnest(@reasons::text[]), '')::reason,
    unnest(@cooldown_overridden::boolean[]), unnest(@cooldown_buckets::timestamptz[]),
    nullif(unnest(@retry_at::timestamptz[]), '0001-01-01 00:00:00+00'), nullif(unnest(@token_versions::integer[]), 0),
    nullif(unnest(@token_actions::text[]), '')::token_action, nullif(unnest(@mail_ids::uuid[]), '00000000-0000-0000-0000-000000000000'),
    unnest(@settings_versions::integer[]), unnest(@created_at::timestamptz[]), unnest(@had_no_limits::boolean[]);
