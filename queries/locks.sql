-- Every writer locks the user first (lock class 1), then the mailbox (class 2), and last the client (class 4). The statements that
-- lock mailboxes and clients are in send.sql. Locking is a separate statement from reading, because a statement takes its snapshot
-- before it waits, and would miss what the lock's holder wrote. Advisory locks need no row, so they also cover a new user or mailbox.

-- name: LockUser :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(@user_id::uuid));

-- name: LockByTokens :exec
-- Locks the tokens' users in a fixed order, so that two transactions can't deadlock.
SELECT pg_advisory_xact_lock(1, lock) FROM (
    SELECT uuid_hash(user_id) AS lock FROM email_verification_tokens WHERE link_hash = ANY (@link_hashes::bytea[]) ORDER BY 1
) locks;

-- name: LockByMail :exec
SELECT pg_advisory_xact_lock(1, uuid_hash(v.user_id)) FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE e.id = @id;

-- name: LockByMails :exec
-- Locks the mails' users and then their mailboxes, each in a fixed order, so that two transactions can't deadlock.
WITH subjects AS (
    SELECT v.user_id, v.mailbox_hash FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE e.id = ANY (@ids::uuid[])
)
SELECT pg_advisory_xact_lock(lock_class, lock) FROM (
    SELECT 1 AS lock_class, uuid_hash(user_id) AS lock FROM subjects
    UNION
    SELECT 2, hashtext(encode(mailbox_hash, 'hex')) FROM subjects
    ORDER BY 1, 2
) locks;

-- name: LockNamed :exec
-- Takes a lock by name, for work that belongs to no user, such as saving settings, changing operators or signing in.
SELECT pg_advisory_xact_lock(3, hashtext(@name));

-- name: LockUsers :exec
-- Locks the users in a fixed order, so that two transactions can't deadlock.
SELECT pg_advisory_xact_lock(1, lock) FROM (SELECT uuid_hash(unnest(@user_ids::uuid[])) AS lock ORDER BY 1) locks;

-- name: LockMigrations :one
-- Tries to take the migration lock. This transaction then stays idle while the migrations run on another
-- connection, so the statement also turns off any timeout that the server has for idle transactions.
SELECT pg_try_advisory_xact_lock(@id::bigint)::boolean AS locked, set_config('idle_in_transaction_session_timeout', '0', true);

-- name: LockSweep :exec
-- Keeps an app's sweep of expired tokens and its pruning from running a step at the same time. Both take this lock before
-- any user's. After an outage both want the same users, and pruning would skip every user that the sweep has locked.
SELECT pg_advisory_xact_lock(6, sqlc.arg(app_id)::integer);
