package web

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/limiter"

	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
)

// Proxies says which peers' X-Forwarded-For headers are trusted. The zero value trusts none.
type Proxies struct {
	// Networks hold the proxies that the operator has named. A request may pass through several of them.
	Networks []netip.Prefix
	// PrivatePeer trusts a direct peer on loopback or a private network as the only proxy. The address that it reports is
	// taken as the client's even if that is private too, since a client on the private network could forge earlier entries.
	PrivatePeer bool
}

func clientOf(c *fiber.Ctx, proxies Proxies) netip.Addr {
	peer, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	var hops []string
	for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		hops = append(hops, strings.Split(string(line), ",")...)
	}
	return proxies.clientBehind(peer.Unmap(), hops)
}

// clientBehind returns the client's address: the rightmost entry of X-Forwarded-For that is not a trusted proxy, or the
// peer itself if the peer is not trusted. Entries further left were written by the client, and may be forged.
//
// The realclientip-go module is no substitute: it finds no client when every address is in a trusted network, and it
// parses the whole header, whose length the client chooses.
func (p Proxies) clientBehind(peer netip.Addr, hops []string) netip.Addr {
	client := peer
	isProxy := p.trusts(peer) || p.PrivatePeer && (peer.IsLoopback() || peer.IsPrivate())
	for _, hop := range slices.Backward(hops) {
		next, readable := ParseClient(hop)
		if !isProxy || !readable {
			break
		}
		client, isProxy = next, p.trusts(next)
	}
	return client
}

func (p Proxies) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(p.Networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// ParseClient reads an IP address, with or without the port that some proxies add.
func ParseClient(typed string) (netip.Addr, bool) {
	typed = strings.TrimSpace(typed)
	addr, err := netip.ParseAddr(strings.Trim(typed, "[]"))
	if err != nil {
		var withPort netip.AddrPort
		withPort, err = netip.ParseAddrPort(typed)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone(""), err == nil
}

// RateLimit returns middleware that allows each client perMinute requests a minute. The counts are kept in this node's
// memory, so a flood causes no database work.
func RateLimit(perMinute int) fiber.Handler {
	return limiter.New(limiter.Config{
		Max: perMinute, Expiration: time.Minute,
		KeyGenerator: func(c *fiber.Ctx) string { return verification.Network(Caller(c).Client).String() },
		LimitReached: func(*fiber.Ctx) error {
			return problem.New(problem.RateLimited, "More than %d requests came from your network address in a minute.", perMinute)
		},
	})
}
