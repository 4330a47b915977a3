package main

import (
	"context"
	"errors"
	"fmt"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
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
}

func (cmd appAdd) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		app, err := apps.NewStore(db).Add(ctx, cmd.Slug, cmd.Name, auditlog.CommandLine)
		if err != nil {
			return err
		}
		fmt.Printf("The app was added. Give --app %s to the commands that concern one app, such as settings and api-keys.\n", app.Slug)
		return nil
	})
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
