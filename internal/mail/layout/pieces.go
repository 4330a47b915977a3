package layout

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// piece is one tag, comment or run of text.
type piece struct {
	html.Token
	raw  string
	line int
	// inside is the element of a run of text that is not shown, such as style or title. Otherwise it is "".
	inside string
}

func piecesOf(layout string) iter.Seq[piece] {
	unshown := []string{"iframe", "noembed", "noframes", "noscript", "script", "style", "textarea", "title"}
	return func(yield func(piece) bool) {
		tokenizer := html.NewTokenizer(strings.NewReader(layout))
		line, inside := 1, ""
		for tokenizer.Next() != html.ErrorToken {
			// Token changes the bytes that Raw returns, so that comes first.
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

func (p piece) attribute(key string) string {
	for _, attribute := range p.Attr {
		if attribute.Key == key {
			return attribute.Val
		}
	}
	return ""
}
