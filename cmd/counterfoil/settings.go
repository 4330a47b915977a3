package main

import (
	"context"
	"errors"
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
	File  *os.File `arg:"" help:"One NAME=VALUE on each line, or - for standard input. Settings that it leaves out stay as they are."`
	Check bool     `help:"Save nothing. Print what differs, and exit with 1 if something does."`
	Note  string   `help:"Why, for the history."`
	In    inApp    `embed:""`
}

func (cmd settingsApply) Run(ctx context.Context) error {
	return cmd.In.withSettings(ctx, func(store *settings.Store, current *settings.Settings) error {
		file, err := settings.ReadFile(cmd.File, current)
		if err != nil {
			return nothingSaved(err)
		}
		edit := editOf(file.Values, cmd.Note)
		if cmd.Check {
			return file.WithLines(checkSettings(ctx, store, current.App, edit))
		}
		_, err = saveAndPrint(ctx, store, current.App, edit)
		return file.WithLines(err)
	})
}

func checkSettings(ctx context.Context, store *settings.Store, app ledger.AppID, edit settings.Edit) error {
	changes, err := store.Check(ctx, app, edit)
	if err != nil {
		return err
	}
	printChanges(changes)
	if len(changes) > 0 {
		return errors.New("the settings differ from the file")
	}
	fmt.Println("The settings are as the file has them.")
	return nil
}
