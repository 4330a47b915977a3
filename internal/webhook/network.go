package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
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

// lookupTime is short, as a person is waiting for the endpoint's secret.
const lookupTime = 2 * time.Second

// WhyUnreachable returns a warning if a worker could never connect to an endpoint's URL, and otherwise "".
// It only looks the name up. It refuses nothing, as workers may have other variables and another resolver.
func WhyUnreachable(ctx context.Context, url string, networks []netip.Prefix) string {
	parsed, err := weburl.Parse(text.Trim(url))
	if err != nil {
		return ""
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16); err != nil || port == 0 {
		return "No event will reach this URL, since a port is a number from 1 to 65535."
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname())
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fmt.Sprintf("No event will reach this URL while %s has no address. Check its spelling.", parsed.Hostname())
	}
	if err != nil {
		return fmt.Sprintf("Events may not reach this URL: the address of %s could not be looked up.", parsed.Hostname())
	}
	if slices.ContainsFunc(addresses, func(addr netip.Addr) bool { return MayReach(addr, networks) }) {
		return ""
	}
	return fmt.Sprintf("No event will reach this URL, since %s is not a public address. "+
		"Add its network to COUNTERFOIL_WEBHOOK_NETWORKS, and restart the workers.", addresses[0].Unmap())
}
