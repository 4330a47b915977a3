package main

// What the commands that save changes share.

import (
	"context"
	"errors"
	"fmt"
	"os"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

func (in inApp) withSettings(ctx context.Context, work func(*settings.Store, *settings.Settings) error) error {
	return in.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		store := settings.NewStore(db)
		current, err := store.Current(ctx, app.ID)
		if err != nil {
			return err
		}
		return work(store, current)
	})
}

func (in inApp) export(ctx context.Context, document string) error {
	return in.withSettings(ctx, func(_ *settings.Store, current *settings.Settings) error {
		_, err := fmt.Print(current.Export(document))
		return err
	})
}

// saving is the flags of a command that saves a file.
type saving struct {
	Check bool   `help:"Save nothing. Print what differs, and exit with 1 if something does."`
	Note  string `help:"Why, for the history."`
	In    inApp  `embed:""`
}

// save prints what the values change, and saves them unless it is only to check.
func (s saving) save(ctx context.Context, store *settings.Store, app ledger.AppID, values settings.Values) error {
	if s.Check {
		return checkSettings(ctx, store, app, editOf(values, s.Note))
	}
	saved, err := store.Save(ctx, app, editOf(values, s.Note))
	if err != nil {
		return err
	}
	printChanges(saved.Changes)
	printVersion(saved)
	return nil
}

// saveDocument removes the document if its content is empty.
func (s saving) saveDocument(ctx context.Context, name, content string) error {
	return s.In.withSettings(ctx, func(store *settings.Store, current *settings.Settings) error {
		err := s.save(ctx, store, current.App, settings.Values{name: content})
		if faults, isRefused := errors.AsType[settings.Errors](err); isRefused && faults[name] != "" {
			return nothingSaved(errors.New(faults[name]))
		}
		return err
	})
}

func nothingSaved(err error) error { return fmt.Errorf("nothing was saved:\n%w", err) }

func editOf(values settings.Values, note string) settings.Edit {
	return settings.Edit{Values: values, Owner: true, Act: actWithReason(note), ConsoleURLs: consoleURLs}
}

func consoleURLs() ([]string, error) {
	console, err := server.ReadAdminURL(os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("check that public_url is not on the console's host: %w", err)
	}
	return []string{console}, nil
}

// actWithReason is how the audit log records a command that was given a reason or a note.
func actWithReason(reason string) auditlog.Act {
	return auditlog.Act{Actor: auditlog.CommandLine.Actor, Reason: text.Trim(reason)}
}

func printVersion(saved settings.Saved) {
	fmt.Printf("The settings are at version %d.\n", saved.Version)
	if warning := saved.Warning(); warning != "" {
		warn(warning)
	}
}

func printChanges(changes []settings.Change) {
	for _, change := range changes {
		for _, detail := range change.Details() {
			fmt.Printf("%s: from %q to %q\n", detail.Name, detail.From, detail.To)
		}
	}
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
