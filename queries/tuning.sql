-- name: SessionTune :exec
-- For connections that look rows up by key, where one plan fits all values. Left to itself the planner
-- plans anew each time, or keeps a scan from when the table was empty.
SELECT set_config('plan_cache_mode', 'force_generic_plan', false), set_config('enable_seqscan', 'off', false),
       set_config('enable_hashjoin', 'off', false), set_config('enable_mergejoin', 'off', false),
       set_config('enable_bitmapscan', 'off', false), set_config('jit', 'off', false);

-- name: LimitIdleTime :exec
-- Frees the locks of a node that vanished in a transaction.
SELECT set_config('idle_in_transaction_session_timeout', '10s', @this_transaction_only::boolean);

-- name: Now :one
SELECT statement_timestamp()::timestamptz;
