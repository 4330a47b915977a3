package report

import (
	"context"
	"errors"
	"fmt"
	"time"

	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

const (
	day           = 24 * time.Hour
	previewPeriod = 7 * day
	previewBatch  = 5000
)

// PreviewedSettings are those whose effect a preview shows.
var PreviewedSettings = []string{"cooldown", "mails_per_hour", "mails_per_day"}

// Preview plays the same requests under the current settings and under others. What really happened is no fair
// comparison, as the settings may have been different then.
type Preview struct {
	// Requests leaves out operators' resends and reminders.
	Requests int
	Current  Totals
	Proposed Totals
	// Experiment is the running one, whose proposed side keeps its own values in both, or nil.
	Experiment *int
}

// Totals count mails, and the people who had a request suppressed by a cooldown or a budget.
type Totals struct {
	Mails            int
	PeopleSuppressed int
}

// Preview plays the last week's requests through the send rule again. One runs at a time on a node, since
// it holds a day's mails in memory, and keeps a core busy.
func (r *AppReader) Preview(ctx context.Context, current, proposed *settings.Settings) (Preview, error) {
	unlock, err := r.turns.Lock(ctx, "preview")
	if err != nil {
		return Preview{}, err
	}
	defer unlock()
	now, err := r.Now(ctx)
	if err != nil {
		return Preview{}, err
	}
	since := now.Add(-previewPeriod)
	asItIs, asProposed := newSimulation(current, since), newSimulation(proposed, since)
	treatment, err := r.settings.Treatment(ctx, r.app)
	if err != nil {
		return Preview{}, err
	}
	if err := errors.Join(asItIs.include(treatment), asProposed.include(treatment)); err != nil {
		return Preview{}, err
	}
	// From a day earlier, so that the first requests meet the budgets that they really met.
	batch := reports.RequestsAfterParams{AppID: r.app, AfterTime: since.Add(-day), Most: previewBatch}
	for {
		rows, err := r.db.RequestsAfter(ctx, batch)
		if err != nil {
			return Preview{}, fmt.Errorf("read past requests: %w", err)
		}
		if len(rows) == 0 {
			return Preview{Requests: asItIs.requests, Current: asItIs.totals(), Proposed: asProposed.totals(), Experiment: asItIs.experiment}, nil
		}
		for _, row := range rows {
			asItIs.play(row)
			asProposed.play(row)
		}
		last := rows[len(rows)-1].Receipt
		batch.AfterTime = last.CreatedAt
		batch.AfterID = last.CommandID
		asItIs.forgetBefore(last.CreatedAt.Add(-day))
		asProposed.forgetBefore(last.CreatedAt.Add(-day))
	}
}
