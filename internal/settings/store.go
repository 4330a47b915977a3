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

// Store reads and saves settings versions. Versions are immutable, so each node caches the versions that it has read, and
// asks the database only for the number of the newest.
type Store struct {
	db     *postgres.DB
	reader *queries.Queries
	known  *sync.Map // of version to *Settings
	// noLimits is copied to every version that the store reads.
	noLimits bool
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB) *Store {
	return &Store{db: db, reader: db.Queries, known: &sync.Map{}}
}

// WithoutLimits returns a store whose versions all have NoLimits set, for counterfoil dev --no-limits.
func (st *Store) WithoutLimits() *Store {
	unlimited := NewStore(st.db)
	unlimited.noLimits = true
	return unlimited
}

// NoLimits reports whether WithoutLimits made this store.
func (st *Store) NoLimits() bool { return st.noLimits }

// In returns a store that shares this cache but reads through tx. Code inside a transaction must use it. Otherwise the
// read needs a second connection, and the pool deadlocks when every connection is held by such a transaction.
func (st *Store) In(tx *postgres.Tx) *Store {
	return &Store{db: st.db, reader: tx.Queries, known: st.known, noLimits: st.noLimits}
}

// InForce holds the numbers of the settings versions that apply to an app at one moment. Code that makes a decision about
// a person reads it together with the other facts for that decision.
type InForce struct {
	Newest int
	// Experiment is the running experiment's id, or nil. Share percent of new people then get the version numbered Treatment.
	Experiment *int
	Treatment  int
	Share      int
}

// For returns the number of the settings version that applies to a person in this variant of an experiment. The running experiment's
// treatment group gets the version under test, and everyone else gets the newest version.
func (f InForce) For(variant ledger.Variant) int {
	if variant.IsTreatment && f.Experiment != nil && *variant.Experiment == *f.Experiment {
		return f.Treatment
	}
	return f.Newest
}

// InForce reads the numbers of the settings versions that now apply to an app: the newest, and any that an experiment is testing.
func (st *Store) InForce(ctx context.Context, app ledger.AppID) (InForce, error) {
	row, err := st.reader.SettingsInForce(ctx, app)
	if err != nil {
		return InForce{}, fmt.Errorf("find the newest settings: %w", err)
	}
	return InForce{Newest: row.Newest, Experiment: row.Experiment, Treatment: row.TreatmentVersion, Share: row.TreatmentShare}, nil
}

// Current returns an app's newest version. It ignores experiments, so use it only for work that is not about a particular person.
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
	s.TreatmentOf, s.NoLimits = row.Experiment, st.noLimits
	st.known.Store(version, s)
	return s, nil
}

// VersionIn returns one of an app's settings versions, for a number that a user supplied. It answers "not found" for a version that belongs
// to another app or to an experiment's treatment.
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

// ChangeIn returns the change that a version made to the named setting, or "not found" if it left the setting as it was.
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
