package layout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"counterfoil/internal/text"
)

// Check says what is wrong with a layout, by line where it can.
func Check(layout string) error {
	faults := text.LineErrors{}
	for p := range piecesOf(layout) {
		p.check(faults)
	}
	if err := faults.Err(); err != nil {
		return err
	}
	names := shown(layout)
	if !names["decline_link"] {
		return errors.New(`it lacks the “This wasn’t me” link: add <a href="{decline_link}">{decline}</a>`)
	}
	if !names["link"] && !names["code"] {
		return errors.New(`it has neither the link nor the code: add <a href="{link}">{button}</a>, or {code}`)
	}
	return nil
}

// HasLink is false for a layout that offers only the code.
func HasLink(layout string) bool { return shown(layout)["link"] }

// shown returns the names of the placeholders that a reader can see or press.
func shown(layout string) map[string]bool {
	names := map[string]bool{}
	// href is that of the link that is open. It counts once the link has something to press.
	href := ""
	for p := range piecesOf(layout) {
		if p.Type != html.TextToken && p.Data == "a" {
			href = p.attribute("href")
		}
		isText := p.Type == html.TextToken && p.inside == "" && text.Trim(p.Data) != ""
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
	for _, at := range placeholder.FindAllStringIndex(p.raw, -1) {
		found := p.raw[at[0]:at[1]]
		line := p.line + strings.Count(p.raw[:at[0]], "\n")
		switch name := nameOf(found); {
		case name == "":
			faults[line] = fmt.Sprintf("%s is no placeholder. These are, in single braces: %s", found, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
		case !p.admits(name):
			faults[line] = found + " can't stand here. " + places[kinds[name]]
		}
	}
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
		// Outlook's buttons are written in comments.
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
