-- name: TransactionTune :exec
-- Transactions look rows up by key, so one index plan fits all values. Left to itself the planner
-- plans anew each time, or keeps a table scan from when the table was empty. The timeout frees the
-- locks of a node that vanished. All are local, so they hold behind PgBouncer.
SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
       set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
       set_config('jit', 'off', true), set_config('idle_in_transaction_session_timeout', '10s', true);

-- name: TransactionCommitLazily :exec
SELECT set_config('synchronous_commit', 'off', true);

-- name: Now :one
SELECT statement_timestamp()::timestamptz;
