// Package text holds the rules for free text that all inputs share.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Invisible reports whether r is white space, or a character that a clipboard adds and no one sees.
func Invisible(r rune) bool {
	return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Trim removes invisible characters from both ends.
func Trim(s string) string { return strings.TrimFunc(s, Invisible) }

// Plain reports whether s is one line of at most limit characters, with no control character and
// none that was broken in transit.
func Plain(s string, limit int) bool {
	return utf8.RuneCountInString(s) <= limit && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) || r == utf8.RuneError
	})
}

// Line makes what another system said fit to store: valid, on one line, at most 500 characters.
func Line(s string) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	return string(runes[:min(len(runes), 500)])
}
