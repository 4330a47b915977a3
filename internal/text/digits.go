package text

// People type numbers with their own keyboard's digits and punctuation.

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// WithASCIIDigits replaces the digits of any script with 0 to 9. It also replaces full-width characters, special spaces,
// and the commas and decimal separator of Arabic and Japanese keyboards, with their ASCII forms.
func WithASCIIDigits(typed string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '0' + digitValue(r)
		case r == '،', r == '、':
			return ','
		case r == '٫':
			return '.'
		}
		return r
	}, norm.NFKC.String(typed))
}

// digitValue returns the value of a digit in any script. Unicode keeps each script's digits in order
// from 0 to 9, so the value is the number of digits just before r. Some sets of ten follow one
// another with no gap, hence the remainder.
func digitValue(r rune) rune {
	var before rune
	for unicode.IsDigit(r - 1) {
		before++
		r--
	}
	return before % 10
}

// BareCode returns a typed one-time code with ASCII digits, and without its spacing and punctuation.
func BareCode(typed string) string {
	return strings.Join(strings.FieldsFunc(WithASCIIDigits(typed), isCodeSeparator), "")
}

// isCodeSeparator reports whether r is allowed between a code's characters. Unicode doesn't count the minus sign, the
// Japanese long-vowel mark or the backtick as punctuation, but people use them as separators.
func isCodeSeparator(r rune) bool {
	return Invisible(r) || unicode.IsPunct(r) || strings.ContainsRune("−ー`", r)
}
