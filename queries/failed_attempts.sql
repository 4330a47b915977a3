-- name: FailedAttemptInsert :exec
INSERT INTO strikes (subject_hash, created_at) VALUES (@subject_hash, statement_timestamp()) ON CONFLICT DO NOTHING;

-- name: FailedAttemptsCount :one
-- Counts a subject's failed attempts within the period. The time is tested in FILTER, because in WHERE it could make the planner choose
-- the index by time, and read every subject's recent rows.
SELECT (count(*) FILTER (WHERE created_at > statement_timestamp() - @period::interval))::integer
FROM strikes WHERE subject_hash = @subject_hash;

-- name: FailedAttemptsClear :exec
DELETE FROM strikes WHERE subject_hash = @subject_hash;

-- name: FailedAttemptRefund :exec
DELETE FROM strikes s WHERE s.subject_hash = @subject_hash
  AND s.created_at = (SELECT max(n.created_at) FROM strikes n WHERE n.subject_hash = @subject_hash);
