package settings

import (
	"context"
	"fmt"
	"sync"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// Store reads and saves versions. A version never changes, so each node keeps those that it has read,
// and asks the database only which is the newest.
type Store struct {
	db     *postgres.DB
	reader *queries.Queries
	known  *sync.Map // of version to *Settings
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB) *Store {
	return &Store{db: db, reader: db.Queries, known: &sync.Map{}}
}

// In returns the same store, reading through a transaction. Whoever holds one must use this: if all
// transactions waited for a second connection, none would get one.
func (st *Store) In(tx *postgres.Tx) *Store {
	return &Store{db: st.db, reader: tx.Queries, known: st.known}
}

// InForce names an app's versions at one moment. Whatever decides about a person reads this with its other facts.
type InForce struct {
	Newest int
	// Experiment is nil unless one is running. Its proposed side has the version Trial, and Share percent of new people.
	Experiment *int
	Treatment  int
	Share      int
}

// For is the version that applies to someone.
func (f InForce) For(variant ledger.Variant) int {
	if variant.IsTreatment && f.Experiment != nil && *variant.Experiment == *f.Experiment {
		return f.Treatment
	}
	return f.Newest
}

// InForce reads which versions are in force for an app.
func (st *Store) InForce(ctx context.Context, app ledger.AppID) (InForce, error) {
	row, err := st.reader.SettingsInForce(ctx, app)
	if err != nil {
		return InForce{}, fmt.Errorf("find the newest settings: %w", err)
	}
	return InForce{Newest: row.Newest, Experiment: row.Experiment, Treatment: row.TreatmentVersion, Share: row.TreatmentShare}, nil
}

// Current returns an app's newest version, for what concerns no one person.
func (st *Store) Current(ctx context.Context, app ledger.AppID) (*Settings, error) {
	inForce, err := st.InForce(ctx, app)
	if err != nil {
		return nil, err
	}
	return st.Version(ctx, inForce.Newest)
}

// Version returns the settings with this number, whichever app has them. Versions are numbered across all apps.
func (st *Store) Version(ctx context.Context, version int) (*Settings, error) {
	if known, ok := st.known.Load(version); ok {
		return known.(*Settings), nil
	}
	row, err := st.reader.SettingsGet(ctx, version)
	if postgres.NoRows(err) {
		return nil, problem.New(problem.NotFound, "There is no settings version %d.", version)
	}
	if err != nil {
		return nil, fmt.Errorf("read settings version %d: %w", version, err)
	}
	s, err := Decode(row.AppID, version, row.Content)
	if err != nil {
		return nil, err
	}
	s.TreatmentOf = row.Experiment
	st.known.Store(version, s)
	return s, nil
}

// VersionIn is Version for a number that came from a request. Another app's version is not found, nor is an experiment's.
func (st *Store) VersionIn(ctx context.Context, app ledger.AppID, version int) (*Settings, error) {
	s, err := st.Version(ctx, version)
	switch {
	case err != nil:
		return nil, err
	case s.App != app:
		return nil, problem.New(problem.NotFound, "Settings version %d is another app's.", version)
	case s.TreatmentOf != nil:
		return nil, problem.New(problem.NotFound, "Settings version %d is only an experiment's.", version)
	}
	return s, nil
}

// Before returns the version that s replaced. For an app's first version, it returns that version.
func (st *Store) Before(ctx context.Context, s *Settings) (*Settings, error) {
	version, err := st.reader.SettingsVersionBefore(ctx, s.Version, s.App)
	if err != nil {
		return nil, fmt.Errorf("find the settings before version %d: %w", s.Version, err)
	}
	return st.Version(ctx, version)
}

// ChangeIn returns what one version did to one setting.
func (st *Store) ChangeIn(ctx context.Context, app ledger.AppID, version int, name string) (Change, error) {
	saved, err := st.VersionIn(ctx, app, version)
	if err != nil {
		return Change{}, err
	}
	earlier, err := st.Before(ctx, saved)
	if err != nil {
		return Change{}, err
	}
	for _, change := range saved.ChangesFrom(earlier) {
		if change.Field.Name == name {
			return change, nil
		}
	}
	return Change{}, problem.New(problem.NotFound, "Version %d did not change that setting.", version)
}
