package report

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"counterfoil/internal/tally"
	"counterfoil/queries/reports"
)

const day = 24 * time.Hour

// DailyCounts are the overview's counts for a period that ends today.
type DailyCounts struct {
	Days []time.Time
	rows []reports.CountsSinceRow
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
	if counts.rows, err = r.db.CountsSince(ctx, r.app, counts.Days[0]); err != nil {
		return DailyCounts{}, fmt.Errorf("read the daily counts: %w", err)
	}
	return counts, nil
}

// Totals sums a metric over the period, by label.
func (c DailyCounts) Totals(metric tally.Metric) map[string]int {
	totals := map[string]int{}
	for _, row := range c.rows {
		if row.Metric == string(metric) {
			totals[row.Label] += row.Total
		}
	}
	// A corrected typo takes its count back, which may leave a label with none.
	maps.DeleteFunc(totals, func(_ string, total int) bool { return total == 0 })
	return totals
}

// Daily returns one label's count for each of Days.
func (c DailyCounts) Daily(metric tally.Metric, label string) []int {
	daily := make([]int, len(c.Days))
	for _, row := range c.rows {
		index := int(row.Day.Sub(c.Days[0]) / day)
		if row.Metric == string(metric) && row.Label == label && index < len(daily) {
			daily[index] = row.Total
		}
	}
	return daily
}

// FirstCooldownsSince lists the waits after a first mail that have been in force since a time, the newest first.
func (r *AppReader) FirstCooldownsSince(ctx context.Context, since time.Time) ([]time.Duration, error) {
	versions, err := r.db.SettingsInForceSince(ctx, r.app, since)
	if err != nil {
		return nil, fmt.Errorf("list the period's settings versions: %w", err)
	}
	var cooldowns []time.Duration
	for _, version := range versions {
		inForce, err := r.settings.Version(ctx, version)
		if err != nil {
			return nil, err
		}
		if cooldown := inForce.CooldownAfter(1); !slices.Contains(cooldowns, cooldown) {
			cooldowns = append(cooldowns, cooldown)
		}
	}
	return cooldowns, nil
}
