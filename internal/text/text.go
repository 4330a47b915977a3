// Package text holds the rules for free text that all inputs share.
package text

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	unicodeenc "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is the most characters that Line keeps.
const maxLine = 500

// Invisible reports whether r is white space or shows nothing at all. Copying and pasting often adds
// such characters, as zero-width spaces or marks of direction.
func Invisible(r rune) bool {
	return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Trim removes invisible characters from both ends.
func Trim(s string) string { return strings.TrimFunc(s, Invisible) }

// List splits typed text into items at commas, white space and invisible characters.
func List(typed string) []string {
	return strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || Invisible(r) })
}

// Plain reports whether s is one line of at most limit characters, in valid UTF-8, with no control character and no U+FFFD,
// which marks a character that an earlier decoding could not read.
func Plain(s string, limit int) bool {
	if utf8.RuneCountInString(s) > limit {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError })
}

// Line makes text from another system fit to store: valid UTF-8, on one line, and cut to maxLine characters.
func Line(s string) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	return string(runes[:min(len(runes), maxLine)])
}

// Read returns a file's text, and fails if it exceeds maxBytes. The file is decoded as UTF-8, unless it starts with a UTF-16
// byte order mark, as files that PowerShell writes do.
func Read(r io.Reader, maxBytes int) (string, error) {
	decoded := transform.NewReader(r, unicodeenc.BOMOverride(unicodeenc.UTF8.NewDecoder()))
	content, err := io.ReadAll(io.LimitReader(decoded, int64(maxBytes)+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxBytes {
		return "", fmt.Errorf("the file is larger than %d KiB", maxBytes>>10)
	}
	return string(content), nil
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// Lines splits text at LF, CRLF or CR, and trims each line.
func Lines(content string) []string {
	lines := lineEnd.Split(content, -1)
	for i, line := range lines {
		lines[i] = Trim(line)
	}
	return lines
}

// WithNewlines replaces each CRLF or CR with LF.
func WithNewlines(content string) string { return lineEnd.ReplaceAllString(content, "\n") }

// LineErrors maps the number of each bad line of a file to what is wrong with that line.
type LineErrors map[int]string

// Err returns one error that lists the bad lines in order, or nil if there are none.
func (faults LineErrors) Err() error {
	// The list is cut short, because a file of the wrong kind has an error on every line.
	const most = 20
	var errs []error
	for _, number := range slices.Sorted(maps.Keys(faults)) {
		if len(errs) == most {
			errs = append(errs, fmt.Errorf("and %d more", len(faults)-most))
			break
		}
		errs = append(errs, fmt.Errorf("line %d: %s", number, faults[number]))
	}
	return errors.Join(errs...)
}

// CheckEncoding returns an error for the first line with a NUL or with U+FFFD, which Read puts in place of invalid bytes.
func CheckEncoding(content string) error {
	for i, line := range Lines(content) {
		if strings.ContainsAny(line, "\x00\uFFFD") {
			return LineErrors{i + 1: "this is not UTF-8: save the file in that encoding"}.Err()
		}
	}
	return nil
}
