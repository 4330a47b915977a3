-- The overview's counts are kept for each purpose. See internal/analytics.
-- +goose Up

ALTER TABLE daily_counts
    ADD COLUMN purpose text NOT NULL DEFAULT 'verify',
    DROP CONSTRAINT daily_counts_pkey,
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (app_id, day, metric, label, purpose);

-- A change of the kind 'other' only causes its person to be counted again in the funnel, so a single-use purpose logs none.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION log_ledger_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    change_kind text := 'other';
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'verification_resend_receipts' THEN
        INSERT INTO ledger_changes VALUES (NEW.user_id, 'receipt', NEW.command_id);
    WHEN 'verifications' THEN
        IF NEW.status = 'verified' THEN
            INSERT INTO ledger_changes VALUES (NEW.user_id, 'proof', NEW.id);
        ELSIF NEW.purpose = 'verify' THEN
            INSERT INTO ledger_changes VALUES (NEW.user_id, 'other', NEW.id);
        END IF;
    WHEN 'outbox_events' THEN
        IF OLD.state IN ('queued', 'failed', 'cancelled') AND NEW.state IN ('accepted', 'delivered', 'bounced') AND NEW.carried_by IS NULL THEN
            change_kind := 'mail_left';
        END IF;
        INSERT INTO ledger_changes SELECT v.user_id, change_kind, NEW.id
        FROM verifications v WHERE v.id = NEW.verification_id AND (v.purpose = 'verify' OR change_kind <> 'other');
    ELSE
        INSERT INTO ledger_changes SELECT v.user_id, 'other' FROM verifications v WHERE v.id = NEW.verification_id AND v.purpose = 'verify';
    END CASE;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION log_delivery() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ledger_changes SELECT v.user_id, CASE NEW.state WHEN 'delivered' THEN 'delivered' ELSE 'bounced' END, NEW.id
    FROM verifications v WHERE v.id = NEW.verification_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- A relay that knows the mailbox does not exist refuses the mail at once, which counts as a bounce.
CREATE TRIGGER log_delivery AFTER UPDATE OF state ON outbox_events FOR EACH ROW WHEN (
    NEW.state <> OLD.state AND NEW.carried_by IS NULL
    AND (NEW.state IN ('delivered', 'bounced') OR NEW.state = 'failed' AND NEW.trouble = 'no_such_mailbox')
) EXECUTE FUNCTION log_delivery();
