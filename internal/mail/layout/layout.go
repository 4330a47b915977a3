// Package layout validates and fills in an app's own HTML for the mail. A layout has placeholders, such as {link}, and markers
// around the parts that some mails lack. It is not a template language.
package layout

import (
	_ "embed"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"counterfoil/internal/text"
)

// Parts are the values of the placeholders, by name.
type Parts map[string]string

// kind classifies a placeholder by where in the HTML it is allowed.
type kind int

const (
	// words are allowed in text, and in the attributes that screen readers read: alt, title and aria-label.
	words kind = iota
	// code is allowed only in text.
	code
	// link is allowed in text, or as the entire href of an <a>. In an image's URL, it would leak the token.
	link
	// element is HTML that we generate, and may be empty. It is allowed only in text.
	element
	// keyword is a short, harmless value such as a colour. It is allowed anywhere.
	keyword
)

var kinds = map[string]kind{
	"subject": words, "product": words, "opening": words, "button": words, "link_note": words, "code_lead": words,
	"code_note": words, "not_you": words, "decline": words, "help": words, "footer": words,
	"code": code,
	"link": link, "decline_link": link,
	"logo": element, "privacy": element, "description": element,
	"language": keyword, "direction": keyword, "accent": keyword, "on_accent": keyword,
}

// placeholder matches our placeholders, and also mistyped ones and those of other tools, such as {{ user.name }}, so that
// Check can report them. It does not match a CSS rule, because a rule contains a colon.
var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{ *[A-Za-z][\w.-]* *\}`)

// nameOf returns the name between a placeholder's braces, or "" if the name is not one of our placeholders.
func nameOf(found string) string {
	name := found[1 : len(found)-1]
	if _, known := kinds[name]; !known {
		return ""
	}
	return name
}

var noTrack = html.Attribute{Key: "ses:no-track"}

// Fill leaves out the sections that a mail lacks, and replaces the placeholders. The layout must have passed Check. Fill escapes
// every value, except for the placeholders whose value is our own HTML, such as {logo}. It also marks every link so that
// Amazon SES does not rewrite it to track clicks.
func Fill(layout string, parts Parts) string {
	asText := func(found string) string { return parts[nameOf(found)] }
	asHTML := func(found string) string {
		if kinds[nameOf(found)] == element {
			return asText(found)
		}
		return html.EscapeString(asText(found))
	}
	var mail strings.Builder
	for p := range piecesOf(cut(layout, parts.shape())) {
		isLink := p.isTag() && p.Data == "a" && p.attribute("href") != ""
		if isLink && !slices.Contains(p.Attr, noTrack) {
			p.Attr = append(p.Attr, noTrack)
		}
		if !isLink && (!p.isTag() || !placeholder.MatchString(p.raw)) {
			mail.WriteString(placeholder.ReplaceAllStringFunc(p.raw, asHTML))
			continue
		}
		// Serialize the tag again, so that every attribute value is quoted and escaped even if the layout left it unquoted.
		for i, attribute := range p.Attr {
			p.Attr[i].Val = placeholder.ReplaceAllStringFunc(attribute.Val, asText)
		}
		mail.WriteString(p.String())
	}
	return mail.String()
}

// Starter is a plain layout that uses every placeholder and fits every mail. An app can copy it as a starting point.
//
//go:embed starter.html
var Starter string

// Check returns an error that describes what is wrong with a layout, with line numbers where possible.
func Check(layout string) error {
	faults := text.LineErrors{}
	checkForeignTags(layout, faults)
	for p := range piecesOf(layout) {
		p.check(faults)
	}
	checkMarkers(layout, faults)
	if err := faults.Err(); err != nil {
		return err
	}
	names := shown(cut(layout, ordinary))
	if !names["decline_link"] {
		return errors.New(`it lacks the “This wasn’t me” link: add <a href="{decline_link}">{decline}</a>`)
	}
	if !names["link"] && !names["code"] {
		return errors.New(`it has neither the link nor the code: add <a href="{link}">{button}</a>, or {code}`)
	}
	return nil
}

// shown returns the names of the placeholders that the mail's reader can see or click.
func shown(layout string) map[string]bool {
	names := map[string]bool{}
	// href belongs to the <a> that we are inside. Its placeholder counts only if the <a> contains text or an image.
	href := ""
	for p := range piecesOf(layout) {
		if p.Type != html.TextToken && p.Data == "a" {
			href = p.attribute("href")
		}
		isText := p.isShownText() && text.Trim(p.Data) != ""
		visible := ""
		if isText {
			visible = p.raw + href
		} else if p.isTag() && p.Data == "img" {
			visible = href
		}
		for _, found := range placeholder.FindAllString(visible, -1) {
			names[nameOf(found)] = true
		}
	}
	return names
}

func (p piece) check(faults text.LineErrors) {
	if p.isTag() && p.Data == "script" {
		faults[p.line] = "a mail can't have a script"
	}
	for line, found := range p.matches(placeholder) {
		switch name := nameOf(found); {
		case marker.FindString(found) == found: // checkMarkers deals with it
		case name == "":
			faults[line] = noPlaceholder(found)
		case !p.admits(name):
			faults[line] = found + " can't stand here. " + places[kinds[name]]
		}
	}
}

func noPlaceholder(found string) string {
	return fmt.Sprintf("%s is no placeholder. These are, in single braces: %s", found, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
}

var places = map[kind]string{
	words:   "It goes between tags, or in alt or title.",
	code:    "It goes between tags.",
	link:    "It is the whole href of an <a>, or goes between tags.",
	element: "It is a whole element, and goes between tags.",
	keyword: "It goes between tags, or in an attribute's value.",
}

func (p piece) admits(name string) bool {
	k := kinds[name]
	switch {
	case p.isTag():
		return p.admitsInAttributes(name)
	case p.Type == html.CommentToken:
		// Buttons for Outlook are written inside conditional comments, so a comment may contain a link as an href.
		isOnlyHref := strings.Count(p.raw, "{"+name+"}") == strings.Count(p.raw, `href="{`+name+`}"`)
		return k == words || k == keyword || k == link && isOnlyHref
	case p.Type != html.TextToken:
		return false
	case p.inside == "title":
		return k == words || k == keyword
	}
	return p.inside == "" || k == keyword
}

func (p piece) admitsInAttributes(name string) bool {
	found, isInValue := "{"+name+"}", false
	for _, attribute := range p.Attr {
		if !strings.Contains(attribute.Val, found) {
			continue
		}
		isReadAloud := slices.Contains([]string{"alt", "title", "aria-label"}, attribute.Key)
		isWholeHref := p.Data == "a" && attribute.Key == "href" && text.Trim(attribute.Val) == found
		fits := map[kind]bool{keyword: true, words: isReadAloud, link: isWholeHref}
		if !fits[kinds[name]] {
			return false
		}
		isInValue = true
	}
	return isInValue
}

// piece is one tag, comment or run of text.
type piece struct {
	html.Token
	raw  string
	line int
	// inside names the enclosing element if this is text that is not displayed, as in style or title. Otherwise it is "".
	inside string
}

func piecesOf(layout string) iter.Seq[piece] {
	unshown := []string{"iframe", "noembed", "noframes", "noscript", "script", "style", "textarea", "title"}
	return func(yield func(piece) bool) {
		tokenizer := html.NewTokenizer(strings.NewReader(layout))
		line, inside := 1, ""
		for tokenizer.Next() != html.ErrorToken {
			// Copy Raw before calling Token, because Token modifies the bytes that Raw returns.
			p := piece{raw: string(tokenizer.Raw()), line: line, inside: inside}
			p.Token = tokenizer.Token()
			line += strings.Count(p.raw, "\n")
			inside = ""
			if p.isTag() && slices.Contains(unshown, p.Data) {
				inside = p.Data
			}
			if !yield(p) {
				return
			}
		}
	}
}

func (p piece) isTag() bool {
	return p.Type == html.StartTagToken || p.Type == html.SelfClosingTagToken
}

func (p piece) isShownText() bool { return p.Type == html.TextToken && p.inside == "" }

func (p piece) attribute(key string) string {
	for _, attribute := range p.Attr {
		if attribute.Key == key {
			return attribute.Val
		}
	}
	return ""
}
