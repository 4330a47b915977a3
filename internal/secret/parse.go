package secret

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/text"
)

// linkSecret matches exactly 32 characters of base32, with no letter or digit on either side.
var linkSecret = regexp.MustCompile(`(?:^|[^a-z0-9])([a-z2-7]{32})(?:[^a-z0-9]|$)`)

// ParseLink returns the secret part of a link, given that part or the whole link. It allows for what
// mail programs add: brackets, punctuation, tracking queries, escapes, capitals and line breaks.
func ParseLink(pasted string) (string, bool) {
	if unescaped, err := url.PathUnescape(pasted); err == nil {
		pasted = unescaped
	}
	pasted = strings.ToLower(pasted)
	if match := linkSecret.FindStringSubmatch(pasted); match != nil {
		return match[1], true
	}
	// A line break may have split the secret. White space is removed only now, because that would
	// join a whole secret to the word after it.
	joined := strings.Join(strings.FieldsFunc(pasted, text.Invisible), "")
	if match := linkSecret.FindStringSubmatch(joined); match != nil {
		return match[1], true
	}
	return "", false
}

// ParseCode returns six ASCII digits, from digits of any script with any spacing or punctuation.
func ParseCode(typed string) (string, bool) {
	var code []byte
	for _, r := range norm.NFKC.String(typed) {
		if unicode.IsDigit(r) {
			code = append(code, '0'+digitValue(r))
		} else if !isSeparator(r) {
			return "", false
		}
	}
	return string(code), len(code) == 6
}

// isSeparator reports whether r may stand among a code's digits. Unicode doesn't count the minus sign,
// the Japanese long-vowel mark or the backtick as punctuation, but people use them as such.
func isSeparator(r rune) bool {
	return text.Invisible(r) || unicode.IsPunct(r) || strings.ContainsRune("−ー`", r)
}

// digitValue returns the value of a digit in any script. Unicode keeps each script's digits in order
// from 0 to 9, so the value is the number of digits just before r. Some sets of ten follow one
// another with no gap, hence the remainder.
func digitValue(r rune) byte {
	var before byte
	for unicode.IsDigit(r - 1) {
		before++
		r--
	}
	return before % 10
}
