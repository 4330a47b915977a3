-- name: TokenUseInsert :exec
INSERT INTO token_uses (correlation_id, verification_id, token_version, kind, outcome, request_hash, created_at)
VALUES (@correlation_id, @verification_id, @token_version, @kind, @outcome, @request_hash, statement_timestamp());

-- name: TokenUseFirst :one
SELECT * FROM token_uses WHERE verification_id = @verification_id AND request_hash = @request_hash
ORDER BY created_at LIMIT 1;
