// Package reports is the SQL of the console's pages and of counterfoil audit. It only reads.
package reports
