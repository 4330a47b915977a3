package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// appFlag is the --app flag of each command that concerns one app.
type appFlag struct {
	App string `placeholder:"SLUG" default:"default" help:"The app, if there are several."`
}

// withApp opens the database, finds the app that --app names, and calls work with both.
func (in appFlag) withApp(ctx context.Context, work func(*postgres.DB, ledger.App) error) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		app, err := in.find(ctx, db)
		if err != nil {
			return err
		}
		return work(db, app)
	})
}

func (in appFlag) find(ctx context.Context, db *postgres.DB) (ledger.App, error) {
	// Refuse an empty slug: a script that passes an unset variable must not act on the default app by accident.
	if apps.CleanSlug(in.App) == "" {
		return ledger.App{}, errors.New("the app's slug is empty: counterfoil apps list shows them")
	}
	return apps.NewStore(db).Named(ctx, in.App)
}

type appCommands struct {
	Add    appAdd    `cmd:"" help:"Add an app, with the default settings."`
	List   appList   `cmd:"" help:"List the apps: slug, state and name."`
	Close  appClose  `cmd:"" help:"Stop new verifications, and let retention take the rest."`
	Reopen appReopen `cmd:"" help:"Open a closed app again."`
}

type appAdd struct {
	Slug string `arg:"" help:"Its name in links and commands, such as shop. It can't be changed."`
	Name string `help:"Its name in the console, and its first product_name. The default is the slug."`

	Repeat ifMissingFlag `embed:""`
}

func (cmd appAdd) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		store := apps.NewStore(db)
		compare := func() (bool, error) { return cmd.compare(ctx, store) }
		return cmd.Repeat.addOrCompare("The app "+apps.CleanSlug(cmd.Slug), compare, func() error {
			app, err := store.Add(ctx, cmd.Slug, cmd.Name, auditlog.CommandLine)
			if err != nil {
				return err
			}
			fmt.Printf("The app was added. Give --app %s to the commands that concern one app, such as settings and api-keys.\n", app.Slug)
			return nil
		})
	})
}

// compare looks at the name only if --name was given, since the name is a label that an owner may change in the console.
func (cmd appAdd) compare(ctx context.Context, store *apps.Store) (exists bool, err error) {
	all, err := store.List(ctx)
	i := slices.IndexFunc(all, func(app ledger.App) bool { return app.Slug == apps.CleanSlug(cmd.Slug) })
	if err != nil || i < 0 {
		return false, err
	}
	switch app, name := all[i], text.Trim(cmd.Name); {
	case app.IsClosed():
		return true, problem.New(problem.Conflict, "The app %s exists, but it is closed. To open it, use apps reopen.", app.Slug)
	case name != "" && name != app.Name:
		return true, problem.New(problem.Conflict, "The app %s exists, but its name is %q. The console can rename it.", app.Slug, app.Name)
	}
	return true, nil
}

type appList struct{}

func (appList) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		all, err := apps.NewStore(db).List(ctx)
		for _, app := range all {
			state := "open"
			if app.IsClosed() {
				state = "closed"
			}
			fmt.Printf("%s\t%s\t%s\n", app.Slug, state, app.Name)
		}
		return err
	})
}

type appClose struct {
	Slug string `arg:""`
}

func (cmd appClose) Run(ctx context.Context) error {
	return appFlag{App: cmd.Slug}.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		return apps.NewStore(db).Close(ctx, app, auditlog.CommandLine)
	})
}

type appReopen struct {
	Slug string `arg:""`
}

func (cmd appReopen) Run(ctx context.Context) error {
	return appFlag{App: cmd.Slug}.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		return apps.NewStore(db).Reopen(ctx, app, auditlog.CommandLine)
	})
}
