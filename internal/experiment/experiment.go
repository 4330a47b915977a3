// Package experiment runs A/B tests of settings: it gives proposed values to a share of new people, and measures the
// change in conversion. The send transaction assigns each person's variant. docs/guides/experiments.md gives the method.
package experiment

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"counterfoil/internal/analytics"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// Store starts, reads and stops experiments.
type Store struct {
	db       *postgres.DB
	settings *settings.Store
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB, store *settings.Store) *Store { return &Store{db: db, settings: store} }

// Start starts an experiment, and returns its id and its plan. The act's reason becomes the experiment's note, and may be empty.
func (s *Store) Start(ctx context.Context, app ledger.AppID, proposal Proposal, act auditlog.Act) (id int, plan Plan, err error) {
	if err := settings.CheckNote(act, false); err != nil {
		return 0, Plan{}, err
	}
	analytics.CatchUp(ctx, s.db)
	err = s.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := settings.Lock(ctx, tx); err != nil {
			return err
		}
		if plan, err = makePlan(ctx, tx.Queries, s.settings.In(tx), app, proposal); err != nil {
			return err
		}
		if proposal.Shown != "" && proposal.Shown != plan.Terms() {
			return problem.New(problem.Conflict, "Nothing was started, since your changes make another plan. Read it, and press Start again.")
		}
		id, err = start(ctx, tx, plan, act)
		return err
	})
	return id, plan, err
}

func start(ctx context.Context, tx *postgres.Tx, plan Plan, act auditlog.Act) (int, error) {
	current, proposed := settings.Values{}, settings.Values{}
	var names []string
	for _, change := range plan.Changes {
		current[change.Field.Name] = change.From
		proposed[change.Field.Name] = change.To
		names = append(names, change.Field.Name)
	}
	controlJSON, _ := json.Marshal(current) // a map of strings always encodes
	treatmentJSON, _ := json.Marshal(proposed)
	id, err := tx.ExperimentInsert(ctx, queries.ExperimentInsertParams{
		AppID:           plan.current.App,
		ControlValues:   controlJSON,
		TreatmentValues: treatmentJSON,
		Share:           plan.Share,
		Difference:      plan.Points,
		Planned:         plan.People,
		TimeToVerify:    plan.TimeToVerify,
		Author:          act.Actor,
		Note:            act.Reason,
	})
	if err != nil {
		return 0, fmt.Errorf("insert the experiment: %w", err)
	}
	treatment := settings.Treatment{Experiment: id, Values: proposed, Share: plan.Share, Note: act.Reason, TimeToVerify: plan.TimeToVerify}
	if err := treatment.Begin(ctx, tx, plan.current, act.Actor); err != nil {
		return 0, err
	}
	subject := fmt.Sprintf("experiment %d, on %d%%: %s", id, plan.Share, strings.Join(names, ", "))
	return id, act.RecordIn(ctx, tx, plan.current.App, auditlog.ExperimentStart, subject)
}

// Stop ends the app's running experiment. It refuses if id names any other experiment, so a stale page cannot stop a later experiment. If
// keep is true, the tested values are saved for everyone. Either way, both variants then get the app's newest settings.
func (s *Store) Stop(ctx context.Context, app ledger.AppID, id int, keep bool, act auditlog.Act) error {
	return s.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := settings.Lock(ctx, tx); err != nil {
			return err
		}
		treatment, err := s.settings.In(tx).Treatment(ctx, app)
		if err != nil {
			return err
		}
		if treatment == nil || treatment.Experiment != id {
			return problem.New(problem.Conflict, "Experiment %d is not running: someone has already kept or discarded it. Nothing was changed.", id)
		}
		if err := tx.ExperimentEnd(ctx, keep, id); err != nil {
			return fmt.Errorf("end the experiment: %w", err)
		}
		if err := tx.AppSetTreatment(ctx, queries.AppSetTreatmentParams{ID: app}); err != nil {
			return fmt.Errorf("take the experiment out of force: %w", err)
		}
		subject := fmt.Sprintf("experiment %d", id)
		if !keep {
			return act.RecordIn(ctx, tx, app, auditlog.ExperimentDiscard, subject)
		}
		if err := s.saveTreatment(ctx, tx, app, *treatment, act.Actor); err != nil {
			return err
		}
		return act.RecordIn(ctx, tx, app, auditlog.ExperimentKeep, subject)
	})
}

// CheckReasonToStop refuses an act without a reason if the experiment with this id is running and has no result. Stopping can't be
// undone, so the console uses it to keep a stray tap from ending an experiment.
func (s *Store) CheckReasonToStop(ctx context.Context, app ledger.AppID, id int, act auditlog.Act) error {
	latest, err := s.Latest(ctx, app, 1)
	if err != nil {
		return err
	}
	if len(latest) > 0 && latest[0].ID == id && latest[0].IsRunning() && !latest[0].HasResult() {
		return act.RequireReason()
	}
	return nil
}

// StopWords returns the message that tells an operator that an experiment was kept or discarded.
func StopWords(id int, kept bool) string {
	if kept {
		return fmt.Sprintf("Experiment %d was kept. Its values are now everyone's.", id)
	}
	return fmt.Sprintf("Experiment %d was discarded. Everyone has the current values again.", id)
}

func (s *Store) saveTreatment(ctx context.Context, tx *postgres.Tx, app ledger.AppID, treatment settings.Treatment, author string) error {
	current, err := s.settings.In(tx).Current(ctx, app)
	if err != nil {
		return err
	}
	act := auditlog.Act{Actor: author, Reason: fmt.Sprintf("Kept from experiment %d", treatment.Experiment)}
	_, err = settings.SaveOver(ctx, tx, current, settings.Edit{Values: treatment.Values, Act: act})
	return err
}
