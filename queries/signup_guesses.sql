-- name: SignupGuessInsert :exec
INSERT INTO signup_guesses (correlation_id, verification_id, token_version, outcome, request_hash, created_at)
VALUES (@correlation_id, @verification_id, @token_version, @outcome, @request_hash, statement_timestamp());

-- name: SignupGuessByRequest :one
SELECT * FROM signup_guesses WHERE verification_id = @verification_id AND request_hash = @request_hash
ORDER BY created_at DESC LIMIT 1;

-- name: SignupWrongGuesses :one
SELECT count(*)::integer FROM signup_guesses
WHERE verification_id = @verification_id AND token_version = @token_version AND outcome = 'wrong_code';
