package settings

import (
	"fmt"
	"slices"
	"strings"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/text"
)

// maxDomainListBytes has room for about 1,000 domains. Every settings version stores its lists in full.
const maxDomainListBytes = 20_000

// AddressRules returns the rules that an address must pass to get a mail with this purpose. A purpose that brings no new address
// into the app has none, so that a change of the lists locks no existing user out.
func (s *Settings) AddressRules(purpose ledger.Purpose) address.Rules {
	if !purpose.Rules().ScreensAddresses {
		return address.Rules{}
	}
	return address.Rules{Blocked: s.BlockedDomains, Allowed: s.AllowedDomains, BlockDisposable: s.BlockDisposable}
}

func domainList(field func(*Settings) *address.Domains) Kind {
	spell := func(s *Settings) string { return strings.Join(field(s).Entries(), ", ") }
	return Kind{
		Bounds:   "Up to about 1,000 domains, separated by commas or on lines of their own",
		IsList:   true,
		maxBytes: maxDomainListBytes,
		parse: func(s *Settings, typed string) (string, error) {
			list, err := address.ParseDomains(typed)
			if err != nil {
				return "", err
			}
			*field(s) = list
			return spell(s), nil
		},
		// The stored spelling can be longer than the typed one, and a rollback must be able to save it again.
		checkBounds: func(s *Settings) error {
			if len(spell(s)) > maxDomainListBytes {
				return fmt.Errorf("it is longer than %d bytes, with a comma and a space between the domains", maxDomainListBytes)
			}
			return nil
		},
	}
}

// listDetail describes a change of a list. For long lists it gives their sizes and what differs, instead of both lists in full.
func (c Change) listDetail() Detail {
	const short = 200
	if len(c.From)+len(c.To) <= short {
		return Detail{c.Field.Name, c.From, c.To}
	}
	from, to := text.List(c.From), text.List(c.To)
	return Detail{c.Field.Name, describeList(from, to), describeList(to, from)}
}

// describeList gives a list's size, and the first few of its entries that the other list lacks.
func describeList(list, other []string) string {
	const named = 5
	if len(list) <= named {
		return strings.Join(list, ", ")
	}
	size := fmt.Sprintf("%d domains", len(list))
	own := slices.DeleteFunc(slices.Clone(list), func(entry string) bool { return slices.Contains(other, entry) })
	switch {
	case len(own) == 0:
		return size
	case len(own) > named:
		return fmt.Sprintf("%s, with %s and %d more", size, strings.Join(own[:named], ", "), len(own)-named)
	}
	return size + ", with " + strings.Join(own, ", ")
}
