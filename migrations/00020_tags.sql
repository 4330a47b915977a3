-- +goose Up

-- A create request that continues a verification gives it a new tag. The overview still counts the person under the first,
-- which is then kept here.
ALTER TABLE verifications ADD COLUMN first_tag text;
CREATE INDEX verifications_by_tag ON verifications (app_id, tag, created_at, id) WHERE tag <> '';
