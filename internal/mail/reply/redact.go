package reply

// A server that has seen one of our mails may quote it back, in a reply, a bounce or a provider's event. Whoever
// could read that quotation in the console, an export or a dump could use the mail's link or code.
//
// Redaction therefore goes by shape, and hides whatever could be a link's token or a code. It needs no server key
// and no particular token, so it also hides an earlier link, a link that was cut short, and another person's link.

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"counterfoil/internal/text"
)

// The replacements for the parts that Redact hides.
const (
	HiddenLink    = "hidden"
	HiddenCode    = "••••••"
	hiddenAddress = "<…>"
	hiddenSubject = "(the subject)"
)

const (
	// tokenLength is the number of base32 characters in a link's token.
	tokenLength = 32
	// maxEncodings is how many layers of escapes are undone, as for a percent-encoded URL in quoted-printable HTML.
	maxEncodings = 3
)

var (
	// encodedSubject matches a MIME-encoded subject. It is hidden whole, since a code may be split across its encoded words.
	encodedSubject = regexp.MustCompile(`=\?[\w-]+\?[bqBQ]\?(?:[^?]*\?=|\S*)(?:\s+(?:[245][\d.]+[\s-]+)*=\?\S*)*`)
	quotedAddress  = regexp.MustCompile(`(?:"[^"@]*"|[^\s<>:;,()\[\]"]+)(?:@|%40)[^\s<>:;,()\[\]"]*[^\s<>:;,()\[\]"'.]`)

	// ordinaryNumbers matches numbers that are never part of a link or a code, and so should stay readable.
	ordinaryNumbers = regexp.MustCompile(strings.Join([]string{
		`^[245]\d\d\b`,                     // the SMTP code that begins a reply
		`\b[245]\d\d[ -]#?[245]\.\d+\.\d+`, // an SMTP code with its status
		`\d+(?:\.\d+){2,}(?::\d+)?`,        // a status, or an IP address and its port
		`\b\d{4}-\d\d-\d\d`,                // a date
		`\b\d\d:\d\d(?::\d\d)?`,            // a time
	}, "|"))
	// identifier matches a word in which digits and letters alternate, such as a queue id. Its digits are not a code.
	identifier = regexp.MustCompile(`(?i)[a-z\d-]*\d-?[a-z][a-z-]*\d[a-z\d-]*`)
	likeACode  = regexp.MustCompile(`\d(?:[\s=-]{0,3}\d){5,}`)

	alphanumeric = regexp.MustCompile(`[A-Za-z\d]+`)
	base32Only   = regexp.MustCompile(`^[A-Za-z2-7]+$`)
	// tooLongForAWord finds most of a token, or a token in base64 or hexadecimal.
	tooLongForAWord = regexp.MustCompile(`[A-Za-z2-7]{18}|[A-Za-z\d]{24}`)
	// camelCase is how some servers name their errors, as in QuotaExceededException.
	camelCase = regexp.MustCompile(`^(?:[A-Z][a-z]+)+$`)
)

// Redact makes a mail server's text safe to store, show or log, and returns it as one line. It hides anything that could be
// a link's token or a code, even if escaped. It also hides every email address except keptAddresses, because the stored
// text is erased only with the mail's recipient: anyone else's address would stay in it after that person was erased.
func Redact(words string, keptAddresses ...string) string {
	words = encodedSubject.ReplaceAllString(words[:min(len(words), maxLength)], hiddenSubject)

	// Search the text before and after each round of decoding, because what looks like an escape may be plain text:
	// decoding the "=12" in "code=123456" would break up the code.
	hiddenAs := make([]string, len(words))
	view := undecoded(words)
	for range maxEncodings + 1 {
		searched := blankOut(ordinaryNumbers, view.text)
		for _, found := range findCodes(searched) {
			view.mark(hiddenAs, found, HiddenCode)
		}
		for _, found := range findTokens(searched) {
			view.mark(hiddenAs, found, HiddenLink)
		}
		decoded := view.decoded()
		if decoded.text == view.text {
			break
		}
		view = decoded
	}
	return text.Line(hideAddresses(replaceMarked(words, hiddenAs), keptAddresses))
}

// span is a range of bytes in a text. It includes start and excludes end.
type span struct{ start, end int }

func findAll(pattern *regexp.Regexp, words string) []span {
	var spans []span
	for _, match := range pattern.FindAllStringIndex(words, -1) {
		spans = append(spans, span{match[0], match[1]})
	}
	return spans
}

// blankOut overwrites each match with dots, so that all positions stay the same.
func blankOut(pattern *regexp.Regexp, words string) string {
	return pattern.ReplaceAllStringFunc(words, func(match string) string { return strings.Repeat(".", len(match)) })
}

func findCodes(words string) []span { return findAll(likeACode, blankOut(identifier, words)) }

// findTokens returns the parts of the text that could be a link's token: any run of letters and digits too long to be a real
// word, and any sequence of shorter runs that could be a token split into pieces.
func findTokens(words string) []span {
	var found []span
	pieces := findAll(alphanumeric, words)
	for i, piece := range pieces {
		if len(found) > 0 && piece.start < found[len(found)-1].end {
			continue // this piece is a part of the last token
		}
		word := words[piece.start:piece.end]
		if token, isToken := tokenBeginning(words, pieces[i:]); isToken {
			found = append(found, token)
		} else if tooLongForAWord.MatchString(word) && !camelCase.MatchString(word) {
			found = append(found, piece)
		}
	}
	return found
}

// tokenBeginning reports whether the first few pieces, joined, could be a link's token, and returns their span. Ordinary
// words often add up to a token's length too. So it also requires that only line breaks separate the pieces, or that at
// least half of the characters are in pieces that look random.
func tokenBeginning(words string, pieces []span) (token span, isToken bool) {
	length, randomLength := 0, 0
	onlyLineBreaks := true
	for i, piece := range pieces {
		word := words[piece.start:piece.end]
		if length += len(word); length > tokenLength || !base32Only.MatchString(word) || camelCase.MatchString(word) {
			break
		}
		if i > 0 {
			gap := words[pieces[i-1].end:piece.start]
			if strings.ContainsAny(gap, "./@,;") {
				break // these are the parts of a name, a path or a list
			}
			onlyLineBreaks = onlyLineBreaks && strings.Contains(gap, "\n")
		}
		if len(word) == 1 || strings.ContainsAny(word, "234567") || tooLongForAWord.MatchString(word) {
			randomLength += len(word)
		}
		if length == tokenLength {
			return span{pieces[0].start, piece.end}, onlyLineBreaks || randomLength >= tokenLength/2
		}
	}
	return span{}, false
}

// replaceMarked returns the text with its marked bytes replaced. hiddenAs has the replacement for each byte, or "" to keep
// the byte. Consecutive bytes with the same replacement are replaced by a single copy of it.
func replaceMarked(words string, hiddenAs []string) string {
	var result strings.Builder
	for i, replacement := range hiddenAs {
		switch {
		case replacement == "":
			result.WriteByte(words[i])
		case i == 0 || hiddenAs[i-1] != replacement:
			result.WriteString(replacement)
		}
	}
	return result.String()
}

func hideAddresses(words string, kept []string) string {
	words = quotedAddress.ReplaceAllStringFunc(words, func(found string) string {
		isKept := func(address string) bool { return strings.EqualFold(strings.TrimLeft(found, "'"), address) }
		if slices.ContainsFunc(kept, isKept) {
			return found
		}
		return hiddenAddress
	})
	return strings.ReplaceAll(words, "<"+hiddenAddress+">", hiddenAddress)
}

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

// characterEscapes matches the escape sequences that can stand for one character in a URL, a mail or a web page.
var characterEscapes = strings.Join([]string{
	`(?i)[%=][\da-f]{2}`,            // percent-encoding and quoted-printable
	`\\u00[\da-f]{2}`,               // JSON
	`&(?:#x?[\da-f]+|[a-z]+);`,      // HTML entities
	`(?:\\[rn])+|<w?br ?/?>|\p{Cf}`, // line breaks that are spelled out, and invisible characters
}, "|")

// Each line of a long SMTP reply begins with its SMTP code, its status or both, even where the lines have been joined. Three digits
// of one of our codes can look like an SMTP code, so they count as one only in a text whose lines have no status.
var (
	lineWithStatus        = regexp.MustCompile(`\s+(?:[245]\d\d[ -])?[245]\.\d+\.\d+\s+`)
	escapeWithStatuses    = regexp.MustCompile(characterEscapes + "|" + lineWithStatus.String())
	escapeWithoutStatuses = regexp.MustCompile(characterEscapes + `|\s+[245]\d\d[ -]`)
)

// unescape returns the character that an escape sequence stands for. match is a match of characterEscapes, or the start of a line.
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

// decoded returns a copy of d with one more layer of escapes undone.
func (d decoding) decoded() decoding {
	var decoded strings.Builder
	var sources []span
	copied := 0
	escape := escapeWithoutStatuses
	if lineWithStatus.MatchString(d.text) {
		escape = escapeWithStatuses
	}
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

// mark finds the bytes of the original text that a part of the decoded text came from, and sets their entries in hiddenAs to
// the replacement.
func (d decoding) mark(hiddenAs []string, part span, replacement string) {
	source := d.sourceOf(part)
	for i := source.start; i < source.end; i++ {
		hiddenAs[i] = replacement
	}
}
