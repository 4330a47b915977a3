package analytics

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

// Reader reads the counts for the overview.
type Reader struct {
	db      *postgres.DB
	reports *postgres.Reports
	// catchingUp lets one reader at a time update the counts, so that readers cannot take all of the requests' connections.
	catchingUp sync.Mutex
}

// NewReader returns a reader that queries the connection pool for reports. Before a read, it uses db to bring the counts up to date.
func NewReader(db *postgres.DB, reports *postgres.Reports) *Reader {
	return &Reader{db: db, reports: reports}
}

// DailyCounts are the overview's counts for a period that ends today.
type DailyCounts struct {
	Days []time.Time
	// DetailSince is the first day with counts by language, tag and drop-off stage. It is nil if there is none yet.
	DetailSince *time.Time
	rows        []Count
}

// Count is one label's total on one day.
type Count struct {
	Day     time.Time
	Purpose ledger.Purpose
	Metric  Metric
	Label   string
	Total   int
}

// DailyCounts reads an app's counts of every purpose for the given number of most recent UTC days.
func (r *Reader) DailyCounts(ctx context.Context, app ledger.AppID, days int) (DailyCounts, error) {
	if r.catchingUp.TryLock() {
		CatchUp(ctx, r.db)
		r.catchingUp.Unlock()
	}
	now, err := r.reports.Now(ctx)
	if err != nil {
		return DailyCounts{}, fmt.Errorf("read the time: %w", err)
	}
	var counts DailyCounts
	today := now.Truncate(day)
	for back := days - 1; back >= 0; back-- {
		counts.Days = append(counts.Days, today.AddDate(0, 0, -back))
	}
	rows, err := r.reports.CountsSince(ctx, app, counts.Days[0])
	if err != nil {
		return DailyCounts{}, fmt.Errorf("read the daily counts: %w", err)
	}
	for _, row := range rows {
		counts.rows = append(counts.rows, Count{Day: row.Day, Purpose: row.Purpose, Metric: Metric(row.Metric), Label: row.Label, Total: row.Total})
	}
	if counts.DetailSince, err = postgres.Optional(r.reports.CountsFirstDay(ctx, app, string(StartedByLanguage))); err != nil {
		return DailyCounts{}, fmt.Errorf("find the first day of the detailed counts: %w", err)
	}
	return counts, nil
}

// Of returns the counts of one purpose.
func (c DailyCounts) Of(purpose ledger.Purpose) DailyCounts {
	c.rows = slices.DeleteFunc(slices.Clone(c.rows), func(row Count) bool { return row.Purpose != purpose })
	return c
}

// All returns every count, the oldest first.
func (c DailyCounts) All() []Count { return c.rows }

// Totals sums a metric over the period, by label.
func (c DailyCounts) Totals(metric Metric) map[string]int {
	totals := map[string]int{}
	for _, row := range c.rows {
		if row.Metric == metric {
			totals[row.Label] += row.Total
		}
	}
	return totals
}

// Daily returns the counts of a metric and label, one for each day in c.Days.
func (c DailyCounts) Daily(metric Metric, label string) []int {
	daily := make([]int, len(c.Days))
	for _, row := range c.rows {
		index := int(row.Day.Sub(c.Days[0]) / day)
		if row.Metric == metric && row.Label == label && index < len(daily) {
			daily[index] += row.Total
		}
	}
	return daily
}
