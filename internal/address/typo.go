package address

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/width"
)

// Suggestion returns the address that was probably meant, or false if the address looks right. It corrects a typo in a large
// provider's domain, and replaces full-width letters with ordinary letters.
func (a Address) Suggestion() (Address, bool) {
	meant := Address{Local: meantLocal(a.Local), Domain: meantDomain(a.Domain)}
	if meant == a {
		return Address{}, false
	}
	// A full-width character may have become one that no address can have, such as a bracket.
	parsed, err := Parse(meant.String())
	return parsed, err == nil
}

// meantLocal converts a full-width local part to ASCII, such as "ａｎａ" to "ana". A Japanese or Chinese keyboard types these when left in
// full-width mode. A local part with other non-ASCII characters is probably intended, and is not changed.
func meantLocal(local string) string {
	narrowed := width.Fold.String(local)
	if strings.ContainsFunc(narrowed, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return local
	}
	return narrowed
}

// meantDomain returns the large provider's domain that is one typo away from domain, or domain itself if there is none.
func meantDomain(domain string) string {
	if slices.Contains(providers, domain) {
		return domain
	}
	for _, provider := range providers {
		// Skip providers with short names, because a similar domain is often real: ge.com is not a typo for me.com.
		if len(provider) < len("gmail.com") || !oneTypoApart(domain, provider) {
			continue
		}
		// A provider with a national domain may have others: hotmail.se is not a typo for hotmail.es. But gmail.co is a typo
		// for gmail.com.
		worldwide := strings.HasSuffix(provider, ".com") || strings.HasSuffix(provider, ".net")
		if worldwide || !isProviderInSomeCountry(domain) {
			return provider
		}
	}
	return domain
}

// isProviderInSomeCountry reports whether the domain is a provider's name followed by a real public
// suffix, as hotmail.se is.
func isProviderInSomeCountry(domain string) bool {
	name, ending, _ := strings.Cut(domain, ".")
	suffix, exists := publicsuffix.PublicSuffix(domain)
	if !exists || suffix != ending {
		return false
	}
	return slices.ContainsFunc(providers, func(provider string) bool { return strings.HasPrefix(provider, name+".") })
}

// Distance counts the typos between two spellings. A typo is one character added, dropped, replaced,
// or swapped with its neighbour. This is known as the optimal string alignment distance.
func Distance(from, to string) int { return edlib.OSADamerauLevenshteinDistance(from, to) }

// oneTypoApart reports whether the Distance between two ASCII strings is 1. It runs against every provider's domain on each
// create request, so it must be fast. It strips the common prefix and suffix first: if more than two characters remain, the
// strings differ by more than one typo.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 2 && len(b) <= 2 && Distance(a, b) == 1
}

// Typos lists the strings that are one typo away from s, so that a search can find near matches with an ordinary index.
func Typos(s string) []string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789.-_+@"
	runes := []rune(s)
	var typos []string
	for i := range len(runes) + 1 {
		head := string(runes[:i])
		tail := runes[i:]
		for _, r := range alphabet {
			typos = append(typos, head+string(r)+string(tail)) // added
			if len(tail) > 0 {
				typos = append(typos, head+string(r)+string(tail[1:])) // replaced
			}
		}
		if len(tail) > 0 {
			typos = append(typos, head+string(tail[1:])) // dropped
		}
		if len(tail) > 1 {
			typos = append(typos, head+string(tail[1])+string(tail[0])+string(tail[2:])) // swapped
		}
	}
	return typos
}
