package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"counterfoil/internal/analytics"
	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// Latest returns up to so many of an app's experiments, the newest first.
func (s *Store) Latest(ctx context.Context, app ledger.AppID, most int) ([]Experiment, error) {
	rows, err := s.db.ExperimentsOfApp(ctx, app, most)
	if err != nil {
		return nil, fmt.Errorf("list the experiments: %w", err)
	}
	now, err := s.db.Now(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the time: %w", err)
	}
	experiments := make([]Experiment, len(rows))
	for i, row := range rows {
		if experiments[i], err = experimentOf(row); err != nil {
			return nil, err
		}
		experiments[i].ReadAt = now
		if err := s.readVariants(ctx, app, &experiments[i]); err != nil {
			return nil, err
		}
	}
	return experiments, nil
}

func experimentOf(row queries.Experiment) (Experiment, error) {
	var current, proposed settings.Settings
	if err := errors.Join(json.Unmarshal(row.ControlValues, &current.Values), json.Unmarshal(row.TreatmentValues, &proposed.Values)); err != nil {
		return Experiment{}, fmt.Errorf("read the values of experiment %d: %w", row.ID, err)
	}
	return Experiment{
		ID:           row.ID,
		Changes:      proposed.ChangesFrom(&current),
		Share:        row.Share,
		Points:       row.Difference,
		Planned:      row.Planned,
		TimeToVerify: row.TimeToVerify,
		Author:       row.Author,
		Note:         row.Note,
		StartedAt:    row.StartedAt,
		EndedAt:      row.EndedAt,
		Kept:         row.Kept,
	}, nil
}

func (s *Store) readVariants(ctx context.Context, app ledger.AppID, e *Experiment) error {
	variants, err := s.db.ExperimentVariants(ctx, e.ID)
	if err != nil {
		return fmt.Errorf("read the sides of experiment %d: %w", e.ID, err)
	}
	for _, row := range variants {
		variant := Variant{People: row.People, Verified: row.Verified, Mails: row.Mails, Bounced: row.Bounced, Complained: row.Complained}
		if row.IsTreatment {
			e.Treatment = variant
		} else {
			e.Control = variant
		}
	}
	since := e.StartedAt.Add(-day).UTC()
	started, err := s.db.CountsByLabelSince(ctx, queries.CountsByLabelSinceParams{AppID: app, Metric: string(analytics.StartedByVariant), Since: since})
	if err != nil {
		return fmt.Errorf("count who has started in experiment %d: %w", e.ID, err)
	}
	for _, row := range started {
		switch row.Label {
		case analytics.VariantLabel(e.ID, true):
			e.Treatment.Started = row.Total
		case analytics.VariantLabel(e.ID, false):
			e.Control.Started = row.Total
		}
	}
	return nil
}
