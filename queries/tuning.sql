-- name: SessionTune :exec
-- For connections that look rows up by key, where one plan fits all values. plans_test.go holds the plans.
SELECT
    -- The locks rely on this level. Naming it in each BEGIN makes each commit go through all settings.
    set_config('default_transaction_isolation', 'read committed', false),
    -- Planning these statements takes longer than running them, so each is planned once.
    set_config('plan_cache_mode', 'force_generic_plan', false),
    -- A plan made while a table was small would go on reading all of it.
    set_config('enable_seqscan', 'off', false),
    set_config('enable_hashjoin', 'off', false),
    set_config('enable_mergejoin', 'off', false),
    -- This kind reads all of a person's rows in the index, even where the statement wants one.
    set_config('enable_bitmapscan', 'off', false),
    -- A scan that is off but can't be avoided looks so costly that PostgreSQL before 18 would compile it.
    set_config('jit', 'off', false);

-- name: LimitIdleTime :exec
-- Frees the locks of a node that vanished in a transaction.
SELECT set_config('idle_in_transaction_session_timeout', '10s', @this_transaction_only::boolean);

-- name: LimitLockWait :exec
-- For a transaction that serves several requests, which must not all wait for what holds up one.
SELECT set_config('lock_timeout', '100ms', true);

-- name: Now :one
SELECT statement_timestamp()::timestamptz;
