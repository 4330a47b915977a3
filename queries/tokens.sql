-- name: TokenRestart :exec
-- Restarts a live token's link and code lifetimes at from_time. It never shortens them, because an earlier mail has stated them. It
-- also ends a pause. The conditions for a live token must match ledger.Token.StateAt.
UPDATE email_verification_tokens SET
    paused_at = NULL, unpaused_expires_at = NULL,
    expires_at = greatest(coalesce(unpaused_expires_at, expires_at), sqlc.arg(from_time)::timestamptz + sqlc.arg(link_lifetime)::interval),
    code_expires_at = greatest(code_expires_at, sqlc.arg(from_time)::timestamptz + sqlc.arg(code_lifetime)::interval)
WHERE verification_id = @verification_id AND version = @version
  AND consumed_at IS NULL AND revoked_at IS NULL AND expires_at > @from_time::timestamptz;

-- name: TokensPause :exec
-- Stops the lifetimes of queued mails' tokens at from_time, or now if that is later, so that the mails don't expire while they wait for
-- their turn. It moves expires_at far ahead, so whatever reads a token sees that it is live. OutboxMove or TokenRestart ends the pause.
-- A mail is skipped if its verification has a newer mail, since the lifetimes are then the newer mail's. It is also skipped if a relay
-- may have taken any mail with its token, because a link that is in an inbox must expire when its mail says.
UPDATE email_verification_tokens t
SET paused_at = pause.from_time, unpaused_expires_at = t.expires_at, expires_at = t.expires_at + sqlc.arg(longest_wait)::interval
FROM (
    -- OFFSET 0 makes the planner look the mails up by id.
    SELECT e.verification_id, e.token_version, e.state, e.created_at,
        greatest(sqlc.arg(from_time)::timestamptz, statement_timestamp()) AS from_time
    FROM outbox_events e WHERE e.id = ANY (@mail_ids::uuid[]) OFFSET 0
) pause
WHERE t.verification_id = pause.verification_id AND t.version = pause.token_version AND pause.state = 'queued'
  AND (t.paused_at IS NULL AND t.consumed_at IS NULL AND t.revoked_at IS NULL AND t.expires_at > pause.from_time) IS TRUE
  AND NOT EXISTS (SELECT FROM outbox_events n WHERE n.verification_id = pause.verification_id AND n.created_at > pause.created_at)
  AND NOT EXISTS (
      SELECT FROM outbox_events same JOIN delivery_attempts a ON a.outbox_event_id = same.id
      WHERE same.verification_id = pause.verification_id AND same.token_version = pause.token_version
        AND (a.trouble IS NULL OR a.trouble = 'uncertain') OFFSET 0
  );

-- name: TokenRevoke :exec
-- Revokes a verification's open token. The coalesce repeats the condition of the partial index of open tokens, so that it is used.
UPDATE email_verification_tokens SET revoked_at = statement_timestamp()
WHERE verification_id = @verification_id AND coalesce(consumed_at, revoked_at) IS NULL;

-- name: TokensConsume :many
-- Consumes a batch of tokens. For each, it records the use, marks the verification as verified, and returns a row, whose user is as it
-- was before. A token gives no row if it is used, revoked or expired, if it belongs to another app, purpose or context, or if its
-- verification leaves out this method. The conditions must match ledger.Token.StateAt, and are repeated here so that the check and the
-- change are atomic. The caller must roll back if two rows are one user's, since a statement can update a row only once.
-- One CTE is named verifications because sqlc.embed needs a table's name.
WITH token AS (
    UPDATE email_verification_tokens t SET consumed_at = statement_timestamp()
    FROM (
        SELECT unnest(@link_hashes::bytea[]) AS link_hash, unnest(@apps::integer[]) AS app_id,
            unnest(@purposes::text[]) AS purpose, unnest(@contexts::text[]) AS context,
            unnest(@correlation_ids::uuid[]) AS correlation_id, unnest(@request_hashes::bytea[]) AS request_hash
    ) presented
    -- IS TRUE hides these conditions from the planner, which might otherwise read every live token through the index by expiry.
    WHERE t.link_hash = presented.link_hash
      AND (t.app_id = presented.app_id AND t.consumed_at IS NULL AND t.revoked_at IS NULL AND t.expires_at > statement_timestamp()) IS TRUE
      AND (
          SELECT asked.purpose = presented.purpose AND presented.context IN ('', asked.context)
              AND asked.methods IN ('both', @only_this_method::method_set)
          FROM verifications asked WHERE asked.id = t.verification_id
      )
    RETURNING t.verification_id, t.version, t.id, t.link_hash, presented.correlation_id, presented.request_hash,
        EXISTS (
            SELECT FROM verifications other
            WHERE other.user_id = t.user_id AND other.cancelled_at IS NULL AND NOT other.is_spent AND other.status = 'pending'
              AND other.id <> t.verification_id OFFSET 0
        ) AS has_other_open
), use AS (
    INSERT INTO token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at)
    SELECT token.correlation_id, token.verification_id, token.version, @kind, 'confirmed', token.request_hash, statement_timestamp() FROM token
), verifications AS (
    UPDATE verifications v SET status = 'verified', method = @method::method, verified_at = statement_timestamp(), is_spent = v.purpose <> 'verify'
    FROM token WHERE v.id = token.verification_id AND v.status = 'pending'
    RETURNING v.*
), disproved AS (
    -- A mail of this verification was read, so a report that its mailbox does not exist was wrong.
    DELETE FROM blocks b USING verifications v
    WHERE b.address_hash = v.address_hash AND (b.kind = 'hard_bounce' AND b.verification_id = v.id) IS TRUE
), refunded AS (
    -- The mails of a single-use verification that was used count toward no limit.
    DELETE FROM sends s USING verifications v WHERE v.is_spent AND s.mailbox_hash = v.mailbox_hash AND s.verification_id = v.id
), proven AS (
    UPDATE users u SET verified_email = v.email, verified_at = v.verified_at FROM verifications v WHERE NOT v.is_spent AND u.id = v.user_id
)
SELECT token.id AS token_id, token.version AS token_version, token.link_hash, sqlc.embed(verifications), sqlc.embed(users),
    EXISTS (SELECT FROM webhook_endpoints e WHERE e.app_id = users.app_id) AS has_endpoints,
    EXISTS (
        SELECT FROM users other WHERE other.external_id = users.external_id AND other.app_id = users.app_id AND other.origin <> users.origin
    ) AS has_linked_user,
    token.has_other_open
FROM token JOIN verifications ON verifications.id = token.verification_id JOIN users ON users.id = verifications.user_id;

-- name: TokenCountWrongGuess :exec
UPDATE email_verification_tokens SET wrong_guesses = wrong_guesses + 1 WHERE link_hash = @link_hash;

-- name: TokenByHash :one
SELECT * FROM email_verification_tokens WHERE link_hash = @link_hash;

-- name: TokenNewest :one
SELECT sqlc.embed(t) FROM email_verification_tokens t
WHERE t.verification_id = @verification_id ORDER BY t.version DESC LIMIT 1;

-- name: TokenOfNewestOtherSignup :one
-- Returns the live token that was most recently mailed to a hosted user for any signup but the given one. It starts from the receipts of
-- sent mails, because an address may have any number of signups that got no mail. The join uses >= because a queued mail gets a later
-- token than its receipt names if its server key is removed.
SELECT t.* FROM verification_resend_receipts r
JOIN email_verification_tokens t ON t.verification_id = r.verification_id AND t.version >= r.token_version
WHERE r.user_id = @user_id AND r.verification_id <> @signup_id AND r.decision = 'sent' AND r.entry_point <> 'api_create'
  AND t.consumed_at IS NULL AND t.revoked_at IS NULL AND t.expires_at > statement_timestamp()
ORDER BY r.created_at DESC LIMIT 1;

-- name: TokensOpenOfPerson :many
-- Returns a person's verifications whose token is neither used nor revoked. Hosted signups are found through the receipts of sent
-- mails, because an address may have any number of signups that got no mail.
SELECT t.verification_id FROM email_verification_tokens t
WHERE coalesce(t.consumed_at, t.revoked_at) IS NULL AND t.verification_id = ANY (ARRAY(
    SELECT v.id FROM verifications v WHERE v.user_id = @api_user_id AND v.cancelled_at IS NULL AND NOT v.is_spent
    UNION
    SELECT r.verification_id FROM verification_resend_receipts r
    WHERE r.user_id = ANY (@user_ids::uuid[]) AND r.decision = 'sent' AND r.entry_point <> 'api_create'
));

-- name: TokenUseInsert :exec
INSERT INTO token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at)
VALUES (@correlation_id, @verification_id, @token_version, @kind, @outcome, @request_hash, statement_timestamp());

-- name: TokenVisitInsert :exec
-- Records that a link was opened. The outcome must match ledger.Token.LinkOutcomeAt. It is worked out here, so that a visit needs
-- no earlier round trip. Nothing is recorded for a link that was never mailed, because its verification has only a code.
INSERT INTO token_uses (correlation_id, verification_id, token_version, kind, outcome, created_at)
SELECT @correlation_id, t.verification_id, t.version, 'visit', CASE
    WHEN t.consumed_at IS NOT NULL THEN 'token_used'
    WHEN t.revoked_at IS NOT NULL THEN 'token_revoked'
    WHEN t.expires_at <= statement_timestamp() THEN 'token_expired'
    ELSE 'live'
END::outcome, statement_timestamp()
FROM email_verification_tokens t
WHERE t.link_hash = @link_hash
  AND (t.revoked_at IS NOT NULL OR (SELECT v.methods <> 'code' FROM verifications v WHERE v.id = t.verification_id));

-- name: TokenUseFirst :one
SELECT * FROM token_uses WHERE verification_id = @verification_id AND request_hash = @request_hash
ORDER BY created_at LIMIT 1;

-- name: SignupGuessInsert :exec
INSERT INTO signup_guesses (correlation_id, verification_id, token_version, outcome, request_hash, created_at)
VALUES (@correlation_id, @verification_id, @token_version, @outcome, @request_hash, statement_timestamp());

-- name: SignupGuessByRequest :one
SELECT * FROM signup_guesses WHERE verification_id = @verification_id AND request_hash = @request_hash
ORDER BY created_at DESC LIMIT 1;

-- name: SignupWrongGuesses :one
-- Counts the wrong codes that were typed on a signup's page since it got its newest token. A signup with no token has version 0.
SELECT count(*)::integer FROM signup_guesses g
WHERE g.verification_id = @verification_id AND g.outcome = 'wrong_code'
  AND g.token_version = (SELECT coalesce(max(t.version), 0) FROM email_verification_tokens t WHERE t.verification_id = @verification_id);
