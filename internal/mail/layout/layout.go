// Package layout checks and fills an app's own HTML for the mail. A layout is no template: it has
// placeholders, such as {link}, and nothing that runs.
package layout

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// Parts are the values of the placeholders, by name.
type Parts map[string]string

// kind says where a placeholder may stand.
type kind int

const (
	// words go into text, and into an attribute that is read aloud.
	words kind = iota
	// code goes into text alone.
	code
	// link goes into text, or is the whole of a link's href. In an image's URL, it would give the token away.
	link
	// element is HTML of ours, which may be empty. It goes into text.
	element
	// keyword is a colour or the like, of a few harmless characters. It goes anywhere.
	keyword
)

var kinds = map[string]kind{
	"subject": words, "product": words, "opening": words, "button": words, "link_note": words, "code_lead": words,
	"code_note": words, "not_you": words, "decline": words, "help": words, "footer": words,
	"code": code,
	"link": link, "decline_link": link,
	"logo": element, "privacy": element,
	"language": keyword, "direction": keyword, "accent": keyword, "on_accent": keyword,
}

// placeholder also finds a mistyped one, or another program's, such as {{ user.name }}. It finds no CSS rule, which has a colon.
var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{ *[A-Za-z][\w.-]* *\}`)

// nameOf returns "" for what is no placeholder of ours.
func nameOf(found string) string {
	name := found[1 : len(found)-1]
	if _, known := kinds[name]; !known {
		return ""
	}
	return name
}

// Fill returns a checked layout with its parts. It escapes all but the elements.
func Fill(layout string, parts Parts) string {
	asText := func(found string) string { return parts[nameOf(found)] }
	asHTML := func(found string) string {
		if kinds[nameOf(found)] == element {
			return asText(found)
		}
		return html.EscapeString(asText(found))
	}
	var mail strings.Builder
	for p := range piecesOf(layout) {
		if !p.isTag() || !placeholder.MatchString(p.raw) {
			mail.WriteString(placeholder.ReplaceAllStringFunc(p.raw, asHTML))
			continue
		}
		// The tag is written anew, which quotes and escapes each value however the layout had it.
		for i, attribute := range p.Attr {
			p.Attr[i].Val = placeholder.ReplaceAllStringFunc(attribute.Val, asText)
		}
		mail.WriteString(p.String())
	}
	return mail.String()
}
