-- name: PersonExport :many
-- Returns all that is stored about a person, as one JSON object for each record. It is one statement, so it reads one snapshot. Columns
-- are listed by name, so that a new column is not exported unreviewed. Secrets, keyed hashes and bookkeeping are left out.
WITH own AS (
    SELECT v.* FROM verifications v WHERE v.user_id = ANY (@user_ids::uuid[])
), attempts AS (
    SELECT own.id FROM own
    UNION SELECT mistyped.id FROM own JOIN verifications mistyped ON mistyped.corrected_to = own.id
    JOIN proven_corrections proven ON proven.mistyped_id = mistyped.id AND proven.corrected_id = own.id
), records (section, at, record) AS (
    SELECT 'users', u.created_at, json_build_object(
        'origin', u.origin, 'verified_email', u.verified_email, 'verified_at', u.verified_at, 'provider', p.provider,
        'language', nullif(p.language, ''), 'tag', nullif(p.tag, ''), 'experiment', u.experiment, 'in_trial', u.in_trial,
        'loss', nullif(p.drop_off, ''), 'reminded', p.was_reminded IS TRUE, 'settings_version', p.settings_version,
        'created_at', u.created_at, 'revoked_at', u.revoked_at, 'signed_out_at', u.signed_out_at)
    FROM users u LEFT JOIN counted_people p ON p.user_id = u.id WHERE u.id = ANY (@user_ids::uuid[])
    UNION ALL
    -- A hosted signup's state and continue URL are left out, because only the browser that supplied them may see them.
    SELECT 'verifications', v.created_at, json_build_object(
        'id', v.id, 'origin', u.origin, 'email', v.email, 'status', CASE
            WHEN v.status = 'pending' AND statement_timestamp() >= (
                SELECT t.expires_at FROM email_verification_tokens t WHERE t.verification_id = v.id ORDER BY t.version DESC LIMIT 1
            ) THEN 'expired' ELSE v.status::text END,
        'purpose', v.purpose, 'context', nullif(v.context, ''), 'description', nullif(v.description, ''),
        'methods', CASE v.methods WHEN 'both' THEN ARRAY['link', 'code'] ELSE ARRAY[v.methods::text] END,
        'method', v.method, 'cancel_cause', v.cancel_cause, 'corrected_to', v.corrected_to, 'is_change', v.is_change,
        'locale', nullif(v.locale, ''), 'tag', nullif(v.tag, ''), 'return_url', nullif(v.return_url, ''),
        'continue_url', CASE u.origin WHEN 'api' THEN nullif(v.continue_url, '') END,
        'state', CASE u.origin WHEN 'api' THEN nullif(v.state, '') END,
        'next_reminder_at', (SELECT m.due_at FROM reminders m WHERE m.verification_id = v.id),
        'created_at', v.created_at, 'verified_at', v.verified_at, 'cancelled_at', v.cancelled_at)
    FROM attempts JOIN verifications v ON v.id = attempts.id JOIN users u ON u.id = v.user_id
    UNION ALL
    SELECT 'receipts', r.created_at, json_build_object(
        'command_id', r.command_id, 'verification_id', r.verification_id, 'request_key', r.request_key, 'request_id', c.correlation_id,
        'status', c.status, 'entry_point', r.entry_point, 'decision', r.decision, 'reason', r.reason,
        'cooldown_overridden', r.cooldown_overridden, 'cooldown_bucket', r.cooldown_bucket, 'retry_at', r.retry_at,
        'token_version', r.token_version, 'token_action', r.token_action, 'outbox_event_id', r.outbox_event_id,
        'settings_version', r.settings_version, 'created_at', r.created_at)
    FROM attempts JOIN verification_resend_receipts r ON r.verification_id = attempts.id JOIN verification_commands c ON c.id = r.command_id
    UNION ALL
    SELECT 'retries', p.created_at, json_build_object(
        'command_id', p.command_id, 'request_id', p.correlation_id, 'conflict', p.conflict, 'created_at', p.created_at)
    FROM attempts JOIN verification_resend_receipts r ON r.verification_id = attempts.id JOIN command_replays p ON p.command_id = r.command_id
    UNION ALL
    SELECT 'tokens', t.issued_at, json_build_object(
        'verification_id', t.verification_id, 'version', t.version, 'wrong_guesses', t.wrong_guesses, 'issued_at', t.issued_at,
        'link_expires_at', t.expires_at, 'code_expires_at', t.code_expires_at, 'consumed_at', t.consumed_at, 'revoked_at', t.revoked_at)
    FROM attempts JOIN email_verification_tokens t ON t.verification_id = attempts.id
    UNION ALL
    SELECT 'token_uses', s.created_at, json_build_object(
        'verification_id', s.verification_id, 'token_version', s.token_version, 'kind', s.kind, 'outcome', s.outcome,
        'request_id', s.correlation_id, 'created_at', s.created_at)
    FROM attempts JOIN token_uses s ON s.verification_id = attempts.id
    UNION ALL
    SELECT 'signup_guesses', g.created_at, json_build_object(
        'verification_id', g.verification_id, 'outcome', g.outcome, 'request_id', g.correlation_id, 'created_at', g.created_at)
    FROM attempts JOIN signup_guesses g ON g.verification_id = attempts.id
    UNION ALL
    SELECT 'mails', e.created_at, json_build_object(
        'id', e.id, 'verification_id', e.verification_id, 'token_version', e.token_version, 'locale', nullif(e.locale, ''),
        'is_reminder', e.is_reminder, 'state', e.state, 'failure', e.trouble, 'cause', e.cause, 'carried_by', e.carried_by,
        'created_at', e.created_at, 'settled_at', e.settled_at)
    FROM attempts JOIN outbox_events e ON e.verification_id = attempts.id
    UNION ALL
    -- The Message-ID is hidden where a relay's reply quotes it, because anyone who knows it can report a bounce for the mail.
    SELECT 'delivery_attempts', a.created_at, json_build_object(
        'mail_id', e.id, 'stage', a.stage, 'failure', a.trouble, 'cause', a.cause, 'reply', replace(a.reply, e.message_id::text, '(hidden)'),
        'created_at', a.created_at)
    FROM attempts JOIN outbox_events e ON e.verification_id = attempts.id JOIN delivery_attempts a ON a.outbox_event_id = e.id
    UNION ALL
    SELECT 'delivery_reports', d.created_at, json_build_object(
        'mail_id', e.id, 'kind', d.kind, 'cause', d.cause, 'source', d.source, 'detail', replace(d.detail, e.message_id::text, '(hidden)'),
        'created_at', d.created_at)
    FROM attempts JOIN outbox_events e ON e.verification_id = attempts.id JOIN delivery_reports d ON d.outbox_event_id = e.id
    UNION ALL
    SELECT 'blocks', b.created_at, json_build_object(
        'email', used.address, 'grounds', CASE WHEN b.by_operator THEN 'manual' ELSE b.kind::text END,
        'created_at', b.created_at, 'expires_at', b.expires_at)
    FROM (SELECT DISTINCT own.address, own.address_hash FROM own) used JOIN blocks b ON b.address_hash = used.address_hash
    UNION ALL
    SELECT 'webhooks', m.created_at, json_build_object('id', m.id, 'state', m.state, 'event', m.body::json, 'created_at', m.created_at)
    FROM webhook_messages m WHERE m.user_id = ANY (@user_ids::uuid[])
    UNION ALL
    SELECT 'bulk_actions', k.created_at, json_build_object(
        'action', k.kind, 'verification_id', i.verification_id, 'outcome', i.outcome, 'created_at', k.created_at)
    FROM attempts JOIN task_items i ON i.verification_id = attempts.id JOIN tasks k ON k.id = i.task_id
    UNION ALL
    -- The actor is left out, because that is the operator's personal data.
    SELECT 'operator_actions', l.created_at, json_build_object(
        'action', l.action, 'subject', l.subject, 'reason', nullif(l.reason, ''), 'times', l.times, 'created_at', l.created_at)
    FROM audit_log l WHERE l.user_id = ANY (@user_ids::uuid[])
)
SELECT records.section::text AS section, records.record::text AS record FROM records
ORDER BY array_position(@sections::text[], records.section), records.at;
