package settings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"counterfoil/internal/audit"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// Store reads and saves versions. A version never changes, so each node keeps those it has read,
// and asks the database only which is the newest.
type Store struct {
	db       *postgres.DB
	versions sync.Map // of int to *Settings
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB) *Store { return &Store{db: db} }

// Current returns the newest version, through q so that a transaction needs no second connection.
func (st *Store) Current(ctx context.Context, q *queries.Queries) (*Settings, error) {
	version, err := q.SettingsNewestVersion(ctx)
	if err != nil {
		return nil, err
	}
	return st.Version(ctx, q, version)
}

// Version returns one version.
func (st *Store) Version(ctx context.Context, q *queries.Queries, version int) (*Settings, error) {
	if kept, ok := st.versions.Load(version); ok {
		return kept.(*Settings), nil
	}
	row, err := q.SettingsGet(ctx, version)
	if postgres.NoRows(err) {
		return nil, problem.New(problem.NotFound, "There is no settings version %d.", version)
	}
	if err != nil {
		return nil, err
	}
	var values Values
	if err := json.Unmarshal(row.Content, &values); err != nil {
		return nil, err
	}
	s, err := Parse(values)
	if err != nil {
		return nil, fmt.Errorf("settings version %d: %s", version, err.Error())
	}
	s.Version = version
	st.versions.Store(version, s)
	return s, nil
}

// Edit is a request to change settings.
type Edit struct {
	Values Values
	// Base is the version that the editor saw. If it is no longer the newest, the edit is refused.
	// Zero means whichever is the newest.
	Base  int
	Owner bool
	Act   audit.Act
	// NeedsNote refuses a change whose Act doesn't say why.
	NeedsNote bool
}

// Save adds a version, unless the edit changes nothing, and returns the newest.
func (st *Store) Save(ctx context.Context, edit Edit) (saved *Settings, err error) {
	err = st.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockNamed(ctx, "settings"); err != nil {
			return err
		}
		current, err := st.Current(ctx, tx.Queries)
		if err != nil {
			return err
		}
		next, err := current.With(edit.Values)
		if err != nil {
			return err
		}
		changes := next.ChangesFrom(current)
		if saved = current; len(changes) == 0 {
			return nil
		}
		var names []string
		for _, change := range changes {
			if change.Field.OwnerOnly && !edit.Owner {
				return problem.New(problem.Forbidden, "Only an owner may change %s.", change.Field.Name)
			}
			names = append(names, change.Field.Name)
		}
		if edit.Base != 0 && edit.Base != current.Version {
			return problem.New(problem.Conflict, "Someone saved version %d while you were editing.", current.Version)
		}
		if err := edit.Act.RequireReason(); err != nil && (edit.NeedsNote || edit.Act.Reason != "") {
			return Errors{"note": "say why, in one line of at most 500 characters"}
		}
		saved, next.Version = next, current.Version+1
		content, err := json.Marshal(next.Values)
		return errors.Join(err,
			tx.SettingsInsert(ctx, queries.SettingsInsertParams{Version: next.Version, Content: content, Author: edit.Act.Actor, Note: edit.Act.Reason}),
			edit.Act.Record(ctx, tx, audit.SettingsChange, fmt.Sprintf("version %d: %s", next.Version, strings.Join(names, ", ")), nil))
	})
	return saved, err
}
