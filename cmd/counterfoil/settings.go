package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

type settingsCommands struct {
	Show  settingsShow  `cmd:"" help:"Print the current settings as NAME=VALUE."`
	Set   settingsSet   `cmd:"" help:"Save a new version with these values changed."`
	Apply settingsApply `cmd:"" help:"The same, from a file such as settings show prints."`
}

type settingsShow struct {
	In inApp `embed:""`
}

func (cmd settingsShow) Run(ctx context.Context) error {
	return cmd.In.withSettings(ctx, func(_ *settings.Store, current *settings.Settings) error {
		return current.Print(os.Stdout)
	})
}

type settingsSet struct {
	Values []string `arg:"" name:"NAME=VALUE" sep:"none"`
	Note   string   `help:"Why, for the history."`
	In     inApp    `embed:""`
}

func parsePairs(pairs []string) (settings.Values, error) {
	values := settings.Values{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%q is not NAME=VALUE; put a value with spaces in quotes", pair)
		}
		name = strings.ToLower(text.Trim(name))
		if earlier, twice := values[name]; twice && earlier != value {
			return nil, fmt.Errorf("%s is given twice; separate a list's items with commas", name)
		}
		values[name] = value
	}
	return values, nil
}

func (cmd settingsSet) Run(ctx context.Context) error {
	values, err := parsePairs(cmd.Values)
	if err != nil {
		return err
	}
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		saved, err := settings.NewStore(db).Save(ctx, app.ID, editOf(values, cmd.Note))
		if err != nil {
			return err
		}
		printVersion(saved)
		return nil
	})
}

type settingsApply struct {
	File   *os.File `arg:"" help:"One NAME=VALUE on each line, or - for standard input. Settings that it leaves out stay as they are."`
	Saving saving   `embed:""`
}

func (cmd settingsApply) Run(ctx context.Context) error {
	return cmd.Saving.In.withSettings(ctx, func(store *settings.Store, current *settings.Settings) error {
		file, err := settings.ReadFile(cmd.File, current)
		if err != nil {
			return nothingSaved(err)
		}
		return file.WithLines(cmd.Saving.save(ctx, store, current.App, file.Values))
	})
}
