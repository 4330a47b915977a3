-- name: ExperimentInsert :one
-- Starts an experiment with the next id. The caller must hold the settings lock, so that no two experiments get the same id.
INSERT INTO experiments (id, app_id, current_values, trial_values, share, difference, planned, time_to_verify, author, note, started_at, counted_until)
VALUES (
    (SELECT coalesce(max(x.id), 0) + 1 FROM experiments x), @app_id, @current_values, @trial_values, @share, @difference, @planned,
    @time_to_verify, @author, @note, statement_timestamp(), 'epoch'
) RETURNING id;

-- name: ExperimentRunning :one
SELECT * FROM experiments WHERE app_id = @app_id AND ended_at IS NULL;

-- name: ExperimentsOfApp :many
SELECT * FROM experiments WHERE app_id = @app_id ORDER BY id DESC LIMIT @most::integer;

-- name: ExperimentEnd :exec
UPDATE experiments SET ended_at = statement_timestamp(), kept = @kept WHERE id = @id;

-- name: AppSetTreatment :exec
UPDATE apps SET experiment = sqlc.narg(experiment), trial_version = @trial_version, trial_share = @trial_share WHERE id = @id;

-- name: ExperimentVariants :many
SELECT * FROM experiment_sides WHERE experiment = @experiment;

-- name: ExperimentsAllRunning :many
SELECT id FROM experiments WHERE ended_at IS NULL;

-- name: ExperimentLockRunning :one
SELECT * FROM experiments WHERE id = @id AND ended_at IS NULL FOR UPDATE;

-- name: ExperimentCountNext :one
-- Adds the next people whose time to verify is over to their variant's totals, advances the experiment's cursor, and returns how many
-- it added. Only proofs and mails within that time count, and only those with the purpose verify. A person with both a hosted and an API
-- user row is counted once.
WITH next AS (
    SELECT u.id, u.external_id, u.app_id, u.in_trial, u.created_at, u.created_at + @time_to_verify::interval AS ends_at FROM users u
    WHERE u.experiment = @id::integer AND (u.created_at, u.id) > (@counted_until::timestamptz, @counted_user::uuid)
      AND u.created_at <= statement_timestamp() - sqlc.arg(least_age)::interval
      -- Skip a user who has only corrected typos. That person is counted under the corrected address.
      AND EXISTS (
          SELECT FROM verifications meant
          WHERE meant.user_id = u.id AND meant.purpose = 'verify' AND meant.created_at <= u.created_at + @time_to_verify::interval
            AND meant.cancel_cause IS DISTINCT FROM 'correction'
      )
      AND NOT EXISTS (SELECT FROM users h WHERE h.external_id = u.external_id AND h.app_id = u.app_id AND h.origin = 'hosted' AND h.id <> u.id)
      -- Skip a person who corrected a typo after their time to verify. They were already counted under the mistyped address.
      AND NOT EXISTS (
          SELECT FROM verifications v JOIN verifications typo ON typo.corrected_to = v.id JOIN users earlier ON earlier.id = typo.user_id
          WHERE v.user_id = u.id AND v.purpose = 'verify' AND earlier.experiment = u.experiment
            AND earlier.created_at < typo.cancelled_at - sqlc.arg(least_age)::interval
      )
    ORDER BY u.created_at, u.id LIMIT @most::integer
), own AS (
    SELECT next.id AS person, next.ends_at, v.id, v.verified_at FROM next
    JOIN users row_of ON row_of.external_id = next.external_id AND row_of.app_id = next.app_id
    JOIN verifications v ON v.user_id = row_of.id AND v.purpose = 'verify' AND v.created_at <= next.ends_at
), mails AS (
    SELECT attempts.person, e.id, e.state, e.trouble FROM (
        SELECT own.person, own.ends_at, own.id FROM own
        UNION SELECT own.person, own.ends_at, mistyped.id FROM own JOIN verifications mistyped ON mistyped.corrected_to = own.id
    ) attempts JOIN outbox_events e ON e.verification_id = attempts.id AND e.created_at <= attempts.ends_at
    WHERE e.state <> 'cancelled' AND e.carried_by IS NULL
), people AS (
    SELECT next.in_trial,
        EXISTS (SELECT FROM own WHERE own.person = next.id AND own.verified_at <= own.ends_at) AS verified,
        (SELECT count(*) FROM mails WHERE mails.person = next.id) AS mails,
        EXISTS (
            SELECT FROM mails WHERE mails.person = next.id AND (mails.state = 'bounced' OR mails.trouble IN ('no_such_mailbox', 'rejected'))
        ) AS bounced,
        EXISTS (
            SELECT FROM mails JOIN delivery_reports r ON r.outbox_event_id = mails.id AND r.kind = 'complaint' WHERE mails.person = next.id
        ) AS complained
    FROM next
), added AS (
    INSERT INTO experiment_sides AS s (experiment, in_trial, people, verified, mails, bounced, complained)
    SELECT @id::integer, p.in_trial, count(*), count(*) FILTER (WHERE p.verified), sum(p.mails),
        count(*) FILTER (WHERE p.bounced), count(*) FILTER (WHERE p.complained)
    FROM people p GROUP BY p.in_trial
    ON CONFLICT (experiment, in_trial) DO UPDATE SET
        people = s.people + excluded.people, verified = s.verified + excluded.verified, mails = s.mails + excluded.mails,
        bounced = s.bounced + excluded.bounced, complained = s.complained + excluded.complained
), moved AS (
    UPDATE experiments x SET counted_until = last.created_at, counted_user = last.id
    FROM (SELECT next.created_at, next.id FROM next ORDER BY next.created_at DESC, next.id DESC LIMIT 1) last WHERE x.id = @id::integer
)
SELECT count(*)::integer FROM next;
