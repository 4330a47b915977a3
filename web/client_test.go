package web

import (
	"net/netip"
	"strings"
	"testing"
)

var (
	proxies = Proxies{Networks: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	proxy   = netip.MustParseAddr("10.0.0.1")
	chains  = map[string]string{
		"192.0.2.9, 198.51.100.7": "198.51.100.7", "192.0.2.9, 198.51.100.7:4711,10.0.0.2": "198.51.100.7", "[2001:db8::1]:443": "2001:db8::1",
		"::ffff:198.51.100.7": "198.51.100.7", "192.0.2.9, unknown": "10.0.0.1", "": "10.0.0.1", "10.0.0.3, 10.0.0.2": "10.0.0.3",
	}
)

func TestClientIsTheNearestAddressThatIsNoProxy(t *testing.T) {
	for header, want := range chains {
		if got := proxies.clientBehind(proxy, strings.Split(header, ",")); got.String() != want {
			t.Errorf("%q gave %s; want %s", header, got, want)
		}
	}
}

func TestOnlyAPrivatePeerIsTakenForAProxyByDefault(t *testing.T) {
	for peer, want := range map[string]string{
		"127.0.0.1":   "10.9.9.9",
		"::1":         "10.9.9.9",
		"172.17.0.1":  "10.9.9.9",
		"fd00::1":     "10.9.9.9",
		"203.0.113.5": "203.0.113.5",
		"2001:db8::1": "2001:db8::1",
	} {
		got := Proxies{PrivatePeer: true}.clientBehind(netip.MustParseAddr(peer), []string{"192.0.2.9", "10.9.9.9"})
		if got.String() != want {
			t.Errorf("the peer %s gave %s; want %s", peer, got, want)
		}
	}
}

// Whatever a client writes, the address that our proxy appended decides.
func FuzzForwardedFor(f *testing.F) {
	for header := range chains {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if got := proxies.clientBehind(proxy, strings.Split(written+", 203.0.113.5", ",")); got.String() != "203.0.113.5" {
			t.Fatalf("%q made the client %s", written, got)
		}
	})
}
