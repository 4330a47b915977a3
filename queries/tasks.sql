-- name: TaskInsert :exec
INSERT INTO tasks (id, kind, actor, params, total, created_at, attended_until)
VALUES (@id, @kind, @actor, @params, @total, statement_timestamp(), now() + @attended_for::interval);

-- name: TaskGet :one
SELECT sqlc.embed(t), coalesce(t.attended_until > now(), false)::boolean AS is_attended FROM tasks t WHERE t.id = @id;

-- name: TaskLock :one
-- Locks a task for one step's writes, and returns how many steps it has had.
SELECT steps FROM tasks WHERE id = @id FOR NO KEY UPDATE;

-- name: TaskAdvance :exec
UPDATE tasks SET steps = steps + 1, position = @position, done = @done, counts = @counts,
    attended_until = now() + @attended_for::interval,
    finished_at = CASE WHEN @is_finished::boolean THEN statement_timestamp() END
WHERE id = @id AND finished_at IS NULL;

-- name: TaskLeave :exec
UPDATE tasks SET attended_until = NULL WHERE id = @id;

-- name: TasksNewest :many
SELECT * FROM tasks ORDER BY created_at DESC LIMIT @most::integer;

-- name: TasksUnfinished :many
SELECT * FROM tasks WHERE finished_at IS NULL AND kind = @kind AND actor = @actor ORDER BY created_at;

-- name: PruneTasks :one
-- Deletes a batch of the items of tasks that finished before the cutoff, and those of the tasks that have no items left.
WITH old AS (
    SELECT t.id FROM tasks t WHERE t.created_at < @cutoff AND t.finished_at < @cutoff ORDER BY t.created_at LIMIT @most::integer
), old_items AS (
    DELETE FROM task_items WHERE ctid = ANY (ARRAY(
        SELECT i.ctid FROM task_items i WHERE i.task_id = ANY (ARRAY(SELECT id FROM old)) LIMIT @most::integer
    )) RETURNING 1
), old_tasks AS (
    DELETE FROM tasks WHERE id = ANY (ARRAY(
        SELECT old.id FROM old WHERE NOT EXISTS (SELECT FROM task_items i WHERE i.task_id = old.id)
    )) RETURNING 1
)
SELECT ((SELECT count(*) FROM old_items) + (SELECT count(*) FROM old_tasks))::integer;
