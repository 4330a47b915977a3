-- name: AuditInsert :exec
-- Adds an entry to the audit log. If the user is being erased, FOR KEY SHARE waits for the erasure and then finds no row, so the entry
-- gets a NULL user_id instead of failing its foreign key.
INSERT INTO audit_log (id, actor, action, subject, reason, user_id, request_key, created_at)
VALUES (@id, @actor, @action, @subject, @reason, (SELECT u.id FROM users u WHERE u.id = sqlc.narg(user_id) FOR KEY SHARE),
    @request_key, statement_timestamp());

-- name: AuditByKey :one
SELECT * FROM audit_log WHERE request_key = @request_key::text AND actor = @actor;

-- name: AuditByColleagueSince :one
-- Returns the newest entry that another actor has added for a person since a time, if it has the subject or the action that is given.
-- A person may have two rows in users, and the id of either works.
SELECT l.* FROM users named
JOIN users u ON u.external_id = named.external_id AND u.app_id = named.app_id
JOIN audit_log l ON l.user_id = u.id
WHERE named.id = @user_id AND l.created_at > @since AND l.actor <> @actor AND (l.subject = @subject OR l.action = @action)
ORDER BY l.created_at DESC LIMIT 1;

-- name: AuditCount :exec
-- Counts a repeated action in one entry for each actor, kind and hour. FOR KEY SHARE makes user_id NULL if the user is being erased.
INSERT INTO audit_log (id, actor, action, subject, reason, user_id, request_key, created_at)
VALUES (@id, @actor, @action, @subject, '', (SELECT u.id FROM users u WHERE u.id = sqlc.narg(user_id) FOR KEY SHARE),
    @kind::text || ' ' || floor(extract(epoch FROM statement_timestamp()) / 3600), statement_timestamp())
ON CONFLICT (request_key, actor) DO UPDATE SET times = audit_log.times + 1;

-- name: AuditSetSubject :exec
UPDATE audit_log SET subject = @subject WHERE id = @id;

-- name: AuditScrubUser :exec
-- Erases the reasons in a user's audit entries, because a reason is free text and may name the person.
UPDATE audit_log SET reason = '(erased)' WHERE user_id = @user_id::uuid AND reason <> '';

-- name: AuditScrubSubjects :exec
UPDATE audit_log SET reason = '(erased)' WHERE user_id = ANY (@user_ids::uuid[]) AND subject = ANY (@subjects::text[]);

-- A note is free text that an operator wrote: a reason in the audit log, or the note of a settings version or an experiment.

-- name: NotesWithAddresses :many
-- Returns the notes that may contain an email address. The condition on audit_log repeats that of the partial index
-- reasons_with_addresses, so that the planner can use the index. The other two tables are small.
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
