package webhook

import (
	"net/netip"
	"slices"
)

// special are the ranges that netip counts as global unicast but that aren't the public internet,
// or that carry an IPv4 address inside. From IANA's special-purpose registries.
var special = func() (ranges []netip.Prefix) {
	for _, cidr := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	} {
		ranges = append(ranges, netip.MustParsePrefix(cidr))
	}
	return ranges
}()

var globalIPv6 = netip.MustParsePrefix("2000::/3")

// MayReach reports whether a webhook may connect to an address: a public one, or one in networks.
func MayReach(addr netip.Addr, networks []netip.Prefix) bool {
	addr = addr.Unmap().WithZone("")
	within := func(p netip.Prefix) bool { return p.Contains(addr) }
	if slices.ContainsFunc(networks, within) {
		return true
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || within(globalIPv6)) && !slices.ContainsFunc(special, within)
}
