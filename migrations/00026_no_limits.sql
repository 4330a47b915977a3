-- +goose Up

-- True for a request that was decided under counterfoil dev --no-limits, so that the audit does not hold it to the cooldown.
ALTER TABLE verification_resend_receipts ADD COLUMN had_no_limits boolean NOT NULL DEFAULT false;
