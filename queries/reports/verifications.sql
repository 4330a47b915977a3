-- The API lists verifications in two steps: VerificationsWindow reads ids from an index, and VerificationsAmong filters them.

-- name: VerificationsWindow :many
-- Returns the ids of the newest verifications of one purpose before a cursor. Each of a person's users is read separately, because no
-- index orders their rows together. LIMIT (SELECT n) hides the number from the planner, which would otherwise read and sort all the
-- verifications of a busy address.
SELECT newest.id, newest.created_at FROM unnest(@user_ids::uuid[]) AS person (user_id), LATERAL (
    SELECT v.id, v.created_at FROM verifications v
    WHERE v.app_id = @app_id AND v.created_at < 'infinity' -- This is always true, and lets the planner use the partial indexes by purpose.
      AND v.purpose = @purpose
      AND v.created_at > @after_time AND v.created_at <= @before_time AND (v.created_at < @before_time OR v.id < @before_id)
      AND (@address::text = '' OR v.address = @address)
      AND (@tag::text = '' OR v.tag = @tag AND v.tag <> '') -- The last condition is that of the index verifications_by_tag.
      AND (NOT @by_user::boolean OR v.user_id = person.user_id)
    ORDER BY v.created_at DESC, v.id DESC LIMIT (SELECT @most::integer)
) newest
ORDER BY newest.created_at DESC, newest.id DESC LIMIT @most::integer;

-- name: VerificationsAmong :many
-- Returns those of the given verifications that pass the filters. The status expression must match ledger.Verification.StatusAt.
SELECT sqlc.embed(v), u.external_id, u.origin, statement_timestamp()::timestamptz AS now,
    t.expires_at AS link_expires_at, e.state AS mail_state, e.trouble, e.cause
FROM verifications v
JOIN users u ON u.id = v.user_id
LEFT JOIN email_verification_tokens t ON t.verification_id = v.id
    AND t.version = (SELECT max(n.version) FROM email_verification_tokens n WHERE n.verification_id = v.id)
LEFT JOIN outbox_events e ON e.id = (SELECT n.id FROM outbox_events n WHERE n.verification_id = v.id ORDER BY n.created_at DESC LIMIT 1)
WHERE v.id = ANY (@ids::uuid[])
  AND (@status::text = '' OR @status = CASE WHEN v.status = 'pending' AND t.expires_at <= statement_timestamp() THEN 'expired' ELSE v.status::text END)
  AND (@delivery::text = '' OR e.state::text = @delivery)
ORDER BY v.created_at DESC, v.id DESC LIMIT @most::integer;

-- name: AppGet :one
SELECT slug, closed_at FROM apps WHERE id = @id;

-- name: UsersNamed :many
SELECT id FROM users WHERE external_id = @external_id AND app_id = @app_id ORDER BY origin;
