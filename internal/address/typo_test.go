package address

import (
	"testing"

	"pgregory.net/rapid"
)

func TestTheShortCutForOneTypoAgreesWithTheDistance(t *testing.T) {
	// Few letters and short words, so that near spellings are common.
	spellings := rapid.StringMatching(`[abc]{0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		a := spellings.Draw(t, "a")
		for _, b := range append(Typos(a), a, spellings.Draw(t, "b")) {
			if got, want := oneTypoApart(a, b), Distance(a, b) == 1; got != want {
				t.Fatalf("%q and %q are one typo apart: got %v, want %v", a, b, got, want)
			}
		}
	})
}
