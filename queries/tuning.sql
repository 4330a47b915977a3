-- name: SessionTune :exec
-- Configures a connection for look-ups by key, where one plan fits all values. plans_test.go checks the resulting plans.
SELECT
    -- The locks rely on this level. It is set once here, because setting it in each BEGIN makes each commit scan all settings.
    set_config('default_transaction_isolation', 'read committed', false),
    -- Planning these statements takes longer than running them, so each is planned once.
    set_config('plan_cache_mode', 'force_generic_plan', false),
    -- Without these three, a plan that was made while a table was small would keep reading the whole table after it has grown.
    set_config('enable_seqscan', 'off', false),
    set_config('enable_hashjoin', 'off', false),
    set_config('enable_mergejoin', 'off', false),
    -- A bitmap scan reads all of a person's index entries, even if the statement needs only the first.
    set_config('enable_bitmapscan', 'off', false),
    -- A disabled scan that can't be avoided gets a huge cost before PostgreSQL 18, which would trigger slow JIT compilation.
    set_config('jit', 'off', false);

-- name: LimitIdleTime :exec
-- Makes PostgreSQL end a transaction that is idle for 10 s, which frees the locks of a node that died in the middle of it.
SELECT set_config('idle_in_transaction_session_timeout', '10s', @this_transaction_only::boolean);

-- name: LimitLockWait :exec
-- Makes this transaction fail after waiting 100 ms for a lock, so that one blocked request does not delay its whole batch.
SELECT set_config('lock_timeout', '100ms', true);

-- name: Now :one
SELECT statement_timestamp()::timestamptz;
