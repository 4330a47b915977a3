package locale

// Messages as a TOML file: how we ship them, how an app brings its own, and how those are stored.

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"counterfoil/internal/text"
)

// ParseFile checks every message of an app's file. Its error names each bad one by its line.
// An empty message counts as left out.
func ParseFile(content string) (Messages, error) {
	if err := text.CheckEncoding(content); err != nil {
		return nil, err
	}
	entries, err := parseEntries(text.WithNewlines(content))
	if err != nil {
		return nil, err
	}
	messages := Messages{}
	lineErrors := text.LineErrors{}
	for _, e := range entries {
		words := Trim(e.words)
		if err := CheckMessage(e.id, words); err != nil {
			lineErrors[e.line()] = text.Line(e.id) + ": " + err.Error()
		} else if words != "" {
			messages[e.id] = words
		}
	}
	return messages, lineErrors.Err()
}

// ParseImport is ParseFile for a file that is to replace an app's messages. It refuses an empty file, which is probably a mistake.
func ParseImport(content string) (Messages, error) {
	messages, err := ParseFile(content)
	if err == nil && len(messages) == 0 {
		return nil, errors.New("the file has no message in it")
	}
	return messages, err
}

// ToStore leaves out of an imported file what only repeats our words. It doesn't look at the app's other languages,
// so the order of imports makes no difference. A regional file is kept whole, since its language may be changed later.
func ToStore(code string, imported Messages) Messages {
	if base := shippedLanguages().match(code); base != "" && base != code {
		return imported
	}
	return NewWording("", nil).Differences(code, imported)
}

// Trim keeps a mark of direction, which a translator may have put at either end on purpose.
func Trim(words string) string {
	if text.Trim(words) == "" {
		return ""
	}
	return strings.TrimSpace(words)
}

type entry struct {
	id, words string
	line      func() int
}

func parseEntries(content string) ([]entry, error) {
	var table map[string]toml.Primitive
	file, err := toml.Decode(content, &table)
	if malformed, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, text.LineErrors{malformed.Position.Line: strings.TrimSuffix(malformed.Message, ".") + `. A line reads: id = "Words"`}.Err()
	}
	if err != nil {
		return nil, err
	}
	return entriesOf(&file, "", table)
}

// entriesOf gives days = { one = "…" } the id days.one, as TOML's own dotted keys do.
func entriesOf(file *toml.MetaData, prefix string, table map[string]toml.Primitive) ([]entry, error) {
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(table)) {
		e := entry{id: prefix + key, line: func() int { return lineOf(file, table[key]) }}
		if file.PrimitiveDecode(table[key], &e.words) == nil {
			entries = append(entries, e)
			continue
		}
		var inner map[string]toml.Primitive
		if file.PrimitiveDecode(table[key], &inner) != nil || len(inner) == 0 {
			return nil, text.LineErrors{e.line(): text.Line(e.id) + ": give words in double quotes"}.Err()
		}
		forms, err := entriesOf(file, e.id+".", inner)
		if err != nil {
			return nil, err
		}
		entries = append(entries, forms...)
	}
	return entries, nil
}

// lineOf decodes a value into something that refuses it, since the library tells a line only in an error.
func lineOf(file *toml.MetaData, value toml.Primitive) int {
	refusal, _ := errors.AsType[toml.ParseError](file.PrimitiveDecode(value, &failingValue{}))
	return refusal.Position.Line
}

type failingValue struct{}

func (*failingValue) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// Encode returns messages as they are stored. The same messages give the same text.
func (m Messages) Encode() string {
	var file strings.Builder
	for _, id := range slices.Sorted(maps.Keys(m)) {
		file.WriteString(lineFor(id, m[id]))
	}
	return file.String()
}

// lineFor may quote as Go does: for text with no control character, TOML has the same escapes.
func lineFor(id, words string) string { return id + " = " + strconv.Quote(words) + "\n" }

// Decode reads our messages, or stored ones. It does not check them, since that was done when they were saved.
func Decode(stored string) Messages {
	entries, err := parseEntries(stored)
	if err != nil {
		slog.Warn("a language's messages can't be read, and are ignored", "error", err)
	}
	messages := Messages{}
	for _, e := range entries {
		messages[e.id] = e.words
	}
	return messages
}

// Export returns a file of every message as a language's readers get it now, each under its English original.
func (w *Wording) Export(code string) string {
	var file strings.Builder
	fmt.Fprintf(&file, "# %s (%s). Leave a message out, and readers get what they would without this file.\n", NameOf(code), code)
	printer := w.Exactly(code)
	for _, section := range SectionsOf(code) {
		fmt.Fprintf(&file, "\n# --- %s ---\n", section.Name)
		for _, id := range section.IDs {
			words := printer.Unfilled(id)
			if words != English(id) {
				fmt.Fprintf(&file, "# %s\n", English(id))
			}
			file.WriteString(lineFor(id, words))
		}
	}
	return file.String()
}
