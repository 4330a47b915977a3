// Package text holds the rules for free text that all inputs share.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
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

// List splits what is typed with commas or spaces between.
func List(typed string) []string {
	return strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || Invisible(r) })
}

// Plain reports whether s is one line of at most limit characters, in valid UTF-8, with no control
// character and no U+FFFD, which marks a character that was lost on the way.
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
