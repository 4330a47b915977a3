-- name: ResultInsert :exec
-- Stores a token's first result.
INSERT INTO results (result_hash, verification_id, token_version, proven_id, expires_at)
VALUES (@result_hash, @verification_id, @token_version, @proven_id::uuid, statement_timestamp() + @lifetime::interval);

-- name: ResultReplace :one
-- Stores a fresh result for a token in place of its earlier result. It returns no row if the earlier result was already redeemed.
INSERT INTO results (result_hash, verification_id, token_version, proven_id, expires_at)
VALUES (@result_hash, @verification_id, @token_version, @proven_id::uuid, statement_timestamp() + @lifetime::interval)
ON CONFLICT (verification_id, token_version) DO UPDATE
SET result_hash = excluded.result_hash, expires_at = excluded.expires_at
WHERE results.redeemed_at IS NULL
RETURNING expires_at;

-- name: ResultRedeem :one
-- Redeems a result, and returns the proven verification's id. It returns no row if the result is redeemed or expired, or belongs to
-- another app, purpose or context. OFFSET 0 makes the planner look the verification up by id, instead of reading all of the app's.
UPDATE results r SET redeemed_at = statement_timestamp(), request_hash = @request_hash
WHERE r.result_hash = @result_hash AND r.redeemed_at IS NULL AND r.expires_at > statement_timestamp()
  AND EXISTS (
    SELECT FROM verifications v
    WHERE v.id = r.verification_id AND v.app_id = @app_id AND v.purpose = @purpose AND @context::text IN ('', v.context) OFFSET 0
)
RETURNING coalesce(r.proven_id, r.verification_id)::uuid;

-- name: ResultGet :one
-- Returns a result of this app, purpose and context.
SELECT coalesce(r.proven_id, r.verification_id)::uuid AS proven_id, r.redeemed_at, r.request_hash
FROM results r
WHERE r.result_hash = @result_hash AND EXISTS (
    SELECT FROM verifications v
    WHERE v.id = r.verification_id AND v.app_id = @app_id AND v.purpose = @purpose AND @context::text IN ('', v.context) OFFSET 0
);

-- name: BrowserProofInsert :exec
INSERT INTO browser_proofs (secret_hash, proven_id, verification_id, token_version, expires_at)
VALUES (@secret_hash, @proven_id, @verification_id, @token_version, @expires_at);

-- name: BrowserProofInForce :one
-- Returns a browser's valid proof of a verification, or any browser's if secret_hashes is NULL. A proof ends when it expires, or when
-- the app starts or completes a verification of another address for the person. A proof whose result was redeemed is still returned: it
-- gets no fresh result, but the second request of a double click needs it.
SELECT sqlc.embed(p),
    (SELECT t.id FROM email_verification_tokens t WHERE t.verification_id = p.verification_id AND t.version = p.token_version)::uuid AS token_id,
    EXISTS (
        SELECT FROM results r WHERE r.verification_id = p.verification_id AND r.token_version = p.token_version AND r.redeemed_at IS NOT NULL
        OFFSET 0 -- This makes the planner look the result up by key, instead of reading all results into a hash table.
    ) AS redeemed
FROM browser_proofs p
JOIN verifications proven ON proven.id = p.proven_id
JOIN users u ON u.id = proven.user_id
WHERE p.proven_id = @proven_id AND proven.app_id = @app_id AND p.expires_at > statement_timestamp()
  AND (sqlc.narg(secret_hashes)::bytea[] IS NULL OR p.secret_hash = ANY (sqlc.narg(secret_hashes))) AND NOT EXISTS (
    SELECT FROM users api_user, LATERAL (
        -- Neither branch reads the user's earlier sign-ins.
        SELECT n.address, n.purpose FROM verifications n WHERE n.user_id = api_user.id AND n.created_at > proven.verified_at
        UNION ALL
        SELECT n.address, n.purpose FROM verifications n
        WHERE n.user_id = api_user.id AND n.cancelled_at IS NULL AND NOT n.is_spent AND n.verified_at > proven.verified_at
    ) later
    WHERE api_user.external_id = u.external_id AND api_user.app_id = u.app_id AND api_user.origin = 'api'
      AND later.purpose = 'verify' AND later.address <> proven.address
) LIMIT 1;

-- name: BrowserProofsDelete :exec
-- Deletes a browser's proofs, and all other proofs of the same verifications: a double click makes a proof whose cookie never arrives.
DELETE FROM browser_proofs WHERE proven_id IN (
    SELECT held.proven_id FROM browser_proofs held JOIN verifications v ON v.id = held.proven_id
    WHERE held.secret_hash = ANY (@secret_hashes::bytea[]) AND v.app_id = @app_id
);

-- name: ProofsWithdraw :exec
-- Ends the unredeemed results of a user's earlier single-use proofs with these purposes, and their browsers' right to fresh ones.
WITH earlier AS (
    SELECT v.id FROM verifications v
    WHERE v.user_id = @user_id AND v.is_spent AND v.id <> @except_id
      AND (v.purpose = ANY (@purposes::text[]) AND v.verified_at > statement_timestamp() - @within::interval) IS TRUE
), browsers AS (
    DELETE FROM browser_proofs p WHERE p.proven_id = ANY (ARRAY(SELECT id FROM earlier))
)
UPDATE results r SET expires_at = statement_timestamp()
WHERE r.verification_id = ANY (ARRAY(SELECT id FROM earlier)) AND r.redeemed_at IS NULL;
