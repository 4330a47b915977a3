-- name: BrowserProofInsert :exec
INSERT INTO browser_proofs (secret_hash, proven_id, verification_id, token_version, expires_at)
VALUES (@secret_hash, @proven_id, @verification_id, @token_version, @expires_at);

-- name: BrowserProofInForce :one
-- A browser's proof ends with its time, and once the app has asked for another address or had one proven.
-- A redeemed one is still listed: it gets no fresh result, but the second half of a double click needs it.
-- With no hashes, any browser's proof will do.
SELECT sqlc.embed(p),
    (SELECT t.id FROM email_verification_tokens t WHERE t.verification_id = p.verification_id AND t.version = p.token_version)::uuid AS token_id,
    EXISTS (
        SELECT FROM results r WHERE r.verification_id = p.verification_id AND r.token_version = p.token_version AND r.redeemed_at IS NOT NULL
        OFFSET 0 -- keeps this a look-up by key
    ) AS redeemed
FROM browser_proofs p
JOIN verifications proven ON proven.id = p.proven_id
JOIN users u ON u.id = proven.user_id
WHERE p.proven_id = @proven_id AND proven.app_id = @app_id AND p.expires_at > statement_timestamp()
  AND (sqlc.narg(secret_hashes)::bytea[] IS NULL OR p.secret_hash = ANY (sqlc.narg(secret_hashes))) AND NOT EXISTS (
    SELECT FROM users api_user JOIN verifications later ON later.user_id = api_user.id
    WHERE api_user.external_id = u.external_id AND api_user.app_id = u.app_id AND api_user.origin = 'api' AND later.address <> proven.address
      AND greatest(later.created_at, later.verified_at) > proven.verified_at
) LIMIT 1;

-- name: BrowserProofsDelete :exec
-- With those that a double click made beside them, whose cookies never arrived.
DELETE FROM browser_proofs WHERE proven_id IN (
    SELECT held.proven_id FROM browser_proofs held JOIN verifications v ON v.id = held.proven_id
    WHERE held.secret_hash = ANY (@secret_hashes::bytea[]) AND v.app_id = @app_id
);
