-- Every writer locks the user first, then the mailbox, and last the client. Each lock is a statement of its own, since a
-- statement takes its snapshot before it waits. Advisory locks need no row, so they also cover a
-- first-time user or mailbox.

-- name: LockUser :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(@user_id::uuid));

-- name: LockUserAndMailbox :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(@user_id::uuid)), pg_advisory_xact_lock(2, hashtext(encode(@mailbox_hash::bytea, 'hex')));

-- name: LockByVerification :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(user_id)), pg_advisory_xact_lock(2, hashtext(encode(mailbox_hash, 'hex')))
FROM verifications WHERE id = @id;

-- name: LockByToken :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(user_id)) FROM email_verification_tokens WHERE link_hash = @link_hash;

-- name: TryLocksByTokens :many
-- Takes the locks of the tokens' users without waiting. Tokens of the same user get the same value in the column lock.
SELECT t.link_hash, t.app_id, uuid_hash(t.user_id)::integer AS lock, pg_try_advisory_xact_lock(1, uuid_hash(t.user_id))::boolean AS is_held
FROM email_verification_tokens t WHERE t.link_hash = ANY (@link_hashes::bytea[]);

-- name: TryLocksForSends :many
-- The same for a user and a mailbox, or for a verification's, with a row for each request.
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
-- In the order of their locks, so that two batches can't wait for each other.
SELECT pg_advisory_xact_lock(4, lock) FROM (SELECT hashtext(encode(unnest(@client_hashes::bytea[]), 'hex')) AS lock ORDER BY 1) locks;

-- name: LockByMail :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(v.user_id)) FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE e.id = @id;

-- name: LockNamed :exec
-- For rare work that has no user: settings, operators, a sign-in.
SELECT pg_advisory_xact_lock(3, hashtext(@name));

-- name: LockUsers :exec
-- In the order of their locks, so that two batches can't wait for each other.
SELECT pg_advisory_xact_lock(1, lock) FROM (SELECT uuid_hash(unnest(@user_ids::uuid[])) AS lock ORDER BY 1) locks;

-- name: LockMigrations :one
-- The transaction then stays idle while the migrations run, which a host's own limit must not end.
SELECT pg_try_advisory_xact_lock(@id::bigint)::boolean AS locked, set_config('idle_in_transaction_session_timeout', '0', true);

-- name: LockSweep :exec
-- A step of the sweep of expired tokens, and a step of pruning, take this before any user's lock.
-- Pruning passes over a locked user, and after an outage both want the same users at once.
SELECT pg_advisory_xact_lock(6, sqlc.arg(app_id)::integer);
