//go:build engines

package engines

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	. "counterfoil/test/bed"
)

const latency = 200 * time.Millisecond

// startSlowSite starts an installation, and returns it with its public URL, where every answer
// comes late. The site's own URL has no latency, and is for the API.
func startSlowSite(t *testing.T) (site *Site, publicURL string) {
	t.Helper()
	publicAddress := FreeAddress(t)
	publicURL = "http://" + publicAddress
	site = NewSite(t, "COUNTERFOIL_PUBLIC_URL="+publicURL)

	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, "pages", publicAddress, strings.TrimPrefix(site.URL, "http://"))
	toxic := fmt.Sprintf(`{"type": "latency", "attributes": {"latency": %d}}`, latency.Milliseconds())
	Must(proxy.Toxics.AddToxicJson(strings.NewReader(toxic)))(t)
	Check(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return site, publicURL
}

func port(t *testing.T, address string) string {
	t.Helper()
	_, number, err := net.SplitHostPort(address)
	Check(t, err)
	return number
}
