package address

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

// inText stops at what usually stands round an address: brackets, quotes, separators, and the words of scripts
// that put no spaces between them. A few real addresses have such characters, so try Parse on the whole text first.
var inText = func() *regexp.Regexp {
	const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}`
	const character = `[^\pZ\pC\pP\pS` + unspaced + `]`
	return regexp.MustCompile(`(?:` + character + `|[._+%'’&#-])+@(?:` + character + `|[.-])+`)
}()

// FindAll returns the addresses in pasted text, such as a mail's header or a spreadsheet's row, each once.
func FindAll(pasted string) []Address {
	var found []Address
	for _, match := range inText.FindAllString(width.Fold.String(pasted), -1) {
		parsed, err := Parse(strings.Trim(match, ".-'’"))
		isSame := func(a Address) bool { return a.Folded() == parsed.Folded() }
		if err == nil && !slices.ContainsFunc(found, isSame) {
			found = append(found, parsed)
		}
	}
	return found
}

// Mask leaves too little of an address to find its owner by. Even a domain can name a person.
func Mask(a Address) string { return string([]rune(a.Folded())[:1]) + "…@…" }
