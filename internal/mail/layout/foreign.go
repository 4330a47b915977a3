package layout

// A layout has often been through other tools. CSS inliners and editors encode the braces of our placeholders, and mail
// services leave their own merge tags behind. Both are dealt with when a layout is saved, so a stored layout's mail never changes.

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"counterfoil/internal/text"
)

// Clean returns a layout as it is to be stored, with its placeholders decoded, or an error that says what is wrong with it.
func Clean(layout string) (string, error) {
	layout = decodePlaceholders(layout)
	return layout, Check(layout)
}

// encodedPlaceholder matches a name between braces that may be percent-encoded or HTML entities, once or several times
// over, or full-width.
var encodedPlaceholder = regexp.MustCompile(`(?i)` +
	`(?:[{｛]|%(?:25)*7B|&(?:amp;)*(?:#0*123|#x0*7B|lbrace|lcub);)` +
	`([a-z_]+)` +
	`(?:[}｝]|%(?:25)*7D|&(?:amp;)*(?:#0*125|#x0*7D|rbrace|rcub);)`)

func decodePlaceholders(layout string) string {
	return encodedPlaceholder.ReplaceAllStringFunc(layout, func(found string) string {
		if plain := "{" + encodedPlaceholder.FindStringSubmatch(found)[1] + "}"; isOurs(plain) {
			return plain
		}
		return found
	})
}

// isOurs reports whether a name in braces is one of our placeholders or markers.
func isOurs(found string) bool { return nameOf(found) != "" || marker.FindString(found) == found }

// encodedDelimiter matches the percent-encoding of a space, and of the characters that enclose merge tags: ! $ % * < > [ ] { | }.
var encodedDelimiter = regexp.MustCompile(`(?i)%(?:25)*(?:2[0145A]|3[CE]|5[BD]|7[BCD])`)

func decodeDelimiters(line string) string {
	return encodedDelimiter.ReplaceAllStringFunc(html.UnescapeString(line), func(found string) string {
		delimiter, _ := url.PathUnescape("%" + found[len(found)-2:]) // the pattern ends in two hex digits
		return delimiter
	})
}

// rubyTag matches a tag such as #{name}. It leaves out #{code}, which shows the code after a number sign.
var rubyTag = regexp.MustCompile(`#\{(?:link|decline_link|product|subject|logo)\}`)

// checkForeignTags reports the lines that have another tool's merge tag, whether it is written plainly or encoded.
func checkForeignTags(layout string, faults text.LineErrors) {
	for i, line := range strings.Split(layout, "\n") {
		line = decodeDelimiters(line)
		if found := cmp.Or(text.FindMergeTag(line), rubyTag.FindString(line)); found != "" {
			faults[i+1] = text.Line(found) + " is another tool's merge tag, and would be mailed as it is. Remove it, or use one of our placeholders, such as {link}."
		}
		for _, found := range placeholder.FindAllString(line, -1) {
			if !isOurs(found) {
				faults[i+1] = noPlaceholder(found)
			}
		}
	}
}
