-- name: HashKeyEnsure :one
-- Stores the hash key if there is none, and returns the stored key. The no-op update makes RETURNING give an existing row too.
INSERT INTO hash_key (sealed) VALUES (@sealed) ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING sealed;

-- name: HashKeyGet :one
SELECT sealed FROM hash_key;

-- name: HashKeyReseal :exec
UPDATE hash_key SET sealed = @sealed;

-- name: KeysInUse :many
-- Returns the server keys that are still needed to check a valid code that was already mailed. A link needs no key, as it is found by
-- its hash. Nor does a queued mail, which gets a new token if its key is gone.
SELECT DISTINCT t.key_id FROM email_verification_tokens t
WHERE t.expires_at > statement_timestamp() AND t.code_expires_at > statement_timestamp() AND t.consumed_at IS NULL AND t.revoked_at IS NULL
  AND NOT EXISTS (SELECT FROM outbox_events e WHERE e.verification_id = t.verification_id AND e.state = 'queued');
