-- These are the checks of counterfoil audit. Each returns the ids of the rows that break an invariant, and reads whole tables.

-- name: BrokenKeys :many
SELECT DISTINCT c.id FROM verification_commands c JOIN verification_resend_receipts r ON r.command_id = c.id
WHERE c.response::jsonb ->> 'command_id' <> c.id::text OR c.response::jsonb ->> 'decision' <> r.decision::text
   OR r.request_key <> c.idempotency_key OR r.user_id <> c.user_id
UNION
SELECT unnest(array_agg(id)) FROM verification_commands GROUP BY user_id, idempotency_key HAVING count(*) > 1
LIMIT @most::integer;

-- name: BrokenCooldowns :many
-- Returns the commands whose mail followed the previous mail with its address and purpose too soon. It compares with the shortest cooldown
-- of the settings version, because retention may have deleted the earlier mails that determined which cooldown applied.
SELECT mails.command_id FROM (
    SELECT r.command_id, r.settings_version, r.cooldown_overridden, r.created_at,
        r.created_at - lag(r.created_at) OVER same_cooldown AS gap,
        lag(CASE WHEN v.is_spent THEN v.verified_at END) OVER same_cooldown AS previous_spent_at
    FROM verification_resend_receipts r JOIN verifications v ON v.id = r.verification_id
    -- A mail sent under counterfoil dev --no-limits obeys no cooldown and starts none.
    WHERE r.decision = 'sent' AND NOT r.had_no_limits
    WINDOW same_cooldown AS (
        PARTITION BY v.app_id, v.address, v.purpose, CASE WHEN v.purpose = ANY (@purposes_per_context::text[]) THEN v.context END
        ORDER BY r.created_at
    )
) mails
WHERE NOT mails.cooldown_overridden AND extract(epoch FROM mails.gap) < (@seconds_by_version::float8[])[mails.settings_version]
  -- The cooldown of a single-use mail ends when the mail is used.
  AND (mails.previous_spent_at <= mails.created_at) IS NOT TRUE
LIMIT @most::integer;

-- name: BrokenClientBudgets :many
-- Returns the commands whose mail exceeded its client's hourly budget, within the day for which sends are kept. The mails of a batch
-- share one timestamp, and may have different budgets during an experiment, so the batch's largest budget is used.
WITH counted AS (
    SELECT s.app_id, s.client_hash, s.mailbox_hash, s.created_at, count(*) OVER (
        PARTITION BY s.app_id, s.client_hash ORDER BY s.created_at RANGE interval '1 hour' - interval '1 microsecond' PRECEDING
    ) AS mails_in_hour
    FROM sends s WHERE s.client_hash IS NOT NULL
), decided AS (
    SELECT r.command_id, counted.mails_in_hour,
        max((@budgets::integer[])[r.settings_version]) OVER batch AS budget,
        count(*) OVER batch AS receipts_in_batch, counted.mails_in_batch
    FROM (SELECT c.*, count(*) OVER (PARTITION BY c.app_id, c.client_hash, c.created_at) AS mails_in_batch FROM counted c) counted
    JOIN verification_resend_receipts r ON r.created_at = counted.created_at AND r.decision = 'sent'
    JOIN verifications v ON v.id = r.verification_id AND v.mailbox_hash = counted.mailbox_hash
    WINDOW batch AS (PARTITION BY counted.app_id, counted.client_hash, counted.created_at)
)
-- Skip a batch that has lost a receipt to erasure, because that receipt may have had the largest budget.
SELECT command_id FROM decided WHERE mails_in_hour > budget AND receipts_in_batch = mails_in_batch
LIMIT @most::integer;

-- name: BrokenCommands :many
SELECT c.id FROM verification_commands c
LEFT JOIN verification_resend_receipts r ON r.command_id = c.id
LEFT JOIN outbox_events e ON e.id = r.outbox_event_id
WHERE r.command_id IS NULL OR c.status::text <> CASE
    WHEN r.decision = 'suppressed' THEN 'completed'
    WHEN e.state = 'queued' THEN 'started'
    WHEN e.state IN ('failed', 'cancelled') THEN 'failed'
    WHEN e.state IS NOT NULL THEN 'sent'
    ELSE 'lost' END
LIMIT @most::integer;

-- name: BrokenMails :many
-- Returns the mails with no matching receipt. A mail may have a later token than its receipt, if that token was issued after the mail
-- was queued, as happens when a server key is removed.
SELECT e.id FROM outbox_events e WHERE NOT EXISTS (
    SELECT FROM verification_resend_receipts r
    WHERE r.outbox_event_id = e.id AND r.command_id = e.command_id AND r.verification_id = e.verification_id
      AND (r.token_version = e.token_version OR r.token_version < e.token_version AND e.created_at < (
          SELECT t.issued_at FROM email_verification_tokens t WHERE t.verification_id = e.verification_id AND t.version = e.token_version
      ))
) LIMIT @most::integer;

-- name: BrokenWinners :many
SELECT t.verification_id FROM email_verification_tokens t
JOIN verifications v ON v.id = t.verification_id
LEFT JOIN token_uses u ON u.verification_id = t.verification_id AND u.token_version = t.version AND u.outcome = 'confirmed'
GROUP BY t.verification_id
HAVING count(u.correlation_id) > 1
    OR bool_or((t.consumed_at IS NULL) <> (u.correlation_id IS NULL))
    OR bool_or(t.consumed_at IS NOT NULL AND v.status <> 'verified')
    OR bool_or(coalesce(t.consumed_at, t.revoked_at) IS NULL AND v.status <> 'pending')
LIMIT @most::integer;

-- name: BrokenJobs :many
-- Returns the queued mails that have no job, except those that release 0.2.0 held. The sweep gives all of them a job.
SELECT id FROM outbox_events WHERE state = 'queued'
EXCEPT SELECT (args ->> 'event_id')::uuid FROM river_job WHERE kind = 'send_mail' AND finalized_at IS NULL
EXCEPT SELECT outbox_event_id FROM refusals WHERE fate = 'held'
LIMIT @most::integer;

-- name: BrokenVariants :many
-- Returns the commands that were decided with the settings of the wrong variant. A request in the last 5 s of an experiment may have
-- raced with its end, so either variant's settings are allowed. A single-use purpose is never part of an experiment.
SELECT r.command_id FROM verification_resend_receipts r
JOIN verifications v ON v.id = r.verification_id
JOIN users u ON u.id = r.user_id
JOIN settings_versions s ON s.version = r.settings_version
LEFT JOIN experiments x ON x.id = u.experiment AND u.in_trial
-- Skip receipts that are older than their user. A user row that held only a typo may have been started afresh since.
WHERE r.created_at >= u.created_at AND CASE
    WHEN v.purpose <> 'verify' THEN s.experiment IS NOT NULL
    -- A hosted user who began before an experiment gets a variant too, by a keyed hash that SQL cannot compute.
    WHEN u.origin = 'hosted' AND s.experiment IS NOT NULL AND u.experiment IS DISTINCT FROM s.experiment THEN false
    WHEN s.experiment IS NOT NULL THEN s.experiment IS DISTINCT FROM x.id
    ELSE x.id IS NOT NULL AND r.created_at < coalesce(x.ended_at - interval '5 seconds', 'infinity') END
LIMIT @most::integer;

-- name: SettingsVersions :many
SELECT app_id, version, content FROM settings_versions ORDER BY version;

-- name: BrokenSpentMarks :many
SELECT id FROM verifications WHERE is_spent <> (purpose <> 'verify' AND status = 'verified') LIMIT @most::integer;

-- name: BrokenMethods :many
-- Returns the verifications whose own token confirmed by a method that their mail left out. A proof that was copied from another
-- verification keeps that verification's method, so it is not checked.
SELECT v.id FROM verifications v JOIN token_uses u ON u.verification_id = v.id AND u.outcome = 'confirmed'
WHERE v.methods <> 'both' AND v.methods::text <> u.kind::text
LIMIT @most::integer;

-- name: BrokenSingleUses :many
-- Returns the single-use verifications that were verified by hand, became the user's verified address, had a reminder, or were the
-- subject of a verification webhook.
SELECT v.id FROM verifications v JOIN users u ON u.id = v.user_id
WHERE v.purpose <> 'verify' AND (v.method = 'manual' OR v.verified_at = u.verified_at)
UNION
SELECT v.id FROM verifications v WHERE v.purpose <> 'verify' AND v.id IN (
    SELECT r.verification_id FROM reminders r
    UNION ALL SELECT e.verification_id FROM outbox_events e WHERE e.is_reminder
    UNION ALL SELECT (m.body::jsonb #>> '{data,verification_id}')::uuid FROM webhook_messages m WHERE m.type LIKE 'verification.%'
)
LIMIT @most::integer;

-- name: BrokenSupersessions :many
-- Returns the single-use verifications that are still open, although their user has since proven another with the same purpose and context.
SELECT v.id FROM verifications v JOIN (
    SELECT p.user_id, p.purpose, p.context, max(p.verified_at) AS verified_at FROM verifications p WHERE p.is_spent GROUP BY 1, 2, 3
) newest USING (user_id, purpose, context)
WHERE v.status = 'pending' AND v.created_at < newest.verified_at
LIMIT @most::integer;
