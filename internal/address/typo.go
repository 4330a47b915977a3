package address

import "github.com/hbollon/go-edlib"

// Distance counts the typos between two spellings. A typo is one character added, dropped, replaced,
// or swapped with its neighbour. This is known as the optimal string alignment distance.
func Distance(from, to string) int { return edlib.OSADamerauLevenshteinDistance(from, to) }

// oneTypoApart reports whether the Distance of two ASCII spellings is 1. Every create asks this of every
// provider's domain, so it first cuts off what the two share. One typo leaves at most two characters.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 2 && len(b) <= 2 && Distance(a, b) == 1
}

// Slips lists the spellings one typo from s, so that a search can find near matches with an ordinary index.
func Slips(s string) []string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789.-_+@"
	runes := []rune(s)
	var slips []string
	for i := range len(runes) + 1 {
		head := string(runes[:i])
		tail := runes[i:]
		for _, r := range alphabet {
			slips = append(slips, head+string(r)+string(tail)) // added
			if len(tail) > 0 {
				slips = append(slips, head+string(r)+string(tail[1:])) // replaced
			}
		}
		if len(tail) > 0 {
			slips = append(slips, head+string(tail[1:])) // dropped
		}
		if len(tail) > 1 {
			slips = append(slips, head+string(tail[1])+string(tail[0])+string(tail[2:])) // swapped
		}
	}
	return slips
}
