-- Binds operators to their accounts at the identity provider, and lets sessions that began with a password end for good.
-- +goose Up

ALTER TABLE operators
    -- The provider's account that first signed in as this operator. Both are null until then.
    ADD COLUMN sso_issuer text,
    ADD COLUMN sso_subject text,
    ADD CHECK ((sso_issuer IS NULL) = (sso_subject IS NULL)),
    -- A session that began with a password holds while this matches. A session of an earlier release counts as 0.
    ADD COLUMN password_session_epoch integer NOT NULL DEFAULT 0;
