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

-- The free text that operators write: reasons in the audit log, and the notes of settings versions and experiments.

-- name: NotesWithAddresses :many
-- The first condition is that of the index reasons_with_addresses. The other two tables are small.
SELECT a.reason AS note FROM audit_log a WHERE a.reason ~ '@|%40'
UNION SELECT s.note FROM settings_versions s WHERE s.note ~ '@|%40'
UNION SELECT x.note FROM experiments x WHERE x.note ~ '@|%40';

-- name: NotesRewrite :exec
WITH reasons AS (
    UPDATE audit_log a SET reason = @rewritten::text WHERE a.reason ~ '@|%40' AND a.reason = @note::text
), versions AS (
    UPDATE settings_versions s SET note = @rewritten::text WHERE s.note = @note::text
)
UPDATE experiments x SET note = @rewritten::text WHERE x.note = @note::text;

-- name: AddressesStillVerified :many
SELECT wanted.address::text FROM unnest(@addresses::text[]) AS wanted (address)
WHERE EXISTS (SELECT FROM verifications v WHERE v.address = wanted.address AND v.status = 'verified');
