-- name: BlockUpsert :exec
-- Blocks a verification's address: for 30 days after a hard bounce, and with no end after a complaint. A complaint is never replaced.
-- If an address has both, the complaint's row keeps the end of the bounce's block in bounced_until.
INSERT INTO blocks (address_hash, kind, verification_id, created_at, expires_at)
SELECT v.address_hash, @kind::report_kind, v.id, statement_timestamp(),
    CASE WHEN @kind::report_kind = 'hard_bounce' THEN statement_timestamp() + interval '30 days' END
FROM verifications v WHERE v.id = @verification_id
ON CONFLICT (address_hash) DO UPDATE
SET kind = CASE WHEN blocks.kind = 'complaint' THEN blocks.kind ELSE excluded.kind END,
    verification_id = CASE WHEN blocks.kind = 'complaint' THEN blocks.verification_id ELSE excluded.verification_id END,
    created_at = CASE WHEN blocks.kind = 'complaint' THEN blocks.created_at ELSE excluded.created_at END,
    expires_at = CASE WHEN blocks.kind <> 'complaint' THEN excluded.expires_at END,
    bounced_until = CASE WHEN blocks.kind <> excluded.kind THEN coalesce(excluded.expires_at, blocks.expires_at) END
WHERE blocks.kind <> 'complaint' OR excluded.kind <> 'complaint';

-- name: BlockGet :one
SELECT * FROM blocks WHERE address_hash = @address_hash AND (expires_at IS NULL OR expires_at > statement_timestamp());

-- name: BlockAddByOperator :execrows
-- Blocks an address with no end. It changes no row if an operator has already blocked it. It replaces a complaint, which stops less.
INSERT INTO blocks (address_hash, kind, by_operator, verification_id, address, created_at)
VALUES (@address_hash, 'complaint', true, @verification_id, @address, statement_timestamp())
ON CONFLICT (address_hash) DO UPDATE
SET kind = excluded.kind, by_operator = true, verification_id = excluded.verification_id, address = excluded.address,
    created_at = excluded.created_at, expires_at = NULL
WHERE NOT blocks.by_operator;

-- name: BlocksOfBouncesCount :one
SELECT count(*)::integer FROM blocks
WHERE kind = 'hard_bounce' AND created_at >= @since AND created_at <= @until AND expires_at > statement_timestamp();

-- name: BlocksOfBouncesOldest :many
SELECT address_hash, created_at FROM blocks
WHERE kind = 'hard_bounce' AND created_at >= @since AND created_at <= @until AND expires_at > statement_timestamp()
ORDER BY created_at LIMIT @most::integer;

-- name: BlocksUsers :many
SELECT v.user_id FROM verifications v
WHERE v.id = ANY (ARRAY(SELECT b.verification_id FROM blocks b WHERE b.address_hash = ANY (@address_hashes::bytea[])));

-- name: BlocksDelete :many
-- Deletes blocks, except those that a bounce, a complaint or an operator has renewed after the given time. IS TRUE keeps the planner
-- from the index by time. The address is empty if its person has been erased.
WITH blocks AS (
    DELETE FROM blocks d WHERE d.address_hash = ANY (@address_hashes::bytea[]) AND (d.created_at <= @until::timestamptz) IS TRUE RETURNING d.*
)
SELECT sqlc.embed(blocks), v.user_id, coalesce(v.address, blocks.address, '')::text AS folded_address
FROM blocks LEFT JOIN verifications v ON v.id = blocks.verification_id;

-- name: BlocksForgetAddresses :exec
UPDATE blocks SET address = NULL WHERE address_hash = ANY (@address_hashes::bytea[]) AND address IS NOT NULL;
