-- Indexes for the lists and for a person's page. "created_at < 'infinity'" is always true. It keeps an index from the queries that
-- don't repeat that condition, such as those of requests, which must not read a user's earlier sign-ins.
-- +goose Up

DROP INDEX verifications_by_app;
CREATE INDEX verifications_by_purpose ON verifications (app_id, purpose, created_at, id) WHERE created_at < 'infinity';
CREATE INDEX single_use_by_user ON verifications (user_id, purpose, created_at) WHERE purpose <> 'verify' AND created_at < 'infinity';
