package main

import (
	"context"
	"fmt"
	"os"

	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

type wordingCommands struct {
	List   wordingList   `cmd:"" help:"List the languages, and how many messages of its own the app has in each."`
	Export wordingExport `cmd:"" help:"Print a language's messages as TOML."`
	Import wordingImport `cmd:"" help:"Make a file's messages the app's own in a language, in place of those that it has."`
	Remove wordingRemove `cmd:"" help:"Go back to Counterfoil's messages in a language, or remove one that was added."`
}

// languageCode is an argument that is read as its one spelling.
type languageCode string

func (code *languageCode) UnmarshalText(typed []byte) error {
	clean, err := locale.ParseCode(string(typed))
	*code = languageCode(clean)
	return err
}

type wordingList struct {
	In inApp `embed:""`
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
	In       inApp        `embed:""`
}

func (cmd wordingExport) Run(ctx context.Context) error {
	return cmd.In.export(ctx, settings.WordingName(string(cmd.Language)))
}

type wordingImport struct {
	Language languageCode `arg:"" name:"LANG" help:"A language's code, such as it or pt-PT. It need not be one that ships."`
	File     *os.File     `arg:"" help:"Any part of what wording export prints, or - for standard input."`
	Saving   saving       `embed:""`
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
	Saving   saving       `embed:""`
}

func (cmd wordingRemove) Run(ctx context.Context) error {
	return cmd.Saving.saveDocument(ctx, settings.WordingName(string(cmd.Language)), "")
}
