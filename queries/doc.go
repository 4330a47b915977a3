// Package queries holds the SQL of requests and workers, one file for each subject, beside the Go that sqlc generates from it.
//
// Statements read the time with statement_timestamp(), because now() is when the transaction began, before it waited for its
// locks.
//
// Two patterns recur. DELETE and UPDATE have no LIMIT, so a batch is written as "key = ANY (ARRAY(SELECT ... LIMIT n))", which
// also makes the planner find the keys first. And "decision = 'sent' AND entry_point <> 'api_create'" is the condition of a
// partial index on receipts, which a query must repeat to use that index.
package queries
