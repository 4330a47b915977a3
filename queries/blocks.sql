-- name: BlockUpsert :exec
-- A hard bounce blocks for 30 days. A complaint has no end, and no bounce replaces it.
INSERT INTO blocks (address_hash, kind, verification_id, created_at, expires_at)
SELECT v.address_hash, @kind::report_kind, v.id, statement_timestamp(),
    CASE WHEN @kind::report_kind = 'hard_bounce' THEN statement_timestamp() + interval '30 days' END
FROM verifications v WHERE v.id = @verification_id
ON CONFLICT (address_hash) DO UPDATE
SET kind = excluded.kind, verification_id = excluded.verification_id, created_at = excluded.created_at, expires_at = excluded.expires_at
WHERE blocks.kind <> 'complaint';

-- name: BlockDelete :exec
DELETE FROM blocks WHERE address_hash = @address_hash;

-- name: BlockGet :one
SELECT * FROM blocks WHERE address_hash = @address_hash AND (expires_at IS NULL OR expires_at > statement_timestamp());
