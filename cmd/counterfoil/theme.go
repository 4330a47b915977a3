package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

type themeCommands struct {
	Export themeExport `cmd:"" help:"Print the style sheet, or the mail's layout. Without a layout, it prints one to begin from."`
	Import themeImport `cmd:"" help:"Save a .css file as the pages' style sheet, or an .html file as the mail's layout."`
	Remove themeRemove `cmd:"" help:"Go back to Counterfoil's style, or to its layout."`
}

// themeDocuments names the document that each kind of file is.
var themeDocuments = map[string]string{"css": settings.Stylesheet, "html": settings.MailLayout, "htm": settings.MailLayout}

type themeExport struct {
	Kind string `arg:"" enum:"css,html" help:"css or html."`
	In   inApp  `embed:""`
}

func (cmd themeExport) Run(ctx context.Context) error {
	return cmd.In.export(ctx, themeDocuments[cmd.Kind])
}

type themeImport struct {
	File   *os.File `arg:""`
	Saving saving   `embed:""`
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
	Kind   string `arg:"" enum:"css,html" help:"css or html."`
	Saving saving `embed:""`
}

func (cmd themeRemove) Run(ctx context.Context) error {
	return cmd.Saving.saveDocument(ctx, themeDocuments[cmd.Kind], "")
}
