//go:build engines

package engines

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// appDelay is longer than the 2 s between the waiting page's polls, so a poll always falls within it.
const appDelay = 3 * time.Second

// slowApp is a customer's app. Its return URL redeems the result at once, and then takes appDelay to answer.
type slowApp struct {
	returnURL string

	t      *testing.T
	api    API
	routes *http.ServeMux

	mu       sync.Mutex
	arrivals []arrival
}

// arrival is one request for the return URL.
type arrival struct {
	state string
	// redemption is Counterfoil's answer when the app redeemed the result.
	redemption Response
}

// startSlowApp starts the app, and has the site allow its return URL.
func startSlowApp(t *testing.T, site *Site) *slowApp {
	t.Helper()
	app := &slowApp{t: t, api: site.API, routes: http.NewServeMux()}
	app.routes.HandleFunc("GET /verified", app.verified)
	server := httptest.NewServer(app.routes)
	t.Cleanup(server.Close)

	// To a browser, localhost is another site than Counterfoil's 127.0.0.1, so its rules for crossing sites apply.
	app.returnURL = "http://localhost:" + port(t, server.Listener.Addr().String()) + "/verified"
	site.Set("return_urls=" + app.returnURL)
	return app
}

func (a *slowApp) verified(w http.ResponseWriter, r *http.Request) {
	// No idempotency key is sent, so a result that arrives twice is refused the second time.
	body := Fields{"result": r.FormValue("result")}
	redemption, err := a.api.Attempt(http.MethodPost, "/v1/results/redeem", body.String())
	if err != nil {
		a.t.Errorf("redeem a result: %v", err)
		return
	}
	a.mu.Lock()
	a.arrivals = append(a.arrivals, arrival{state: r.FormValue("state"), redemption: redemption})
	a.mu.Unlock()

	time.Sleep(appDelay)
	message := "Not signed in: " + redemption.Body
	if redemption.Status == http.StatusOK {
		message = "Signed in as " + redemption.Get("email")
	}
	fmt.Fprintf(w, `<!DOCTYPE html><title>App</title><p id="app">%s</p>`, html.EscapeString(message))
}

// onlyArrival ends the test unless the return URL was requested exactly once.
func (a *slowApp) onlyArrival() arrival {
	a.t.Helper()
	a.mu.Lock()
	arrivals := slices.Clone(a.arrivals)
	a.mu.Unlock()
	Equal(a.t, "requests for the return URL", len(arrivals), 1)
	return arrivals[0]
}
