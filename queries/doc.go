// Package queries holds the SQL of requests and workers, one file for each table, beside the Go that sqlc
// generates from it.
//
// Statements tell the time with statement_timestamp(). now() is when the transaction began, which
// is before it waited for its locks.
package queries
