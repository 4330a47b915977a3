// Package apps manages a company's products on one installation.
package apps

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

const (
	// maxApps limits the number of apps, because the console's search queries each app in turn.
	maxApps = 100
	// maxName equals the length limit of the product_name setting, because a new app's name becomes its product_name.
	maxName = 60
)

var validSlug = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// List is all of an installation's apps, the oldest first.
type List []ledger.App

// Named returns the app with a slug, ignoring letter case and surrounding spaces. An empty slug means the default app.
func (l List) Named(typed string) (ledger.App, error) {
	slug := CleanSlug(typed)
	if slug == "" {
		slug = ledger.DefaultSlug
	}
	i := slices.IndexFunc(l, func(app ledger.App) bool { return app.Slug == slug })
	if i < 0 {
		return ledger.App{}, problem.New(problem.NotFound, "There is no app %q.", text.Line(slug))
	}
	return l[i], nil
}

// WithID returns the app with this id. It returns the zero App if the app was added after the list was read.
func (l List) WithID(id ledger.AppID) ledger.App {
	for _, app := range l {
		if app.ID == id {
			return app
		}
	}
	return ledger.App{}
}

// CleanSlug normalises a typed slug: it trims spaces and converts to lower case.
func CleanSlug(typed string) string { return strings.ToLower(text.Trim(typed)) }

// Store holds the apps.
type Store struct{ db *postgres.DB }

// NewStore returns a store on db.
func NewStore(db *postgres.DB) *Store { return &Store{db: db} }

// List returns all apps, the oldest first.
func (s *Store) List(ctx context.Context) (List, error) { return list(ctx, s.db.Queries) }

func list(ctx context.Context, q *queries.Queries) (List, error) {
	rows, err := q.AppsList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the apps: %w", err)
	}
	var all List
	for _, row := range rows {
		all = append(all, ledger.App(row))
	}
	return all, nil
}

// Named reads the app with a slug from the database. An empty slug means the default app.
func (s *Store) Named(ctx context.Context, slug string) (ledger.App, error) {
	all, err := s.List(ctx)
	if err != nil {
		return ledger.App{}, err
	}
	return all.Named(slug)
}

// Add creates an app with the default settings. If name is empty, the slug is used as the name.
func (s *Store) Add(ctx context.Context, slug, name string, act auditlog.Act) (ledger.App, error) {
	slug = CleanSlug(slug)
	if !validSlug.MatchString(slug) {
		return ledger.App{}, problem.New(problem.InvalidField, "A slug has 1 to 40 letters from a to z, digits and hyphens, such as web-shop.")
	}
	if name = text.Trim(name); name == "" {
		name = slug
	}
	if err := checkName(name); err != nil {
		return ledger.App{}, err
	}
	return postgres.InTx(ctx, s.db, func(tx *postgres.Tx) (ledger.App, error) { return add(ctx, tx, slug, name, act) })
}

func lockAndList(ctx context.Context, tx *postgres.Tx) (List, error) {
	if err := tx.LockNamed(ctx, "apps"); err != nil {
		return nil, fmt.Errorf("lock the apps: %w", err)
	}
	return list(ctx, tx.Queries)
}

// checkNameIsFree refuses a name that an app other than forSlug already has, ignoring letter case. Operators could not
// tell two such apps apart in the console.
func (l List) checkNameIsFree(name, forSlug string) error {
	for _, app := range l {
		if app.Slug != forSlug && strings.EqualFold(app.Name, name) {
			return problem.New(problem.Conflict, "The app %s has that name already.", app.Slug)
		}
	}
	return nil
}

func add(ctx context.Context, tx *postgres.Tx, slug, name string, act auditlog.Act) (ledger.App, error) {
	earlier, err := lockAndList(ctx, tx)
	if err != nil {
		return ledger.App{}, err
	}
	if len(earlier) >= maxApps {
		return ledger.App{}, problem.New(problem.Conflict, "An installation has at most %d apps.", maxApps)
	}
	if _, err := earlier.Named(slug); err == nil {
		return ledger.App{}, problem.New(problem.Conflict, "There is already an app %q.", slug)
	}
	if err := earlier.checkNameIsFree(name, slug); err != nil {
		return ledger.App{}, err
	}
	row, err := tx.AppInsert(ctx, slug, name)
	if err != nil {
		return ledger.App{}, fmt.Errorf("insert the app: %w", err)
	}
	app := ledger.App(row)
	if err := settings.StoreFirst(ctx, tx, app, act.Actor); err != nil {
		return ledger.App{}, err
	}
	return app, act.Record(ctx, tx, auditlog.AppAdd, slug, nil)
}

func checkName(name string) error {
	if name == "" || !text.Plain(name, maxName) {
		return problem.New(problem.InvalidField, "Give the app a name of 1 to %d characters.", maxName)
	}
	return nil
}

// Rename changes the app's name, which operators see. The slug never changes, because it appears in links that were already sent.
func (s *Store) Rename(ctx context.Context, app ledger.App, name string, act auditlog.Act) error {
	name = text.Trim(name)
	if err := checkName(name); err != nil || name == app.Name {
		return err
	}
	return s.db.Transact(ctx, func(tx *postgres.Tx) error {
		all, err := lockAndList(ctx, tx)
		if err != nil {
			return err
		}
		if err := all.checkNameIsFree(name, app.Slug); err != nil {
			return err
		}
		if err := tx.AppRename(ctx, name, app.ID); err != nil {
			return fmt.Errorf("rename the app: %w", err)
		}
		return act.Record(ctx, tx, auditlog.AppRename, fmt.Sprintf("%s: from %s to %s", app.Slug, app.Name, name), nil)
	})
}

// Close stops an app from starting verifications. Those already started can finish, and the retention job later deletes the app's records.
func (s *Store) Close(ctx context.Context, app ledger.App, act auditlog.Act) error {
	if app.ID == ledger.DefaultApp {
		return problem.New(problem.Conflict, "The default app can't be closed. To stop it, turn public_signup off and revoke its keys.")
	}
	return s.setClosed(ctx, app, true, auditlog.AppClose, act)
}

// Reopen lets a closed app start verifications again. Records that retention has deleted in the meantime are not restored.
func (s *Store) Reopen(ctx context.Context, app ledger.App, act auditlog.Act) error {
	return s.setClosed(ctx, app, false, auditlog.AppReopen, act)
}

func (s *Store) setClosed(ctx context.Context, app ledger.App, closed bool, action auditlog.Action, act auditlog.Act) error {
	return s.db.Transact(ctx, func(tx *postgres.Tx) error {
		changed, err := tx.AppSetClosed(ctx, closed, app.ID)
		if err != nil {
			return fmt.Errorf("%s: %w", action.Words(), err)
		}
		if changed == 0 {
			return nil
		}
		return act.Record(ctx, tx, action, app.Slug, nil)
	})
}
