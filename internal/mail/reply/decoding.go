package reply

import (
	"html"
	"regexp"
	"strconv"
	"strings"
)

// decoding is a text with some of its escapes undone. It remembers where each byte came from, so that
// what is found in the decoded text can be hidden in the original, which otherwise stays as the server wrote it.
type decoding struct {
	text    string
	sources []span
}

func undecoded(original string) decoding {
	sources := make([]span, len(original))
	for i := range sources {
		sources[i] = span{i, i + 1}
	}
	return decoding{text: original, sources: sources}
}

// escape finds what a server, a URL, a mail or a web page writes in the place of one character.
var escape = regexp.MustCompile(strings.Join([]string{
	`(?i)[%=][\da-f]{2}`,            // percent-encoding and quoted-printable
	`\\u00[\da-f]{2}`,               // JSON
	`&(?:#x?[\da-f]+|[a-z]+);`,      // HTML entities
	`(?:\\[rn])+|<w?br ?/?>|\p{Cf}`, // line breaks that are spelled out, and invisible characters
	// Each line of a long SMTP reply begins with its code or its status, even where the lines have been joined.
	`\s+(?:[245]\d\d[ -](?:[245]\.\d+\.\d+\s+)?|[245]\.\d+\.\d+\s+)`,
}, "|"))

// unescape returns the character that a match of escape stands for.
func unescape(match string) string {
	switch {
	case match[0] == '%', match[0] == '=', strings.HasPrefix(match, `\u`):
		value, _ := strconv.ParseUint(match[len(match)-2:], 16, 8) // the pattern has checked the digits
		return string(rune(value))
	case match[0] == '&':
		return html.UnescapeString(match)
	}
	return "\n"
}

// decoded undoes one more layer of escapes.
func (d decoding) decoded() decoding {
	var decoded strings.Builder
	var sources []span
	copied := 0
	for _, match := range findAll(escape, d.text) {
		character := unescape(d.text[match.start:match.end])
		decoded.WriteString(d.text[copied:match.start] + character)
		sources = append(sources, d.sources[copied:match.start]...)
		for range len(character) {
			sources = append(sources, d.sourceOf(match))
		}
		copied = match.end
	}
	decoded.WriteString(d.text[copied:])
	return decoding{text: decoded.String(), sources: append(sources, d.sources[copied:]...)}
}

func (d decoding) sourceOf(part span) span {
	return span{d.sources[part.start].start, d.sources[part.end-1].end}
}

// mark notes, for each original byte behind a part of the decoded text, what will stand in for it.
func (d decoding) mark(hiddenAs []string, part span, standIn string) {
	source := d.sourceOf(part)
	for i := source.start; i < source.end; i++ {
		hiddenAs[i] = standIn
	}
}
