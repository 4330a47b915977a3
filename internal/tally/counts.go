package tally

import (
	"context"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Counts are the daily counts of a period that ends today.
type Counts struct {
	Days []time.Time
	rows []queries.CountsSinceRow
}

// Read returns the counts of the last days, in UTC.
func Read(ctx context.Context, db *postgres.DB, days int) (Counts, error) {
	now, err := db.Now(ctx)
	if err != nil {
		return Counts{}, err
	}
	var counts Counts
	for back := days - 1; back >= 0; back-- {
		counts.Days = append(counts.Days, now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -back))
	}
	counts.rows, err = db.Reports.CountsSince(ctx, counts.Days[0])
	return counts, err
}

// Totals sums a metric over the period, by label.
func (c Counts) Totals(metric Metric) map[string]int {
	totals := map[string]int{}
	for _, row := range c.rows {
		if row.Metric == string(metric) {
			totals[row.Label] += row.Total
		}
	}
	return totals
}

// Daily returns one label's count for each of Days.
func (c Counts) Daily(metric Metric, label string) []int {
	daily := make([]int, len(c.Days))
	for _, row := range c.rows {
		if day := int(row.Day.Sub(c.Days[0]) / (24 * time.Hour)); row.Metric == string(metric) && row.Label == label && day < len(daily) {
			daily[day] = row.Total
		}
	}
	return daily
}
