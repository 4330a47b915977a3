package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/tally"
	"counterfoil/queries/reports"
)

const day = 24 * time.Hour

// DailyCounts are the overview's counts for a period that ends today.
type DailyCounts struct {
	Days []time.Time
	// DetailSince is the first day with counts by language, tag and loss. It is nil if there is none yet.
	DetailSince *time.Time
	rows        []Count
}

// Count is one label's total on one day.
type Count struct {
	Day    time.Time
	Metric tally.Metric
	Label  string
	Total  int
}

// DailyCounts reads the counts of the last days, in UTC.
func (r *AppReader) DailyCounts(ctx context.Context, days int) (DailyCounts, error) {
	now, err := r.Now(ctx)
	if err != nil {
		return DailyCounts{}, err
	}
	var counts DailyCounts
	today := now.Truncate(day)
	for back := days - 1; back >= 0; back-- {
		counts.Days = append(counts.Days, today.AddDate(0, 0, -back))
	}
	rows, err := r.db.CountsSince(ctx, r.app, counts.Days[0])
	if err != nil {
		return DailyCounts{}, fmt.Errorf("read the daily counts: %w", err)
	}
	counts.rows = netOf(rows)
	first, err := r.db.CountsFirstDay(ctx, r.app, string(tally.StartedByLanguage))
	if err != nil {
		return DailyCounts{}, fmt.Errorf("find the first day of the detailed counts: %w", err)
	}
	if len(first) > 0 {
		counts.DetailSince = &first[0]
	}
	return counts, nil
}

// netOf subtracts NoLongerLost from Lost, drops the totals that are not above zero, and sorts by day, metric and label.
func netOf(rows []reports.CountsSinceRow) (counts []Count) {
	totals := map[Count]int{}
	for _, row := range rows {
		key := Count{Day: row.Day, Metric: tally.Metric(row.Metric), Label: row.Label}
		if key.Metric == tally.NoLongerLost {
			key.Metric = tally.Lost
			row.Total = -row.Total
		}
		totals[key] += row.Total
	}
	for count, total := range totals {
		if count.Total = total; total > 0 {
			counts = append(counts, count)
		}
	}
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(a.Day.Compare(b.Day), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Label, b.Label))
	})
	return counts
}

// All returns every count, the oldest first.
func (c DailyCounts) All() []Count { return c.rows }

// Totals sums a metric over the period, by label.
func (c DailyCounts) Totals(metric tally.Metric) map[string]int {
	totals := map[string]int{}
	for _, row := range c.rows {
		if row.Metric == metric {
			totals[row.Label] += row.Total
		}
	}
	return totals
}

// Daily returns one label's count for each of Days.
func (c DailyCounts) Daily(metric tally.Metric, label string) []int {
	daily := make([]int, len(c.Days))
	for _, row := range c.rows {
		index := int(row.Day.Sub(c.Days[0]) / day)
		if row.Metric == metric && row.Label == label && index < len(daily) {
			daily[index] = row.Total
		}
	}
	return daily
}
