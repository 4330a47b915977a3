-- +goose Up

-- Releases before 0.3 name this column whenever they issue, read or spend a token. Renaming it means that a node of
-- such a release, if it is still running, can do none of those things without today's access rules.
ALTER TABLE email_verification_tokens RENAME COLUMN token_hash TO link_hash;
