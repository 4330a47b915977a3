-- The lists are divided by purpose. "created_at < 'infinity'" is always true. It keeps the index from the queries that
-- don't repeat that condition, such as those of requests, which must not read all of an app's rows.
-- +goose Up

DROP INDEX verifications_by_app;
CREATE INDEX verifications_by_purpose ON verifications (app_id, purpose, created_at, id) WHERE created_at < 'infinity';
