package layout

// Not every mail has every part. A layout puts the HTML for an optional part between two markers, such as {if_link} and
// {end_link}, and that section is left out of a mail that lacks the part.

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"counterfoil/internal/text"
)

// Shape says which of the optional parts a mail has.
type Shape struct{ Link, Code, Description, Decline bool }

// ordinary is the shape of a verification mail with the default methods and no description. Every layout must fit it.
var ordinary = Shape{Link: true, Code: true, Decline: true}

// sections maps the name of each section to whether a mail of this shape has it.
func (s Shape) sections() map[string]bool {
	return map[string]bool{"link": s.Link, "code": s.Code, "description": s.Description, "decline": s.Decline}
}

func (p Parts) shape() Shape {
	return Shape{Link: p["link"] != "", Code: p["code"] != "", Description: p["description"] != "", Decline: p["decline_link"] != ""}
}

var (
	marker = regexp.MustCompile(`\{(if|end)_(link|code|description|decline)\}`)
	// likeAMarker also matches mistyped markers, such as {if link}, {endif} and {/link}, so that Check can report them.
	likeAMarker = regexp.MustCompile(`(?i)\{ *(?:(?:if|end|endif|else)(?:[ _-]+\w+)*|[#/]\w+) *\}`)
)

const markerHelp = "Put an optional part between {if_NAME} and {end_NAME}, where NAME is link, code, description or decline."

// cut returns the layout without its markers, and without the sections that a mail of this shape lacks. It changes nothing else.
func cut(layout string, shape Shape) string {
	has := shape.sections()
	var kept strings.Builder
	skipping, copied := "", 0
	for _, at := range marker.FindAllStringSubmatchIndex(layout, -1) {
		isStart, section := layout[at[2]:at[3]] == "if", layout[at[4]:at[5]]
		if skipping == "" {
			kept.WriteString(layout[copied:at[0]])
		}
		copied = at[1]
		switch {
		case isStart && skipping == "" && !has[section]:
			skipping = section
		case !isStart && skipping == section:
			skipping = ""
		}
	}
	return kept.String() + layout[copied:]
}

// checkMarkers reports markers that are mistyped, misplaced or not paired. Sections may be nested, but may not overlap.
func checkMarkers(layout string, faults text.LineErrors) {
	type start struct {
		section string
		line    int
	}
	var open []start
	for p := range piecesOf(layout) {
		for line, found := range p.matches(likeAMarker) {
			match := marker.FindStringSubmatch(found)
			if match == nil {
				faults[line] = found + " is no marker. " + markerHelp
				continue
			}
			isStart, section := match[1] == "if", match[2]
			depth := slices.IndexFunc(open, func(s start) bool { return s.section == section })
			switch {
			case !p.isShownText():
				faults[line] = found + " can't stand here. It goes between tags, and not in a comment, <style> or <title>."
			case isStart && depth >= 0:
				faults[line] = fmt.Sprintf("%s comes before the %s of line %d has its {end_%s}", found, found, open[depth].line, section)
			case isStart:
				open = append(open, start{section, line})
			case depth < 0:
				faults[line] = fmt.Sprintf("%s has no {if_%s} before it", found, section)
			default:
				if inner := open[len(open)-1]; inner.section != section {
					faults[line] = fmt.Sprintf("%s comes before the {if_%s} of line %d has its {end_%[2]s}", found, inner.section, inner.line)
				}
				open = slices.Delete(open, depth, depth+1)
			}
		}
	}
	for _, s := range open {
		faults[s.line] = fmt.Sprintf("{if_%s} has no {end_%[1]s} after it", s.section)
	}
}

// matches yields each match of a pattern in the piece, with its line number.
func (p piece) matches(pattern *regexp.Regexp) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, at := range pattern.FindAllStringIndex(p.raw, -1) {
			if !yield(p.line+strings.Count(p.raw[:at[0]], "\n"), p.raw[at[0]:at[1]]) {
				return
			}
		}
	}
}
