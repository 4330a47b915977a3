package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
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

// ForUser says which settings apply to a person. Whatever decides about one asks here, with the newest
// version that its own read has seen. Today that version applies to everyone.
func (st *Store) ForUser(ctx context.Context, _ uuid.UUID, newestVersion int) (*Settings, error) {
	return st.Version(ctx, newestVersion)
}

// Current returns the newest version, for what concerns the whole installation.
func (st *Store) Current(ctx context.Context) (*Settings, error) {
	version, err := st.reader.SettingsNewestVersion(ctx)
	if err != nil {
		return nil, fmt.Errorf("find the newest settings: %w", err)
	}
	return st.Version(ctx, version)
}

// Version returns one version.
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
	s, err := Decode(version, row.Content)
	if err != nil {
		return nil, err
	}
	st.known.Store(version, s)
	return s, nil
}

// ChangeIn returns what one version did to one setting.
func (st *Store) ChangeIn(ctx context.Context, version int, name string) (Change, error) {
	saved, err := st.Version(ctx, version)
	if err != nil {
		return Change{}, err
	}
	earlier, err := st.Version(ctx, max(version-1, 1))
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

// StoreDefaults fills in the first version of a database that was just made, so that a later change of
// a default leaves this installation as it is.
func (st *Store) StoreDefaults(ctx context.Context) error {
	content, err := json.Marshal(Defaults().Values)
	if err != nil {
		return fmt.Errorf("encode the default settings: %w", err)
	}
	if err := st.db.SettingsFillFirst(ctx, content); err != nil {
		return fmt.Errorf("store the default settings: %w", err)
	}
	return nil
}

// Edit is a request to change settings.
type Edit struct {
	Values Values
	// Base is the version that the editor saw. If it is no longer the newest, the edit is refused.
	// Zero means whichever is the newest.
	Base int
	// Owner says that the editor may change the settings that are for owners only.
	Owner bool
	Act   audit.Act
	// NeedsNote refuses a change whose Act doesn't say why.
	NeedsNote bool
}

// Save adds a version, unless the edit changes nothing, and returns the newest.
func (st *Store) Save(ctx context.Context, edit Edit) (*Settings, error) {
	return postgres.InTx(ctx, st.db, func(tx *postgres.Tx) (*Settings, error) {
		if err := tx.LockNamed(ctx, "settings"); err != nil {
			return nil, fmt.Errorf("lock the settings: %w", err)
		}
		current, err := st.In(tx).Current(ctx)
		if err != nil {
			return nil, err
		}
		next, err := current.With(edit.Values)
		if err != nil {
			return nil, err
		}
		changes := next.ChangesFrom(current)
		if len(changes) == 0 {
			return current, nil
		}
		if err := edit.check(changes, current.Version); err != nil {
			return nil, err
		}
		next.Version = current.Version + 1
		return next, insertVersion(ctx, tx, next, changes, edit.Act)
	})
}

func (edit Edit) check(changes []Change, newest int) error {
	for _, change := range changes {
		if change.Field.OwnerOnly && !edit.Owner {
			return problem.New(problem.Forbidden, "Only an owner may change %s.", change.Field.Name)
		}
	}
	if edit.Base != 0 && edit.Base != newest {
		return problem.New(problem.Conflict, "Someone saved version %d while you were editing.", newest)
	}
	hasNote := edit.Act.Reason != ""
	if (edit.NeedsNote || hasNote) && edit.Act.RequireReason() != nil {
		return Errors{"note": "say why, in one line of at most 500 characters"}
	}
	return nil
}

func insertVersion(ctx context.Context, tx *postgres.Tx, s *Settings, changes []Change, act audit.Act) error {
	content, err := json.Marshal(s.Values)
	if err != nil {
		return fmt.Errorf("encode the settings: %w", err)
	}
	err = tx.SettingsInsert(ctx, queries.SettingsInsertParams{Version: s.Version, Content: content, Author: act.Actor, Note: act.Reason})
	if err != nil {
		return fmt.Errorf("insert settings version %d: %w", s.Version, err)
	}
	var names []string
	for _, change := range changes {
		names = append(names, change.Field.Name)
	}
	subject := fmt.Sprintf("version %d: %s", s.Version, strings.Join(names, ", "))
	return act.Record(ctx, tx, audit.SettingsChange, subject, nil)
}
