-- Every writer locks the user first, then the mailbox, and last the client. Each lock is a statement of its own, since a
-- statement takes its snapshot before it waits. Advisory locks need no row, so they also cover a
-- first-time user or mailbox.

-- name: LockUser :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(@user_id::uuid));

-- name: LockByToken :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(user_id)) FROM email_verification_tokens WHERE link_hash = @link_hash;

-- name: TryLocksByTokens :many
-- Takes the locks of the tokens' users without waiting. Tokens of the same user get the same value in the column lock.
SELECT t.link_hash, t.app_id, uuid_hash(t.user_id)::integer AS lock, pg_try_advisory_xact_lock(1, uuid_hash(t.user_id))::boolean AS is_held
FROM email_verification_tokens t WHERE t.link_hash = ANY (@link_hashes::bytea[]);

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
