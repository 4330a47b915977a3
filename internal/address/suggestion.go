package address

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/width"
)

// Suggestion returns the address that was probably meant: one with a provider's domain in place of
// a slip, and with ordinary letters in place of full-width ones.
func (a Address) Suggestion() (Address, bool) {
	meant := Address{Local: meantLocal(a.Local), Domain: meantDomain(a.Domain)}
	if meant == a {
		return Address{}, false
	}
	// A narrowed character may be one that no address can have, such as a bracket.
	parsed, err := Parse(meant.String())
	return parsed, err == nil
}

// meantLocal narrows what a Japanese or Chinese keyboard types when it is left in full-width mode.
func meantLocal(local string) string {
	narrowed := width.Fold.String(local)
	if strings.ContainsFunc(narrowed, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return local
	}
	return narrowed
}

func meantDomain(domain string) string {
	if slices.Contains(providers, domain) {
		return domain
	}
	for _, provider := range providers {
		// One slip from a short name is too often another real domain: ge.com is not me.com.
		if len(provider) < len("gmail.com") || Distance(domain, provider) != 1 {
			continue
		}
		// gmail.co is a slip for gmail.com, but hotmail.se is no slip for hotmail.es.
		worldwide := strings.HasSuffix(provider, ".com") || strings.HasSuffix(provider, ".net")
		if worldwide || !isProviderInSomeCountry(domain) {
			return provider
		}
	}
	return domain
}

// isProviderInSomeCountry reports whether the domain is a provider's name before an ending that exists.
func isProviderInSomeCountry(domain string) bool {
	name, ending, _ := strings.Cut(domain, ".")
	suffix, exists := publicsuffix.PublicSuffix(domain)
	if !exists || suffix != ending {
		return false
	}
	return slices.ContainsFunc(providers, func(provider string) bool { return strings.HasPrefix(provider, name+".") })
}
