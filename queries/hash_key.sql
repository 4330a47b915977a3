-- name: HashKeyEnsure :one
-- The first node's key wins. The update changes nothing, but makes RETURNING give the winner's.
INSERT INTO hash_key (sealed) VALUES (@sealed) ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING sealed;

-- name: HashKeyGet :one
SELECT sealed FROM hash_key;

-- name: HashKeyReseal :exec
UPDATE hash_key SET sealed = @sealed;
