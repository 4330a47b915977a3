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
