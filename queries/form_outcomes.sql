-- name: OutcomeClaim :execrows
-- Claims a console form for this request. It changes no row if the form is done, or if another request's claim is still valid.
INSERT INTO form_outcomes (id, operator_id, claimed_until, expires_at, created_at)
VALUES (@id, @operator_id, statement_timestamp() + @claim::interval, statement_timestamp() + @lifetime::interval, statement_timestamp())
ON CONFLICT (id) DO UPDATE SET claimed_until = excluded.claimed_until, expires_at = excluded.expires_at
WHERE NOT form_outcomes.done AND form_outcomes.claimed_until <= statement_timestamp();

-- name: OutcomeRelease :exec
UPDATE form_outcomes SET claimed_until = statement_timestamp() WHERE id = @id;

-- name: OutcomeSave :exec
UPDATE form_outcomes SET done = @done, sealed = @sealed, claimed_until = statement_timestamp(), expires_at = statement_timestamp() + @lifetime::interval
WHERE id = @id AND NOT done;

-- name: OutcomeGet :one
SELECT done, sealed, (expires_at <= statement_timestamp())::boolean AS expired FROM form_outcomes WHERE id = @id AND operator_id = @operator_id;

-- name: OutcomesTrim :exec
DELETE FROM form_outcomes WHERE id = ANY (ARRAY(
    SELECT o.id FROM form_outcomes o WHERE o.operator_id = @operator_id ORDER BY o.created_at DESC OFFSET @keep::integer
));

-- name: OutcomesDelete :exec
DELETE FROM form_outcomes WHERE operator_id = @operator_id AND id = ANY (@ids::uuid[]);

-- name: OutcomesStored :many
-- Returns every stored outcome. It needs no limit, because each operator has at most 100.
SELECT id, sealed FROM form_outcomes WHERE sealed IS NOT NULL;

-- name: OutcomeEmpty :exec
UPDATE form_outcomes SET sealed = NULL WHERE id = @id;
