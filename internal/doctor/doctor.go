// Package doctor checks a set-up, and says how to mend what is wrong. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"counterfoil/internal/weburl"
)

const checkTime = 10 * time.Second

// Status is how a check ended. Only Fail means that verification can't work.
type Status string

// The verdicts.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "FAIL"
)

// Check is one finding.
type Check struct {
	Status Status
	Name   string
	Found  string
	// Fix says what to do about it.
	Fix string
}

// PublicURL checks that links will lead to Counterfoil. No answer is only a warning: it may not be started yet.
func PublicURL(ctx context.Context, publicURL string) Check {
	const name = "public URL"
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	response, err := get(ctx, publicURL+"/healthz")
	if err != nil {
		const mend = "Start counterfoil serve, and check the DNS, the certificate and the proxy of COUNTERFOIL_PUBLIC_URL."
		return Check{Warn, name, err.Error(), mend}
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		return Check{Warn, name, "it answers " + response.Status, "Start counterfoil serve, and point the proxy at COUNTERFOIL_LISTEN."}
	case response.StatusCode != http.StatusOK || response.Header.Get("X-Request-Id") == "":
		found := fmt.Sprintf("something else answers at %s/healthz, with %s", publicURL, response.Status)
		return Check{Fail, name, found, "Set COUNTERFOIL_PUBLIC_URL to where people reach Counterfoil itself."}
	case isUnencrypted(publicURL):
		const mend = "Put a TLS proxy in front, and use https:// in COUNTERFOIL_PUBLIC_URL."
		return Check{Warn, name, "links and cookies travel in the clear", mend}
	}
	return Check{OK, name, publicURL + " answers", ""}
}

func get(ctx context.Context, target string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(request)
}

// isUnencrypted is false for loopback, where nothing leaves the host.
func isUnencrypted(publicURL string) bool {
	u, err := url.Parse(publicURL)
	return err == nil && u.Scheme == "http" && !weburl.IsLoopback(u.Hostname())
}
