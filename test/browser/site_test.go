package browser

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	. "counterfoil/test/bed"
)

// roundTrip is the latency between a browser and a site. Without it, no answer is ever overtaken
// by a second click or by the status poll.
const roundTrip = 200 * time.Millisecond

// site is an installation that browsers reach over a slow network. The test's own API calls go straight to the node.
type site struct {
	*Site
	// URL is the public URL, so the links in mail are slow too.
	URL string
}

func newSite(t *testing.T) site {
	t.Helper()
	public := FreeAddress(t)
	s := NewSite(t, "COUNTERFOIL_PUBLIC_URL=http://"+public)
	startSlowLink(t, public, s.URL)
	return site{Site: s, URL: "http://" + public}
}

// newSiteBehindProxy returns a site at a host name, whose reverse proxy may change or hold each answer.
func newSiteBehindProxy(t *testing.T, host string, change func(*http.Response)) site {
	t.Helper()
	public := FreeAddress(t)
	publicURL := urlAt(t, host, public)
	s := NewSite(t, "COUNTERFOIL_PUBLIC_URL="+publicURL)

	proxy := httputil.NewSingleHostReverseProxy(Must(url.Parse(s.URL))(t))
	proxy.ModifyResponse = func(response *http.Response) error {
		change(response)
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)

	startSlowLink(t, public, front.URL)
	return site{Site: s, URL: publicURL}
}

// urlAt gives a loopback address another host name. Chromium resolves every name under .test to 127.0.0.1.
func urlAt(t *testing.T, host, address string) string {
	t.Helper()
	_, port, err := net.SplitHostPort(address)
	Check(t, err)
	return "http://" + net.JoinHostPort(host, port)
}

// startSlowLink listens on an address, and passes bytes to a server and back, each way in half a round trip.
func startSlowLink(t *testing.T, address, serverURL string) {
	t.Helper()
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	link := toxiproxy.NewProxy(owner, "network", address, strings.TrimPrefix(serverURL, "http://"))
	for _, direction := range []string{"upstream", "downstream"} {
		toxic := fmt.Sprintf(`{"type": "latency", "stream": %q, "attributes": {"latency": %d}}`, direction, roundTrip.Milliseconds()/2)
		Must(link.Toxics.AddToxicJson(strings.NewReader(toxic)))(t)
	}
	Check(t, link.Start())
	t.Cleanup(link.Stop)
}
