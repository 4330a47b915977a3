-- The overview's counts are now derived from the ledger. See internal/analytics.
-- +goose Up

-- From now on, daily_counts has every count, and a count can also go down.
WITH moved AS (DELETE FROM daily_counts WHERE metric = 'no_longer_lost' RETURNING app_id, day, label, total)
INSERT INTO daily_counts (app_id, day, metric, label, total)
SELECT app_id, day, metric, label, sum(total) FROM (
    SELECT app_id, day, 'lost' AS metric, label, -total AS total FROM moved
    UNION ALL
    SELECT app_id, day, 'lost', label, -1 FROM tallies WHERE metric = 'no_longer_lost'
    UNION ALL
    SELECT app_id, day, metric, label, 1 FROM tallies WHERE metric <> 'no_longer_lost'
) counts GROUP BY 1, 2, 3, 4
ON CONFLICT ON CONSTRAINT daily_counts_pkey DO UPDATE SET total = daily_counts.total + excluded.total;
DROP TABLE tallies, counted_tags;

-- What the daily counts hold for each person. A person with two users has the same values under both.
CREATE TABLE counted_people (
    user_id          uuid NOT NULL,
    started_at       timestamptz NOT NULL,
    settings_version integer NOT NULL,
    -- Empty for a person who started under release 0.1.0, and is in no count by language, tag or drop-off stage.
    language         text NOT NULL,
    tag              text NOT NULL,
    provider         text NOT NULL,
    was_mailed       boolean NOT NULL,
    was_reminded     boolean NOT NULL,
    first_proof_at   timestamptz,
    drop_off         text NOT NULL,
    -- When to count the person again even if nothing is written, because their link then expires.
    recount_at       timestamptz
) WITH (fillfactor = 85);

-- Where a person has two users, earlier releases kept the current values in the API's.
INSERT INTO counted_people
SELECT u.id, latest.created_at, latest.settings_version, coalesce(latest.language, ''), latest.tag, latest.provider,
    u.mailed OR other.mailed IS TRUE, u.reminded OR other.reminded IS TRUE, proof.at,
    CASE WHEN proof.at IS NULL THEN latest.loss ELSE '' END,
    CASE WHEN proof.at IS NULL AND latest.loss = '' AND latest.language IS NOT NULL THEN now() END
FROM users u
LEFT JOIN users other ON other.external_id = u.external_id AND other.app_id = u.app_id AND other.id <> u.id
JOIN users latest ON latest.id = CASE other.origin WHEN 'api' THEN other.id ELSE u.id END
CROSS JOIN LATERAL (SELECT least(u.verified_at, other.verified_at) AS at) proof
WHERE latest.counted;

ALTER TABLE counted_people ADD PRIMARY KEY (user_id), ADD FOREIGN KEY (user_id) REFERENCES users ON DELETE CASCADE;
CREATE INDEX people_to_recount ON counted_people (recount_at) WHERE recount_at IS NOT NULL;

ALTER TABLE users
    DROP COLUMN settings_version, DROP COLUMN provider, DROP COLUMN mailed, DROP COLUMN proofs, DROP COLUMN counted,
    DROP COLUMN language, DROP COLUMN tag, DROP COLUMN loss, DROP COLUMN reminded;
ALTER TABLE verifications ADD COLUMN tag text NOT NULL DEFAULT '';

-- The changes to the ledger that are not counted yet. Only the triggers below write here.
CREATE TABLE ledger_changes (
    user_id uuid NOT NULL,
    -- The three kinds 'receipt', 'mail_left' and 'proof' are also counted by themselves. Their row_id names the changed row.
    kind    text NOT NULL,
    row_id  uuid
);
CREATE INDEX changes_by_user ON ledger_changes (user_id);

-- +goose StatementBegin
CREATE FUNCTION log_ledger_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'verification_resend_receipts' THEN
        INSERT INTO ledger_changes VALUES (NEW.user_id, 'receipt', NEW.command_id);
    WHEN 'verifications' THEN
        INSERT INTO ledger_changes VALUES (NEW.user_id, CASE NEW.status WHEN 'verified' THEN 'proof' ELSE 'other' END, NEW.id);
    WHEN 'outbox_events' THEN
        INSERT INTO ledger_changes
        SELECT v.user_id, CASE
            WHEN OLD.state IN ('queued', 'failed', 'cancelled') AND NEW.state IN ('accepted', 'delivered', 'bounced') AND NEW.carried_by IS NULL
            THEN 'mail_left' ELSE 'other' END, NEW.id
        FROM verifications v WHERE v.id = NEW.verification_id;
    ELSE
        INSERT INTO ledger_changes SELECT v.user_id, 'other' FROM verifications v WHERE v.id = NEW.verification_id;
    END CASE;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- A new user, verification, token or mail always comes with a receipt, and a used token with a proof.
CREATE TRIGGER log_change AFTER INSERT ON verification_resend_receipts
    FOR EACH ROW EXECUTE FUNCTION log_ledger_change();
CREATE TRIGGER log_change AFTER UPDATE OF status ON verifications
    FOR EACH ROW WHEN (NEW.status <> OLD.status) EXECUTE FUNCTION log_ledger_change();
CREATE TRIGGER log_change AFTER UPDATE OF state ON outbox_events
    FOR EACH ROW WHEN (NEW.state <> OLD.state) EXECUTE FUNCTION log_ledger_change();
CREATE TRIGGER log_change AFTER UPDATE OF revoked_at ON email_verification_tokens
    FOR EACH ROW EXECUTE FUNCTION log_ledger_change();
CREATE TRIGGER log_change AFTER INSERT ON token_uses
    FOR EACH ROW WHEN (NEW.outcome <> 'confirmed') EXECUTE FUNCTION log_ledger_change();
CREATE TRIGGER log_change AFTER INSERT ON signup_guesses
    FOR EACH ROW EXECUTE FUNCTION log_ledger_change();

-- The periodic job that moved tallies into daily_counts.
DELETE FROM river_job WHERE kind = 'fold_tallies';
