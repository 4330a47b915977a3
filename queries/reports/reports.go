// Package reports is the SQL of the console's pages and of counterfoil audit. It only reads.
package reports

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// PersonExportEach runs PersonExport, and calls take for each row. sqlc's own method would hold all the rows in memory.
func (q *Queries) PersonExportEach(ctx context.Context, sections []string, userIDs []uuid.UUID, take func(PersonExportRow) error) error {
	rows, err := q.db.Query(ctx, personExport, sections, userIDs)
	if err != nil {
		return err
	}
	var row PersonExportRow
	_, err = pgx.ForEachRow(rows, []any{&row.Section, &row.Record}, func() error { return take(row) })
	return err
}
