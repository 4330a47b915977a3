-- name: LossFacts :one
-- No row means that the user is in no count of losses: verified, from before these counts, or counted under another row.
-- A time that is not there is the epoch.
WITH attempts AS (
    -- The newest, and those with a mail, which a stranger's many signups must not hide.
    (SELECT n.id FROM verifications n WHERE n.user_id = @id ORDER BY n.created_at DESC LIMIT 10)
    UNION (
        SELECT r.verification_id FROM verification_resend_receipts r
        WHERE r.user_id = @id AND r.decision = 'sent' AND r.entry_point <> 'api_create' ORDER BY r.created_at DESC LIMIT 10
    )
), last_mail AS (
    -- A reminder that fails says nothing about why they didn't answer the mail before it.
    SELECT e.created_at, e.state = 'bounced' OR e.state = 'failed' AND e.trouble <> 'uncertain' AS failed
    FROM attempts JOIN outbox_events e ON e.verification_id = attempts.id
    WHERE NOT e.is_reminder OR e.state = 'bounced' ORDER BY e.created_at DESC LIMIT 1
), last_use AS (
    SELECT used.created_at, used.by_code FROM attempts, LATERAL (
        (SELECT s.created_at, s.kind = 'code' AS by_code FROM token_uses s
         WHERE s.verification_id = attempts.id AND s.kind <> 'decline' ORDER BY s.created_at DESC LIMIT 1)
        UNION ALL
        SELECT g.created_at, true FROM signup_guesses g WHERE g.verification_id = attempts.id
    ) used ORDER BY used.created_at DESC LIMIT 1
)
SELECT u.app_id, u.created_at, u.loss,
    -- A token outlasts its pruned mail.
    coalesce(
        (SELECT m.created_at FROM last_mail m),
        (SELECT max(t.issued_at) FROM attempts JOIN email_verification_tokens t ON t.verification_id = attempts.id),
        'epoch'
    )::timestamptz AS mailed_at,
    coalesce((SELECT m.failed FROM last_mail m), false)::boolean AS mail_failed,
    coalesce((SELECT s.created_at FROM last_use s), 'epoch')::timestamptz AS used_at,
    coalesce((SELECT s.by_code FROM last_use s), false)::boolean AS used_code,
    coalesce((
        SELECT max(v.cancelled_at) FROM attempts JOIN verifications v ON v.id = attempts.id WHERE v.cancel_cause = 'declined'
    ), 'epoch')::timestamptz AS declined_at,
    EXISTS (
        SELECT FROM attempts JOIN email_verification_tokens t ON t.verification_id = attempts.id
        WHERE t.consumed_at IS NULL AND t.revoked_at IS NULL AND t.expires_at > statement_timestamp()
    ) AS has_live_link
FROM users u
WHERE u.id = @id AND u.language IS NOT NULL AND u.counted AND u.proofs = 0 AND NOT EXISTS (
    SELECT FROM users linked
    WHERE linked.external_id = u.external_id AND linked.app_id = u.app_id AND linked.id <> u.id AND (linked.origin = 'api' OR linked.proofs > 0)
);

-- name: UsersNotYetLost :many
SELECT id FROM users WHERE id = ANY (@ids::uuid[]) AND language IS NOT NULL AND proofs = 0 AND loss = '';

-- name: UserSetLoss :exec
UPDATE users SET loss = @loss WHERE id = @id;

-- name: TagsOfMonth :one
SELECT count(*)::integer AS total, coalesce(bool_or(tag = @tag), false)::boolean AS has_tag
FROM counted_tags WHERE app_id = @app_id AND month = date_trunc('month', statement_timestamp() AT TIME ZONE 'UTC');

-- name: TagAdd :exec
-- It adds nothing to a month that is full. The caller holds the lock of the app's tags.
INSERT INTO counted_tags (app_id, month, tag)
SELECT @app_id, this.month, @tag FROM (SELECT date_trunc('month', statement_timestamp() AT TIME ZONE 'UTC')::date AS month) this
WHERE (SELECT count(*) FROM counted_tags t WHERE t.app_id = @app_id AND t.month = this.month) < @most::integer
ON CONFLICT DO NOTHING;
