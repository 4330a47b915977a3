-- name: AuditInsert :exec
-- The lock skips a user who is being erased.
INSERT INTO audit_log (id, actor, action, subject, reason, user_id, request_key, created_at)
VALUES (@id, @actor, @action, @subject, @reason, (SELECT u.id FROM users u WHERE u.id = sqlc.narg(user_id) FOR KEY SHARE),
    @request_key, statement_timestamp());

-- name: AuditByKey :one
SELECT * FROM audit_log WHERE request_key = @request_key::text AND actor = @actor;

-- name: AuditCount :exec
-- Adds to the row of this kind and hour, or begins it. The lock skips a user who is being erased.
INSERT INTO audit_log (id, actor, action, subject, reason, user_id, request_key, created_at)
VALUES (@id, @actor, @action, @subject, '', (SELECT u.id FROM users u WHERE u.id = sqlc.narg(user_id) FOR KEY SHARE),
    @kind::text || ' ' || floor(extract(epoch FROM statement_timestamp()) / 3600), statement_timestamp())
ON CONFLICT (request_key, actor) DO UPDATE SET times = audit_log.times + 1;

-- name: AuditSetSubject :exec
UPDATE audit_log SET subject = @subject WHERE id = @id;

-- name: AuditScrubUser :exec
-- A reason is free text, and may name the person.
UPDATE audit_log SET reason = '(erased)' WHERE user_id = @user_id::uuid AND reason <> '';

-- name: AuditScrubSubjects :exec
UPDATE audit_log SET reason = '(erased)' WHERE user_id = ANY (@user_ids::uuid[]) AND subject = ANY (@subjects::text[]);
