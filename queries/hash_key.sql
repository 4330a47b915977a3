-- name: HashKeyEnsure :one
-- The first node's key wins. The update changes nothing, but makes RETURNING give the winner's.
INSERT INTO hash_key (sealed) VALUES (@sealed) ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING sealed;

-- name: HashKeyGet :one
SELECT sealed FROM hash_key;

-- name: HashKeyReseal :exec
UPDATE hash_key SET sealed = @sealed;

-- name: KeysInUse :many
-- Only a code that has left needs its key. A link is found by its hash, and a queued mail gets a new token.
SELECT DISTINCT t.key_id FROM email_verification_tokens t
WHERE t.expires_at > statement_timestamp() AND t.code_expires_at > statement_timestamp() AND t.consumed_at IS NULL AND t.revoked_at IS NULL
  AND NOT EXISTS (SELECT FROM outbox_events e WHERE e.verification_id = t.verification_id AND e.state = 'queued');
