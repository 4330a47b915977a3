package locale

// Messages are written as TOML in three places: the files that we ship, the files that an app imports, and the stored settings.

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"counterfoil/internal/text"
)

// ParseFile parses and validates an app's file of messages in a language, and skips empty messages.
// The error lists every bad message by line.
func ParseFile(code, content string) (Messages, error) {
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
		if err := CheckMessage(code, e.id, words); err != nil {
			lineErrors[e.line()] = text.Line(e.id) + ": " + err.Error()
		} else if words != "" {
			messages[e.id] = words
		}
	}
	return messages, lineErrors.Err()
}

// ParseImport is ParseFile for a file that is to replace an app's messages. It refuses an empty file, which is probably a mistake.
func ParseImport(code, content string) (Messages, error) {
	messages, err := ParseFile(code, content)
	if err == nil && len(messages) == 0 {
		return nil, errors.New("the file has no message in it")
	}
	return messages, err
}

// ToStore returns the imported messages that differ from the built-in text. It ignores the app's other languages, so the
// order of imports does not matter. A regional file such as pt-PT is kept whole, because the app may later change the base
// language.
func ToStore(code string, imported Messages) Messages {
	if base := shippedLanguages().match(code); base != "" && base != code {
		return imported
	}
	return NewWording("", nil).Differences(code, imported)
}

// Trim removes white space around a message. Unlike text.Trim, it keeps Unicode direction marks, which a translator may
// have put at either end on purpose. A message with no visible character becomes "".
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

// entriesOf flattens a TOML table into messages. Nested keys are joined with dots, so days = { one = "…" } gets the id "days.one".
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

// lineOf returns the line number of a TOML value. The library reports lines only in errors, so this makes a decoding fail on purpose.
func lineOf(file *toml.MetaData, value toml.Primitive) int {
	refusal, _ := errors.AsType[toml.ParseError](file.PrimitiveDecode(value, &failingValue{}))
	return refusal.Position.Line
}

type failingValue struct{}

func (*failingValue) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// Encode returns the messages as TOML for storing. The ids are sorted, so equal messages always give the same text.
func (m Messages) Encode() string {
	var file strings.Builder
	for _, id := range slices.Sorted(maps.Keys(m)) {
		file.WriteString(lineFor(id, m[id]))
	}
	return file.String()
}

// lineFor formats a message as a line of TOML. Go's quoting is valid TOML as long as the text has no control characters.
func lineFor(id, words string) string { return id + " = " + strconv.Quote(words) + "\n" }

// Decode parses built-in or stored messages. It does not validate them, because stored messages were validated when they were saved.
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

// heading returns the comment with which an exported file names its language.
func heading(code string) string { return fmt.Sprintf("# %s (%s).", NameOf(code), code) }

var inParentheses = regexp.MustCompile(`\(([\w-]+)\)`)

// CheckHeading refuses a file that was exported in a language other than this one or its regional forms. It allows an English
// heading, because translators begin from the English file.
func CheckHeading(code, content string) error {
	base, _, _ := strings.Cut(code, "-")
	for line := range strings.Lines(content) {
		for _, match := range inParentheses.FindAllStringSubmatch(line, 3) { // a language's name may have a script and a region
			named := match[1]
			namedBase, _, _ := strings.Cut(named, "-")
			if namedBase != base && namedBase != Default && strings.Contains(line, heading(named)) {
				return fmt.Errorf("the file's heading says that it is in %s, but it would be saved as %s. Choose that language, or else delete the heading",
					NameOf(named), NameOf(code))
			}
		}
	}
	return nil
}

// Export returns a TOML file with every message that readers of a language now get. Where a message differs from the
// English original, a comment above it gives the original.
func (w *Wording) Export(code string) string {
	var file strings.Builder
	file.WriteString(heading(code) + " Leave a message out, and readers get what they would without this file.\n")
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
