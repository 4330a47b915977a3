package secret

import (
	"regexp"
	"strings"
)

// minDistinctRuns is how many different runs of four bytes a supplied secret must have. The shortest secrets that are accepted
// have 29 runs in 32 hex digits, or 21 runs in 24 bytes, and chance almost never repeats enough of those.
const minDistinctRuns = 20

// placeholder matches the words of a value that was left in a template. They are long enough not to appear by chance.
var placeholder = regexp.MustCompile(`change|example|insecure|password|placeholder|replace|secret`)

// LooksRandom reports whether a secret that someone supplied may have come from a random generator. No test can prove that.
// This one catches the usual mistakes: a placeholder, a short text that was repeated, and a sequence such as abcdef or 123456.
func LooksRandom(value string) bool {
	// A run is described by the steps between its bytes, so that abcd, bcde and 1234 count as the same run.
	runs := map[[3]byte]bool{}
	for i := 3; i < len(value); i++ {
		runs[[3]byte{value[i-2] - value[i-3], value[i-1] - value[i-2], value[i] - value[i-1]}] = true
	}
	return len(runs) >= minDistinctRuns && !placeholder.MatchString(strings.ToLower(value))
}
