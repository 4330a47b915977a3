-- name: AuditInsert :exec
INSERT INTO audit_log (id, actor, action, subject, reason, user_id, request_key, created_at)
VALUES (@id, @actor, @action, @subject, @reason, @user_id, @request_key, statement_timestamp());

-- name: AuditByKey :one
SELECT * FROM audit_log WHERE request_key = @request_key::text AND actor = @actor;

-- name: AuditScrubUser :exec
-- A reason is free text, and may name the person.
UPDATE audit_log SET reason = '(erased)' WHERE user_id = @user_id::uuid;

-- name: AuditScrubSubjects :exec
UPDATE audit_log SET reason = '(erased)' WHERE user_id = ANY (@user_ids::uuid[]) AND subject = ANY (@subjects::text[]);
