-- name: VerificationContinue :exec
UPDATE verifications SET
    locale = @locale, return_url = @return_url, continue_url = @continue_url, state = @state, is_change = is_change OR @is_change,
    description = @description, methods = @methods,
    tag = coalesce(nullif(@tag::text, ''), tag), first_tag = CASE WHEN @tag::text = '' THEN first_tag ELSE coalesce(first_tag, tag) END
WHERE id = @id AND status = 'pending';

-- name: VerificationCopyProof :exec
-- Marks a new API verification and its user as verified, by copying the newest proof of the same person's hosted user.
WITH proof AS (
    -- The proof is nearly always among the few signups that got a mail. LIMIT 1 then skips the second branch, which reads them all.
    (SELECT p.email, p.method, p.verified_at FROM verification_resend_receipts r JOIN verifications p ON p.id = r.verification_id
     WHERE r.user_id = @hosted_user_id AND r.decision = 'sent' AND r.entry_point <> 'api_create'
       AND p.verified_at = (SELECT h.verified_at FROM users h WHERE h.id = @hosted_user_id))
    UNION ALL
    (SELECT p.email, p.method, p.verified_at FROM verifications p
     WHERE p.user_id = @hosted_user_id AND p.status = 'verified' ORDER BY p.verified_at DESC)
    LIMIT 1
), copied AS (
    UPDATE verifications v SET status = 'verified', email = proof.email, method = proof.method, verified_at = proof.verified_at
    FROM proof WHERE v.id = @id AND v.status = 'pending'
    RETURNING v.user_id, v.email, v.verified_at
)
UPDATE users u SET verified_email = copied.email, verified_at = copied.verified_at
FROM copied WHERE u.id = copied.user_id;

-- name: VerificationMarkByCode :exec
-- Marks a signup as verified after another signup's code was typed on its page. Consuming that code has already updated the user.
UPDATE verifications SET status = 'verified', method = 'code', email = @email, verified_at = @verified_at
WHERE id = @id AND status = 'pending';

-- name: VerificationMarkManual :exec
-- Marks a pending verification as verified by hand, and makes its address the user's verified address.
WITH proven AS (
    UPDATE verifications v SET status = 'verified', method = 'manual', verified_at = statement_timestamp()
    WHERE v.id = @id AND v.status = 'pending'
    RETURNING v.user_id, v.email, v.verified_at
)
UPDATE users u SET verified_email = proven.email, verified_at = proven.verified_at
FROM proven WHERE u.id = proven.user_id;

-- name: VerificationsCancel :exec
-- Cancels those of the verifications that are pending. For each, it also does what TokenRevoke and OutboxCancelQueued do.
WITH cancelled AS (
    UPDATE verifications v SET status = 'cancelled', cancel_cause = @cause::cancel_cause, cancelled_at = statement_timestamp()
    WHERE v.id = ANY (@ids::uuid[]) AND v.status = 'pending'
    RETURNING v.id
), tokens AS (
    UPDATE email_verification_tokens t SET revoked_at = statement_timestamp()
    WHERE t.verification_id = ANY (ARRAY(SELECT id FROM cancelled)) AND coalesce(t.consumed_at, t.revoked_at) IS NULL
), mails AS (
    UPDATE outbox_events e SET state = 'cancelled', trouble = 'token_dead', settled_at = statement_timestamp()
    WHERE e.verification_id = ANY (ARRAY(SELECT id FROM cancelled)) AND e.state = 'queued'
    RETURNING e.command_id
)
UPDATE verification_commands c SET status = 'failed' WHERE c.id = ANY (ARRAY(SELECT command_id FROM mails)) AND c.status = 'started';

-- name: VerificationGet :one
-- Returns the verification of the link or, if link_hash is NULL, the one with the id. The caller must check its app.
SELECT sqlc.embed(v), sqlc.embed(u), t.issued_at AS link_issued_at, t.expires_at AS link_expires_at,
    statement_timestamp()::timestamptz AS now,
    (SELECT max(s.version) FROM settings_versions s WHERE s.app_id = v.app_id AND s.experiment IS NULL)::integer AS settings_version,
    a.experiment, a.trial_version, a.trial_share,
    api_user.verified_email AS api_email, api_user.verified_at AS api_verified_at
FROM verifications v
JOIN apps a ON a.id = v.app_id
JOIN users u ON u.id = v.user_id
LEFT JOIN users api_user ON api_user.external_id = u.external_id AND api_user.app_id = u.app_id AND api_user.origin = 'api'
LEFT JOIN email_verification_tokens t ON t.verification_id = v.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = v.id)
WHERE v.id = coalesce((SELECT link.verification_id FROM email_verification_tokens link WHERE link.link_hash = @link_hash), @id::uuid);

-- name: VerificationsOfUsers :many
SELECT * FROM verifications WHERE user_id = ANY (@user_ids::uuid[]) ORDER BY created_at DESC;

-- name: VerificationNewestOpen :one
-- Returns a user's newest pending verification of an address. Here and below, the redundant tests of cancelled_at and is_spent let the
-- planner use the index current_by_user.
SELECT * FROM verifications WHERE user_id = @user_id AND cancelled_at IS NULL AND NOT is_spent AND status = 'pending' AND purpose = 'verify'
ORDER BY created_at DESC LIMIT 1;

-- name: VerificationsOpenOfUser :many
SELECT id, purpose, context, address FROM verifications
WHERE user_id = @user_id AND cancelled_at IS NULL AND NOT is_spent AND status = 'pending';

-- name: VerificationsSomeOpenOfUser :many
SELECT id FROM verifications WHERE user_id = @user_id AND cancelled_at IS NULL AND NOT is_spent AND status = 'pending' LIMIT @most::integer;

-- name: VerificationsLinkCorrection :exec
-- Records that a mistyped signup was corrected to another. Up to 100 earlier typos that pointed to the mistyped signup are updated too,
-- so that each points to the final spelling. No real person makes more corrections than that.
UPDATE verifications v SET corrected_to = corrected.id
FROM verifications corrected
WHERE corrected.id = @corrected_id AND v.id IN (
    SELECT m.id FROM verifications m WHERE m.id = @mistyped_id AND m.cancel_cause = 'correction' AND m.corrected_to IS NULL
    UNION ALL
    (SELECT e.id FROM verifications e JOIN verifications m ON m.id = e.corrected_to
     WHERE m.id = @mistyped_id AND m.cancel_cause = 'correction' LIMIT 100)
);

-- name: VerificationsCorrectedToUsers :many
SELECT mistyped.* FROM verifications v JOIN verifications mistyped ON mistyped.corrected_to = v.id
WHERE v.user_id = ANY (@user_ids::uuid[]);

-- name: VerificationWasCorrectedBack :one
-- Reports whether an earlier signup with the same address got a mail, and was then corrected, in one or more steps, to this signup.
SELECT EXISTS (
    SELECT FROM (SELECT m.id, m.address FROM verifications m WHERE m.corrected_to = @id::uuid LIMIT 100) earlier
    JOIN outbox_events e ON e.verification_id = earlier.id
    WHERE earlier.address = @address::text
);

-- name: VerificationNewestOfAddress :one
SELECT id FROM verifications WHERE address = @address ORDER BY created_at DESC LIMIT 1;

-- name: VerificationSetLocale :exec
UPDATE verifications SET locale = @locale WHERE id = @id AND app_id = @app_id AND status = 'pending';

-- name: VerificationsOfOtherApps :many
SELECT id FROM verifications WHERE id = ANY (@ids::uuid[]) AND app_id <> @app_id;

-- name: CorrectionsMarkProven :exec
-- Records which of a browser's signups were typos for the user whose address that browser has now proved.
INSERT INTO proven_corrections (mistyped_id, corrected_id)
SELECT mistyped.id, corrected.id FROM verifications mistyped JOIN verifications corrected ON corrected.id = mistyped.corrected_to
WHERE mistyped.id = ANY (@signup_ids::uuid[]) AND corrected.user_id = @user_id
FOR KEY SHARE OF mistyped -- The lock skips a signup that is being erased, whose foreign key would fail.
ON CONFLICT (mistyped_id) DO UPDATE SET corrected_id = excluded.corrected_id;
