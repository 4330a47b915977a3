-- name: VerificationInsert :exec
INSERT INTO verifications (id, user_id, email, address, address_hash, mailbox_hash, locale, return_url, state, created_at)
VALUES (@id, @user_id, @email, @address, @address_hash, @mailbox_hash, @locale, @return_url, @state, @created_at);

-- name: VerificationContinue :exec
-- What a later start gives replaces the earlier value; what it omits stays.
UPDATE verifications SET
    locale = coalesce(nullif(@locale::text, ''), locale),
    return_url = coalesce(nullif(@return_url::text, ''), return_url),
    state = coalesce(nullif(@state::text, ''), state)
WHERE id = @id AND status = 'pending';

-- name: VerificationMarkManual :exec
-- And its user, whose address this now is.
WITH proven AS (
    UPDATE verifications v SET status = 'verified', method = 'manual', verified_at = statement_timestamp()
    WHERE v.id = @id AND v.status = 'pending'
    RETURNING v.user_id, v.email, v.verified_at
)
UPDATE users u SET verified_email = proven.email, verified_at = proven.verified_at, proofs = u.proofs + 1
FROM proven WHERE u.id = proven.user_id;

-- name: VerificationCancel :exec
UPDATE verifications SET status = 'cancelled', cancel_cause = @cause::cancel_cause, cancelled_at = statement_timestamp()
WHERE id = @id AND status = 'pending';

-- name: VerificationGet :one
SELECT sqlc.embed(v), sqlc.embed(u), statement_timestamp()::timestamptz AS now,
    (CASE WHEN v.status = 'pending' AND (
        SELECT t.expires_at FROM email_verification_tokens t WHERE t.verification_id = v.id ORDER BY t.version DESC LIMIT 1
    ) <= statement_timestamp() THEN 'expired' ELSE v.status END)::status AS status
FROM verifications v JOIN users u ON u.id = v.user_id WHERE v.id = @id;

-- name: VerificationsOfUser :many
SELECT * FROM verifications WHERE user_id = @user_id ORDER BY created_at DESC;

-- name: VerificationsPendingElsewhere :many
SELECT id FROM verifications WHERE user_id = @user_id AND status = 'pending' AND address <> @address;
