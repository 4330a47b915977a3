package webhook

import (
	"net/netip"
	"strings"
	"testing"
)

func TestOnlyPublicAndListedAddressesMayBeReached(t *testing.T) {
	listed := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}
	for want, addresses := range map[bool]string{
		true: "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 10.1.2.3 ::ffff:10.1.2.3",
		false: "127.0.0.1 ::1 0.0.0.0 :: 10.2.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255 " +
			"fd00::1 fe80::1%eth0 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1:: 198.18.0.1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := MayReach(netip.MustParseAddr(address), listed); got != want {
				t.Errorf("MayReach(%s) = %t", address, got)
			}
		}
	}
}
