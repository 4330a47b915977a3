package layout

// A layout has often been through other tools. CSS inliners and editors encode the braces of our placeholders, and mail
// services leave their own merge tags behind. Both are dealt with when a layout is saved, so a stored layout's mail never changes.

import (
	"cmp"
	"encoding/hex"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/width"

	"counterfoil/internal/text"
)

// Clean returns a layout as it is to be stored, with its placeholders decoded, or an error that says what is wrong with it.
func Clean(layout string) (string, error) {
	layout = decodePlaceholders(layout)
	return layout, Check(layout)
}

// escape matches a character that is percent-encoded or an HTML entity, once or several times over, or a full-width brace.
var escape = regexp.MustCompile(`(?i)%(?:25)*[2-7][0-9a-f]|&(?:amp;)*#?\w+;|[｛｝]`)

func unescape(found string) string {
	if found[0] == '%' {
		character, _ := hex.DecodeString(found[len(found)-2:]) // the pattern ends in two hex digits
		return string(character)
	}
	return width.Fold.String(html.UnescapeString(strings.ReplaceAll(found, "amp;", "")))
}

// decode replaces the escapes in source. For each byte of plain, and for its end, offsets has the position in source.
func decode(source string) (plain string, offsets []int) {
	var decoded []byte
	escapes := escape.FindAllStringIndex(source, -1)
	for i := 0; i < len(source); {
		next, character := i+1, source[i:i+1]
		if len(escapes) > 0 && escapes[0][0] == i {
			next, escapes = escapes[0][1], escapes[1:]
			character = unescape(source[i:next])
		}
		decoded = append(decoded, character...)
		for len(offsets) < len(decoded) {
			offsets = append(offsets, i)
		}
		i = next
	}
	return string(decoded), append(offsets, len(source))
}

func decodePlaceholders(layout string) string {
	plain, offsets := decode(layout)
	var clean strings.Builder
	copied := 0
	for _, span := range placeholder.FindAllStringIndex(plain, -1) {
		if found := plain[span[0]:span[1]]; isOurs(found) {
			clean.WriteString(layout[copied:offsets[span[0]]] + found)
			copied = offsets[span[1]]
		}
	}
	return clean.String() + layout[copied:]
}

// isOurs reports whether a name in braces is one of our placeholders or markers.
func isOurs(found string) bool { return nameOf(found) != "" || marker.FindString(found) == found }

var (
	urlQuery = regexp.MustCompile(`\?[\w%.-]+=[^\s"'<>]*`)
	// dataEscape matches an encoded %, <, >, [ or ]. In a URL's query those are ordinary data, as in ?subject=%3Cunsubscribe%3E.
	dataEscape = regexp.MustCompile(`(?i)%(?:25|3[CE]|5[BD])`)
	// rubyTag matches a tag such as #{name}. It leaves out #{code}, which shows the code after a number sign.
	rubyTag = regexp.MustCompile(`#\{(?:link|decline_link|product|subject|logo)\}`)
	// colonTag matches a tag such as {unsubscribe:url}. CSS looks the same, so it counts only in an HTML tag or in shown text.
	colonTag = regexp.MustCompile(`\{[A-Za-z]\w*:[A-Za-z][\w.]*\}`)
)

// read returns a part of a layout in the form in which to look for tags, and a function that gives the layout's own
// spelling of a tag that was found there.
func read(source string) (plain string, asWritten func(found string) string) {
	plain, offsets := decode(urlQuery.ReplaceAllStringFunc(source, func(query string) string {
		return dataEscape.ReplaceAllString(query, "   ") // three spaces keep the offsets right
	}))
	return plain, func(found string) string {
		start := strings.Index(plain, found)
		return text.Line(source[offsets[start]:offsets[start+len(found)]])
	}
}

// checkForeignTags reports the lines that have another tool's merge tag, whether it is written plainly or encoded.
func checkForeignTags(layout string, faults text.LineErrors) {
	const isForeign = " is another tool's merge tag, and would be mailed as it is. Remove it, or use one of our placeholders, such as {link}."
	for i, line := range strings.Split(layout, "\n") {
		plain, asWritten := read(line)
		if found := cmp.Or(text.FindMergeTag(plain), rubyTag.FindString(plain)); found != "" {
			faults[i+1] = asWritten(found) + isForeign
		}
		for _, found := range placeholder.FindAllString(plain, -1) {
			if !isOurs(found) {
				faults[i+1] = noPlaceholder(asWritten(found))
			}
		}
	}
	for p := range piecesOf(layout) {
		if p.isTag() || p.isShownText() {
			plain, asWritten := read(p.raw)
			p.raw = plain
			for line, found := range p.matches(colonTag) {
				faults[line] = asWritten(found) + isForeign
			}
		}
	}
}
