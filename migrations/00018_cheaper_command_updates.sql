-- +goose Up

-- Every mail updates its command's status. Once no index names that column, and each page keeps room for new versions
-- of its rows, PostgreSQL can make the update without writing to any index.
DROP INDEX failed_commands;
ALTER TABLE verification_commands SET (fillfactor = 80);
