// Package doctor checks a set-up, and says how to mend what is wrong. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
)

const checkTime = 10 * time.Second

// Verdict is how a check ended. Only Fail means that verification can't work.
type Verdict string

// The verdicts.
const (
	OK   Verdict = "ok"
	Warn Verdict = "warn"
	Fail Verdict = "FAIL"
)

// Check is one finding.
type Check struct {
	Verdict           Verdict
	Name, Found, Mend string
}

// Database checks the connection, the schema and the server keys.
func Database(ctx context.Context, db *postgres.DB, keys secret.ServerKeys) []Check {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	if err := db.Pool.Ping(ctx); err != nil {
		return []Check{{Fail, "database", err.Error(), "Check COUNTERFOIL_DATABASE_URL, and that PostgreSQL runs and admits this host and user."}}
	}
	connected := Check{OK, "database", "connected", ""}
	switch err := db.CheckSchema(ctx); {
	case errors.Is(err, postgres.ErrSchemaBehind):
		return []Check{connected, {Fail, "schema", "migrations are missing", "Run counterfoil migrate."}}
	case err != nil:
		return []Check{connected, {Fail, "schema", err.Error(), "Run the version of counterfoil that last migrated this database, or a newer one."}}
	}
	return []Check{connected, {OK, "schema", "current", ""}, serverKeys(ctx, db, keys)}
}

func serverKeys(ctx context.Context, db *postgres.DB, keys secret.ServerKeys) Check {
	sealed, err := db.HashKeyGet(ctx)
	if postgres.NoRows(err) {
		return Check{OK, "secret keys", "well formed, and not used yet", ""}
	}
	if err == nil {
		_, err = keys.Open(sealed)
	}
	if err != nil {
		return Check{Fail, "secret keys", err.Error(), "Give this node the same COUNTERFOIL_SECRET_KEYS as the others."}
	}
	inUse, err := db.KeysInUse(ctx)
	if err != nil || slices.ContainsFunc(inUse, func(id string) bool { return !keys.Has(id) }) {
		return Check{Fail, "secret keys", cmp.Or(err, errors.New("a queued mail or a live code needs a key that is missing")).Error(), "Add the old key back to COUNTERFOIL_SECRET_KEYS, after the new one."}
	}
	return Check{OK, "secret keys", "they open this database", ""}
}

// PublicURL checks that links will lead to Counterfoil. No answer is only a warning: it may not be started yet.
func PublicURL(ctx context.Context, publicURL string) Check {
	const name = "public URL"
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, publicURL+"/healthz", nil)
	var response *http.Response
	if err == nil {
		response, err = http.DefaultClient.Do(request)
	}
	if err == nil {
		defer response.Body.Close()
	}
	switch {
	case err != nil:
		return Check{Warn, name, err.Error(), "Start counterfoil serve, and check the DNS, the certificate and the proxy of COUNTERFOIL_PUBLIC_URL."}
	case response.StatusCode >= http.StatusInternalServerError:
		return Check{Warn, name, "it answers " + response.Status, "Start counterfoil serve, and point the proxy at COUNTERFOIL_LISTEN."}
	case response.StatusCode != http.StatusOK || response.Header.Get("X-Request-Id") == "":
		return Check{Fail, name, fmt.Sprintf("something else answers at %s/healthz, with %s", publicURL, response.Status), "Set COUNTERFOIL_PUBLIC_URL to where people reach Counterfoil itself."}
	case request.URL.Scheme == "http" && !isLoopback(request.URL):
		return Check{Warn, name, "links and cookies travel in the clear", "Put a TLS proxy in front, and use https:// in COUNTERFOIL_PUBLIC_URL."}
	}
	return Check{OK, name, publicURL + " answers", ""}
}

func isLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || u.Hostname() == "localhost"
}
