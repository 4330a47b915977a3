-- +goose Up

-- The condition is always true. It leaves this index to queries that name a task. Without it, the cascade from a deleted
-- verification may read the whole index for its last column, once the statistics say that the table is empty.
DROP INDEX task_items_task_id_outcome_since_verification_id_idx;
CREATE INDEX task_items_in_order ON task_items (task_id, outcome, since, verification_id) WHERE task_id IS NOT NULL;
