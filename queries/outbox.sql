-- name: OutboxRead :many
SELECT sqlc.embed(e), sqlc.embed(t), v.app_id, v.email, v.is_change, v.purpose, v.description, v.methods, u.origin, u.external_id,
    statement_timestamp()::timestamptz AS now,
    -- Most mails have no failure reason, and the CASE expressions skip these two subqueries for them.
    (CASE WHEN e.trouble IS NULL THEN 0 ELSE (
        SELECT count(*) FROM delivery_attempts a WHERE a.outbox_event_id = e.id AND a.trouble = 'uncertain'
    ) END)::integer AS unconfirmed_attempts,
    coalesce(CASE WHEN e.trouble IS NOT NULL THEN (SELECT r.fate FROM refusals r WHERE r.outbox_event_id = e.id) END, '')::text AS refusal_fate,
    (e.class = 'bulk' AND EXISTS (
        -- The conditions must match ledger.Block.Stops.
        SELECT FROM blocks b WHERE b.address_hash = v.address_hash AND (
            greatest(b.expires_at, b.bounced_until) > statement_timestamp()
            OR b.expires_at IS NULL AND (b.by_operator OR v.purpose <> ALL (@purposes_ignoring_complaints::text[]))
        ) OFFSET 0
    ))::boolean AS is_blocked_bulk_mail,
    -- has_newer is true if the verification has a newer mail.
    EXISTS (SELECT FROM outbox_events n WHERE n.verification_id = e.verification_id AND n.created_at > e.created_at)::boolean AS has_newer
FROM outbox_events e
JOIN verifications v ON v.id = e.verification_id
JOIN users u ON u.id = v.user_id
JOIN email_verification_tokens t ON t.verification_id = e.verification_id AND t.version = e.token_version
WHERE e.id = ANY (@ids::uuid[]);

-- name: OutboxByMessageIDs :one
-- Returns the newest mail that has one of our own Message-IDs, or to which a provider gave the other id. The provider's id counts only
-- on a mail's last attempt, so that a repeated event about an earlier attempt does not affect the retry.
SELECT * FROM outbox_events WHERE id = ANY (ARRAY(
    SELECT e.id FROM outbox_events e WHERE e.message_id = ANY (@message_ids::uuid[])
    UNION ALL
    SELECT a.outbox_event_id FROM delivery_attempts a WHERE a.provider_message_id = @provider_message_id AND a.provider_message_id <> ''
      AND NOT EXISTS (SELECT FROM delivery_attempts later WHERE later.outbox_event_id = a.outbox_event_id AND later.created_at > a.created_at)
)) ORDER BY created_at DESC LIMIT 1;

-- name: OutboxRecipientConfirmedSince :one
-- Reports whether the recipient has used a link or a code of this mail's verification, or a later one for the same address, since the mail
-- was queued.
SELECT EXISTS (
    SELECT FROM outbox_events e
    JOIN verifications own ON own.id = e.verification_id
    JOIN verifications v ON v.address = own.address
    JOIN email_verification_tokens t ON t.verification_id = v.id
    WHERE e.id = @id AND (t.consumed_at >= e.created_at AND (v.id = own.id OR t.issued_at >= e.created_at)) IS TRUE
);

-- name: OutboxRenewMessageID :exec
UPDATE outbox_events SET message_id = gen_random_uuid() WHERE id = @id AND state = 'queued';

-- name: OutboxNewest :one
SELECT sqlc.embed(e), sqlc.embed(t)
FROM outbox_events e JOIN email_verification_tokens t ON t.verification_id = e.verification_id AND t.version = e.token_version
WHERE e.verification_id = @verification_id ORDER BY e.created_at DESC LIMIT 1;

-- name: OutboxSuperseders :many
-- Returns the mail that supersedes each of these mails, if there is one: the newest later mail with the same token that is queued or
-- was accepted by a relay.
SELECT e.id AS superseded_id, newer.id, newer.state FROM outbox_events e
CROSS JOIN LATERAL (
    SELECT n.id, n.state FROM outbox_events n
    WHERE n.verification_id = e.verification_id AND n.token_version = e.token_version AND n.created_at > e.created_at
      AND n.state IN ('queued', 'accepted', 'delivered') AND n.carried_by IS NULL
    ORDER BY n.created_at DESC LIMIT 1
) newer
WHERE e.id = ANY (@ids::uuid[]);

-- name: OutboxTryLocks :many
-- Tries to lock each mail's user without waiting, and returns the mails whose user it has locked. OFFSET 0 keeps the planner from
-- trying the lock on a row before the join has chosen it.
SELECT mail.id FROM (
    SELECT e.id, v.user_id FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE e.id = ANY (@ids::uuid[]) OFFSET 0
) mail
WHERE pg_try_advisory_xact_lock(1, uuid_hash(mail.user_id));

-- name: OutboxQueuedWithDeadToken :many
-- Returns the oldest queued mails whose token is used, revoked or expired. The conditions must match ledger.Token.StateAt, with which
-- the caller checks each mail again under its user's lock.
SELECT e.id FROM outbox_events e
JOIN email_verification_tokens t ON t.verification_id = e.verification_id AND t.version = e.token_version
WHERE e.settled_at IS NULL AND (t.consumed_at IS NOT NULL OR t.revoked_at IS NOT NULL OR t.expires_at <= statement_timestamp())
ORDER BY e.created_at LIMIT @most::integer;

-- name: OutboxMove :exec
-- Changes the state of those mails that are in one of the expected states, and sets the status of their commands. Such a mail
-- has had its turn, so if TokensPause stopped its token's lifetimes, they run on from where they were stopped.
WITH moved AS (
    UPDATE outbox_events e SET state = @state, trouble = @trouble, cause = @cause, carried_by = @carried_by,
        settled_at = CASE WHEN @state::delivery <> 'queued' THEN coalesce(e.settled_at, statement_timestamp()) END
    WHERE e.id = ANY (@ids::uuid[]) AND e.state::text = ANY (@expected::text[])
    RETURNING e.command_id, e.verification_id, e.token_version, e.created_at
), resumed AS (
    UPDATE email_verification_tokens t SET paused_at = NULL, unpaused_expires_at = NULL,
        expires_at = t.unpaused_expires_at + greatest(statement_timestamp() - t.paused_at, '0'),
        code_expires_at = t.code_expires_at + greatest(statement_timestamp() - t.paused_at, '0')
    FROM moved
    -- IS TRUE hides these conditions from the planner, which might otherwise read every live token through the index by expiry.
    WHERE t.verification_id = moved.verification_id AND t.version = moved.token_version
      AND (t.paused_at IS NOT NULL AND t.expires_at > statement_timestamp()) IS TRUE
      AND NOT EXISTS (SELECT FROM outbox_events n WHERE n.verification_id = moved.verification_id AND n.created_at > moved.created_at)
)
UPDATE verification_commands c SET status = @command_status FROM moved WHERE c.id = moved.command_id;

-- name: OutboxCancelQueued :exec
-- Cancels a verification's queued mails when its token is revoked, and fails their commands. This is the transition tokenDied of
-- internal/mail/delivery, written in SQL.
WITH cancelled AS (
    UPDATE outbox_events e SET state = 'cancelled', trouble = 'token_dead', settled_at = statement_timestamp()
    WHERE e.verification_id = @verification_id AND e.state = 'queued'
    RETURNING e.command_id
)
UPDATE verification_commands c SET status = 'failed' FROM cancelled WHERE c.id = cancelled.command_id AND c.status = 'started';

-- name: OutboxMoveToToken :exec
-- Moves queued mails to a new token, and gives them new Message-IDs. An unconfirmed attempt may have delivered the old link, and a
-- mailbox would drop a mail with the same Message-ID as a duplicate.
UPDATE outbox_events SET token_version = @new_version, message_id = gen_random_uuid()
WHERE verification_id = @verification_id AND token_version = @old_version AND state = 'queued';

-- name: AttemptsInsert :many
-- Records delivery attempts, and returns the mails whose attempt was not recorded before.
-- The join skips a mail whose recipient was erased while the mail was being sent.
INSERT INTO delivery_attempts (outbox_event_id, created_at, stage, trouble, cause, relay, reply, provider_message_id)
SELECT e.id, a.at, @stage, sqlc.narg(trouble), sqlc.narg(cause), a.relay, a.reply, a.provider_message_id
FROM (
    SELECT unnest(@event_ids::uuid[]) AS id, unnest(@times::timestamptz[]) AS at, unnest(@relays::text[]) AS relay, unnest(@replies::text[]) AS reply,
        unnest(@provider_message_ids::text[]) AS provider_message_id
) a
JOIN outbox_events e ON e.id = a.id
ON CONFLICT DO NOTHING RETURNING outbox_event_id;

-- name: AttemptInsertReported :exec
-- Records a failure that a provider reported after it had accepted the mail. The row always sorts after the mail's other attempts.
INSERT INTO delivery_attempts (outbox_event_id, created_at, stage, trouble, cause, relay, reply)
SELECT @outbox_event_id::uuid, greatest(statement_timestamp(), max(a.created_at) + interval '1 microsecond'),
    @stage, sqlc.narg(trouble), sqlc.narg(cause), @relay, @reply
FROM delivery_attempts a WHERE a.outbox_event_id = @outbox_event_id::uuid;

-- name: AttemptsAccepted :many
SELECT created_at, relay FROM delivery_attempts WHERE outbox_event_id = @outbox_event_id AND trouble IS NULL ORDER BY created_at;

-- name: AttemptDelete :exec
DELETE FROM delivery_attempts WHERE outbox_event_id = @outbox_event_id AND created_at = @created_at;

-- name: ReportInsert :one
-- Records a delivery report. It returns no row if the same report was recorded before.
INSERT INTO delivery_reports (outbox_event_id, kind, cause, source, detail, created_at)
VALUES (@outbox_event_id, @kind, @cause, @source, @detail, statement_timestamp())
ON CONFLICT DO NOTHING RETURNING created_at;

-- name: NonceSpend :one
-- Records a nonce as used. It returns no row if the nonce was used before.
INSERT INTO nonces (nonce_hash, created_at) VALUES (@nonce_hash, statement_timestamp())
ON CONFLICT DO NOTHING RETURNING created_at;
