package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/postgres"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

type settingsCommands struct {
	Show  settingsShow  `cmd:"" help:"Print the current settings as NAME=VALUE."`
	Set   settingsSet   `cmd:"" help:"Save a new version with these values changed."`
	Apply settingsApply `cmd:"" help:"The same, from a file such as settings show prints."`
}

type settingsShow struct {
	In appFlag `embed:""`
}

func (cmd settingsShow) Run(ctx context.Context) error {
	return cmd.In.withSettings(ctx, func(_ *settings.Store, current *settings.Settings) error {
		return current.Print(os.Stdout)
	})
}

type settingsSet struct {
	Values []string `arg:"" name:"NAME=VALUE" sep:"none"`
	Note   string   `help:"Why, for the history."`
	In     appFlag  `embed:""`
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
	File   *os.File  `arg:"" help:"One NAME=VALUE on each line, or - for standard input. Settings that it leaves out stay as they are."`
	Saving saveFlags `embed:""`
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

type wordingCommands struct {
	List   wordingList   `cmd:"" help:"List the languages, and how many messages of its own the app has in each."`
	Export wordingExport `cmd:"" help:"Print a language's messages as TOML."`
	Import wordingImport `cmd:"" help:"Make a file's messages the app's own in a language, in place of those that it has."`
	Remove wordingRemove `cmd:"" help:"Go back to Counterfoil's messages in a language, or remove one that was added."`
}

// languageCode is a command-line argument that is normalised to the canonical spelling of a language code.
type languageCode string

func (code *languageCode) UnmarshalText(typed []byte) error {
	clean, err := locale.ParseCode(string(typed))
	*code = languageCode(clean)
	return err
}

type wordingList struct {
	In appFlag `embed:""`
}

func (cmd wordingList) Run(ctx context.Context) error {
	return cmd.In.withSettings(ctx, func(_ *settings.Store, current *settings.Settings) error {
		for _, code := range current.Wording.Languages() {
			fmt.Printf("%s\t%s\t%d\n", code, locale.NameOf(code), len(current.Wording.Own(code)))
		}
		return nil
	})
}

type wordingExport struct {
	Language languageCode `arg:"" name:"LANG" help:"A language's code, such as it or pt-PT. It need not be one that ships."`
	In       appFlag      `embed:""`
}

func (cmd wordingExport) Run(ctx context.Context) error {
	return cmd.In.export(ctx, settings.WordingName(string(cmd.Language)))
}

type wordingImport struct {
	Language languageCode `arg:"" name:"LANG" help:"A language's code, such as it or pt-PT. It need not be one that ships."`
	File     *os.File     `arg:"" help:"Any part of what wording export prints, or - for standard input."`
	Saving   saveFlags    `embed:""`
}

func (cmd wordingImport) Run(ctx context.Context) error {
	content, err := text.Read(cmd.File, settings.MaxFile)
	if err != nil {
		return nothingSaved(err)
	}
	code := string(cmd.Language)
	own, err := settings.ParseWordingFile(code, content)
	if err != nil {
		return nothingSaved(err)
	}
	return cmd.Saving.saveDocument(ctx, settings.WordingName(code), own.Encode())
}

type wordingRemove struct {
	Language languageCode `arg:"" name:"LANG"`
	Saving   saveFlags    `embed:""`
}

func (cmd wordingRemove) Run(ctx context.Context) error {
	return cmd.Saving.saveDocument(ctx, settings.WordingName(string(cmd.Language)), "")
}

type themeCommands struct {
	Export themeExport `cmd:"" help:"Print the style sheet, or the mail's layout. Without a layout, it prints one to begin from."`
	Import themeImport `cmd:"" help:"Save a .css file as the pages' style sheet, or an .html file as the mail's layout."`
	Remove themeRemove `cmd:"" help:"Go back to Counterfoil's style, or to its layout."`
}

// themeDocuments maps a file extension to the name of the setting that stores such a file.
var themeDocuments = map[string]string{"css": settings.Stylesheet, "html": settings.MailLayout, "htm": settings.MailLayout}

type themeExport struct {
	Kind string  `arg:"" enum:"css,html" help:"css or html."`
	In   appFlag `embed:""`
}

func (cmd themeExport) Run(ctx context.Context) error {
	return cmd.In.export(ctx, themeDocuments[cmd.Kind])
}

type themeImport struct {
	File   *os.File  `arg:""`
	Saving saveFlags `embed:""`
}

func (cmd themeImport) Run(ctx context.Context) error {
	ending := strings.TrimPrefix(filepath.Ext(cmd.File.Name()), ".")
	name, known := themeDocuments[strings.ToLower(ending)]
	if !known {
		return nothingSaved(errors.New("the file's name must end in .css or .html, which says what it is for"))
	}
	content, err := text.Read(cmd.File, settings.MaxFile)
	if err != nil {
		return nothingSaved(err)
	}
	if err := settings.CheckThemeFile(content); err != nil {
		return nothingSaved(err)
	}
	return cmd.Saving.saveDocument(ctx, name, content)
}

type themeRemove struct {
	Kind   string    `arg:"" enum:"css,html" help:"css or html."`
	Saving saveFlags `embed:""`
}

func (cmd themeRemove) Run(ctx context.Context) error {
	return cmd.Saving.saveDocument(ctx, themeDocuments[cmd.Kind], "")
}

func (in appFlag) withSettings(ctx context.Context, work func(*settings.Store, *settings.Settings) error) error {
	return in.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		store := settings.NewStore(db)
		current, err := store.Current(ctx, app.ID)
		if err != nil {
			return err
		}
		return work(store, current)
	})
}

func (in appFlag) export(ctx context.Context, document string) error {
	return in.withSettings(ctx, func(_ *settings.Store, current *settings.Settings) error {
		_, err := fmt.Print(current.Export(document))
		return err
	})
}

// saveFlags holds the flags shared by the commands that save settings, wording or a theme.
type saveFlags struct {
	Check bool    `help:"Save nothing. Print what differs, and exit with 1 if something does."`
	Note  string  `help:"Why, for the history."`
	In    appFlag `embed:""`
}

// save saves the values and prints what changed. With --check it saves nothing, and fails if anything would change.
func (s saveFlags) save(ctx context.Context, store *settings.Store, app ledger.AppID, values settings.Values) error {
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

// saveDocument saves a style sheet, a mail layout or one language's custom messages under this name. Empty content removes it.
func (s saveFlags) saveDocument(ctx context.Context, name, content string) error {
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

// actWithReason returns the audit log's actor and reason for a command that was given --reason or --note.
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
