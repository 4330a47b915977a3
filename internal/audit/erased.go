package audit

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const erased = "(erased)"

var anyAddress = regexp.MustCompile(`\S+@\S+`)

// Without takes a user's id, and anything like an address, out of the reason.
func (a Act) Without(userID string) Act {
	a.Reason = anyAddress.ReplaceAllLiteralString(withoutWord(a.Reason, userID), erased)
	return a
}

// withoutWord leaves the word where it is part of a longer one: user 7 is not in ticket 17734.
func withoutWord(reason, word string) string {
	var kept strings.Builder
	from := 0
	for _, match := range regexp.MustCompile("(?i)"+regexp.QuoteMeta(word)).FindAllStringIndex(reason, -1) {
		before, _ := utf8.DecodeLastRuneInString(reason[:match[0]])
		after, _ := utf8.DecodeRuneInString(reason[match[1]:])
		if continuesWord(before) || continuesWord(after) {
			continue
		}
		kept.WriteString(reason[from:match[0]] + erased)
		from = match[1]
	}
	return kept.String() + reason[from:]
}

// continuesWord is false for a script with no letter case, such as Japanese, which may have no spaces between its words.
func continuesWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLower(r) || unicode.IsUpper(r)
}
