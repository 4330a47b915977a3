package settings

// While an experiment runs, an app has two versions in force: its newest, and that with the proposed values on top.

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Treatment is the proposed side of a running experiment.
type Treatment struct {
	Experiment int
	Values     Values
	Share      int
	Note       string
	// TimeToVerify is how long after their start a person is counted.
	TimeToVerify time.Duration
}

// Treatment is nil unless the app has an experiment running.
func (st *Store) Treatment(ctx context.Context, app ledger.AppID) (*Treatment, error) {
	return readTreatment(ctx, st.reader, app)
}

func readTreatment(ctx context.Context, q *queries.Queries, app ledger.AppID) (*Treatment, error) {
	row, err := q.ExperimentRunning(ctx, app)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look for a running experiment: %w", err)
	}
	treatment := &Treatment{Experiment: row.ID, Share: row.Share, Note: row.Note, TimeToVerify: row.TimeToVerify}
	if err := json.Unmarshal(row.TreatmentValues, &treatment.Values); err != nil {
		return nil, fmt.Errorf("read the values of experiment %d: %w", row.ID, err)
	}
	return treatment, nil
}

// Begin makes the trial's version from an app's newest, and puts it in force. The caller holds the lock.
func (t Treatment) Begin(ctx context.Context, tx *postgres.Tx, newest *Settings, author string) error {
	proposed, err := newest.With(t.Values)
	if err != nil {
		return err
	}
	proposed.TreatmentOf = &t.Experiment
	note := fmt.Sprintf("Experiment %d", t.Experiment)
	if t.Note != "" {
		note += ": " + t.Note
	}
	version, err := insertVersion(ctx, tx, proposed, auditlog.Act{Actor: author, Reason: note})
	if err != nil {
		return err
	}
	err = tx.AppSetTreatment(ctx, queries.AppSetTreatmentParams{ID: newest.App, Experiment: &t.Experiment, TreatmentVersion: version, TreatmentShare: t.Share})
	if err != nil {
		return fmt.Errorf("put the experiment in force: %w", err)
	}
	return nil
}

// treatmentBeside returns the running trial, if any. It refuses a change that would spoil it.
func treatmentBeside(ctx context.Context, q *queries.Queries, next *Settings, changes []Change) (*Treatment, error) {
	treatment, err := readTreatment(ctx, q, next.App)
	if treatment == nil {
		return nil, err
	}
	// Pruning would take the unverified before they are counted.
	if least := treatment.TimeToVerify + day; next.Retention < least {
		return nil, Errors{"retention": fmt.Sprintf("experiment %d needs at least %s: keep or discard it first", treatment.Experiment, FormatDuration(least))}
	}
	for _, change := range changes {
		if _, isTested := treatment.Values[change.Field.Name]; isTested {
			return nil, Errors{change.Field.Name: fmt.Sprintf("experiment %d is testing this: keep or discard it first", treatment.Experiment)}
		}
	}
	return treatment, nil
}
