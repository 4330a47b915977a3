-- The console's lists, newest first, with keyset pagination. PostgreSQL plans each query anew for the filters that are given.
-- "created_at < 'infinity'" is the condition of the index verifications_by_purpose. It lets the list of
-- a small app, or of a rare purpose, start from that index.

-- name: ReceiptsPage :many
SELECT sqlc.embed(r), v.email, v.purpose, v.context, v.description, v.methods, u.external_id, c.correlation_id, e.state AS delivery
FROM verification_resend_receipts r
JOIN verifications v ON v.id = r.verification_id
JOIN users u ON u.id = r.user_id
JOIN verification_commands c ON c.id = r.command_id
LEFT JOIN outbox_events e ON e.id = r.outbox_event_id
WHERE r.created_at >= @since AND r.created_at <= @before_time AND (r.created_at < @before_time OR r.command_id < @before_id)
  AND v.app_id = @app_id AND v.created_at < 'infinity'
  AND (sqlc.narg(decision)::decision IS NULL OR r.decision = sqlc.narg(decision))
  AND (sqlc.narg(reason)::reason IS NULL OR r.reason = sqlc.narg(reason))
  AND (@purpose::text = '' OR v.purpose = @purpose)
  AND (@address::text = '' OR v.address = @address)
  AND (sqlc.narg(verification_id)::uuid IS NULL OR r.verification_id = sqlc.narg(verification_id))
ORDER BY r.created_at DESC, r.command_id DESC LIMIT @most::integer;

-- name: CommandsPage :many
SELECT sqlc.embed(c), v.email, v.purpose, r.verification_id, r.reason,
    (SELECT count(*) FROM command_replays p WHERE p.command_id = c.id AND NOT p.conflict)::integer AS replays
FROM verification_commands c
JOIN verification_resend_receipts r ON r.command_id = c.id
JOIN verifications v ON v.id = r.verification_id
LEFT JOIN outbox_events mail ON mail.id = r.outbox_event_id
WHERE c.created_at >= @since AND c.created_at <= @before_time AND (c.created_at < @before_time OR c.id < @before_id)
  AND c.app_id = @app_id AND v.app_id = @app_id AND v.created_at < 'infinity'
  AND (sqlc.narg(status)::command_status IS NULL OR c.status = sqlc.narg(status))
  AND (sqlc.narg(reason)::reason IS NULL OR r.reason = sqlc.narg(reason))
  AND (@purpose::text = '' OR v.purpose = @purpose)
  AND (@address::text = '' OR v.address = @address)
  AND (sqlc.narg(verification_id)::uuid IS NULL OR r.verification_id = sqlc.narg(verification_id))
  -- The status has no index. A failed command's mail had trouble, and a started one's is queued, so the mails' indexes narrow the search.
  AND (sqlc.narg(status)::command_status IS DISTINCT FROM 'failed'
       OR mail.trouble IS NOT NULL AND mail.created_at >= @since AND mail.created_at <= @before_time)
  AND (sqlc.narg(status)::command_status IS DISTINCT FROM 'started'
       OR c.created_at >= (SELECT min(e.created_at) FROM outbox_events e WHERE e.settled_at IS NULL))
ORDER BY c.created_at DESC, c.id DESC LIMIT @most::integer;

-- name: TokensPage :many
-- The filter by state repeats the rule of ledger.Token.StateAt in SQL, so that it can use the indexes. A test checks that the two agree.
SELECT sqlc.embed(t), v.email, v.purpose, v.method, statement_timestamp()::timestamptz AS now
FROM email_verification_tokens t JOIN verifications v ON v.id = t.verification_id
WHERE t.issued_at >= @since AND t.issued_at <= @before_time AND (t.issued_at < @before_time OR t.verification_id < @before_id)
  AND v.app_id = @app_id AND v.created_at < 'infinity'
  AND CASE @state::text
      WHEN 'consumed' THEN t.consumed_at IS NOT NULL
      WHEN 'revoked' THEN t.revoked_at IS NOT NULL
      WHEN 'expired' THEN t.consumed_at IS NULL AND t.revoked_at IS NULL AND t.expires_at <= statement_timestamp()
      WHEN 'live' THEN t.consumed_at IS NULL AND t.revoked_at IS NULL AND t.expires_at > statement_timestamp()
      ELSE true END
  AND (@purpose::text = '' OR v.purpose = @purpose)
  AND (@address::text = '' OR v.address = @address)
  AND (sqlc.narg(verification_id)::uuid IS NULL OR t.verification_id = sqlc.narg(verification_id))
ORDER BY t.issued_at DESC, t.verification_id DESC LIMIT @most::integer;

-- name: MailsPage :many
-- A mail has the same created_at as its receipt, so the list can walk the receipts' index by time if no index of the mails fits the filter.
-- The join must not compare those two times: the planner would then expect one row, and sort the whole table.
SELECT sqlc.embed(e), v.email, v.user_id, v.purpose,
    coalesce(tried.relay, '')::text AS relay, coalesce(reported.detail, tried.reply, '')::text AS reply,
    (SELECT count(*) FROM delivery_attempts a WHERE a.outbox_event_id = e.id)::integer AS attempts
FROM outbox_events e
JOIN verification_resend_receipts r ON r.outbox_event_id = e.id
JOIN verifications v ON v.id = e.verification_id
LEFT JOIN delivery_attempts tried ON tried.outbox_event_id = e.id
    AND tried.created_at = (SELECT max(a.created_at) FROM delivery_attempts a WHERE a.outbox_event_id = e.id)
LEFT JOIN delivery_reports reported ON reported.outbox_event_id = e.id AND reported.kind::text = e.trouble::text
WHERE e.created_at >= @since AND e.created_at <= @before_time AND (e.created_at < @before_time OR e.id < @before_id)
  AND v.app_id = @app_id AND v.created_at < 'infinity'
  AND r.created_at >= @since AND r.created_at <= @before_time
  AND (sqlc.narg(state)::delivery IS NULL OR e.state = sqlc.narg(state))
  -- The next two conditions follow from the state. They are spelled out so that the partial indexes can be used.
  AND (sqlc.narg(state)::delivery IS DISTINCT FROM 'queued' OR e.settled_at IS NULL)
  AND (coalesce(sqlc.narg(state)::delivery, 'queued') NOT IN ('bounced', 'failed', 'cancelled') OR e.trouble IS NOT NULL)
  -- This repeats ledger.CauseOf in SQL. The parameter reasons lists the failure reasons that always have the wanted cause.
  AND (@cause::text = '' OR e.trouble IS NOT NULL AND CASE
      WHEN e.trouble IN ('rejected', 'soft_bounce') THEN coalesce(e.cause, 'unexplained') = @cause
      ELSE e.trouble::text = ANY (@reasons::text[]) END)
  AND (@relay::text = '' OR strpos(lower(tried.relay), @relay) > 0)
  AND (@domain::text = '' OR split_part(v.address, '@', 2) = @domain)
  AND (@tag::text = '' OR v.tag = @tag)
  AND (sqlc.narg(origin)::origin IS NULL OR EXISTS (SELECT FROM users u WHERE u.id = v.user_id AND u.origin = sqlc.narg(origin)))
  -- A bulk action leaves out the mails that have failed, bounced or otherwise ended since its operator saw the list.
  AND (sqlc.narg(ended_by)::timestamptz IS NULL OR coalesce(reported.created_at, e.settled_at, e.created_at) <= sqlc.narg(ended_by))
  AND (@purpose::text = '' OR v.purpose = @purpose)
  AND (@address::text = '' OR v.address = @address)
  AND (sqlc.narg(verification_id)::uuid IS NULL OR e.verification_id = sqlc.narg(verification_id))
ORDER BY r.created_at DESC, e.id DESC LIMIT @most::integer;

-- name: MailsCount :many
-- Counts the rows of all pages of MailsPage by purpose, and must have the same conditions. A test checks that the two agree.
SELECT v.purpose, count(*)::integer AS mails, count(DISTINCT e.verification_id)::integer AS verifications
FROM outbox_events e
JOIN verifications v ON v.id = e.verification_id
LEFT JOIN delivery_reports reported ON reported.outbox_event_id = e.id AND reported.kind::text = e.trouble::text
WHERE e.created_at >= @since AND e.created_at <= @before_time AND (e.created_at < @before_time OR e.id < @before_id)
  AND v.app_id = @app_id AND v.created_at < 'infinity'
  AND (sqlc.narg(state)::delivery IS NULL OR e.state = sqlc.narg(state))
  AND (sqlc.narg(state)::delivery IS DISTINCT FROM 'queued' OR e.settled_at IS NULL)
  AND (coalesce(sqlc.narg(state)::delivery, 'queued') NOT IN ('bounced', 'failed', 'cancelled') OR e.trouble IS NOT NULL)
  AND (@cause::text = '' OR e.trouble IS NOT NULL AND CASE
      WHEN e.trouble IN ('rejected', 'soft_bounce') THEN coalesce(e.cause, 'unexplained') = @cause
      ELSE e.trouble::text = ANY (@reasons::text[]) END)
  AND (@relay::text = '' OR strpos(lower((
      SELECT a.relay FROM delivery_attempts a WHERE a.outbox_event_id = e.id ORDER BY a.created_at DESC LIMIT 1
  )), @relay) > 0)
  AND (@domain::text = '' OR split_part(v.address, '@', 2) = @domain)
  AND (@tag::text = '' OR v.tag = @tag)
  AND (sqlc.narg(origin)::origin IS NULL OR EXISTS (SELECT FROM users u WHERE u.id = v.user_id AND u.origin = sqlc.narg(origin)))
  AND (sqlc.narg(ended_by)::timestamptz IS NULL OR coalesce(reported.created_at, e.settled_at, e.created_at) <= sqlc.narg(ended_by))
  AND (@purpose::text = '' OR v.purpose = @purpose)
  AND (@address::text = '' OR v.address = @address)
  AND (sqlc.narg(verification_id)::uuid IS NULL OR e.verification_id = sqlc.narg(verification_id))
GROUP BY v.purpose;

-- name: BlocksPage :many
SELECT sqlc.embed(b), v.email, v.user_id FROM blocks b LEFT JOIN verifications v ON v.id = b.verification_id
WHERE (b.expires_at IS NULL OR b.expires_at > statement_timestamp())
  AND (sqlc.narg(address_hash)::bytea IS NULL OR b.address_hash = sqlc.narg(address_hash))
  AND b.created_at <= @before_time AND (b.created_at, b.address_hash) < (@before_time, @before_hash::bytea)
ORDER BY b.created_at DESC, b.address_hash DESC LIMIT @most::integer;

-- name: AuditPage :many
SELECT * FROM audit_log
WHERE created_at <= @before_time AND (created_at, id) < (@before_time, @before_id::uuid) AND created_at >= @since
  AND (@action::text = '' OR action = @action)
  AND (@actor::text = '' OR strpos(lower(actor), @actor) > 0)
ORDER BY created_at DESC, id DESC LIMIT @most::integer;

-- name: WebhooksPage :many
SELECT sqlc.embed(m), e.url FROM webhook_messages m JOIN webhook_endpoints e ON e.id = m.endpoint_id
WHERE e.app_id = @app_id AND m.created_at <= @before_time AND (m.created_at, m.id) < (@before_time, @before_id::uuid)
ORDER BY m.created_at DESC, m.id DESC LIMIT @most::integer;

-- name: WebhookAttemptsOf :many
SELECT * FROM webhook_attempts WHERE message_id = ANY (@message_ids::uuid[]) ORDER BY created_at;

-- name: SettingsHistory :many
SELECT version, created_at, author, note FROM settings_versions WHERE app_id = @app_id AND version <= @newest AND experiment IS NULL
ORDER BY version DESC LIMIT @most::integer;
