-- These queries return a person's newest records for the console, newest first. The inner limits bound the cost for any history. LIMIT
-- (SELECT n) hides the number from the planner. If the planner saw the number, it would expect the usual few rows, and read and sort
-- all of them instead of following the index.

-- name: PersonUsers :many
-- Returns both of a person's user rows, given the id of either.
SELECT u.* FROM users named JOIN users u ON u.external_id = named.external_id AND u.app_id = named.app_id WHERE named.id = @user_id;

-- name: PersonVerifications :many
-- Returns the users' newest verifications of each purpose. So that a stranger's many requests cannot hide the important ones, it adds
-- the newest of the given address, the newest that got a mail, and the last proof of each purpose. It also adds the person's mistyped
-- signups, if the browser that made them went on to prove the corrected address.
WITH own AS (
    SELECT picked.id FROM users u, LATERAL (
        (SELECT n.id FROM verifications n WHERE n.user_id = u.id AND n.purpose = 'verify' ORDER BY n.created_at DESC LIMIT @most::integer)
        UNION (
            SELECT ranked.id FROM (
                SELECT recent.id, row_number() OVER (PARTITION BY recent.purpose ORDER BY recent.created_at DESC) AS position,
                    row_number() OVER (PARTITION BY recent.purpose ORDER BY recent.verified_at DESC NULLS LAST, recent.created_at DESC) = 1
                        AS is_last_proof
                FROM (
                    -- A rare purpose is looked for among this many of the user's rows. An index by purpose would slow every sign-in.
                    SELECT n.id, n.purpose, n.created_at, n.verified_at FROM verifications n
                    WHERE u.origin = 'api' AND n.user_id = u.id ORDER BY n.created_at DESC LIMIT (SELECT 50000)
                ) recent WHERE recent.purpose <> 'verify'
            ) ranked WHERE ranked.position <= @most_single_use::integer OR ranked.is_last_proof
        )
        UNION (
            SELECT asked.id FROM (
                SELECT n.id, n.user_id, n.purpose, row_number() OVER (PARTITION BY n.user_id, n.purpose ORDER BY n.created_at DESC) AS position
                FROM (SELECT * FROM verifications a WHERE a.address = @address ORDER BY a.created_at DESC LIMIT @most::integer) n
            ) asked WHERE asked.user_id = u.id AND (asked.purpose = 'verify' OR asked.position <= @most_single_use::integer)
        )
        UNION (
            -- The page offers Revoke only if it knows of an open verification, which may be an old invitation.
            SELECT n.id FROM verifications n
            WHERE u.origin = 'api' AND n.user_id = u.id AND n.cancelled_at IS NULL AND NOT n.is_spent AND n.status = 'pending'
            ORDER BY n.created_at DESC LIMIT 1
        )
        UNION (
            -- These are the single-use verifications with a recent mail that has not been used. The mailbox's budgets bound their number.
            SELECT s.verification_id FROM sends s
            WHERE s.mailbox_hash = (SELECT n.mailbox_hash FROM verifications n WHERE n.user_id = u.id ORDER BY n.created_at DESC LIMIT 1)
              AND u.id = (SELECT n.user_id FROM verifications n WHERE n.id = s.verification_id)
        )
        UNION (
            SELECT r.verification_id FROM verification_resend_receipts r
            WHERE r.user_id = u.id AND r.decision = 'sent' AND r.entry_point <> 'api_create' ORDER BY r.created_at DESC LIMIT 10
        )
        UNION (
            -- This finds the verification that proved the user, in the same way as UserProofMethod.
            (SELECT r.verification_id FROM verification_resend_receipts r
             WHERE r.user_id = u.id AND r.decision = 'sent' AND r.entry_point <> 'api_create' AND r.created_at <= u.verified_at
               AND u.verified_at = (SELECT n.verified_at FROM verifications n WHERE n.id = r.verification_id)
             ORDER BY r.created_at DESC)
            UNION ALL
            (SELECT n.id FROM verifications n
             WHERE n.user_id = u.id AND n.cancelled_at IS NULL AND NOT n.is_spent
               AND n.created_at <= u.verified_at AND n.verified_at = u.verified_at
             ORDER BY n.created_at DESC)
            LIMIT 1
        )
    ) picked WHERE u.id = ANY (@user_ids::uuid[])
)
SELECT v.* FROM verifications v WHERE v.id = ANY (ARRAY(
    SELECT own.id FROM own
    UNION ALL
    (SELECT mistyped.id FROM own JOIN verifications mistyped ON mistyped.corrected_to = own.id
     JOIN proven_corrections proven ON proven.mistyped_id = mistyped.id AND proven.corrected_id = own.id LIMIT @most::integer)
))
ORDER BY v.created_at DESC;

-- name: PersonSends :many
-- Returns the app's recent mails of one purpose to a mailbox, for any user. The send rule decides from the same rows.
SELECT s.address_hash, s.origin, s.ordinal, s.created_at, coalesce(v.context, '')::text AS context
FROM sends s LEFT JOIN verifications v ON v.id = s.verification_id
WHERE s.mailbox_hash = @mailbox_hash AND s.app_id = @app_id AND s.purpose = @purpose ORDER BY s.created_at DESC;

-- name: PersonWrongCodes :many
-- Returns the times of a mailbox's recent wrong codes. IS TRUE keeps the planner from choosing the index by time.
SELECT created_at FROM strikes WHERE subject_hash = @mailbox_hash AND (created_at > statement_timestamp() - @period::interval) IS TRUE
ORDER BY created_at DESC;

-- name: PersonBlock :one
SELECT * FROM blocks WHERE address_hash = @address_hash AND (expires_at IS NULL OR expires_at > statement_timestamp());

-- name: PersonMail :one
-- A verification's description and methods change only when a create request or a signup issues a new token.
SELECT sqlc.embed(e), v.email, v.user_id, v.is_change, v.purpose, v.description, v.methods, u.origin,
    EXISTS (
        SELECT FROM outbox_events later JOIN verification_resend_receipts r ON r.command_id = later.command_id
        WHERE later.verification_id = v.id AND later.token_version > e.token_version AND r.entry_point IN ('api_create', 'signup')
    ) AS has_later_request
FROM outbox_events e JOIN verifications v ON v.id = e.verification_id JOIN users u ON u.id = v.user_id
WHERE e.id = @id;

-- name: PersonReceipts :many
SELECT sqlc.embed(r), c.correlation_id
FROM verification_resend_receipts r JOIN verification_commands c ON c.id = r.command_id
WHERE r.command_id = ANY (ARRAY(
    SELECT newest.command_id FROM unnest(@verification_ids::uuid[]) AS verification (id), LATERAL (
        SELECT n.command_id, n.created_at FROM verification_resend_receipts n
        WHERE n.verification_id = verification.id ORDER BY n.created_at DESC LIMIT (SELECT @most::integer)
    ) newest ORDER BY newest.created_at DESC LIMIT @most::integer
))
ORDER BY r.created_at DESC;

-- name: PersonReplays :many
SELECT p.* FROM unnest(@command_ids::uuid[]) AS command (id)
JOIN command_replays p ON p.correlation_id = ANY (ARRAY(
    SELECT n.correlation_id FROM command_replays n WHERE n.command_id = command.id ORDER BY n.created_at DESC LIMIT (SELECT @most::integer)
))
ORDER BY p.created_at DESC LIMIT @most::integer;

-- name: PersonTokens :many
SELECT * FROM email_verification_tokens WHERE verification_id = ANY (@verification_ids::uuid[])
ORDER BY issued_at DESC LIMIT @most::integer;

-- name: PersonTokenUses :many
SELECT u.* FROM unnest(@verification_ids::uuid[]) AS verification (id)
JOIN token_uses u ON u.correlation_id = ANY (ARRAY(
    SELECT n.correlation_id FROM token_uses n WHERE n.verification_id = verification.id ORDER BY n.created_at DESC LIMIT (SELECT @most::integer)
))
ORDER BY u.created_at DESC LIMIT @most::integer;

-- name: PersonMails :many
SELECT * FROM outbox_events WHERE verification_id = ANY (@verification_ids::uuid[]) ORDER BY created_at DESC LIMIT @most::integer;

-- name: PersonAttempts :many
SELECT a.* FROM outbox_events e JOIN delivery_attempts a ON a.outbox_event_id = e.id
WHERE e.verification_id = ANY (@verification_ids::uuid[]) ORDER BY a.created_at DESC LIMIT @most::integer;

-- name: PersonMailsInStreaks :many
-- Returns those of the mails that are in an open streak of two or more refusals.
SELECT r.outbox_event_id FROM refusals r
WHERE r.outbox_event_id = ANY (@mail_ids::uuid[]) AND r.run_ended_at IS NULL AND EXISTS (
    SELECT FROM refusals other WHERE other.relay = r.relay AND other.run_ended_at IS NULL AND other.outbox_event_id <> r.outbox_event_id
);

-- name: PersonReports :many
SELECT p.* FROM outbox_events e JOIN delivery_reports p ON p.outbox_event_id = e.id
WHERE e.verification_id = ANY (@verification_ids::uuid[]) ORDER BY p.created_at DESC LIMIT @most::integer;

-- name: PersonAudit :many
SELECT * FROM audit_log WHERE user_id = ANY (@user_ids::uuid[]) AND action <> ALL (@left_out::text[])
ORDER BY created_at DESC LIMIT @most::integer;

-- name: PersonCountedTag :one
-- Returns the tag that the overview counts the person under. Verifications that began before release 0.3 have no tag of their own.
SELECT coalesce(max(tag), '')::text FROM counted_people WHERE user_id = @user_id;
