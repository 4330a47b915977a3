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

func clientOf(c *fiber.Ctx, trusted []netip.Prefix) netip.Addr {
	peer, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	var hops []string
	for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		hops = append(hops, strings.Split(string(line), ",")...)
	}
	return nearestUntrusted(peer.Unmap(), hops, trusted)
}

// nearestUntrusted walks X-Forwarded-For from the right. Everything left of the first address that
// isn't a proxy of ours was written by the client.
func nearestUntrusted(client netip.Addr, hops []string, trusted []netip.Prefix) netip.Addr {
	for _, hop := range slices.Backward(hops) {
		next, readable := ParseClient(hop)
		if !readable || !slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(client) }) {
			break
		}
		client = next
	}
	return client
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

// RateLimit refuses a client's requests past a number a minute. It counts in this node's memory, so a
// flood costs the database nothing.
func RateLimit(perMinute int) fiber.Handler {
	return limiter.New(limiter.Config{
		Max: perMinute, Expiration: time.Minute,
		KeyGenerator: func(c *fiber.Ctx) string { return verification.Network(Caller(c).Client).String() },
		LimitReached: func(*fiber.Ctx) error {
			return problem.New(problem.RateLimited, "More than %d requests came from your network address in a minute.", perMinute)
		},
	})
}
